"""Identifying, verifying, comparing and detecting. Nothing of an upload is stored."""

from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from volterrafaces.schemas.recognition import Comparison, Detection, Identification, VerifiedFace
from volterrafaces.server.api import bodies
from volterrafaces.server.api.guard import Bound, context, guarded_router, needs
from volterrafaces.server.api.metrics import DECISIONS
from volterrafaces.server.services.recognition import questions

router = guarded_router("/v1", "Recognition")

MinFace = Annotated[
    int | None,
    Query(
        ge=16,
        le=10_000,
        description="The smallest face to look for, in pixels. Default: a sixth of the shorter side.",
    ),
]
_IMAGE = needs("identify", bodies.ONE_IMAGE, requestBody=bodies.image_body())
_PAIR = bodies.form_body(["source", "target"], source=bodies.BINARY, target=bodies.BINARY, pick=bodies.PICK)


@router.post("/collections/{collection}/identify", openapi_extra=_IMAGE)
async def identify(
    request: Request,
    collection: Bound,
    top_k: Annotated[int, Query(ge=1, le=100, description="The most candidates a face.")] = 5,
    explain: Annotated[
        bool, Query(description="Add each patch's vote and the closest enrolled face.")
    ] = False,
    min_face: MinFace = None,
) -> Identification:
    """Every face in the image, largest first, each with a decision and its candidates."""
    image = await bodies.read_image(request)
    answer = await run_in_threadpool(
        questions.identify, context(request), collection, image, top_k, explain, min_face
    )
    for face in answer.faces:
        DECISIONS.labels(face.decision).inc()
    return answer


@router.post(
    "/collections/{collection}/explain",
    response_class=Response,
    responses=bodies.binary_reply("image/png"),
    openapi_extra=_IMAGE,
)
async def draw_votes(
    request: Request,
    collection: Bound,
    face: Annotated[int, Query(ge=0, description="Which face, in identify's order.")] = 0,
    min_face: MinFace = None,
) -> Response:
    """The aligned face, with each patch's vote for or against the first candidate drawn on it."""
    image = await bodies.read_image(request)
    png = await run_in_threadpool(questions.votes_png, context(request), collection, image, face, min_face)
    return Response(png, media_type="image/png")


@router.post("/collections/{collection}/subjects/{subject_id}/verify", openapi_extra=_IMAGE)
async def verify(
    request: Request, collection: Bound, subject_id: str, min_face: MinFace = None
) -> VerifiedFace:
    """Whether the image shows this subject. Of several faces, the most alike answers."""
    image = await bodies.read_image(request)
    return await run_in_threadpool(
        questions.verify, context(request), collection, subject_id, image, min_face
    )


@router.post(
    "/collections/{collection}/compare",
    openapi_extra=needs("identify", 2 * bodies.ONE_IMAGE, requestBody=_PAIR),
)
async def compare(request: Request, collection: Bound) -> Comparison:
    """Whether the one face of `source` is in `target`. Nobody need be enrolled."""
    async with bodies.read_form(request) as form:
        source, target = await bodies.one_file(form, "source"), await bodies.one_file(form, "target")
        pick = bodies.pick_of(form)
    return await run_in_threadpool(questions.compare, context(request), collection, source, target, pick)


@router.post("/detect", openapi_extra=_IMAGE)
async def detect(request: Request, min_face: MinFace = None) -> Detection:
    """Every face in a photo, largest first."""
    image = await bodies.read_image(request)
    return await run_in_threadpool(questions.detect, context(request), image, min_face)
