"""Recognition, verification and detection."""

from dataclasses import replace
from functools import partial

from fastapi import Request

from volterrafaces.schemas.recognition import IdentifiedFace, VerifiedFace
from volterrafaces.server.api.bodies import ONE_IMAGE
from volterrafaces.server.api.metrics import DECISIONS
from volterrafaces.server.compreface.inputs import Options
from volterrafaces.server.compreface.questions import Question, ask
from volterrafaces.server.compreface.results import Json, similarity
from volterrafaces.server.compreface.routing import Routes
from volterrafaces.server.services.catalog import faces
from volterrafaces.server.services.recognition import identification, verification
from volterrafaces.server.services.recognition.uploads import Sighting

router = Routes()

_MAX_PREDICTIONS = 100


def _subjects(face: IdentifiedFace) -> list[Json]:
    named = face.subject_id
    return [
        {"subject": c.subject, "similarity": similarity(c.score, face.threshold, c.subject_id == named)}
        for c in face.candidates
    ]


def _recognized(question: Question) -> Json:
    sighting = question.look(0, replace(question.options.search, is_face=not question.options.detect_faces))
    count = min(question.options.prediction_count, _MAX_PREDICTIONS)
    named = identification.identify(question.ctx, question.collection, sighting, count).answer.faces
    for face in named:
        DECISIONS.labels(face.decision).inc()
    pairs = zip(sighting.faces, named, strict=True)
    result = [question.describe(found) | {"subjects": _subjects(face)} for found, face in pairs]
    return {"result": result} | question.versions


def _scored(question: Question, sighting: Sighting, verdicts: list[VerifiedFace]) -> list[Json]:
    return [
        question.describe(found) | {"similarity": similarity(verdict.score, verdict.threshold, verdict.match)}
        for found, verdict in zip(sighting.faces, verdicts, strict=True)
    ]


def _verified(image_id: str, question: Question) -> Json:
    example = faces.get_face(question.ctx, question.collection, image_id)
    sighting = question.look()
    verdicts = verification.verify_each(question.ctx, question.collection, example.subject_id, sighting)
    result = [face | {"subject": example.subject} for face in _scored(question, sighting, verdicts)]
    return {"result": result} | question.versions


def _compared(question: Question) -> Json:
    source, target = question.look(0, replace(question.options.search, limit=None)), question.look(1)
    verdicts = verification.compare(question.ctx, question.collection, source, target).faces
    result = {
        "source_image_face": question.describe(source.faces[0]),
        "face_matches": _scored(question, target, verdicts),
    }
    return {"result": [result | question.versions]}


def _detected(question: Question) -> Json:
    question = replace(question, framing="photos")
    return {"result": [question.describe(face) for face in question.look().faces]} | question.versions


@router.serve("POST", "/recognition/recognize", "identify", max_body=ONE_IMAGE)
async def recognize(request: Request, options: Options) -> Json:
    return await ask(request, options, _recognized, "file")


@router.serve("POST", "/recognition/faces/{image_id}/verify", "identify", max_body=ONE_IMAGE)
async def verify_example(request: Request, image_id: str, options: Options) -> Json:
    return await ask(request, options, partial(_verified, image_id), "file")


@router.serve("POST", "/verification/verify", "identify", max_body=2 * ONE_IMAGE)
async def verify_pair(request: Request, options: Options) -> Json:
    return await ask(request, options, _compared, "source_image", "target_image")


@router.serve("POST", "/detection/detect", "identify", max_body=ONE_IMAGE)
async def detect(request: Request, options: Options) -> Json:
    return await ask(request, options, _detected, "file")
