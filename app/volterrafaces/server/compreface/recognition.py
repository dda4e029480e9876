"""Recognition, verification and detection."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from fastapi import Request
from fastapi.concurrency import run_in_threadpool

from volterrafaces.answers import Detection, IdentifiedFace, VerifiedFace
from volterrafaces.recognizer import Recognizer
from volterrafaces.schemas.subjects import SubjectView
from volterrafaces.server.api.bodies import ONE_IMAGE
from volterrafaces.server.api.guard import context
from volterrafaces.server.api.metrics import DECISIONS
from volterrafaces.server.compreface.inputs import Options
from volterrafaces.server.compreface.questions import Question, ask
from volterrafaces.server.compreface.results import Json, similarity
from volterrafaces.server.compreface.routing import Routes, collection_of
from volterrafaces.server.services.catalog import faces, subjects

router = Routes()

_MAX_PREDICTIONS = 100


def _subjects(face: IdentifiedFace) -> list[Json]:
    named = face.subject_id
    return [
        {"subject": c.subject, "similarity": similarity(c.score, face.threshold, c.subject_id == named)}
        for c in face.candidates
    ]


def _recognized(question: Question) -> Json:
    found = question.faces(0, replace(question.options.search, is_face=not question.options.detect_faces))
    named = question.recognizer.identify(
        found, top_k=min(question.options.prediction_count, _MAX_PREDICTIONS)
    )
    for face in named:
        DECISIONS.labels(face.decision).inc()
    result = [question.describe(face.found) | {"subjects": _subjects(face)} for face in named]
    return {"result": result} | question.versions


def _scored(question: Question, found: Detection, verdicts: Sequence[VerifiedFace]) -> list[Json]:
    return [
        question.describe(face) | {"similarity": similarity(verdict.score, verdict.threshold, verdict.match)}
        for face, verdict in zip(found, verdicts, strict=True)
    ]


def _verified(subject: SubjectView, question: Question) -> Json:
    found = question.faces()
    verdicts = question.recognizer.verify_each(subject.id, found)
    name = {"subject": subject.name} if subject.enabled else {}
    result = [face | name for face in _scored(question, found, verdicts)]
    return {"result": result} | question.versions


def _compared(question: Question) -> Json:
    source = question.faces(0, replace(question.options.search, limit=None, main_only=True))
    target = question.faces(1)
    verdicts = question.recognizer.compare(source, target).faces
    result = {
        "source_image_face": question.describe(source[0], 0),
        "face_matches": _scored(question, target, verdicts),
    }
    return {"result": [result | question.versions]}


def _detected(finder: Recognizer, question: Question) -> Json:
    return {"result": [question.describe(face) for face in question.faces(finder=finder)]} | question.versions


@router.serve("POST", "/recognition/recognize", "identify", max_body=ONE_IMAGE)
async def recognize(request: Request, options: Options) -> Json:
    return await ask(request, options, _recognized, "file")


@router.serve("POST", "/recognition/faces/{image_id}/verify", "identify", max_body=ONE_IMAGE)
async def verify_example(request: Request, image_id: str, options: Options) -> Json:
    ctx, collection = context(request), collection_of(request)
    example = await run_in_threadpool(faces.get_face, ctx, collection, image_id)
    subject = await run_in_threadpool(subjects.get_subject, ctx, collection, example.subject_id)
    return await ask(request, options, partial(_verified, subject), "file")


@router.serve("POST", "/verification/verify", "identify", max_body=2 * ONE_IMAGE)
async def verify_pair(request: Request, options: Options) -> Json:
    return await ask(request, options, _compared, "source_image", "target_image")


@router.serve("POST", "/detection/detect", "identify", max_body=ONE_IMAGE)
async def detect(request: Request, options: Options) -> Json:
    return await ask(request, options, partial(_detected, context(request).detector), "file")
