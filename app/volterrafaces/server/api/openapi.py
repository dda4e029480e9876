"""What the routes' own declarations leave out of the OpenAPI document."""

from typing import Any

from fastapi import FastAPI

from volterrafaces.schemas.problems import MEDIA_TYPE, Problem
from volterrafaces.server.api.examples import add_examples

DESCRIPTION = """\
Enroll labelled faces, and identify uploaded ones. A face is identifiable as soon as it is enrolled, and
training runs in the background.

Every `/v1` route takes `Authorization: Bearer KEY`. An operation's `x-role` is the least role that it needs:
`identify`, `write` or `admin`. Errors are RFC 9457 problem JSON with a stable `code`.

An upload's options work in the query and in the form alike. An unknown parameter or field is a 422.
"""

_CONTENT = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "The request is refused, and nothing is changed.", "content": _CONTENT},
    503: {"description": "Try again after `Retry-After` seconds.", "content": _CONTENT},
}


def complete_openapi(app: FastAPI) -> None:
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        document = generate()
        document["components"]["schemas"]["Problem"] = Problem.model_json_schema()
        document["components"].setdefault("securitySchemes", {})["bearer"] = {
            "type": "http",
            "scheme": "bearer",
        }
        for path in document["paths"].values():
            for operation in path.values():
                add_examples(operation)
        return document

    app.openapi = openapi  # type: ignore[method-assign]
