"""The CompreFace protocol, as an adapter over the services. docs/compreface.md lists the differences."""

from http import HTTPMethod

from fastapi import APIRouter, Response

from volterrafaces.server.compreface import faces, recognition, subjects
from volterrafaces.server.compreface.errors import Code, reply

router = APIRouter(include_in_schema=False)
for _part in (recognition, faces, subjects):
    router.include_router(_part.router)


@router.api_route("/api/v1/{rest:path}", methods=list(HTTPMethod))
async def unknown_route() -> Response:
    """CompreFace answers a wrong method with 404 too."""
    return reply(404, Code.OTHER, "This service has no such CompreFace route, or not for this method.")
