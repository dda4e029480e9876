"""Making a model the one that answers. It first gets a vector for every live face."""

from collections.abc import Callable, Sequence

from sqlalchemy import delete, exists, func, insert, select, update
from sqlalchemy.orm import Session

from volterrafaces.core.types import Bytes, Progress, no_progress
from volterrafaces.engines.base import Model
from volterrafaces.server.db.prepared import BATCH, as_matrix, face_image, prepared_batches
from volterrafaces.server.db.tables import (
    Collection,
    Erasure,
    Face,
    FacePixels,
    ModelVersion,
    PreparedFace,
    Vector,
)
from volterrafaces.server.services.context import Context

# Locks the collection in the given session, and raises if the activation is no longer wanted.
Guard = Callable[[Session], Collection]

_CATCH_UP_ROUNDS = 5


def _without_vector(session: Session, row: ModelVersion, among: Sequence[int] | None = None) -> Sequence[int]:
    has_vector = exists().where(Vector.face_pk == Face.pk, Vector.model_pk == row.pk)
    which = Face.collection_pk == row.collection_pk if among is None else Face.pk.in_(among)
    return session.scalars(select(Face.pk).where(which, ~has_vector).order_by(Face.pk)).all()


def _insert_vectors(session: Session, row: ModelVersion, faces: Sequence[int], vectors: Bytes) -> None:
    wanted = set(_without_vector(session, row, faces))
    new = [
        {"face_pk": face, "model_pk": row.pk, "data": vector.tobytes()}
        for face, vector in zip(faces, vectors, strict=True)
        if face in wanted
    ]
    if new:
        session.connection().execute(insert(Vector), new)


def project_gallery(
    ctx: Context, row: ModelVersion, model: Model, guard: Guard, progress: Progress = no_progress
) -> None:
    """Write the model's vectors in short transactions, then those of the faces enrolled meanwhile."""
    for _ in range(_CATCH_UP_ROUNDS):
        with ctx.db.read() as session:
            missing = _without_vector(session, row)
        if not missing:
            return
        done = 0
        for faces, prepared in prepared_batches(ctx.db, row.collection_pk, model.engine, missing):
            vectors = model.project(prepared)
            with ctx.db.write() as session:
                guard(session)
                _insert_vectors(session, row, faces, vectors)
            done += len(faces)
            progress(done / len(missing))


def switch(ctx: Context, session: Session, collection: Collection, row: ModelVersion, model: Model) -> None:
    """Activate, under the collection's lock, a model that `project_gallery` has been through."""
    # Only the faces of the last few milliseconds are left. Waiting for a pause in enrollment might never end.
    late = _without_vector(session, row)
    for start in range(0, len(late), BATCH):
        batch = FacePixels.face_pk.in_(late[start : start + BATCH])
        stored = session.scalars(select(FacePixels).where(batch)).all()
        prepared = as_matrix([model.engine.prepare(face_image(pixels)).tobytes() for pixels in stored])
        _insert_vectors(session, row, [pixels.face_pk for pixels in stored], model.project(prepared))
    collection.active_model_id = row.id
    drop_models_that_knew(session, collection, row)
    _drop_unused(session, collection, row, ctx.settings.kept_models)


def _drop_unused(session: Session, collection: Collection, active: ModelVersion, kept: int) -> None:
    mine = ModelVersion.collection_pk == collection.pk
    others = select(ModelVersion.pk).where(
        mine, ModelVersion.version.is_not(None), ModelVersion.pk != active.pk
    )
    newest_first = session.scalars(others.order_by(ModelVersion.version.desc())).all()
    session.execute(delete(Vector).where(Vector.model_pk.in_(newest_first)))
    session.execute(delete(ModelVersion).where(ModelVersion.pk.in_(newest_first[kept - 1 :])))
    faces = select(Face.pk).where(Face.collection_pk == collection.pk)
    in_use = select(ModelVersion.preparation).where(mine)
    session.execute(
        delete(PreparedFace).where(PreparedFace.face_pk.in_(faces), PreparedFace.preparation.not_in(in_use))
    )


def drop_models_that_knew(session: Session, collection: Collection, active: ModelVersion) -> None:
    """Drop the versions from before any erasure that the now active model came after."""
    covered = Erasure.collection_pk == collection.pk, Erasure.change <= active.changes
    if latest := session.scalar(select(func.max(Erasure.change)).where(*covered)):
        older = ModelVersion.collection_pk == collection.pk, ModelVersion.changes < latest
        session.execute(delete(ModelVersion).where(*older))
        mark_forgotten(session, collection, latest)


def mark_forgotten(session: Session, collection: Collection, change: int) -> None:
    covered = Erasure.collection_pk == collection.pk, Erasure.change <= change
    session.execute(update(Erasure).where(*covered).values(change=None))
