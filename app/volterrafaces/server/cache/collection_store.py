"""A collection, as of one moment, in the shape that a `Recognizer` reads."""

from collections.abc import Hashable, Iterable
from contextlib import AbstractContextManager
from functools import cached_property

from sqlalchemy import select

from volterrafaces.engines.base import Model
from volterrafaces.gallery.gallery import Gallery
from volterrafaces.server.cache.live_model import LiveModel
from volterrafaces.server.cache.model_cache import ModelCache
from volterrafaces.server.db.database import Database
from volterrafaces.server.db.lookup import find
from volterrafaces.server.db.state import CollectionState, StaleStateError
from volterrafaces.server.db.tables import Face, Subject
from volterrafaces.stores.base import Label, Store
from volterrafaces.stores.fallback import fallback_warning


class CollectionStore(Store):
    """Raises `StaleStateError` when a writer has overtaken `state`. Subjects are asked for by id."""

    def __init__(self, db: Database, cache: ModelCache, state: CollectionState) -> None:
        self.framing = state.framing
        self.only_small_crops = state.framing_inferred
        self.models_dir = cache.models_dir
        self._db, self._cache, self._state = db, cache, state

    @cached_property
    def _live(self) -> LiveModel:
        return self._cache.live(self._state)

    @property
    def model(self) -> Model:
        return self._live.model

    @property
    def version(self) -> int:
        return self._live.version

    @property
    def warning(self) -> str | None:
        return fallback_warning(self.models_dir, self._state.engine, self.model.engine.name)

    @property
    def revision(self) -> Hashable:
        return self._state.revision, self._state.active_model_id

    def gallery(self) -> AbstractContextManager[Gallery]:
        return self._live.gallery(self._state)

    def labels(self, subjects: Iterable[int]) -> dict[int, Label]:
        return self._live.labels(subjects)

    def face_id(self, face: int) -> str:
        if (row := self._db.first(select(Face.id).where(Face.pk == face))) is None:
            raise StaleStateError
        return row.id

    def subject_key(self, subject: str) -> int:
        with self._db.read() as session:
            return find(session, Subject, self._state.pk, subject).pk
