"""Finding the rows that a request names."""

import re
from typing import TypeVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from volterrafaces.errors import NotFoundError
from volterrafaces.schemas.fields import is_collection_name
from volterrafaces.server.db.tables import Collection, Face, Subject, Training

Member = TypeVar("Member", Subject, Face, Training)


def is_id(text: str) -> bool:
    return re.fullmatch(r"[0-9a-fA-F-]{36}", text) is not None


def no_collection(name: str) -> NotFoundError:
    return NotFoundError("collection_not_found", f"There is no collection {name!r}.")


def find_collection(session: Session, name: str, *, lock: bool = False) -> Collection:
    """A writer passes `lock`, and so waits for the collection's other writers."""
    query = select(Collection).where(Collection.name == name)
    found = session.scalar(query.with_for_update() if lock else query) if is_collection_name(name) else None
    if found is None:
        raise no_collection(name)
    return found


def lock_collection(session: Session, pk: int) -> Collection | None:
    return session.get(Collection, pk, with_for_update=True)


def find(session: Session, table: type[Member], collection_pk: int, id: str) -> Member:
    query = select(table).where(table.collection_pk == collection_pk, table.id == id.lower())
    found = session.scalar(query) if is_id(id) else None
    if found is None:
        noun = table.__name__.lower()
        raise NotFoundError(f"{noun}_not_found", f"The collection has no {noun} with the id {id!r}.")
    return found


def subject_named(session: Session, collection_pk: int, name: str) -> Subject | None:
    return session.scalar(select(Subject).where(Subject.collection_pk == collection_pk, Subject.name == name))
