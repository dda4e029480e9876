"""Training jobs."""

from typing import Annotated

from fastapi import Query, Request, Response

from volterrafaces.schemas.paging import Page, Window
from volterrafaces.schemas.trainings import TrainingView
from volterrafaces.server.api.guard import Bound, collection_router, context, location, needs
from volterrafaces.server.services.training import trainings

router = collection_router("Trainings")


@router.post("/trainings", status_code=202, openapi_extra=needs("write"))
def request_training(request: Request, response: Response, collection: Bound) -> TrainingView:
    """Returns a job that covers every earlier change. Requests made while one is queued share it."""
    job = trainings.request_training(context(request), collection)
    response.headers["Location"] = location(request, f"/v1/collections/{collection.name}/trainings/{job.id}")
    return job


@router.get("/trainings", openapi_extra=needs("write"))
def list_trainings(
    request: Request, collection: Bound, window: Annotated[Window, Query()]
) -> Page[TrainingView]:
    """The last hundred jobs, newest first."""
    return trainings.list_trainings(context(request), collection, window)


@router.get("/trainings/{training_id}", openapi_extra=needs("write"))
def get_training(request: Request, collection: Bound, training_id: str) -> TrainingView:
    """Poll it until the status is `succeeded`, `failed` or `cancelled`."""
    return trainings.get_training(context(request), collection, training_id)


@router.post("/trainings/{training_id}/cancel", openapi_extra=needs("write"))
def cancel_training(request: Request, collection: Bound, training_id: str) -> TrainingView:
    """The active model stays. A training that an erasure needs is queued again later."""
    return trainings.cancel_training(context(request), collection, training_id)
