"""The route class that checks the key, its role and the body's size before the body is read."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.types import Message, Receive

from volterrafaces.errors import UnauthenticatedError
from volterrafaces.schemas.access import Caller, Role
from volterrafaces.server.db.lookup import CollectionRef, collection_named
from volterrafaces.server.services.access import audit, keys
from volterrafaces.server.services.context import Context

MAX_JSON_BYTES = 1 << 20
_SILENCE_SECONDS = 30

Handler = Callable[[Request], Coroutine[Any, Any, Response]]


def needs(role: Role, max_body: int = MAX_JSON_BYTES, **openapi: Any) -> dict[str, Any]:
    """A route's `openapi_extra`. The guard enforces what the API's description says."""
    return {"x-role": role, "x-max-body-bytes": max_body, "security": [{"bearer": []}], **openapi}


def context(request: Request) -> Context:
    return request.app.state.context


def caller(request: Request) -> Caller:
    return request.state.caller


def _limited(request: Request, limit: int) -> Receive:
    too_large = HTTPException(413, f"The request is larger than this route's limit of {limit >> 20} MB.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    received, complete = 0, False

    async def receive() -> Message:
        nonlocal received, complete
        try:
            # An upload that stalls would keep its place among the requests in flight for ever.
            async with asyncio.timeout(None if complete else _SILENCE_SECONDS):
                message = await request.receive()
        except TimeoutError:
            raise HTTPException(408, f"Nothing arrived for {_SILENCE_SECONDS} seconds.") from None
        received += len(message.get("body", b""))
        complete = not message.get("more_body")
        if received > limit:
            raise too_large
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

    def _admit(self, request: Request, role: Role) -> None:
        ctx, key = context(request), self.key_of(request).encode("latin-1")
        who = keys.configured_admin(key, request.app.state.admin_key) or keys.authenticate(ctx, key)
        who.require(role)
        name = self.collection_name(request, who)
        if name is not None or role == "admin":
            who.require_collection(name)
        request.state.caller = who
        if name is not None:
            request.state.collection = (
                CollectionRef(name, who.collection_pk) if who.collection else collection_named(ctx.db, name)
            )

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()
        rules = self.openapi_extra or {}
        role, limit = rules["x-role"], rules["x-max-body-bytes"]

        async def guarded(request: Request) -> Response:
            if context(request).db.is_local:
                self._admit(request, role)
            else:
                await run_in_threadpool(self._admit, request, role)
            audit.actor.set(caller(request).key_id)
            return await handle(Request(request.scope, _limited(request, limit)))

        return guarded


def guarded_router(prefix: str, tag: str) -> APIRouter:
    return APIRouter(prefix=prefix, tags=[tag], route_class=GuardedRoute)


def collection_router(tag: str) -> APIRouter:
    return guarded_router("/v1/collections/{collection}", tag)


def location(request: Request, path: str) -> str:
    return f"{request.scope.get('root_path', '')}{path}"
