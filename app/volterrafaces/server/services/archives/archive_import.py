"""Importing an exported archive.

All of it is checked before anything is written. The settings and subjects then go in one transaction, and
the faces in many, so that other writers get their turn. An import that is cut short goes on when it is sent
again.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, TypeVar

from sqlalchemy import delete, insert, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from volterrafaces.errors import ConflictError, NotFoundError
from volterrafaces.schemas.collections import Imported
from volterrafaces.schemas.faces import EnrolledFace
from volterrafaces.schemas.fields import search_text
from volterrafaces.server.db.lookup import CollectionRef, check_key, find_collection
from volterrafaces.server.db.state import read_state
from volterrafaces.server.db.tables import Collection, DismissedFace, Face, Subject, UnsortedFace
from volterrafaces.server.services.access import audit
from volterrafaces.server.services.archives.archive_contents import Contents
from volterrafaces.server.services.archives.archive_format import UnsortedRecord
from volterrafaces.server.services.catalog.collections import checked_options, get_collection
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.enrollment.face_store import collection_changed, store_faces
from volterrafaces.server.services.sorting.intake import signed, store_unsorted, too_many_unsorted

Item = TypeVar("Item")

_SUBJECT_BATCH = 1000
_FACE_BATCH = 128


def import_collection(ctx: Context, ref: CollectionRef, file: IO[bytes]) -> Imported:
    contents = Contents(file)
    settings = contents.manifest.collection
    settings.options = checked_options(settings.engine, settings.options)
    if contents.manifest.unsorted_count > ctx.settings.max_unsorted_faces:
        raise too_many_unsorted(ctx.settings.max_unsorted_faces)
    # Asked twice: now to refuse quickly, and again under the lock.
    with ctx.db.read() as session:
        done = _faces_done(session, session.scalar(select(Collection).filter_by(pk=ref.pk)), contents)
    for record in islice(contents.faces(), done, None):
        contents.face(record)
    for unnamed in _unsorted_left(contents, done):
        contents.draft(unnamed)
    try:
        ref, done = _begin(ctx, ref, contents)
        faces = _store_faces(ctx, ref, contents, done or 0)
        unsorted = _store_unsorted(ctx, ref, contents, done)
    except (IntegrityError, NotFoundError):
        raise collection_changed() from None
    subjects = len(contents.subject_ids) if done is None else 0
    return Imported(
        collection=get_collection(ctx, ref),
        subjects_created=subjects,
        faces_created=faces,
        unsorted_created=unsorted,
    )


def _unsorted_left(contents: Contents, done: int | None) -> Iterator[UnsortedRecord]:
    return islice(contents.unsorted(), max((done or 0) - contents.manifest.face_count, 0), None)


def _batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def _faces_done(session: Session, collection: Collection | None, contents: Contents) -> int | None:
    """How many faces an earlier import of this archive stored, or None for a new or empty collection.

    Only what an interruption could leave is taken up, so an erased subject does not come back.
    """
    if collection is None:
        return None
    subjects = set(session.scalars(select(Subject.id).where(Subject.collection_pk == collection.pk)))
    faces: set[str] = set()
    for table in (Face, UnsortedFace):
        faces.update(session.scalars(select(table.id).where(table.collection_pk == collection.pk)))
    if not (subjects or faces):
        return None
    done = len(faces.intersection(contents.face_ids))
    if done == len(contents.face_ids):
        same = subjects == contents.subject_ids and len(faces) == done
    else:
        same = subjects >= contents.subject_ids and faces.issuperset(contents.face_ids[:done])
        # An archive of unsorted faces alone has no subjects to be known by.
        same = same and bool(done or contents.subject_ids)
    if not same:
        raise ConflictError(
            "collection_not_empty",
            f"The collection {collection.name!r} has other contents. Import into a new or empty one.",
        )
    return done


def _begin(ctx: Context, ref: CollectionRef, contents: Contents) -> tuple[CollectionRef, int | None]:
    """Store the settings and the subjects, unless an earlier import did. The count is `_faces_done`."""
    settings = contents.manifest.collection
    with ctx.db.write() as session:
        collection = None if ref.pk is None else find_collection(session, ref, lock=True)
        check_key(session, ref, lock=True)
        done = _faces_done(session, collection, contents)
        collection = collection or Collection(name=ref.name)
        if done is None:
            for field, value in settings.model_dump(exclude={"name", "framing_inferred"}).items():
                setattr(collection, field, value)
            collection.engine_is_default = collection.rate_is_default = False
            collection.framing_inferred = settings.framing_inferred and settings.framing == "crops"
            if collection.framing_inferred and not contents.face_ids:
                collection.framing, collection.framing_inferred = "photos", False
            session.add(collection)
            session.flush()
            _insert_subjects(session, collection, contents)
            _insert_dismissed(session, collection, contents)
        audit.record(session, "collection.import", collection, collection.id)
        return ref._replace(pk=collection.pk), done


def _insert_subjects(session: Session, collection: Collection, contents: Contents) -> None:
    for batch in _batches(contents.subjects(), _SUBJECT_BATCH):
        rows = [
            vars(subject)
            | {
                "collection_pk": collection.pk,
                "search_text": search_text(subject.name, subject.display_name),
            }
            for subject in batch
        ]
        session.connection().execute(insert(Subject), rows)


def _insert_dismissed(session: Session, collection: Collection, contents: Contents) -> None:
    # The collection's own could hide some of the archive's unsorted faces.
    session.execute(delete(DismissedFace).where(DismissedFace.collection_pk == collection.pk))
    for batch in _batches(contents.dismissed(), _SUBJECT_BATCH):
        rows = [vars(place) | {"collection_pk": collection.pk} for place in batch]
        session.connection().execute(insert(DismissedFace), rows)


def _store_unsorted(ctx: Context, ref: CollectionRef, contents: Contents, done: int | None) -> int:
    framing, created = contents.manifest.collection.framing or "photos", 0
    for batch in _batches(_unsorted_left(contents, done), _FACE_BATCH):
        recognizer = ctx.recognizer(read_state(ctx.db, ref))
        drafts = [signed(recognizer, contents.draft(record)) for record in batch]
        created += sum(each.state == "created" for each in store_unsorted(ctx, ref, framing, drafts))
    return created


def _store_faces(ctx: Context, ref: CollectionRef, contents: Contents, done: int) -> int:
    framing, created = contents.manifest.collection.framing or "photos", 0
    for batch in _batches(islice(contents.faces(), done, None), _FACE_BATCH):
        for outcome in store_faces(ctx, ref, framing, [contents.face(record) for record in batch]):
            if not isinstance(outcome, EnrolledFace):
                raise collection_changed()
            created += outcome.created
    return created
