"""Search by example, over enrolled and unsorted faces."""

from typing import Any

from sqlalchemy.orm import Session

from volterrafaces.detection.choice import Search, only_face
from volterrafaces.recognizer import Recognizer
from volterrafaces.schemas.sorting import AlikeFace, SearchResult
from volterrafaces.server.db.lookup import CollectionRef
from volterrafaces.server.db.stored_faces import ENROLLED, UNSORTED, FaceTables, stored_faces
from volterrafaces.server.db.tables import Face, FaceColumns, Subject
from volterrafaces.server.services.catalog.faces import stored_fields
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.recognition.questions import ask
from volterrafaces.server.services.sorting.signed_faces import signed_faces
from volterrafaces.sorting.search import most_alike


def search(ctx: Context, ref: CollectionRef, data: bytes, which: Search, limit: int) -> SearchResult:
    def question(recognizer: Recognizer) -> SearchResult:
        probe, engine = only_face(recognizer.find(data, which)), recognizer.store.model.engine
        unsorted = signed_faces(ctx, ref, recognizer)
        found = most_alike(
            recognizer.store,
            recognizer.false_match_rate,
            probe,
            unsorted.signatures,
            limit,
            enrolled=lambda pks: stored_faces(ctx.db, ENROLLED, engine, pks),
            unnamed=lambda rows: stored_faces(ctx.db, UNSORTED, engine, unsorted.pks[rows].tolist()),
        )
        with ctx.db.read() as session:
            faces = [
                AlikeFace(**fields, score=hit.score, match=hit.match)
                for hit in found
                if (fields := _fields(session, ENROLLED if hit.enrolled else UNSORTED, hit.key))
            ]
        return SearchResult(box=probe.box, faces=faces)

    return ask(ctx, ref, question)


def _fields(session: Session, tables: FaceTables, pk: int) -> dict[str, Any] | None:
    """None for a face that was deleted meanwhile."""
    face = session.get(tables.faces, pk)
    if not isinstance(face, FaceColumns):
        return None
    subject = session.get(Subject, face.subject_pk) if isinstance(face, Face) else None
    return stored_fields(face) | {"subject": subject and subject.name, "subject_id": subject and subject.id}
