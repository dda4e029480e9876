"""The people of a collection."""

from typing import Any

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from volterrafaces.errors import ConflictError, InvalidError
from volterrafaces.schemas.fields import search_text, search_words, storable_json, subject_name
from volterrafaces.schemas.paging import Page
from volterrafaces.schemas.subjects import (
    SubjectCreate,
    SubjectFilter,
    SubjectMerge,
    SubjectUpdate,
    SubjectView,
)
from volterrafaces.server.db.changes import announce, count_changes
from volterrafaces.server.db.columns import AnyRow, AnySelect
from volterrafaces.server.db.lookup import CollectionRef, find, find_collection, subject_named
from volterrafaces.server.db.paging import paged, paged_by_text
from volterrafaces.server.db.tables import Collection, Face, LoggedVisit, Subject
from volterrafaces.server.services.access import audit
from volterrafaces.server.services.catalog.erasure import erase_subjects
from volterrafaces.server.services.context import Context


def _subjects(collection: Collection) -> AnySelect:
    theirs = Face.subject_pk == Subject.pk
    count = select(func.count()).where(theirs).correlate(Subject).scalar_subquery()
    cover = select(Face.id).where(theirs).order_by(Face.pk).limit(1).scalar_subquery()
    query: AnySelect = select(Subject, count, cover)
    return query.where(Subject.collection_pk == collection.pk)


def _view(row: AnyRow) -> SubjectView:
    subject, face_count, cover_face_id = row[:3]
    return SubjectView(
        id=subject.id,
        name=subject.name,
        display_name=subject.display_name,
        enabled=subject.enabled,
        metadata=subject.meta,
        face_count=face_count,
        cover_face_id=cover_face_id,
        created_at=subject.created_at,
    )


def _view_of(session: Session, collection: Collection, subject: Subject) -> SubjectView:
    return _view(session.execute(_subjects(collection).where(Subject.pk == subject.pk)).one())


def _refuse_taken(session: Session, collection: Collection, name: str) -> None:
    if other := subject_named(session, collection.pk, name):
        raise ConflictError("subject_exists", f"There is already a subject {name!r}.", subject_id=other.id)


def add_subject(session: Session, collection: Collection, request: SubjectCreate) -> Subject:
    subject = Subject(
        collection_pk=collection.pk,
        name=request.name,
        display_name=request.display_name,
        search_text=search_text(request.name, request.display_name),
        enabled=request.enabled,
        meta=request.metadata,
    )
    session.add(subject)
    session.flush()
    audit.record(session, "subject.create", collection, subject.id)
    return subject


def create_subject(ctx: Context, ref: CollectionRef, request: SubjectCreate) -> SubjectView:
    with ctx.db.write() as session:
        collection = find_collection(session, ref, lock=True)
        _refuse_taken(session, collection, request.name)
        return _view_of(session, collection, add_subject(session, collection, request))


def get_subject(ctx: Context, ref: CollectionRef, id: str) -> SubjectView:
    with ctx.db.read() as session:
        collection = find_collection(session, ref)
        return _view_of(session, collection, find(session, Subject, collection.pk, id))


def list_subjects(ctx: Context, ref: CollectionRef, wanted: SubjectFilter) -> Page[SubjectView]:
    with ctx.db.read() as session:
        query = _subjects(find_collection(session, ref))
        if wanted.name is not None:
            query = query.where(Subject.name == subject_name(wanted.name))
        for word in set(search_words(wanted.search or "")):
            query = query.where(Subject.search_text.contains(word, autoescape=True))
        if wanted.order == "name":
            return paged_by_text(session, query, Subject.search_text, Subject.pk, wanted, _view)
        return paged(session, query, Subject.pk, wanted, _view, newest_first=wanted.order == "newest")


def update_subject(ctx: Context, ref: CollectionRef, id: str, request: SubjectUpdate) -> SubjectView:
    given = request.model_dump(exclude_unset=True)
    with ctx.db.write() as session:
        collection = find_collection(session, ref, lock=True)
        subject = find(session, Subject, collection.pk, id)
        if given.get("name", subject.name) != subject.name:
            _refuse_taken(session, collection, request.name)
            subject.name = request.name
            announce(session, collection)
        if given.get("enabled", subject.enabled) != subject.enabled:
            subject.enabled = request.enabled
            announce(session, collection, Face.subject_pk == subject.pk)
            count_changes(collection)
        if given.get("display_name", subject.display_name) != subject.display_name:
            subject.display_name = request.display_name
            announce(session, collection)
        subject.search_text = search_text(subject.name, subject.display_name)
        if "metadata" in given:
            # An attribute that is set to an equal value is not written, and `1 == True`.
            session.execute(update(Subject).where(Subject.pk == subject.pk).values(meta=request.metadata))
        audit.record(session, "subject.update", collection, subject.id)
        return _view_of(session, collection, subject)


def _merged_metadata(source: Any, target: Any) -> Any:
    """The staying subject's, with the keys that only the other has."""
    if not (isinstance(source, dict) and isinstance(target, dict)):
        return source if target in ({}, None) else target
    try:
        return storable_json(source | target)
    except ValueError as error:
        raise ConflictError("metadata_too_large", f"The two subjects' metadata together {error}.") from None


def merge_subjects(ctx: Context, ref: CollectionRef, id: str, request: SubjectMerge) -> SubjectView:
    with ctx.db.write() as session:
        collection = find_collection(session, ref, lock=True)
        source, target = (find(session, Subject, collection.pk, each) for each in (id, request.into))
        if source is target:
            raise InvalidError("same_subject", "A subject cannot be merged into itself.")
        # Otherwise a merge would make a disabled person nameable, or silently hide an enabled one.
        if source.enabled != target.enabled:
            raise ConflictError(
                "enabled_differs", "Only one of the two subjects is enabled. Make them agree, then merge."
            )
        theirs = Face.subject_pk == source.pk
        announce(session, collection, theirs)
        count_changes(collection)
        session.execute(update(Face).where(theirs).values(subject_pk=target.pk))
        visited = LoggedVisit.subject_pk == source.pk
        session.execute(update(LoggedVisit).where(visited).values(subject_pk=target.pk))
        target.meta = _merged_metadata(source.meta, target.meta)
        audit.record(session, "subject.merge", collection, source.id)
        audit.record(session, "subject.update", collection, target.id)
        session.execute(delete(Subject).where(Subject.pk == source.pk))
        return _view_of(session, collection, target)


def delete_subject(ctx: Context, ref: CollectionRef, id: str) -> None:
    with ctx.db.write() as session:
        collection = find_collection(session, ref, lock=True)
        subject = find(session, Subject, collection.pk, id)
        erase_subjects(session, collection, Subject.pk == subject.pk)
