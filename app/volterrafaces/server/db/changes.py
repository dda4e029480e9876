"""What a write must record, so that replicas follow it and training catches up with it."""

from sqlalchemy import ColumnElement, delete, insert, literal, select
from sqlalchemy.orm import Session

from volterrafaces.server.db.columns import now
from volterrafaces.server.db.tables import Change, Collection, Face

# A replica that is further behind than this loads the gallery afresh.
KEPT_REVISIONS = 1000


def announce(session: Session, collection: Collection, faces: ColumnElement[bool] | None = None) -> None:
    """Make replicas read the names again, and the faces that meet the condition. Call it before a delete."""
    collection.revision += 1
    if faces is not None:
        touched = select(literal(collection.pk), literal(collection.revision), Face.pk).where(faces)
        session.execute(insert(Change).from_select(["collection_pk", "revision", "face_pk"], touched))
    if collection.revision % 100 == 0:
        stale = Change.revision <= collection.revision - KEPT_REVISIONS
        session.execute(delete(Change).where(Change.collection_pk == collection.pk, stale))


def count_changes(collection: Collection, count: int = 1) -> None:
    """Note something that the active model has not learned."""
    collection.changes += count
    collection.last_change_at = now()
    collection.first_change_at = collection.first_change_at or collection.last_change_at
