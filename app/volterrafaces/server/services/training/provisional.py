"""What a process without the networks leaves to a worker that has them."""

from sqlalchemy import ColumnElement, and_, exists, false, select, update

from volterrafaces.engines.registry import engine_class
from volterrafaces.networks.loading import find_networks
from volterrafaces.server.db.changes import announce
from volterrafaces.server.db.lookup import lock_collection
from volterrafaces.server.db.model_store import read_model
from volterrafaces.server.db.prepared import prepared_batches
from volterrafaces.server.db.tables import Collection, Face, ModelVersion, Vector
from volterrafaces.server.services.context import Context

# About a second's work, so that no training waits long behind it.
_BATCH = 64
_IS_ACTIVE = ModelVersion.id == Collection.active_model_id


def _is_hybrid() -> ColumnElement[bool]:
    return and_(ModelVersion.engine == "hybrid", ModelVersion.pipeline == engine_class("hybrid").pipeline)


def would_weaken(ctx: Context) -> ColumnElement[bool]:
    """Whether a training in this process would put the patches alone in place of a working `hybrid` model."""
    if find_networks(ctx.settings.models_path):
        return false()
    return and_(Collection.engine == "hybrid", exists().where(_IS_ACTIVE, _is_hybrid()))


def would_restore(ctx: Context) -> ColumnElement[bool]:
    """Whether a training in this process would put `hybrid` in place of the patches that stood in for it."""
    if not find_networks(ctx.settings.models_path):
        return false()
    stands_in = exists().where(_IS_ACTIVE, ModelVersion.provisional)
    return and_(Collection.engine == "hybrid", ~Collection.pinned, stands_in)


def embed_next_faces(ctx: Context) -> bool:
    """Complete one batch of the vectors that were made without the networks. False if none is due."""
    if not find_networks(ctx.settings.models_path):
        return False
    waiting = select(Vector.face_pk).where(Vector.provisional)
    has_waiting = waiting.where(Vector.model_pk == ModelVersion.pk).exists()
    with ctx.db.read() as session:
        row = session.scalar(
            select(ModelVersion).join(Collection, _IS_ACTIVE).where(_is_hybrid(), has_waiting)
        )
        if row is None:
            return False
        batch = session.scalars(waiting.where(Vector.model_pk == row.pk).limit(_BATCH)).all()
        model = read_model(session, row, ctx.settings.models_path)[0]
    for faces, prepared in prepared_batches(ctx.db, row.collection_pk, model.engine, batch):
        model.engine.check_ready()
        vectors = model.project(prepared)
        with ctx.db.write() as session:
            if collection := lock_collection(session, row.collection_pk):
                for face, vector in zip(faces, vectors, strict=True):
                    which = update(Vector).where(Vector.face_pk == face, Vector.model_pk == row.pk)
                    session.execute(which.values(data=vector.tobytes(), provisional=False))
                announce(session, collection, Face.pk.in_(faces))
    return True
