"""Training jobs."""

from typing import Annotated

from fastapi import Query, Request, Response

from volterrafaces.server.api.guard import collection_router, context, location, needs
from volterrafaces.server.db.paging import Page, Window
from volterrafaces.server.services.training import trainings
from volterrafaces.server.services.training.trainings import TrainingView

router = collection_router("Trainings")


@router.post("/trainings", status_code=202, openapi_extra=needs("write"))
def request_training(request: Request, response: Response, collection: str) -> TrainingView:
    """Returns a job that covers every earlier change. Requests made while one is queued share it."""
    job = trainings.request_training(context(request), collection)
    response.headers["Location"] = location(request, f"/v1/collections/{collection}/trainings/{job.id}")
    return job


@router.get("/trainings", openapi_extra=needs("write"))
def list_trainings(
    request: Request, collection: str, window: Annotated[Window, Query()]
) -> Page[TrainingView]:
    """The last hundred jobs, newest first."""
    return trainings.list_trainings(context(request), collection, window)


@router.get("/trainings/{training_id}", openapi_extra=needs("write"))
def get_training(request: Request, collection: str, training_id: str) -> TrainingView:
    """Poll it until the status is `succeeded`, `failed` or `cancelled`."""
    return trainings.get_training(context(request), collection, training_id)


@router.post("/trainings/{training_id}/cancel", openapi_extra=needs("write"))
def cancel_training(request: Request, collection: str, training_id: str) -> TrainingView:
    """The active model stays. A training that an erasure needs is queued again later."""
    return trainings.cancel_training(context(request), collection, training_id)
