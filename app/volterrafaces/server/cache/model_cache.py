"""This process's cache of active models, bounded in bytes."""

import json
from collections import OrderedDict
from collections.abc import Callable
from threading import Lock
from typing import NamedTuple
from weakref import WeakValueDictionary

import structlog
from sqlalchemy import select

from volterrafaces.engines.registry import create_engine, engine_class, starter_for
from volterrafaces.errors import InvalidError, ProductError, UnavailableError
from volterrafaces.gallery.shipped import starter_calibration
from volterrafaces.server.cache.live_model import LiveModel
from volterrafaces.server.config import Settings
from volterrafaces.server.db.database import Database, DatabaseError
from volterrafaces.server.db.defaults import engine_in_force
from volterrafaces.server.db.model_store import read_model
from volterrafaces.server.db.state import CollectionState, StaleStateError, all_states
from volterrafaces.server.db.tables import Collection, ModelVersion

log = structlog.get_logger()

_UNREADABLE = "The stored model cannot be read. Train the collection again, or activate another version."


def refuse_outdated(engine: str, pipeline: int) -> None:
    if pipeline != engine_class(engine).pipeline:
        raise UnavailableError(
            "model_rebuilding", "The model is from another release, and is being rebuilt from the faces."
        )


class _Entry(NamedTuple):
    key: str
    live: LiveModel

    @property
    def model_id(self) -> str | None:
        return None if self.live.pk is None else self.key


class ModelCache:
    """Holds one model a collection, checked against the model's random id on every use."""

    def __init__(self, db: Database, settings: Settings) -> None:
        self._db = db
        self.models_dir = settings.models_path
        self._budget = settings.cache_megabytes << 20
        self._entries: OrderedDict[int, _Entry] = OrderedDict()
        self._unreadable: set[str] = set()
        self._lock = Lock()
        self._loading: WeakValueDictionary[int, Lock] = WeakValueDictionary()

    @property
    def nbytes(self) -> int:
        with self._lock:
            return self._nbytes()

    def load_error(self, model_id: str | None) -> str | None:
        return _UNREADABLE if model_id in self._unreadable else None

    def live(self, state: CollectionState) -> LiveModel:
        """The active model, or for an empty collection its starter."""
        if state.active_model_id:
            return self._cached(state.pk, state.active_model_id, lambda: self._load(state))
        state = state._replace(engine=engine_in_force(state, self.models_dir))
        key = json.dumps([state.engine, state.options, state.framing])
        return self._cached(state.pk, key, lambda: self._starter(state))

    def refresh(self, fill: bool = False) -> None:
        """Follow the database off the request path, and forget what is deleted.

        With `fill`, load the collections that are not held too, the latest changed first, while they fit.
        """
        states = all_states(self._db)
        with self._lock:
            held = {pk for pk, entry in self._entries.items() if entry.live.has_gallery}
            # A replaced model goes too, as it may remember somebody who is erased.
            for pk, entry in list(self._entries.items()):
                if pk not in states or entry.model_id != states[pk].active_model_id:
                    del self._entries[pk]
            self._trim()
        for state in states.values():
            if fill and self.nbytes > self._budget / 2:
                return
            if state.active_model_id and (fill or state.pk in held):
                self._follow(state)

    def _follow(self, state: CollectionState) -> None:
        """A collection that cannot load must not hold up the rest. Its own requests get the cause."""
        with self._lock:
            entry = self._entries.get(state.pk)
        try:
            # A model that is held is not asked for again, which would count as a use of it.
            current = entry and entry.model_id == state.active_model_id and entry.live.is_current
            live = entry.live if entry and current else self.live(state)
            with live.gallery(state):
                pass
        except StaleStateError:
            pass
        except DatabaseError:
            raise
        except ProductError as error:
            log.warning("gallery not loaded", code=error.code)
        except Exception:
            log.exception("gallery not loaded")

    def _cached(self, collection_pk: int, key: str, load: Callable[[], LiveModel]) -> LiveModel:
        with self._lock:
            if live := self._hit(collection_pk, key):
                return live
            loading = self._loading.setdefault(collection_pk, Lock())
        with loading:
            with self._lock:
                if live := self._hit(collection_pk, key):
                    return live
            live = load()
            with self._lock:
                self._entries[collection_pk] = _Entry(key, live)
                self._entries.move_to_end(collection_pk)
                self._trim()
            return live

    def _trim(self) -> None:
        while len(self._entries) > 1 and self._nbytes() > self._budget:
            self._entries.popitem(last=False)

    def _hit(self, collection_pk: int, key: str) -> LiveModel | None:
        entry = self._entries.get(collection_pk)
        if entry is None or entry.key != key or not entry.live.is_current:
            return None
        self._entries.move_to_end(collection_pk)
        return entry.live

    def _nbytes(self) -> int:
        return sum(entry.live.nbytes for entry in self._entries.values())

    def _load(self, state: CollectionState) -> LiveModel:
        with self._db.read() as session:
            query = select(ModelVersion).join(Collection, Collection.active_model_id == ModelVersion.id)
            row = session.scalar(query.where(ModelVersion.id == state.active_model_id))
            if row is None or row.version is None:
                raise StaleStateError
            refuse_outdated(row.engine, row.pipeline)
            try:
                live = LiveModel(self._db, row.pk, row.version, *read_model(session, row, self.models_dir))
            except (LookupError, ValueError, InvalidError) as error:
                log.exception("model not read")
                self._unreadable.add(row.id)
                raise UnavailableError("model_unreadable", _UNREADABLE) from error
            self._unreadable.discard(row.id)
            return live

    def _starter(self, state: CollectionState) -> LiveModel:
        model = starter_for(create_engine(state.engine, state.options, state.framing, self.models_dir))
        return LiveModel(self._db, None, 0, model, starter_calibration(model))
