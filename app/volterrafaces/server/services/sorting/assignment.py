"""Giving unsorted faces a name. They move to the enrolled faces' tables, under the same ids."""

from collections.abc import Sequence

from sqlalchemy import delete, insert, select, update
from sqlalchemy.orm import Session

from volterrafaces.core.types import Bytes
from volterrafaces.schemas.sorting import Assigned, Assignment
from volterrafaces.server.db.lookup import CollectionRef, find_collection
from volterrafaces.server.db.state import CollectionState, after_pause, with_fresh_state
from volterrafaces.server.db.stored_faces import UNSORTED, stored_batches
from volterrafaces.server.db.tables import (
    Collection,
    Face,
    FacePixels,
    LoggedVisit,
    PreparedFace,
    Subject,
    UnsortedFace,
    UnsortedFeature,
    UnsortedPixels,
)
from volterrafaces.server.services.access import audit
from volterrafaces.server.services.catalog.faces import face_view
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.enrollment.enrollment import owner_of
from volterrafaces.server.services.enrollment.face_store import confirm_state, join_gallery, subject_for
from volterrafaces.server.services.sorting.unsorted import among, find_unsorted

_CARRIED = ("id", "collection_pk", "sha256", "box", "detector", "reference", "meta", "created_at")


def assign(ctx: Context, ref: CollectionRef, request: Assignment) -> Assigned:
    """All of the faces, in one transaction, or none."""
    owner = owner_of(request.subject, request.subject_id, request.display_name)

    def attempt(state: CollectionState) -> Assigned:
        state = after_pause(ctx.db, ref, state)
        live = ctx.cache.live(state)
        with ctx.db.read() as session:
            ids = {face.pk: face.id for face in find_unsorted(session, state.pk, request.face_ids)}
        engine = live.model.engine
        provisional, vectors = not engine.is_ready, dict[str, Bytes]()
        for batch in stored_batches(ctx.db, UNSORTED, engine, list(ids)):
            projected = live.model.project(engine.prepare([face.image for face in batch.values()]))
            vectors.update(zip([ids[pk] for pk in batch], projected, strict=True))
        with ctx.db.write() as session:
            collection = find_collection(session, ref, lock=True)
            confirm_state(collection, state)
            unsorted = find_unsorted(session, collection.pk, request.face_ids)
            subject = subject_for(session, collection, owner)
            faces = _move(session, collection, unsorted, subject)
            join_gallery(
                session, collection, live, {face.pk: vectors[face.id] for face in faces}, provisional
            )
            views = [face_view(face, subject) for face in faces]
            return Assigned(subject=subject.name, subject_id=subject.id, faces=views)

    return with_fresh_state(ctx.db, ref, attempt)


def _move(
    session: Session, collection: Collection, unsorted: Sequence[UnsortedFace], subject: Subject
) -> list[Face]:
    faces = [
        Face(subject_pk=subject.pk, **{name: getattr(face, name) for name in _CARRIED}) for face in unsorted
    ]
    session.add_all(faces)
    session.flush()
    same_face = (Face.collection_pk == collection.pk) & (Face.id == UnsortedFace.id)
    # Within the database, as a large group's pixels would not fit in memory.
    for source, target in ((UnsortedPixels, FacePixels), (UnsortedFeature, PreparedFace)):
        columns = [column for column in source.__table__.c if column.name != "face_pk"]
        rows = select(Face.pk, *columns).join_from(source, UnsortedFace).join(Face, same_face)
        names = ["face_pk", *(column.name for column in columns)]
        session.execute(insert(target).from_select(names, rows.where(among(unsorted))))
    seen = LoggedVisit.unsorted_pk.in_([face.pk for face in unsorted])
    session.execute(update(LoggedVisit).where(seen).values(subject_pk=subject.pk))
    session.execute(delete(UnsortedFace).where(among(unsorted)))
    for face in faces:
        audit.record(session, "face.assign", collection, face.id)
    return faces
