"""What every request passes first: load shedding, a request id, one log line and the metrics."""

import re
import secrets
import time

import structlog
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.metrics import LATENCY, REQUESTS
from app.api.problems import problem

log = structlog.get_logger()

_PROBES = ("/healthz", "/readyz")
# Only ids of this shape are taken from a proxy, so that no text of a client's reaches the log.
_REQUEST_ID = re.compile(r"[0-9a-fA-F-]{16,64}")


class Front:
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
                await problem(500, "internal_error", detail)(scope, receive, stamped)
        finally:
            self._observe(scope, request_id, status, time.perf_counter() - started)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._places <= 0 and not scope["path"].endswith(_PROBES):
            return await problem(503, "overloaded", "The service has too many requests in flight.")(
                scope, receive, send
            )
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
