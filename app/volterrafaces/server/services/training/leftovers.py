"""The rows that only replaced models needed. A large gallery's take many short transactions to delete."""

from collections.abc import Sequence

from sqlalchemy import delete, exists, select, tuple_, update
from sqlalchemy.orm import Session

from volterrafaces.server.db.lookup import lock_collection
from volterrafaces.server.db.model_store import features_in_use
from volterrafaces.server.db.tables import (
    Collection,
    Face,
    ModelArray,
    ModelVersion,
    PreparedFace,
    Training,
    Vector,
)
from volterrafaces.server.services.context import Context

_BATCH = 2000


def discard_models(session: Session, models: Sequence[int]) -> None:
    """Delete all that these models learned. Their empty rows stay until their vectors are gone."""
    session.execute(delete(ModelArray).where(ModelArray.model_pk.in_(models)))
    emptied = update(ModelVersion).values(version=None, report=None, known_subjects=None)
    session.execute(emptied.where(ModelVersion.pk.in_(models)))


def drop_leftovers(session: Session, collection: Collection) -> None:
    """Delete one batch, and leave the rest to the worker. No training may be running in the collection."""
    session.flush()
    mine = ModelVersion.collection_pk == collection.pk
    idle = select(ModelVersion.pk).where(mine, ModelVersion.id != collection.active_model_id)
    vectors = select(Vector.face_pk, Vector.model_pk).where(Vector.model_pk.in_(idle))
    in_use = features_in_use(session, collection)
    prepared = select(PreparedFace.face_pk, PreparedFace.preparation).join(Face)
    prepared = prepared.where(Face.collection_pk == collection.pk, PreparedFace.preparation.not_in(in_use))
    for table, keys in ((Vector, vectors), (PreparedFace, prepared)):
        batch = delete(table).where(tuple_(*keys.selected_columns).in_(keys.limit(_BATCH).correlate(None)))
        collection.has_leftovers = session.connection().execute(batch).rowcount == _BATCH
        if collection.has_leftovers:
            return
    session.execute(delete(ModelVersion).where(mine, ModelVersion.version.is_(None)))


def drop_next_leftovers(ctx: Context) -> bool:
    """Delete one batch of any collection's. False if none is due."""
    training = exists().where(Training.collection_pk == Collection.pk, Training.status == "running")
    due = select(Collection.pk).where(Collection.has_leftovers, ~training).limit(1)
    if (found := ctx.db.first(due)) is None:
        return False
    with ctx.db.write() as session:
        collection = lock_collection(session, found.pk)
        if collection and session.scalar(due.where(Collection.pk == found.pk)):
            drop_leftovers(session, collection)
    return True
