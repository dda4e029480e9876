"""Deleting a subject together with the unsorted faces that show them, and those faces' visits."""

import numpy as np
from sqlalchemy import delete, select

from volterrafaces.core.types import Ints
from volterrafaces.recognizer import Recognizer
from volterrafaces.server.db.lookup import CollectionRef, find, find_collection
from volterrafaces.server.db.stored_faces import ENROLLED, UNSORTED, stored_faces
from volterrafaces.server.db.tables import Face, LoggedVisit, Subject, UnsortedFace
from volterrafaces.server.services.catalog.erasure import erase_subjects
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.recognition.questions import ask
from volterrafaces.server.services.sorting.removal import erase_unsorted
from volterrafaces.server.services.sorting.signed_faces import grouped_faces
from volterrafaces.sorting.matching import faces_of_person
from volterrafaces.stores.memory import MemoryStore

# Enrolled faces enough to know a person by.
_EXAMPLES = 200
_PKS_A_QUERY = 5000


def delete_with_unsorted(ctx: Context, ref: CollectionRef, id: str) -> int:
    """All go in one transaction. Returns the number of unsorted faces."""
    pks = ask(ctx, ref, lambda recognizer: _unsorted_of(ctx, ref, recognizer, id))
    with ctx.db.write() as session:
        collection = find_collection(session, ref, lock=True)
        subject = find(session, Subject, collection.pk, id)
        erased = 0
        for start in range(0, len(pks), _PKS_A_QUERY):
            some = pks[start : start + _PKS_A_QUERY]
            session.execute(delete(LoggedVisit).where(LoggedVisit.unsorted_pk.in_(some)))
            erased += erase_unsorted(session, collection, UnsortedFace.pk.in_(some))
        erase_subjects(session, collection, Subject.pk == subject.pk)
        return erased


def _unsorted_of(ctx: Context, ref: CollectionRef, recognizer: Recognizer, id: str) -> list[int]:
    with ctx.db.read() as session:
        subject = find(session, Subject, find_collection(session, ref).pk, id)
        pks = session.scalars(select(Face.pk).where(Face.subject_pk == subject.pk).order_by(Face.pk)).all()
    engine, signer = recognizer.store.model.engine, recognizer.signer
    spread = pks[:: len(pks) // _EXAMPLES + 1]
    theirs = [face for _, face in stored_faces(ctx.db, ENROLLED, engine, spread)]
    if not theirs:
        return []
    faces, grouping = grouped_faces(ctx, ref, recognizer)
    judge = recognizer
    if not subject.enabled:
        # The collection's gallery never names them, so they get one of their own.
        store = MemoryStore(engine)
        for face in theirs:
            store.add(subject.name, face)
        judge = Recognizer.over(store, recognizer.false_match_rate)

    def named_among(rows: Ints) -> Ints:
        stored = stored_faces(ctx.db, UNSORTED, engine, faces.pks[rows].tolist())
        named = [pk for pk, face in stored if (who := judge.suggest(face)) and who.subject == subject.name]
        return np.searchsorted(faces.pks, named)

    signatures = signer.sign([face.image for face in theirs])
    rows = faces_of_person(grouping, signatures, signer.threshold(len(faces.pks)), named_among)
    return faces.pks[rows].tolist()
