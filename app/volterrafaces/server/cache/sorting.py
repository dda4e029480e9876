"""What this process keeps between two listings of a collection's groups. It holds no face and no name."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from weakref import WeakValueDictionary

from volterrafaces.server.db.database import WAIT_SECONDS, busy
from volterrafaces.server.db.state import CollectionState

_COLLECTIONS = 16

# By unsorted face: the id and the score of the subject whom it matches, if any.
Suggested = dict[int, tuple[str, float] | None]


class SortingCache:
    def __init__(self) -> None:
        self._lock = Lock()
        self._turns: WeakValueDictionary[int, Lock] = WeakValueDictionary()
        self._suggested: dict[int, tuple[CollectionState, Suggested]] = {}

    @contextmanager
    def turn(self, collection_pk: int) -> Iterator[None]:
        """One request at a time groups a collection, and the next finds the work done."""
        with self._lock:
            turn = self._turns.setdefault(collection_pk, Lock())
        if not turn.acquire(timeout=WAIT_SECONDS):
            raise busy("Grouping")
        try:
            yield
        finally:
            turn.release()

    def suggested(self, state: CollectionState) -> Suggested:
        """For the caller to fill. It is emptied when the gallery, the model or the rate changes."""
        with self._lock:
            made_in, known = self._suggested.pop(state.pk, (state, {}))
            self._suggested[state.pk] = state, known if made_in == state else {}
            if len(self._suggested) > _COLLECTIONS:
                del self._suggested[next(iter(self._suggested))]
            return self._suggested[state.pk][1]
