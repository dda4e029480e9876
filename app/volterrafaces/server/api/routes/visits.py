"""Visits: in a burst of frames, over a WebSocket, and in the log."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, WebSocket
from fastapi.concurrency import run_in_threadpool

from volterrafaces.schemas.paging import Page
from volterrafaces.schemas.visits import BurstOptions, KeptVisit, VisitFilter, Visits
from volterrafaces.server.api.guard import Bound, collection_router, context, needs
from volterrafaces.server.api.metrics import DECISIONS
from volterrafaces.server.api.uploads import FilesUpload
from volterrafaces.server.api.watch_socket import WatchSocket
from volterrafaces.server.services.visits import log, watching

router = collection_router("Visits")
socket_router = APIRouter(prefix=router.prefix)

_BURST = FilesUpload(BurstOptions, 128 << 20, max_files=1000)


@router.post("/visits", openapi_extra=_BURST.needs("identify"))
async def watch_burst(request: Request, collection: Bound) -> Visits:
    """One decision for each person in the frames of one scene. The false-match rate holds for each visit."""
    async with _BURST.open(request) as (files, options):
        frames = [file.file.read for file in files]
        answer = await run_in_threadpool(watching.watch_burst, context(request), collection, frames, options)
    for visit in answer.visits:
        DECISIONS.labels(visit.decision).inc()
    return answer


@router.get("/visits", openapi_extra=needs("write"))
def list_visits(
    request: Request, collection: Bound, wanted: Annotated[VisitFilter, Query()]
) -> Page[KeptVisit]:
    """Newest first. There are none unless the collection's `keep_visits_days` is set."""
    return log.list_visits(context(request), collection, wanted)


@router.delete("/visits", status_code=204, openapi_extra=needs("write"))
def erase_visits(request: Request, collection: Bound) -> None:
    """Erases the log, and its faces that are still unsorted."""
    log.erase_log(context(request), collection)


@socket_router.websocket("/watch")
async def watch(socket: WebSocket, collection: str) -> None:
    await WatchSocket(socket).serve(collection)
