"""Training jobs."""

import asyncio
import time
from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from volterrafaces.schemas.paging import Page, Window
from volterrafaces.schemas.trainings import TrainingView
from volterrafaces.server.api.guard import Bound, collection_router, context, location, needs, wait_aside
from volterrafaces.server.services.training import trainings

router = collection_router("Trainings")

Wait = Annotated[float, Query(ge=0, le=3600, description="Answer when the job ends, or after these seconds.")]
_FIRST_PAUSE_SECONDS = 0.05
_LONGEST_PAUSE_SECONDS = 0.4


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
async def get_training(request: Request, collection: Bound, training_id: str, wait: Wait = 0) -> TrainingView:
    """A job has ended when its status is `succeeded`, `failed` or `cancelled`."""
    deadline, pause = time.monotonic() + wait, _FIRST_PAUSE_SECONDS
    if wait:
        wait_aside(request)
    while True:
        # Any process may end the job, so only the database can tell.
        job = await run_in_threadpool(trainings.get_training, context(request), collection, training_id)
        left = deadline - time.monotonic()
        is_over = job.status not in trainings.OPEN or left <= 0
        if is_over or request.state.stopping.is_set() or await request.is_disconnected():
            return job
        await asyncio.sleep(min(pause, left))
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)


@router.post("/trainings/{training_id}/cancel", openapi_extra=needs("write"))
def cancel_training(request: Request, collection: Bound, training_id: str) -> TrainingView:
    """The active model stays, and so does a pin. A training that an erasure needs is queued again later."""
    return trainings.cancel_training(context(request), collection, training_id)
