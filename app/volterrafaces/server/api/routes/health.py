"""Liveness, readiness and metrics."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel

from volterrafaces.errors import UnavailableError
from volterrafaces.server.api.guard import caller, context, guarded_router, needs
from volterrafaces.server.api.metrics import exposition
from volterrafaces.server.services.health import check_database

router = APIRouter(tags=["Operations"])
metrics_router = guarded_router("", "Operations")


class Health(BaseModel):
    status: str = "ok"


@router.get("/healthz")
async def check_liveness() -> Health:
    """The process is running."""
    return Health()


@router.get("/readyz")
def check_readiness(request: Request) -> Health:
    """The database answers, its schema is one that this release knows, and the galleries are loaded."""
    check_database(context(request))
    if not request.app.state.refresher.loaded.is_set():
        raise UnavailableError("loading", "The galleries are still loading.")
    return Health()


@metrics_router.get("/metrics", response_class=PlainTextResponse, openapi_extra=needs("identify"))
def get_metrics(request: Request) -> Response:
    """Prometheus metrics, for any key that is not bound to a collection."""
    caller(request).require_collection(None)
    return Response(exposition(context(request)), media_type=CONTENT_TYPE_LATEST)
