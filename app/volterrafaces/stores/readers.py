"""Lets any number of threads question one gallery at once, and none while it changes."""

from threading import Condition


class Readers:
    """Readers `enter` under the store's lock, and then release it. So a writer who holds that lock and has
    waited for them is alone. A reader must not take the lock again before leaving.
    """

    def __init__(self) -> None:
        self._count = 0
        self._left = Condition()

    def enter(self) -> None:
        with self._left:
            self._count += 1

    def leave(self) -> None:
        with self._left:
            self._count -= 1
            self._left.notify_all()

    def wait_until_gone(self) -> None:
        with self._left:
            self._left.wait_for(lambda: not self._count)
