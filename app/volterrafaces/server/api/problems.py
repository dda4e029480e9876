"""Errors as RFC 9457 problem JSON."""

import json
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from volterrafaces import errors
from volterrafaces.schemas.problems import MEDIA_TYPE, status_of

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}
_HTTP_CODES = {
    400: "malformed_request",
    404: "route_not_found",
    405: "method_not_allowed",
    408: "request_timeout",
    413: "request_too_large",
}


def problem(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None = None, **extra: Any
) -> Response:
    body = {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "code": code,
        "detail": detail,
    }
    return Response(
        json.dumps(body | extra), status, {**_HEADERS.get(status, {}), **(headers or {})}, MEDIA_TYPE
    )


def describe_invalid(error: RequestValidationError) -> str:
    causes = [
        f"{'.'.join(map(str, each['loc'][1:] or each['loc']))}: {each['msg'].removeprefix('Value error, ')}"
        for each in error.errors()[:10]
    ]
    if isinstance(error.body, bytes):
        causes = ["The body must be JSON, sent with Content-Type: application/json"]
    return f"{'; '.join(causes)}."


async def _respond(request: Request, error: Exception) -> Response:
    if isinstance(error, errors.ProductError):
        return problem(status_of(error), error.code, error.detail, **error.extra)
    if isinstance(error, RequestValidationError):
        return problem(422, "invalid_request", describe_invalid(error))
    if isinstance(error, HTTPException):
        code = _HTTP_CODES.get(error.status_code, "request_refused")
        return problem(error.status_code, code, error.detail, error.headers)
    return problem(400, "client_disconnected", "The connection closed before the request was complete.")


def add_problem_handlers(app: FastAPI) -> None:
    for kind in (errors.ProductError, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, _respond)
