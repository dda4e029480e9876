"""Many enrolled faces at once: numbered pages of them, and deleting a list."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import ColumnElement, false, func, select
from sqlalchemy.orm import Session

from volterrafaces.schemas.faces import FaceView
from volterrafaces.server.db.lookup import CollectionRef, find_collection, is_id
from volterrafaces.server.db.tables import Face, Subject
from volterrafaces.server.services.access import audit
from volterrafaces.server.services.catalog.erasure import erase_faces
from volterrafaces.server.services.catalog.faces import face_view
from volterrafaces.server.services.catalog.named_subjects import subject_called
from volterrafaces.server.services.context import Context


class NumberedPage(NamedTuple):
    faces: list[FaceView]
    total: int


def _views(session: Session, which: ColumnElement[bool]) -> list[FaceView]:
    rows = session.execute(select(Face, Subject).join_from(Face, Subject).where(which).order_by(Face.pk))
    return [face_view(face, subject) for face, subject in rows]


def numbered_page(
    ctx: Context, ref: CollectionRef, subject: str | None, number: int, size: int
) -> NumberedPage:
    """Oldest first, from page 0, of everyone or of the subject with this name."""
    with ctx.db.read() as session:
        collection = find_collection(session, ref)
        which = Face.collection_pk == collection.pk
        if subject is not None:
            owner = subject_called(session, collection, subject)
            which = Face.subject_pk == owner.pk if owner else false()
        page = select(Face.pk).where(which).order_by(Face.pk).offset(number * size).limit(size)
        total = session.scalar(select(func.count()).select_from(Face).where(which)) or 0
        return NumberedPage(_views(session, Face.pk.in_(session.scalars(page).all())), total)


def delete_faces(ctx: Context, ref: CollectionRef, ids: Iterable[str]) -> list[FaceView]:
    """Delete, in one transaction, those of the faces that exist."""
    wanted = {id.lower() for id in ids if is_id(id)}
    with ctx.db.write() as session:
        collection = find_collection(session, ref, lock=True)
        which = (Face.collection_pk == collection.pk) & Face.id.in_(wanted)
        faces = _views(session, which)
        for face in faces:
            audit.record(session, "face.delete", collection, face.id)
        if faces:
            erase_faces(session, collection, which)
        return faces
