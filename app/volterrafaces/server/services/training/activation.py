"""Making a model the one that answers. It first gets a vector for every live face."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from itertools import count

from sqlalchemy import exists, func, insert, select, update
from sqlalchemy.orm import Session

from volterrafaces.core.types import Bytes, Progress, no_progress
from volterrafaces.engines.base import Model
from volterrafaces.errors import UnavailableError
from volterrafaces.server.db.columns import now
from volterrafaces.server.db.prepared import prepared_batches
from volterrafaces.server.db.tables import Collection, Erasure, Face, ModelVersion, Vector
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.training.leftovers import discard_models

# Locks the collection in the given session, and raises if the activation is no longer wanted.
Guard = Callable[[Session], Collection]

_ROUNDS_BESIDE_ENROLLMENT = 3


def _without_vector(session: Session, row: ModelVersion, among: Sequence[int] | None = None) -> Sequence[int]:
    has_vector = exists().where(Vector.face_pk == Face.pk, Vector.model_pk == row.pk)
    which = Face.collection_pk == row.collection_pk if among is None else Face.pk.in_(among)
    return session.scalars(select(Face.pk).where(which, ~has_vector).order_by(Face.pk)).all()


def _insert_vectors(
    session: Session, row: ModelVersion, faces: Sequence[int], vectors: Bytes, provisional: bool
) -> None:
    wanted = set(_without_vector(session, row, faces))
    new = [
        {"face_pk": face, "model_pk": row.pk, "data": vector.tobytes(), "provisional": provisional}
        for face, vector in zip(faces, vectors, strict=True)
        if face in wanted
    ]
    if new:
        session.connection().execute(insert(Vector), new)


@contextmanager
def activated(
    ctx: Context, row: ModelVersion, model: Model, guard: Guard, progress: Progress = no_progress
) -> Iterator[tuple[Session, Collection]]:
    """The transaction that makes the model answer, for the caller to add to.

    Vectors are made outside the write lock, in rounds, each for the faces enrolled during the last. Constant
    enrollment would never let that end, so after a few rounds new faces wait for the switch.
    """
    pausing = False

    def hold(session: Session) -> Collection:
        collection = guard(session)
        # The new vectors must not be taken for leftovers.
        collection.has_leftovers = False
        if pausing:
            collection.enrollment_paused_until = now() + timedelta(seconds=ctx.settings.train_lease_seconds)
        return collection

    try:
        for finished_rounds in count():
            pausing = finished_rounds >= _ROUNDS_BESIDE_ENROLLMENT
            with ctx.db.write() as session:
                collection = hold(session)
                if not (missing := _without_vector(session, row)):
                    _switch(session, collection, row, ctx.settings.kept_models)
                    yield session, collection
                    return
            done, provisional = 0, not model.engine.is_ready
            for faces, prepared in prepared_batches(ctx.db, row.collection_pk, model.engine, missing):
                vectors = model.project(prepared)
                with ctx.db.write() as session:
                    hold(session)
                    _insert_vectors(session, row, faces, vectors, provisional)
                done += len(faces)
                progress(done / len(missing))
    except Exception:
        if pausing:
            _resume_enrollment(ctx, row.collection_pk)
        raise


def _resume_enrollment(ctx: Context, collection_pk: int) -> None:
    """If this fails too, the pause runs out by itself."""
    with suppress(UnavailableError), ctx.db.write() as session:
        session.execute(
            update(Collection).where(Collection.pk == collection_pk).values(enrollment_paused_until=None)
        )


def _switch(session: Session, collection: Collection, row: ModelVersion, kept: int) -> None:
    collection.active_model_id, collection.enrollment_paused_until = row.id, None
    _drop_models_that_knew(session, collection, row)
    others = select(ModelVersion.pk).where(
        ModelVersion.collection_pk == collection.pk,
        ModelVersion.version.is_not(None),
        ModelVersion.pk != row.pk,
    )
    newest_first = session.scalars(others.order_by(ModelVersion.version.desc())).all()
    discard_models(session, newest_first[kept - 1 :])


def _drop_models_that_knew(session: Session, collection: Collection, active: ModelVersion) -> None:
    """Drop the versions from before any erasure that the now active model came after."""
    covered = Erasure.collection_pk == collection.pk, Erasure.change <= active.changes
    if latest := session.scalar(select(func.max(Erasure.change)).where(*covered)):
        older = ModelVersion.collection_pk == collection.pk, ModelVersion.changes < latest
        discard_models(session, session.scalars(select(ModelVersion.pk).where(*older)).all())
        mark_forgotten(session, collection, latest)


def mark_forgotten(session: Session, collection: Collection, change: int) -> None:
    covered = Erasure.collection_pk == collection.pk, Erasure.change <= change
    session.execute(update(Erasure).where(*covered).values(change=None))
