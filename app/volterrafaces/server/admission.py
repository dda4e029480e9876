"""What every request passes first: load shedding, a request id, one log line and the metrics."""

import math
import re
import secrets
import time

import structlog
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from volterrafaces.server.api.metrics import LATENCY, REQUESTS
from volterrafaces.server.api.problems import problem
from volterrafaces.server.compreface.errors import fault

log = structlog.get_logger()

_PROBES = ("/healthz", "/readyz")
# Monitoring has places of its own, so that an overload can be seen while it lasts.
SPARE_PLACES = 8
_SPARE: dict[str, float] = {"/healthz": math.inf, "/readyz": SPARE_PLACES, "/metrics": SPARE_PLACES}
# Only ids of this shape are taken from a proxy, so that no text of a client's reaches the log.
_REQUEST_ID = re.compile(r"[0-9a-fA-F-]{16,64}")


def _path(scope: Scope) -> str:
    return scope["path"].removeprefix(scope.get("root_path", ""))


def _refusal(scope: Scope, status: int, code: str, detail: str) -> Response:
    return fault(status, detail) if _path(scope).startswith("/api/v1/") else problem(status, code, detail)


class Admission:
    def __init__(self, app: ASGIApp, max_requests: int) -> None:
        self._app = app
        self._places = max_requests

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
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
            await self._admit(scope, receive, stamped)
        except Exception:
            log.exception("request crashed", request_id=request_id)
            if not status:
                detail = f"An internal error. The server's log has the trace, under request {request_id}."
                await _refusal(scope, 500, "internal_error", detail)(scope, receive, stamped)
        finally:
            self._observe(scope, request_id, status, time.perf_counter() - started)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._places + _SPARE.get(_path(scope), 0) <= 0:
            refusal = _refusal(scope, 503, "overloaded", "The service has too many requests in flight.")
            return await refusal(scope, receive, send)
        self._places -= 1
        try:
            return await self._app(scope, receive, send)
        finally:
            self._places += 1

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
