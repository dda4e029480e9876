"""Enrollment, and enrolled faces."""

from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from volterrafaces.schemas.faces import Enrollment, FaceFilter, FaceUpdate, FaceView
from volterrafaces.schemas.options import EnrollOptions
from volterrafaces.schemas.paging import Page
from volterrafaces.server.api import bodies
from volterrafaces.server.api.guard import Bound, collection_router, context, needs
from volterrafaces.server.api.uploads import FilesUpload
from volterrafaces.server.services.catalog import faces
from volterrafaces.server.services.enrollment import enrollment

router = collection_router("Faces")

_PHOTOS = FilesUpload(EnrollOptions, bodies.MAX_ENROLLMENT_BYTES)
ThumbnailSize = Annotated[int, Query(ge=16, le=256)]


@router.post("/faces", status_code=201, openapi_extra=_PHOTOS.needs("write"))
async def enroll_faces(request: Request, collection: Bound) -> Enrollment:
    """The accepted faces are identifiable at once. If none is accepted, the reply is a problem.

    A file that is sent again succeeds with the existing face and `created: false`.
    """
    async with _PHOTOS.open(request, spill=True) as (files, options):
        owner = enrollment.owner_of(options.subject, options.subject_id, options.display_name)
        search = options.search()
        uploads = [
            enrollment.Upload(owner, file.filename or "", bodies.reader(file), details)
            for file, details in zip(files, enrollment.details_of(options, len(files)), strict=True)
        ]
        return await run_in_threadpool(enrollment.enroll, context(request), collection, uploads, search)


@router.get("/faces", openapi_extra=needs("write"))
def list_faces(request: Request, collection: Bound, wanted: Annotated[FaceFilter, Query()]) -> Page[FaceView]:
    """Oldest first, of one subject, of one photo, or of all."""
    return faces.list_faces(context(request), collection, wanted)


@router.get("/faces/{face_id}", openapi_extra=needs("write"))
def get_face(request: Request, collection: Bound, face_id: str) -> FaceView:
    """Whose face it is, and where it was in the upload."""
    return faces.get_face(context(request), collection, face_id)


@router.get(
    "/faces/{face_id}/image",
    response_class=Response,
    responses=bodies.binary_reply("image/png"),
    openapi_extra=needs("write"),
)
def get_face_image(request: Request, collection: Bound, face_id: str) -> Response:
    """All that is stored of the upload: the face and its margin."""
    return Response(faces.face_png(context(request), collection, face_id), media_type="image/png")


@router.get(
    "/faces/{face_id}/thumbnail",
    response_class=Response,
    responses=bodies.binary_reply("image/jpeg"),
    openapi_extra=needs("write"),
)
def get_face_thumbnail(
    request: Request, collection: Bound, face_id: str, size: ThumbnailSize = 128
) -> Response:
    """A small picture of the face."""
    return Response(
        faces.face_thumbnail(context(request), collection, face_id, size), media_type="image/jpeg"
    )


@router.patch("/faces/{face_id}", openapi_extra=needs("write"))
def move_face(request: Request, collection: Bound, face_id: str, body: FaceUpdate) -> FaceView:
    """Gives a mislabelled face to another subject, or changes its reference or metadata."""
    return faces.update_face(context(request), collection, face_id, body)


@router.delete("/faces/{face_id}", status_code=204, openapi_extra=needs("write"))
def delete_face(request: Request, collection: Bound, face_id: str) -> None:
    """The face is gone at once. A training follows, and drops the models that knew it."""
    faces.delete_face(context(request), collection, face_id)
