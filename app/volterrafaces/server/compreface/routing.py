"""How a CompreFace request is admitted: its key, its collection, and the shape of a refusal."""

from collections.abc import Callable
from typing import Any, TypeVar

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from volterrafaces.errors import ProductError, UnauthenticatedError
from volterrafaces.schemas.access import Caller, Role
from volterrafaces.server.api.guard import MAX_JSON_BYTES, GuardedRoute, Handler, needs
from volterrafaces.server.compreface.errors import refusal
from volterrafaces.server.db.lookup import CollectionRef

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])


class CompreFaceRoute(GuardedRoute):
    def key_of(self, request: Request) -> str:
        if key := request.headers.get("x-api-key"):
            return key
        raise UnauthenticatedError("missing_key", "Send a key in the header `x-api-key`.")

    def collection_name(self, request: Request, who: Caller) -> str:
        return who.collection or "default"

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def translated(request: Request) -> Response:
            try:
                return await handle(request)
            except (ProductError, RequestValidationError, HTTPException) as error:
                return refusal(error)

        return translated


class Routes(APIRouter):
    def __init__(self, prefix: str = "") -> None:
        super().__init__(prefix=f"/api/v1{prefix}", route_class=CompreFaceRoute)

    def serve(
        self, method: str, path: str, role: Role, status: int = 200, max_body: int = MAX_JSON_BYTES
    ) -> Callable[[Endpoint], Endpoint]:
        """Adds a route, with and without the trailing slash that CompreFace ignores."""

        def add(endpoint: Endpoint) -> Endpoint:
            for each in (path, f"{path}/"):
                self.add_api_route(
                    each, endpoint, methods=[method], status_code=status, openapi_extra=needs(role, max_body)
                )
            return endpoint

        return add


def collection_of(request: Request) -> CollectionRef:
    return request.state.collection
