"""Telling whoever enrolls a face that it clearly matches another subject."""

from collections.abc import Sequence
from contextlib import suppress

from volterrafaces.errors import ProductError
from volterrafaces.schemas.faces import EnrolledFace, Resemblance
from volterrafaces.server.db.lookup import CollectionRef
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.enrollment.face_store import NewFace, Outcome
from volterrafaces.server.services.recognition.questions import ask


def note_resemblances(
    ctx: Context, ref: CollectionRef, faces: Sequence[NewFace], outcomes: Sequence[Outcome]
) -> None:
    """Set `resembles` on the faces that were just stored. They may resemble each other."""
    pairs = zip(faces, outcomes, strict=True)
    new = [(face, stored) for face, stored in pairs if isinstance(stored, EnrolledFace) and stored.created]
    claims = [(stored.subject_id, face.found) for face, stored in new]
    # The faces are committed, so nothing that has happened since may fail their enrollment.
    with suppress(ProductError):
        found = ask(ctx, ref, lambda recognizer: recognizer.resemblances(claims)) if claims else []
        for (_, stored), other in zip(new, found, strict=True):
            stored.resembles = Resemblance(**vars(other)) if other else None
