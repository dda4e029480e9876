"""Enrolled faces: listing, showing, relabelling and deleting them."""

from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session
from sqlalchemy.orm.attributes import flag_modified

from volterrafaces.imaging.store import thumbnail
from volterrafaces.imaging.types import Box
from volterrafaces.schemas.faces import FaceFilter, FaceUpdate, FaceView
from volterrafaces.schemas.paging import Page
from volterrafaces.server.db.changes import announce, count_changes
from volterrafaces.server.db.columns import AnyRow
from volterrafaces.server.db.lookup import CollectionRef, find, find_collection
from volterrafaces.server.db.paging import paged
from volterrafaces.server.db.prepared import face_image
from volterrafaces.server.db.tables import Face, FaceColumns, FacePixels, Finding, Subject
from volterrafaces.server.services.access import audit
from volterrafaces.server.services.catalog.erasure import erase_faces
from volterrafaces.server.services.context import Context


def stored_fields(face: FaceColumns) -> dict[str, Any]:
    """Those of a `StoredFace`."""
    same = {name: getattr(face, name) for name in ("id", "sha256", "reference", "created_at")}
    return same | {"box": Box(*face.box), "metadata": face.meta}


def face_view(face: Face, subject: Subject) -> FaceView:
    return FaceView(**stored_fields(face), subject=subject.name, subject_id=subject.id)


def _view(row: AnyRow) -> FaceView:
    return face_view(row[0], row[1])


def _find_face(session: Session, ref: CollectionRef, id: str) -> Face:
    return find(session, Face, find_collection(session, ref).pk, id)


def list_faces(ctx: Context, ref: CollectionRef, wanted: FaceFilter) -> Page[FaceView]:
    with ctx.db.read() as session:
        collection = find_collection(session, ref)
        if wanted.subject_id is None:
            which = Face.collection_pk == collection.pk
        else:
            which = Face.subject_pk == find(session, Subject, collection.pk, wanted.subject_id).pk
        if wanted.subject is not None:
            which &= (Subject.collection_pk == collection.pk) & (Subject.name == wanted.subject)
        if wanted.reference is not None:
            which &= Face.reference == wanted.reference
        return paged(
            session, select(Face, Subject).join_from(Face, Subject).where(which), Face.pk, wanted, _view
        )


def get_face(ctx: Context, ref: CollectionRef, id: str) -> FaceView:
    with ctx.db.read() as session:
        face = _find_face(session, ref, id)
        return face_view(face, session.get_one(Subject, face.subject_pk))


def _pixels(ctx: Context, ref: CollectionRef, id: str) -> FacePixels:
    with ctx.db.read() as session:
        return session.get_one(FacePixels, _find_face(session, ref, id).pk)


def face_png(ctx: Context, ref: CollectionRef, id: str) -> bytes:
    return _pixels(ctx, ref, id).png


def face_thumbnail(ctx: Context, ref: CollectionRef, id: str, size: int) -> bytes:
    return thumbnail(face_image(_pixels(ctx, ref, id)), size)


def update_face(ctx: Context, ref: CollectionRef, id: str, request: FaceUpdate) -> FaceView:
    given = request.model_dump(exclude_unset=True)
    with ctx.db.write() as session:
        collection = find_collection(session, ref, lock=True)
        face = find(session, Face, collection.pk, id)
        subject = session.get_one(Subject, face.subject_pk)
        if "subject_id" in given:
            subject = find(session, Subject, collection.pk, request.subject_id)
        face.reference = given.get("reference", face.reference)
        if "metadata" in given:
            face.meta = request.metadata
            # An attribute that is set to an equal value is not written, and `1 == True`.
            flag_modified(face, "meta")
        if face.subject_pk != subject.pk or given.keys() - {"subject_id"}:
            audit.record(session, "face.update", collection, face.id)
        if face.subject_pk != subject.pk:
            face.subject_pk = subject.pk
            announce(session, collection, Face.pk == face.pk)
            count_changes(collection)
            session.execute(delete(Finding).where(Finding.face_pk == face.pk))
        return face_view(face, subject)


def delete_face(ctx: Context, ref: CollectionRef, id: str) -> None:
    with ctx.db.write() as session:
        collection = find_collection(session, ref, lock=True)
        face = find(session, Face, collection.pk, id)
        audit.record(session, "face.delete", collection, face.id)
        erase_faces(session, collection, Face.pk == face.pk)
