"""Putting a question to a collection's recognizer, and shaping the answer."""

from collections.abc import Callable
from typing import TypeVar

from volterrafaces.detection.choice import Pick, some_faces
from volterrafaces.errors import InvalidError
from volterrafaces.imaging.draw import draw_votes
from volterrafaces.recognizer import Recognizer
from volterrafaces.schemas.recognition import Comparison, Detection, Identification, VerifiedFace
from volterrafaces.server.db.lookup import CollectionRef
from volterrafaces.server.db.state import with_fresh_state
from volterrafaces.server.services.context import Context

Answer = TypeVar("Answer")


def ask(ctx: Context, ref: CollectionRef, question: Callable[[Recognizer], Answer]) -> Answer:
    """The question is put again if a writer overtakes it."""
    return with_fresh_state(ctx.db, ref, lambda state: question(ctx.recognizer(state)))


def detect(ctx: Context, data: bytes, min_face: int | None = None) -> Detection:
    return Detection.model_validate(ctx.detector.detect(data, min_face=min_face), from_attributes=True)


def identify(
    ctx: Context, ref: CollectionRef, data: bytes, top_k: int, explain: bool, min_face: int | None
) -> Identification:
    answer = ask(ctx, ref, lambda it: it.identify(data, top_k=top_k, explain=explain, min_face=min_face))
    return Identification.model_validate(answer, from_attributes=True)


def verify(
    ctx: Context, ref: CollectionRef, subject_id: str, data: bytes, min_face: int | None
) -> VerifiedFace:
    answer = ask(ctx, ref, lambda it: it.verify(subject_id, data, min_face=min_face))
    return VerifiedFace.model_validate(answer, from_attributes=True)


def compare(ctx: Context, ref: CollectionRef, source: bytes, target: bytes, pick: Pick | None) -> Comparison:
    answer = ask(ctx, ref, lambda it: it.compare(source, target, pick=pick))
    return Comparison.model_validate(answer, from_attributes=True)


def votes_png(ctx: Context, ref: CollectionRef, data: bytes, index: int, min_face: int | None) -> bytes:
    """The aligned face at `index`, with each patch's vote for or against the first candidate."""
    faces = ask(ctx, ref, lambda it: it.identify(data, top_k=1, explain=True, min_face=min_face))
    if index >= len(some_faces([face.found for face in faces])):
        raise InvalidError("no_such_face", f"The image shows {len(faces)} faces, counted from 0.")
    face = faces[index]
    patches = [
        (p.x, p.y, p.width, p.height, p.subject_id == face.candidates[0].subject_id, p.strength)
        for p in (face.explanation.patches if face.explanation else [])
    ]
    return draw_votes(face.found.image, patches)
