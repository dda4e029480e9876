"""One active model in memory, with the gallery that follows the database's change log."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from threading import Lock

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from volterrafaces.engines.base import Model
from volterrafaces.gallery.calibration import Calibration
from volterrafaces.gallery.gallery import Gallery
from volterrafaces.server.db.changes import KEPT_REVISIONS
from volterrafaces.server.db.columns import AnySelect
from volterrafaces.server.db.database import Database
from volterrafaces.server.db.prepared import as_matrix
from volterrafaces.server.db.state import CollectionState, StaleStateError
from volterrafaces.server.db.tables import Change, Collection, Face, Subject, Vector
from volterrafaces.stores.base import Label
from volterrafaces.stores.fallback import patches_alone
from volterrafaces.stores.readers import Readers

_BATCH = 2000


class LiveModel:
    """`pk` is None for the starter of a collection that has no faces, and so no rows."""

    def __init__(
        self, db: Database, pk: int | None, version: int, model: Model, calibration: Calibration
    ) -> None:
        self.pk = pk
        self.version = version
        self._was_ready = model.engine.is_ready
        if not self._was_ready:
            model, calibration = patches_alone(model)
        self.model = model
        self._db = db
        self._calibration = calibration
        self._model_bytes = sum(array.nbytes for array in model.arrays().values())
        self._lock, self._readers = Lock(), Readers()
        self._gallery = Gallery(model, calibration) if pk is None else None
        self._revision = 0
        self._labels: dict[int, Label] = {}
        self.nbytes = self._model_bytes

    @property
    def is_current(self) -> bool:
        """False once the networks' files have come, or gone."""
        return self._was_ready == self.model.engine.is_ready

    @property
    def has_gallery(self) -> bool:
        return self._gallery is not None

    @contextmanager
    def gallery(self, state: CollectionState) -> Iterator[Gallery]:
        """The gallery, at least as fresh as `state`. It does not change within the block."""
        with self._lock:
            if self._gallery is None or (self.pk is not None and self._revision < state.revision):
                self._readers.wait_until_gone()
                self._follow(state)
            gallery = self._gallery
            assert gallery is not None
            self._readers.enter()
        try:
            yield gallery
        finally:
            self._readers.leave()

    def labels(self, subjects: Iterable[int]) -> dict[int, Label]:
        """Ids and names, within `gallery`. A subject deleted just now makes the answer stale."""
        wanted = set(subjects)
        if missing := wanted - self._labels.keys():
            with self._db.connect() as connection:
                rows = connection.execute(
                    select(Subject.pk, Subject.id, Subject.name, Subject.display_name).where(
                        Subject.pk.in_(missing)
                    )
                )
                self._labels.update((pk, Label(id, name, shown)) for pk, id, name, shown in rows)
            if not missing <= self._labels.keys():
                raise StaleStateError
        return {pk: self._labels[pk] for pk in wanted}

    def _follow(self, state: CollectionState) -> None:
        with self._db.read() as session:
            still_active = Collection.active_model_id == state.active_model_id
            revision = session.scalar(
                select(Collection.revision).where(Collection.pk == state.pk, still_active)
            )
            if revision is None:
                raise StaleStateError
            # A failure part way must not leave half a gallery in use.
            gallery, self._gallery = self._gallery, None
            if gallery is None or revision - self._revision > KEPT_REVISIONS:
                gallery = Gallery(self.model, self._calibration)
                self._add(session, gallery, self._vectors())
            else:
                since = Change.collection_pk == state.pk, Change.revision > self._revision
                touched = select(Change.face_pk).where(*since)
                gallery.remove(np.array(session.scalars(touched).all(), np.int64))
                self._add(session, gallery, self._vectors().where(Vector.face_pk.in_(touched)))
        gallery.settle()
        self._gallery, self._revision, self._labels = gallery, revision, {}
        self.nbytes = self._model_bytes + gallery.nbytes

    def _vectors(self) -> AnySelect:
        query: AnySelect = (
            select(Vector.face_pk, Face.subject_pk, Vector.data).join_from(Vector, Face).join(Subject)
        )
        return query.where(Vector.model_pk == self.pk, Subject.enabled)

    @staticmethod
    def _add(session: Session, gallery: Gallery, query: AnySelect) -> None:
        for rows in session.connection().execute(query.execution_options(yield_per=_BATCH)).partitions():
            faces, subjects, vectors = zip(*rows, strict=True)
            gallery.add(np.array(faces, np.int64), np.array(subjects, np.int64), as_matrix(vectors))
