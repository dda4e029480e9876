"""Dismissing and erasing unsorted faces. No model has learned from them, so no training follows."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, delete, insert, select
from sqlalchemy.orm import Session

from volterrafaces.server.db.columns import now
from volterrafaces.server.db.lookup import CollectionRef, find_collection, lock_collection
from volterrafaces.server.db.tables import Collection, DismissedFace, Erasure, UnsortedFace
from volterrafaces.server.services.access import audit
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.sorting.unsorted import among, find_unsorted

# Faces deleted in one transaction, where the caller needs no more than that they all go.
_BATCH = 1000


def erase_unsorted(
    session: Session,
    collection: Collection,
    which: ColumnElement[bool],
    action: str | None = "unsorted.delete",
) -> int:
    """Returns how many there were. `action` is recorded for each."""
    gone = delete(UnsortedFace).where(UnsortedFace.collection_pk == collection.pk, which)
    ids = session.scalars(gone.returning(UnsortedFace.id)).all()
    if ids:
        session.add(Erasure(collection_pk=collection.pk))
    if action:
        for id in ids:
            audit.record(session, action, collection, id)
    return len(ids)


def dismiss(ctx: Context, ref: CollectionRef, ids: Sequence[str]) -> int:
    """Erase the faces, and keep each one's hash and box, so that its photo does not bring it back."""
    with ctx.db.write() as session:
        collection = find_collection(session, ref, lock=True)
        chosen = among(find_unsorted(session, collection.pk, ids))
        places = select(UnsortedFace.collection_pk, UnsortedFace.sha256, UnsortedFace.box)
        # A visitor has no photo, and nothing of them may outlast their visit.
        places = places.where(chosen, UnsortedFace.expires_at.is_(None))
        session.execute(insert(DismissedFace).from_select(["collection_pk", "sha256", "box"], places))
        return erase_unsorted(session, collection, chosen, "unsorted.dismiss")


def forget_dismissals(ctx: Context, ref: CollectionRef) -> None:
    with ctx.db.write() as session:
        collection = find_collection(session, ref, lock=True)
        session.execute(delete(DismissedFace).where(DismissedFace.collection_pk == collection.pk))
        session.add(Erasure(collection_pk=collection.pk))
        audit.record(session, "dismissed.clear", collection, collection.id)


def _erase_some(session: Session, collection: Collection, *conditions: ColumnElement[bool]) -> int:
    some = select(UnsortedFace.pk).where(UnsortedFace.collection_pk == collection.pk, *conditions)
    return erase_unsorted(session, collection, UnsortedFace.pk.in_(session.scalars(some.limit(_BATCH))), None)


def erase_all(ctx: Context, ref: CollectionRef) -> None:
    with ctx.db.write() as session:
        collection = find_collection(session, ref, lock=True)
        audit.record(session, "unsorted.clear", collection, collection.id)
    while True:
        with ctx.db.write() as session:
            if _erase_some(session, find_collection(session, ref, lock=True)) < _BATCH:
                return
        ctx.db.let_others_write()


def erase_expired(ctx: Context) -> None:
    """One batch of each collection's."""
    expired = UnsortedFace.expires_at <= now()
    with ctx.db.read() as session:
        due = set(session.scalars(select(UnsortedFace.collection_pk).where(expired)))
    for pk in due:
        with ctx.db.write() as session:
            if collection := lock_collection(session, pk):
                _erase_some(session, collection, expired)
