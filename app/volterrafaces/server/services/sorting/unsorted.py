"""Listing and showing unsorted faces."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from volterrafaces.errors import NotFoundError
from volterrafaces.schemas.faces import ReferenceFilter
from volterrafaces.schemas.paging import Page
from volterrafaces.schemas.sorting import UnsortedView
from volterrafaces.server.db.lookup import CollectionRef, find_collection, is_id
from volterrafaces.server.db.paging import paged
from volterrafaces.server.db.tables import UnsortedFace, UnsortedPixels
from volterrafaces.server.services.catalog.faces import stored_fields
from volterrafaces.server.services.context import Context


def unsorted_view(face: UnsortedFace) -> UnsortedView:
    return UnsortedView(**stored_fields(face), expires_at=face.expires_at)


def find_unsorted(session: Session, collection_pk: int, ids: Sequence[str]) -> Sequence[UnsortedFace]:
    """All of them, oldest first, or else `face_not_found`."""
    chosen = UnsortedFace.id.in_({id.lower() for id in ids if is_id(id)})
    # With ORDER BY, SQLite would walk the whole collection.
    faces = session.scalars(
        select(UnsortedFace).where(UnsortedFace.collection_pk == collection_pk, chosen)
    ).all()
    if missing := sorted({id.lower() for id in ids} - {face.id for face in faces}):
        raise NotFoundError(
            "face_not_found",
            f"The collection has no unsorted face with the id {missing[0]!r:.80}. "
            "It may have been named, dismissed or erased.",
            face_ids=missing,
        )
    return sorted(faces, key=lambda face: face.pk)


def among(faces: Sequence[UnsortedFace]) -> ColumnElement[bool]:
    return UnsortedFace.pk.in_([face.pk for face in faces])


def list_unsorted(ctx: Context, ref: CollectionRef, wanted: ReferenceFilter) -> Page[UnsortedView]:
    with ctx.db.read() as session:
        query = select(UnsortedFace).where(UnsortedFace.collection_pk == find_collection(session, ref).pk)
        if wanted.reference is not None:
            query = query.where(UnsortedFace.reference == wanted.reference)
        return paged(session, query, UnsortedFace.pk, wanted, lambda row: unsorted_view(row[0]))


def get_unsorted(ctx: Context, ref: CollectionRef, id: str) -> UnsortedView:
    with ctx.db.read() as session:
        return unsorted_view(*find_unsorted(session, find_collection(session, ref).pk, [id]))


def unsorted_pixels(ctx: Context, ref: CollectionRef, id: str) -> UnsortedPixels:
    with ctx.db.read() as session:
        (face,) = find_unsorted(session, find_collection(session, ref).pk, [id])
        return session.get_one(UnsortedPixels, face.pk)
