"""Identifying, verifying, comparing and detecting. Nothing of an upload is stored."""

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from volterrafaces.schemas.fields import Input
from volterrafaces.schemas.options import (
    CompareOptions,
    DetectOptions,
    ExplainOptions,
    IdentifyOptions,
    VerifyOptions,
)
from volterrafaces.schemas.recognition import (
    Comparison,
    Detection,
    Identification,
    IdentifiedFiles,
    Preview,
    VerifiedFace,
)
from volterrafaces.server.api import bodies
from volterrafaces.server.api.guard import Bound, context, guarded_router
from volterrafaces.server.api.metrics import DECISIONS
from volterrafaces.server.api.uploads import FilesUpload, ImageUpload, PairUpload
from volterrafaces.server.services.recognition import previews, questions

router = guarded_router("/v1", "Recognition")

_IDENTIFY = ImageUpload(IdentifyOptions)
_BATCH = FilesUpload(IdentifyOptions, 2 * bodies.ONE_IMAGE)
_EXPLAIN = ImageUpload(ExplainOptions)
_VERIFY = ImageUpload(VerifyOptions)
_COMPARE = PairUpload(CompareOptions, 2 * bodies.ONE_IMAGE)
_DETECT = ImageUpload(DetectOptions)
_PREVIEW = ImageUpload(Input)


@router.post("/collections/{collection}/identify", openapi_extra=_IDENTIFY.needs("identify"))
async def identify(request: Request, collection: Bound) -> Identification:
    """Every face in the image, largest first, each with a decision and its candidates."""
    image, options = await _IDENTIFY.read(request)
    answer = await run_in_threadpool(questions.identify, context(request), collection, image, options)
    _count_decisions(answer)
    return answer


@router.post("/collections/{collection}/identify/batch", openapi_extra=_BATCH.needs("identify"))
async def identify_batch(request: Request, collection: Bound) -> IdentifiedFiles:
    """What `identify` answers for each file, in order. A file that is refused does not stop the rest."""
    async with _BATCH.open(request) as (parts, options):
        files = [(part.filename or "", bodies.reader(part)()) for part in parts]
    answer = await run_in_threadpool(questions.identify_files, context(request), collection, files, options)
    for result in answer.results:
        if isinstance(result, Identification):
            _count_decisions(result)
    return answer


def _count_decisions(answer: Identification) -> None:
    for face in answer.faces:
        DECISIONS.labels(face.decision).inc()


@router.post(
    "/collections/{collection}/explain",
    response_class=Response,
    responses=bodies.binary_reply("image/png"),
    openapi_extra=_EXPLAIN.needs("identify"),
)
async def draw_votes(request: Request, collection: Bound) -> Response:
    """The aligned face, with each patch's vote for or against the first candidate drawn on it."""
    image, options = await _EXPLAIN.read(request)
    png = await run_in_threadpool(questions.votes_png, context(request), collection, image, options)
    return Response(png, media_type="image/png")


@router.post(
    "/collections/{collection}/subjects/{subject_id}/verify", openapi_extra=_VERIFY.needs("identify")
)
async def verify(request: Request, collection: Bound, subject_id: str) -> VerifiedFace:
    """Whether the image shows this subject. Of several faces, the most alike answers."""
    image, options = await _VERIFY.read(request)
    return await run_in_threadpool(questions.verify, context(request), collection, subject_id, image, options)


@router.post("/collections/{collection}/compare", openapi_extra=_COMPARE.needs("identify"))
async def compare(request: Request, collection: Bound) -> Comparison:
    """Whether the one face of `source` is in `target`. Nobody need be enrolled."""
    source, target, options = await _COMPARE.read(request)
    return await run_in_threadpool(questions.compare, context(request), collection, source, target, options)


@router.post("/detect", openapi_extra=_DETECT.needs("identify"))
async def detect(request: Request) -> Detection:
    """Every face in a photo, largest first."""
    image, options = await _DETECT.read(request)
    return await run_in_threadpool(questions.detect, context(request), image, options.min_face)


@router.post("/preview", openapi_extra=_PREVIEW.needs("identify"))
async def preview(request: Request) -> Preview:
    """The image as the service sees it, as a JPEG: for drawing boxes on a HEIC or a TIFF in a browser."""
    image, _ = await _PREVIEW.read(request)
    return await run_in_threadpool(previews.preview, context(request), image)
