"""Enrolled faces, which CompreFace calls examples."""

import math
from dataclasses import replace
from typing import Annotated

from fastapi import Body, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from volterrafaces.errors import InvalidError, NotFoundError
from volterrafaces.schemas.faces import FaceView
from volterrafaces.server.api.bodies import ONE_IMAGE
from volterrafaces.server.api.guard import context
from volterrafaces.server.compreface.inputs import Options, Parameters, read_upload, refuse_cut_name
from volterrafaces.server.compreface.results import Json
from volterrafaces.server.compreface.routing import Routes, collection_of
from volterrafaces.server.services.catalog import face_sets, faces, named_subjects
from volterrafaces.server.services.enrollment import enrollment

router = Routes("/recognition/faces")

_MAX_PAGE_SIZE = 2000


class Listing(Parameters):
    page: int = Field(default=0, ge=0, lt=2**31)
    size: int = Field(default=20, ge=1)
    subject: str | None = None


def _example(face: FaceView) -> Json:
    return {"image_id": face.id, "subject": face.subject}


@router.serve("POST", "", "write", 201, ONE_IMAGE)
async def add_face(request: Request, options: Options) -> Json:
    refuse_cut_name(request)
    upload = await read_upload(request, "file")
    subject = request.query_params.get("subject", upload.subject)
    if subject is None:
        raise InvalidError("subject_required", "The query parameter `subject` is required.")
    ctx, ref = context(request), collection_of(request)
    owner = enrollment.owner_of(await run_in_threadpool(named_subjects.stored_name, ctx, ref, subject), None)
    uploads = [enrollment.Upload(owner, "", lambda: upload.images[0])]
    enrolled = await run_in_threadpool(
        enrollment.enroll, ctx, ref, uploads, replace(options.search, limit=None)
    )
    return _example(enrolled.faces[0])


@router.serve("GET", "", "write")
def list_faces(request: Request, wanted: Annotated[Listing, Query()]) -> Json:
    size = min(wanted.size, _MAX_PAGE_SIZE)
    page = face_sets.numbered_page(
        context(request), collection_of(request), wanted.subject, wanted.page, size
    )
    return {
        "faces": [_example(face) for face in page.faces],
        "page_number": wanted.page,
        "page_size": size,
        "total_pages": math.ceil(page.total / size),
        "total_elements": page.total,
    }


@router.serve("DELETE", "", "write")
def delete_faces_of_subject(request: Request, subject: str = "") -> Json:
    refuse_cut_name(request)
    try:
        return {"deleted": named_subjects.delete_one(context(request), collection_of(request), subject).faces}
    except NotFoundError as error:
        if error.code != "subject_not_found":
            raise
        return {"deleted": 0}


@router.serve("DELETE", "/{image_id}", "write")
def delete_face(request: Request, image_id: str) -> Json:
    face = faces.get_face(context(request), collection_of(request), image_id)
    faces.delete_face(context(request), collection_of(request), image_id)
    return _example(face)


@router.serve("POST", "/delete", "write")
def delete_faces(request: Request, image_ids: Annotated[list[str], Body()]) -> list[Json]:
    deleted = face_sets.delete_faces(context(request), collection_of(request), image_ids)
    return [_example(face) for face in deleted]


@router.serve("GET", "/{image_id}/img", "write")
def download_face(request: Request, image_id: str) -> Response:
    try:
        png = faces.face_png(context(request), collection_of(request), image_id)
    except NotFoundError as error:
        if error.code != "face_not_found":
            raise
        png = b""  # CompreFace's answer for an unknown id.
    return Response(png, media_type="application/octet-stream")
