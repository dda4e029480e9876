"""Unsorted faces, their groups, and search by example."""

from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from volterrafaces.imaging.store import thumbnail
from volterrafaces.schemas.faces import ReferenceFilter
from volterrafaces.schemas.options import SearchOptions, UnsortedOptions
from volterrafaces.schemas.paging import Page
from volterrafaces.schemas.sorting import (
    Assigned,
    Assignment,
    ChosenFaces,
    Dismissed,
    GroupFilter,
    Groups,
    Intake,
    SearchResult,
    UnsortedView,
)
from volterrafaces.server.api import bodies
from volterrafaces.server.api.guard import Bound, collection_router, context, needs
from volterrafaces.server.api.routes.faces import ThumbnailSize
from volterrafaces.server.api.uploads import FilesUpload, ImageUpload
from volterrafaces.server.db.prepared import face_image
from volterrafaces.server.services.enrollment.enrollment import details_of
from volterrafaces.server.services.sorting import assignment, groups, intake, removal, search, unsorted

router = collection_router("Sorting")

_PHOTOS = FilesUpload(UnsortedOptions, bodies.MAX_ENROLLMENT_BYTES)
_EXAMPLE = ImageUpload(SearchOptions)


@router.post("/unsorted", status_code=201, openapi_extra=_PHOTOS.needs("write"))
async def add_unsorted(request: Request, collection: Bound) -> Intake:
    """Stores every face of each photo, with no name. A photo with nobody in it is no error.

    A photo that is sent again adds nothing, even if its faces have been named or dismissed.
    """
    async with _PHOTOS.open(request, spill=True) as (files, options):
        photos = [
            intake.UnnamedPhoto(file.filename or "", bodies.reader(file), details)
            for file, details in zip(files, details_of(options, len(files)), strict=True)
        ]
        return await run_in_threadpool(intake.take_in, context(request), collection, photos, options.min_face)


@router.get("/unsorted", openapi_extra=needs("write"))
def list_unsorted(
    request: Request, collection: Bound, wanted: Annotated[ReferenceFilter, Query()]
) -> Page[UnsortedView]:
    """Oldest first."""
    return unsorted.list_unsorted(context(request), collection, wanted)


@router.get("/groups", openapi_extra=needs("write"))
def list_groups(request: Request, collection: Bound, wanted: Annotated[GroupFilter, Query()]) -> Groups:
    """The unsorted faces by person, the largest group first. Pages shift when faces come or go."""
    return groups.list_groups(context(request), collection, wanted)


@router.post("/unsorted/assign", openapi_extra=needs("write"))
def assign_unsorted(request: Request, collection: Bound, body: Assignment) -> Assigned:
    """Enrolls the faces for one person: all of them, or none."""
    return assignment.assign(context(request), collection, body)


@router.post("/unsorted/dismiss", openapi_extra=needs("write"))
def dismiss_unsorted(request: Request, collection: Bound, body: ChosenFaces) -> Dismissed:
    """Erases the faces. Each file's hash and the box are kept, so that they do not come back."""
    return Dismissed(dismissed=removal.dismiss(context(request), collection, body.face_ids))


@router.post("/search", openapi_extra=_EXAMPLE.needs("write"))
async def search_faces(request: Request, collection: Bound) -> SearchResult:
    """The stored faces that are most like the image's, named or not. Nothing of the upload is stored."""
    image, options = await _EXAMPLE.read(request)
    return await run_in_threadpool(
        search.search, context(request), collection, image, options.search(), options.limit
    )


@router.get("/unsorted/{face_id}", openapi_extra=needs("write"))
def get_unsorted(request: Request, collection: Bound, face_id: str) -> UnsortedView:
    """Which photo it is from, and where in it."""
    return unsorted.get_unsorted(context(request), collection, face_id)


@router.get(
    "/unsorted/{face_id}/image",
    response_class=Response,
    responses=bodies.binary_reply("image/png"),
    openapi_extra=needs("write"),
)
def get_unsorted_image(request: Request, collection: Bound, face_id: str) -> Response:
    """All that is stored of the photo: the face and its margin."""
    pixels = unsorted.unsorted_pixels(context(request), collection, face_id)
    return Response(pixels.png, media_type="image/png")


@router.get(
    "/unsorted/{face_id}/thumbnail",
    response_class=Response,
    responses=bodies.binary_reply("image/jpeg"),
    openapi_extra=needs("write"),
)
def get_unsorted_thumbnail(
    request: Request, collection: Bound, face_id: str, size: ThumbnailSize = 128
) -> Response:
    """A small picture of the face."""
    pixels = unsorted.unsorted_pixels(context(request), collection, face_id)
    return Response(thumbnail(face_image(pixels), size), media_type="image/jpeg")


@router.delete("/unsorted/{face_id}", status_code=204, openapi_extra=needs("write"))
def delete_unsorted(request: Request, collection: Bound, face_id: str) -> None:
    """Dismisses one face."""
    removal.dismiss(context(request), collection, [face_id])


@router.delete("/unsorted", status_code=204, openapi_extra=needs("write"))
def clear_unsorted(request: Request, collection: Bound) -> None:
    """Erases every unsorted face. Sending their photos again brings them back."""
    removal.erase_all(context(request), collection)


@router.delete("/dismissed", status_code=204, openapi_extra=needs("write"))
def clear_dismissed(request: Request, collection: Bound) -> None:
    """Forgets which faces were dismissed, so that sending their photos again brings them back."""
    removal.forget_dismissals(context(request), collection)
