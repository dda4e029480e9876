"""Nothing that a client sends to /v1 is ignored: what a route does not take is refused by name."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

from fastapi import Request
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import APIRoute
from starlette.datastructures import QueryParams

from volterrafaces.errors import InvalidError
from volterrafaces.server.api import bodies

_MOST_NAMED = 10


def query_names(route: APIRoute) -> frozenset[str]:
    """Those of the endpoint's signature, and the options of its upload."""
    declared = {field.alias for field in get_flat_params(route.dependant)} - route.param_convertors.keys()
    return frozenset([*declared, *(route.openapi_extra or {}).get("x-options", ())])


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name[:100]}`" for name in sorted(names))


def refuse_unknown(given: Iterable[str], known: Collection[str], code: str = "invalid_request") -> None:
    if unknown := sorted(set(given).difference(known))[:_MOST_NAMED]:
        raise InvalidError(
            code, f"This route does not take {_listed(unknown)}. It takes {_listed(known) or 'none'}."
        )


def single_values(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, value in pairs:
        if values.setdefault(name, value) != value:
            raise InvalidError("invalid_request", f"`{name}` is given twice, with different values.")
    return values


def check_query(request: Request, known: Collection[str], options: Collection[str]) -> None:
    """An upload's `options` are judged with its form, as some may be given once for each file."""
    if request.scope["query_string"]:
        refuse_unknown(request.query_params, known)
        single_values(pair for pair in request.query_params.multi_items() if pair[0] not in options)


async def _body_names(request: Request) -> list[str]:
    if bodies.is_multipart(request):
        async with bodies.read_form(request) as form:
            return list(form)
    with suppress(ValueError, RecursionError):
        value = await request.json()
        if not value or isinstance(value, dict):
            return list(value or ())
    return list(QueryParams((await request.body()).strip()))


async def refuse_body(request: Request) -> None:
    """For a route that takes none. An empty one, such as `{}`, says nothing and passes."""
    sent = request.headers.get("content-length", "0") != "0" or "transfer-encoding" in request.headers
    if sent and (names := await _body_names(request)):
        raise InvalidError(
            "invalid_request", f"This route takes no body, and was sent {_listed(names[:_MOST_NAMED])}."
        )
