"""The route class that checks the key, its role, its share and the query before the body is read."""

import time
from collections.abc import Callable, Coroutine
from typing import Annotated, Any, TypeVar

from anyio import CapacityLimiter, move_on_after, to_thread
from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import StreamingResponse
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.types import Message, Receive

from volterrafaces.errors import UnauthenticatedError
from volterrafaces.schemas.access import COLLECTION_ID_HEADER, Caller, Role
from volterrafaces.server.api.pace import SLOWEST_BYTES_A_SECOND, Pace
from volterrafaces.server.api.parameters import check_query, query_names, refuse_body
from volterrafaces.server.api.places import Capacity
from volterrafaces.server.db.database import LOOKUP_CONNECTIONS, WAIT_SECONDS, busy
from volterrafaces.server.db.lookup import CollectionRef, collection_named, confirm_id
from volterrafaces.server.services.access import audit, keys
from volterrafaces.server.services.context import Context

MAX_JSON_BYTES = 1 << 20
# How old the check of a key may be while its upload arrives, and when that is complete.
_RECHECK_SECONDS = 1
_LAST_RECHECK_SECONDS = 0.005

Handler = Callable[[Request], Coroutine[Any, Any, Response]]
Result = TypeVar("Result")

# Requests whose key is not known yet hold no place, so they wait here, and not in a thread each.
_LOOKUPS = CapacityLimiter(LOOKUP_CONNECTIONS)


def needs(role: Role, max_body: int = MAX_JSON_BYTES, **openapi: Any) -> dict[str, Any]:
    """A route's `openapi_extra`. The guard enforces what the API's description says."""
    return {"x-role": role, "x-max-body-bytes": max_body, "security": [{"bearer": []}], **openapi}


def context(request: HTTPConnection) -> Context:
    return request.app.state.context


def capacity(request: HTTPConnection) -> Capacity:
    return request.app.state.capacity


def caller(request: Request) -> Caller:
    return request.state.caller


def wait_aside(request: Request) -> None:
    """Give up the request's place for one among those that only wait."""
    request.state.places.close()
    request.state.places.enter_context(capacity(request).waits.held_by(caller(request).key_id))


async def _look_up(ctx: Context, function: Callable[..., Result], *arguments: Any) -> Result:
    if ctx.db.is_local:
        return function(*arguments)
    with move_on_after(WAIT_SECONDS):
        return await to_thread.run_sync(function, *arguments, limiter=_LOOKUPS)
    raise busy("LookupQueue")


async def credentials(request: HTTPConnection, key: str) -> keys.Credentials:
    ctx, given = context(request), key.encode("latin-1", "replace")
    admin = keys.configured_admin(given, request.app.state.admin_key)
    return admin or await _look_up(ctx, keys.authenticate, ctx, given)


async def bind(request: HTTPConnection, who: keys.Credentials, name: str) -> CollectionRef:
    """The collection that has this name now, for as long as it and the key last."""
    who.require_collection(name)
    ctx = context(request)
    pk = who.collection_pk or (await _look_up(ctx, collection_named, ctx.db, name)).pk
    ref = CollectionRef(name, pk, who.key_pk)
    if id := request.headers.get(COLLECTION_ID_HEADER):
        await _look_up(ctx, confirm_id, ctx.db, ref, id)
    return ref


def _watched(request: Request, key: str, limit: int) -> Receive:
    """The body, while it stays under the limit, keeps coming, and its key is not revoked."""
    too_large = HTTPException(413, f"The request is larger than this route's limit of {limit >> 20} MB.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    pace = Pace(context(request).settings.patience_seconds)
    received, complete, checked = 0, False, time.monotonic()

    async def receive() -> Message:
        nonlocal received, complete, checked
        if complete:
            return await request.receive()
        try:
            message = await pace.wait(request.receive())
        except TimeoutError:
            cause = f"The upload stalled, or brought under {SLOWEST_BYTES_A_SECOND} bytes a second."
            raise HTTPException(408, cause, {"Connection": "close"}) from None
        received += len(message.get("body", b""))
        complete = not message.get("more_body")
        if received > limit:
            raise too_large
        if time.monotonic() - checked > (_LAST_RECHECK_SECONDS if complete else _RECHECK_SECONDS):
            await credentials(request, key)
            checked = time.monotonic()
        return message

    return receive


async def _bound(request: Request, collection: str) -> CollectionRef:
    return request.state.collection


# The path's collection, as it was when the request began.
Bound = Annotated[CollectionRef, Depends(_bound)]


class GuardedRoute(APIRoute):
    """A route that does not say what it `needs` fails as the application is built."""

    def key_of(self, request: Request) -> str:
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not key.strip():
            raise UnauthenticatedError("missing_key", "Send a key as `Authorization: Bearer KEY`.")
        return key.strip(" ")

    def collection_name(self, request: Request, who: Caller) -> str | None:
        return request.path_params.get("collection")

    async def _admit(self, request: Request, key: str, role: Role, is_brief: bool) -> None:
        who = request.state.caller = await credentials(request, key)
        who.require(role)
        if (name := self.collection_name(request, who)) is not None:
            request.state.collection = await bind(request, who, name)
        elif role == "admin":
            who.require_collection(None)
        # An overload can be seen while it lasts, and ended by revoking the key behind it.
        assured = is_brief and who.collection is None and (who.role == "admin" or self.path == "/metrics")
        request.state.places.enter_context(capacity(request).requests.held_by((who.key_id, assured), assured))
        audit.actor.set(audit.Actor(who.key_id, who.label))

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()
        rules = self.openapi_extra or {}
        role, limit = rules["x-role"], rules["x-max-body-bytes"]
        is_brief = limit <= MAX_JSON_BYTES and self.response_class is not StreamingResponse
        # CompreFace ignores what it does not know, and its clients count on that.
        is_strict, known = self.path.startswith("/v1/"), query_names(self)

        async def guarded(request: Request) -> Response:
            key = self.key_of(request)
            await self._admit(request, key, role, is_brief)
            request = Request(request.scope, _watched(request, key, limit))
            if is_strict:
                check_query(request, known, rules.get("x-options", ()))
                if not self.body_field and "requestBody" not in rules:
                    await refuse_body(request)
            if self.body_field:
                # FastAPI would call any error while it reads a malformed body.
                await request.body()
            return await handle(request)

        return guarded


def guarded_router(prefix: str, tag: str) -> APIRouter:
    return APIRouter(prefix=prefix, tags=[tag], route_class=GuardedRoute)


def collection_router(tag: str) -> APIRouter:
    return guarded_router("/v1/collections/{collection}", tag)


def location(request: Request, path: str) -> str:
    return f"{request.scope.get('root_path', '')}{path}"
