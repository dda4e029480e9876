"""How much may be in flight in one process, and how it is shared. Used on the event loop alone."""

from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from volterrafaces.errors import UnavailableError

_ASSURED = 4


class Places:
    """A holder gets at most two thirds of what the others leave, so that a newcomer finds room."""

    def __init__(self, count: int) -> None:
        self._free = count
        self._held: Counter[Hashable] = Counter()

    @contextmanager
    def held_by(self, holder: Hashable, assured: bool = False) -> Iterator[None]:
        """An `assured` holder gets a few places even when none is free."""
        if self._held[holder] >= max(2 * self._free, _ASSURED if assured else 0):
            raise UnavailableError(
                "overloaded", "The service, or this client's share of it, has too many requests in flight."
            )
        self._free -= 1
        self._held[holder] += 1
        try:
            yield
        finally:
            self._free += 1
            self._held[holder] -= 1
            if not self._held[holder]:
                del self._held[holder]


class Capacity:
    """Separate places for each kind of work, so that no kind crowds out another."""

    def __init__(self, max_requests: int) -> None:
        # By key.
        self.requests = Places(max_requests)
        # By key, for what stays open and is mostly idle.
        self.waits = Places(4 * max_requests)
        # By the client's address.
        self.keyless = Places(128)
