"""Builds the ASGI application."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from anyio import to_thread
from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware

from volterrafaces.server import compreface
from volterrafaces.server.admission import Admission
from volterrafaces.server.api.openapi import DESCRIPTION, PROBLEMS, complete_openapi
from volterrafaces.server.api.places import Capacity
from volterrafaces.server.api.problems import add_problem_handlers
from volterrafaces.server.api.routes import (
    access,
    archives,
    collections,
    faces,
    health,
    layouts,
    models,
    recognition,
    sorting,
    subjects,
    trainings,
    visits,
)
from volterrafaces.server.config import load_settings
from volterrafaces.server.console import add_console
from volterrafaces.server.refresher import Refresher
from volterrafaces.server.runtime import build_context, set_up_process, share_one_heap

# Routes are tried in order, so the busiest come first.
_ROUTERS = (
    recognition.router,
    faces.router,
    subjects.router,
    sorting.router,
    visits.router,
    trainings.router,
    models.router,
    archives.router,
    layouts.router,
    collections.router,
    access.router,
    health.router,
    health.metrics_router,
)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[dict[str, object]]:
    ctx = app.state.context
    # A thread for each admitted request, so that writers who wait for a lock never hold up a reader.
    to_thread.current_default_thread_limiter().total_tokens = math.inf
    app.state.refresher.start()
    # `Connection` reads the settings, and sets `stopping` for the requests that only wait.
    yield {"settings": ctx.settings, "stopping": asyncio.Event()}
    app.state.refresher.stop()
    ctx.db.close()


def create_app() -> FastAPI:
    settings = load_settings()
    share_one_heap()
    set_up_process(settings)
    app = FastAPI(
        title="Volterrafaces",
        version=version("volterrafaces"),
        description=DESCRIPTION,
        lifespan=_lifespan,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.context = build_context(settings)
    app.state.admin_key = settings.ensure_admin_key().encode()
    app.state.capacity = Capacity(settings.max_requests)
    app.state.refresher = Refresher(app.state.context)
    for router in _ROUTERS:
        app.include_router(router, responses=PROBLEMS)
    app.include_router(visits.socket_router)
    app.include_router(compreface.router)
    add_console(app)
    add_problem_handlers(app)
    complete_openapi(app)
    app.add_middleware(Admission, capacity=app.state.capacity)
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Location", "Retry-After", "X-Request-ID"],
        )
    return app
