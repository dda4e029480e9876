"""Subjects for callers who know them by name alone, and do not mind its case."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from volterrafaces.errors import ConflictError, NotFoundError
from volterrafaces.schemas.fields import search_words, subject_name
from volterrafaces.schemas.subjects import SubjectCreate, SubjectMerge, SubjectUpdate
from volterrafaces.server.db.lookup import CollectionRef, find_collection, subject_named
from volterrafaces.server.db.tables import Collection, Face, Subject
from volterrafaces.server.services.catalog import subjects
from volterrafaces.server.services.catalog.erasure import erase_subjects
from volterrafaces.server.services.context import Context


class Deleted(NamedTuple):
    name: str
    faces: int


def subject_called(session: Session, collection: Collection, text: str) -> Subject | None:
    """The subject with exactly this name, or else the only one whose name differs from it in case."""
    name = subject_name(text)
    if exact := subject_named(session, collection.pk, name):
        return exact
    alike = Subject.search_text.endswith("\n" + " ".join(search_words(name)), autoescape=True)
    rows = session.scalars(select(Subject).where(Subject.collection_pk == collection.pk, alike))
    # The search text also drops more than case, such as accents.
    found = [subject for subject in rows if subject.name.lower() == name.lower()]
    if len(found) > 1:
        raise ConflictError(
            "ambiguous_name", f"{len(found)} subjects differ from {name!r} only in case. Give the exact name."
        )
    return found[0] if found else None


def _existing(session: Session, collection: Collection, text: str) -> Subject:
    if subject := subject_called(session, collection, text):
        return subject
    raise NotFoundError("subject_not_found", f"There is no subject {text!r}.")


def stored_name(ctx: Context, ref: CollectionRef, subject: str) -> str:
    """The name as the collection spells it, or as given if it is new."""
    with ctx.db.read() as session:
        known = subject_called(session, find_collection(session, ref), subject)
        return known.name if known else subject


def list_names(ctx: Context, ref: CollectionRef) -> Sequence[str]:
    with ctx.db.read() as session:
        query = select(Subject.name).where(Subject.collection_pk == find_collection(session, ref).pk)
        return session.scalars(query.order_by(Subject.pk)).all()


def create(ctx: Context, ref: CollectionRef, subject: str) -> None:
    with ctx.db.write() as session:
        collection = find_collection(session, ref, lock=True)
        if other := subject_called(session, collection, subject):
            raise ConflictError("subject_exists", f"There is already a subject {other.name!r}.")
        subjects.add_subject(session, collection, SubjectCreate(name=subject))


def rename(ctx: Context, ref: CollectionRef, old: str, new: str) -> bool:
    """Rename a subject, or merge it into the one that has the new name. False if nothing changed."""
    with ctx.db.read() as session:
        collection = find_collection(session, ref)
        source, target = _existing(session, collection, old), subject_called(session, collection, new)
    if source.name == new:
        return False
    if target is None or target is source:
        subjects.update_subject(ctx, ref, source.id, SubjectUpdate(name=new))
    else:
        subjects.merge_subjects(ctx, ref, source.id, SubjectMerge(into=target.id))
    return True


def delete_one(ctx: Context, ref: CollectionRef, text: str) -> Deleted:
    with ctx.db.write() as session:
        collection = find_collection(session, ref, lock=True)
        subject = _existing(session, collection, text)
        faces = session.scalar(select(func.count()).where(Face.subject_pk == subject.pk)) or 0
        deleted = Deleted(subject.name, faces)
        erase_subjects(session, collection, Subject.pk == subject.pk)
        return deleted


def delete_everyone(ctx: Context, ref: CollectionRef) -> int:
    """Empty the collection in one transaction. Its settings and keys stay."""
    with ctx.db.write() as session:
        collection = find_collection(session, ref, lock=True)
        return erase_subjects(session, collection, Subject.collection_pk == collection.pk)
