"""Erasure: the rows go at once, then the models that knew them, then what is left in SQLite's files."""

from contextlib import suppress

from sqlalchemy import ColumnElement, delete, exists, select
from sqlalchemy.orm import Session

from volterrafaces.errors import UnavailableError
from volterrafaces.server.db.changes import announce, count_changes
from volterrafaces.server.db.columns import now
from volterrafaces.server.db.tables import (
    Collection,
    Erasure,
    Face,
    LoggedVisit,
    ModelVersion,
    Subject,
    UnsortedFace,
)
from volterrafaces.server.services.access import audit
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.training.activation import mark_forgotten
from volterrafaces.server.services.training.trainings import enqueue


def erase_faces(session: Session, collection: Collection, which: ColumnElement[bool]) -> None:
    """Delete faces. A subject without faces goes this way too, since a model may know their earlier ones."""
    announce(session, collection, which)
    deleted = session.scalars(delete(Face).where(which).returning(Face.pk)).all()
    count_changes(collection, max(1, len(deleted)))
    session.add(Erasure(collection_pk=collection.pk, change=collection.changes))
    if not session.scalar(select(exists().where(Face.collection_pk == collection.pk))):
        _start_afresh(session, collection)
    enqueue(session, collection, "erasure")


def erase_subjects(session: Session, collection: Collection, which: ColumnElement[bool]) -> int:
    """Delete subjects with their faces, and return how many there were."""
    ids = session.scalars(select(Subject.id).where(which)).all()
    for id in ids:
        audit.record(session, "subject.delete", collection, id)
    if ids:
        erase_faces(session, collection, Face.subject_pk.in_(select(Subject.pk).where(which)))
        session.execute(delete(Subject).where(which))
    return len(ids)


def erase_visits(session: Session, collection: Collection, *which: ColumnElement[bool]) -> None:
    """Delete logged visits, all by default, with their faces that are still unsorted."""
    chosen = LoggedVisit.collection_pk == collection.pk, *which
    theirs = UnsortedFace.pk.in_(select(LoggedVisit.unsorted_pk).where(*chosen))
    # An import brings visitors' faces without their visits.
    faces = delete(UnsortedFace).where(theirs if which else visitors_of(collection))
    erased = [
        *session.scalars(faces.returning(UnsortedFace.pk)),
        *session.scalars(delete(LoggedVisit).where(*chosen).returning(LoggedVisit.pk)),
    ]
    if erased:
        session.add(Erasure(collection_pk=collection.pk))


def visitors_of(collection: Collection) -> ColumnElement[bool]:
    """The unsorted faces that came from visits."""
    return (UnsortedFace.collection_pk == collection.pk) & UnsortedFace.expires_at.is_not(None)


def _start_afresh(session: Session, collection: Collection) -> None:
    session.execute(delete(ModelVersion).where(ModelVersion.collection_pk == collection.pk))
    mark_forgotten(session, collection, collection.changes)
    collection.active_model_id = None
    collection.epoch += 1
    if collection.framing_inferred and not has_unsorted(session, collection):
        collection.framing, collection.framing_inferred = "photos", False


def has_unsorted(session: Session, collection: Collection) -> bool:
    return bool(session.scalar(select(exists().where(UnsortedFace.collection_pk == collection.pk))))


def erase_collection(session: Session, collection: Collection) -> None:
    mark_forgotten(session, collection, collection.changes)
    session.add(Erasure())


def scrub(ctx: Context, patience: float = 0.5) -> None:
    """Complete the erasures that no model remembers. Writers wait while this waits for readers."""
    with ctx.db.read() as session:
        due = session.scalars(select(Erasure.pk).where(Erasure.change.is_(None)).limit(20_000)).all()
    if due and ctx.db.scrub(patience):
        with ctx.db.write() as session:
            _complete(session, Erasure.pk.in_(due))


def _complete(session: Session, which: ColumnElement[bool]) -> None:
    theirs = Collection.pk.in_(select(Erasure.collection_pk).where(which))
    for collection in session.scalars(
        select(Collection).where(theirs).order_by(Collection.pk).with_for_update()
    ).all():
        collection.erased_at = now()
    session.execute(delete(Erasure).where(which))


def scrub_now(ctx: Context) -> None:
    """A deleted collection has nowhere to show `erasure_pending`, so its reply waits for the scrub.

    If that fails, the deletion still stands, and the worker tries again.
    """
    with suppress(UnavailableError):
        scrub(ctx, patience=5)
