"""Putting a question to a collection's recognizer, and shaping the answer."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from volterrafaces import answers
from volterrafaces.detection.choice import some_faces
from volterrafaces.errors import InvalidError, ProductError
from volterrafaces.imaging.draw import draw_votes
from volterrafaces.recognizer import Recognizer
from volterrafaces.schemas.options import CompareOptions, ExplainOptions, IdentifyOptions, VerifyOptions
from volterrafaces.schemas.problems import status_of
from volterrafaces.schemas.recognition import (
    Comparison,
    Detection,
    Identification,
    IdentifiedFile,
    IdentifiedFiles,
    RefusedFile,
    VerifiedFace,
)
from volterrafaces.server.db.lookup import CollectionRef, confirm
from volterrafaces.server.db.state import with_fresh_state
from volterrafaces.server.services.context import Context

Answer = TypeVar("Answer")

# How long a batch works on between checks of its key.
_RECHECK_SECONDS = 0.5


def ask(ctx: Context, ref: CollectionRef, question: Callable[[Recognizer], Answer]) -> Answer:
    """The question is put again if a writer overtakes it."""
    return with_fresh_state(ctx.db, ref, lambda state: question(ctx.recognizer(state)))


def detect(ctx: Context, data: bytes, min_face: int | None = None) -> Detection:
    return Detection.model_validate(ctx.detector.detect(data, min_face=min_face), from_attributes=True)


def identify(ctx: Context, ref: CollectionRef, data: bytes, options: IdentifyOptions) -> Identification:
    answer = ask(ctx, ref, lambda it: it.identify(data, **vars(options)))
    return Identification.model_validate(answer, from_attributes=True)


def identify_files(
    ctx: Context, ref: CollectionRef, files: Sequence[tuple[str, bytes]], options: IdentifyOptions
) -> IdentifiedFiles:
    def results(recognizer: Recognizer) -> list[IdentifiedFile | RefusedFile]:
        found = recognizer.identify_each(_while_allowed(ctx, ref, files), **vars(options))
        return [_file_result(name, answer) for (name, _), answer in zip(files, found, strict=True)]

    return IdentifiedFiles(results=ask(ctx, ref, results))


def _while_allowed(ctx: Context, ref: CollectionRef, files: Sequence[tuple[str, bytes]]) -> Iterator[bytes]:
    checked = time.monotonic()
    for _, data in files:
        if time.monotonic() - checked > _RECHECK_SECONDS:
            confirm(ctx.db, ref)
            checked = time.monotonic()
        yield data


def _file_result(name: str, answer: answers.Identification | ProductError) -> IdentifiedFile | RefusedFile:
    if isinstance(answer, ProductError):
        return RefusedFile(filename=name, status=status_of(answer), code=answer.code, detail=answer.detail)
    return IdentifiedFile.model_validate(vars(answer) | {"filename": name}, from_attributes=True)


def verify(
    ctx: Context, ref: CollectionRef, subject_id: str, data: bytes, options: VerifyOptions
) -> VerifiedFace:
    answer = ask(ctx, ref, lambda it: it.verify(subject_id, data, **vars(options)))
    return VerifiedFace.model_validate(answer, from_attributes=True)


def compare(
    ctx: Context, ref: CollectionRef, source: bytes, target: bytes, options: CompareOptions
) -> Comparison:
    answer = ask(ctx, ref, lambda it: it.compare(source, target, **vars(options)))
    return Comparison.model_validate(answer, from_attributes=True)


def votes_png(ctx: Context, ref: CollectionRef, data: bytes, options: ExplainOptions) -> bytes:
    """The aligned face, with each patch's vote for or against the first candidate."""
    search = options.model_dump(exclude={"face"})
    faces = ask(ctx, ref, lambda it: it.identify(data, top_k=1, explain=True, **search))
    if options.face >= len(some_faces([face.found for face in faces])):
        raise InvalidError("no_such_face", f"The image shows {len(faces)} faces, counted from 0.")
    face = faces[options.face]
    patches = [
        (p.x, p.y, p.width, p.height, p.subject_id == face.candidates[0].subject_id, p.strength)
        for p in (face.explanation.patches if face.explanation else [])
    ]
    return draw_votes(face.found.image, patches)
