"""Subjects."""

from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.responses import JSONResponse

from volterrafaces.schemas.paging import Page
from volterrafaces.schemas.sorting import Erased
from volterrafaces.schemas.subjects import (
    SubjectCreate,
    SubjectFilter,
    SubjectMerge,
    SubjectUpdate,
    SubjectView,
)
from volterrafaces.server.api.guard import Bound, collection_router, context, location, needs
from volterrafaces.server.services.catalog import subjects
from volterrafaces.server.services.sorting.subject_erasure import delete_with_unsorted

router = collection_router("Subjects")


@router.post("/subjects", status_code=201, openapi_extra=needs("write"))
def create_subject(
    request: Request, response: Response, collection: Bound, body: SubjectCreate
) -> SubjectView:
    """A person with no faces yet. Enrolling under a new name creates one too."""
    subject = subjects.create_subject(context(request), collection, body)
    response.headers["Location"] = location(
        request, f"/v1/collections/{collection.name}/subjects/{subject.id}"
    )
    return subject


@router.get("/subjects", openapi_extra=needs("write"))
def list_subjects(
    request: Request, collection: Bound, wanted: Annotated[SubjectFilter, Query()]
) -> Page[SubjectView]:
    """Oldest first, unless `order` says otherwise."""
    return subjects.list_subjects(context(request), collection, wanted)


@router.get("/subjects/{subject_id}", openapi_extra=needs("write"))
def get_subject(request: Request, collection: Bound, subject_id: str) -> SubjectView:
    """One subject by id. To find one by name, list with `name`."""
    return subjects.get_subject(context(request), collection, subject_id)


@router.patch("/subjects/{subject_id}", openapi_extra=needs("write"))
def update_subject(request: Request, collection: Bound, subject_id: str, body: SubjectUpdate) -> SubjectView:
    """Renaming onto a name that is taken is a 409: merge instead."""
    return subjects.update_subject(context(request), collection, subject_id, body)


@router.post("/subjects/{subject_id}/merge", openapi_extra=needs("write"))
def merge_subject(request: Request, collection: Bound, subject_id: str, body: SubjectMerge) -> SubjectView:
    """Moves this subject's faces to the subject `into`, deletes this one, and returns the other."""
    return subjects.merge_subjects(context(request), collection, subject_id, body)


@router.delete(
    "/subjects/{subject_id}",
    status_code=204,
    responses={200: {"model": Erased, "description": "With `unsorted=true`."}},
    openapi_extra=needs("write"),
)
def delete_subject(
    request: Request,
    collection: Bound,
    subject_id: str,
    unsorted: Annotated[bool, Query(description="Also erase the unsorted faces that match them.")] = False,
) -> Response:
    """The person is never named again. A training follows, and drops the models that knew them."""
    if unsorted:
        erased = Erased(unsorted_erased=delete_with_unsorted(context(request), collection, subject_id))
        return JSONResponse(erased.model_dump())
    subjects.delete_subject(context(request), collection, subject_id)
    return Response(status_code=204)
