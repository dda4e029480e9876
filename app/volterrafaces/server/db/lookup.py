"""Finding the rows that a request names."""

import re
from typing import NamedTuple, TypeVar

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from volterrafaces.errors import NotFoundError, UnauthenticatedError
from volterrafaces.schemas.fields import is_collection_name
from volterrafaces.server.db.database import Database
from volterrafaces.server.db.tables import ApiKey, Collection, Face, Subject, Training

Member = TypeVar("Member", Subject, Face, Training)

_PK_BY_NAME = select(Collection.pk).where(Collection.name == bindparam("name"))


class CollectionRef(NamedTuple):
    """The collection that had `name` when a request began, if any. A later one of that name is another.

    With `key_pk`, it can be found only until that key is revoked, however long the request runs.
    """

    name: str
    pk: int | None
    key_pk: int | None = None


def is_id(text: str) -> bool:
    return re.fullmatch(r"[0-9a-fA-F-]{36}", text) is not None


def no_collection(name: str) -> NotFoundError:
    return NotFoundError("collection_not_found", f"There is no collection {name!r}.")


def invalid_key() -> UnauthenticatedError:
    return UnauthenticatedError("invalid_key", "The key is wrong, or has been revoked.")


def check_key(session: Session, ref: CollectionRef, *, lock: bool = False) -> None:
    """With `lock`, a revocation waits for this transaction, so that nothing is written after its reply."""
    if ref.key_pk is not None:
        query = select(ApiKey.pk).where(ApiKey.pk == ref.key_pk)
        if session.scalar(query.with_for_update(read=True, key_share=True) if lock else query) is None:
            raise invalid_key()


def collection_named(db: Database, name: str) -> CollectionRef:
    row = db.look_up(_PK_BY_NAME, name=name) if is_collection_name(name) else None
    return CollectionRef(name, row[0] if row else None)


def confirm_id(db: Database, ref: CollectionRef, id: str) -> None:
    """For a client whose work takes many requests, and which says in which collection it began."""
    row = db.first(select(Collection.id).where(Collection.pk == ref.pk))
    if row is None or row.id != id.lower():
        raise NotFoundError("collection_not_found", f"The collection {ref.name!r} was deleted meanwhile.")


def find_collection(session: Session, ref: CollectionRef, *, lock: bool = False) -> Collection:
    """A writer passes `lock`, and so waits for the collection's other writers."""
    query = select(Collection).where(Collection.pk == ref.pk)
    found = session.scalar(query.with_for_update() if lock else query)
    check_key(session, ref, lock=lock)
    if found is None:
        raise no_collection(ref.name)
    return found


def confirm(db: Database, ref: CollectionRef) -> None:
    """For long work between its transactions: raises if the collection or the key is gone."""
    with db.read() as session:
        find_collection(session, ref)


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
