"""What every request passes first: a request id, a log line, the metrics, and a place if it needs no key."""

import re
import secrets
import time
from contextlib import ExitStack

import structlog
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from volterrafaces.errors import ProductError, UnavailableError
from volterrafaces.server.api.metrics import LATENCY, REQUESTS
from volterrafaces.server.api.places import Capacity
from volterrafaces.server.api.problems import problem
from volterrafaces.server.compreface.errors import fault

log = structlog.get_logger()

_PROBES = ("/healthz", "/readyz")
# The guard gives these a place once it knows their key, and liveness needs none.
_PLACED_LATER = ("/v1/", "/api/v1/", "/metrics", "/healthz")
# Only ids of this shape are taken from a proxy, so that no text of a client's reaches the log.
_REQUEST_ID = re.compile(r"[0-9a-fA-F-]{16,64}")


def _path(scope: Scope) -> str:
    return scope["path"].removeprefix(scope.get("root_path", ""))


def _refusal(scope: Scope, status: int, code: str, detail: str) -> Response:
    return fault(status, detail) if _path(scope).startswith("/api/v1/") else problem(status, code, detail)


class Admission:
    def __init__(self, app: ASGIApp, capacity: Capacity) -> None:
        self._app = app
        self._keyless = capacity.keyless

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket" and not _path(scope).startswith("/v1/"):
            # The console's static files would take it for a fault of their own.
            return await send({"type": "websocket.close"})
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        offered = Headers(scope=scope).get("x-request-id", "")
        request_id = offered if _REQUEST_ID.fullmatch(offered) else secrets.token_hex(8)
        started, status = time.perf_counter(), 0

        async def stamped(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                headers.append("x-request-id", request_id)
                headers.append("x-content-type-options", "nosniff")
                headers.setdefault("cache-control", "no-store")
            await send(message)

        try:
            with structlog.contextvars.bound_contextvars(request_id=request_id):
                await self._admit(scope, receive, stamped)
        except Exception as error:
            # Such as a download whose key is revoked. Starlette wraps what it can no longer answer with.
            if status and isinstance(error.__cause__, ProductError):
                log.info("reply broken off", request_id=request_id, code=error.__cause__.code)
                return None
            log.exception("request crashed", request_id=request_id)
            if not status:
                detail = f"An internal error. The server's log has the trace, under request {request_id}."
                await _refusal(scope, 500, "internal_error", detail)(scope, receive, stamped)
        finally:
            self._observe(scope, request_id, status, time.perf_counter() - started)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = _path(scope)
        with ExitStack() as places:
            scope["state"]["places"] = places
            try:
                if not path.startswith(_PLACED_LATER):
                    address, is_probe = (scope.get("client") or [None])[0], path in _PROBES
                    places.enter_context(self._keyless.held_by(path if is_probe else address, is_probe))
            except UnavailableError as error:
                return await problem(503, error.code, error.detail)(scope, receive, send)
            return await self._app(scope, receive, send)

    @staticmethod
    def _observe(scope: Scope, request_id: str, status: int, seconds: float) -> None:
        method, route = scope["method"], getattr(scope.get("route"), "path", "other")
        REQUESTS.labels(method, route, status).inc()
        LATENCY.labels(method, route).observe(seconds)
        write = log.debug if route in _PROBES and status == 200 else log.info
        write(
            "request",
            request_id=request_id,
            method=method,
            route=route,
            status=status,
            ms=round(seconds * 1e3, 1),
        )
