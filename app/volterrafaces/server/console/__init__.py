"""The console at `/` and the API reference at `/docs`: static files that use the API like any client."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

_HERE = Path(__file__).parent
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
# Trusted Types with no policy make the browser refuse to parse any string as markup.
_CONSOLE_POLICY = f"{_POLICY}; img-src 'self' blob:; require-trusted-types-for 'script'; trusted-types 'none'"
# Swagger UI's style sheet holds its icons as data.
_REFERENCE_POLICY = f"{_POLICY}; img-src 'self' blob: data:"


class _Assets(StaticFiles):
    """Files that a browser keeps but checks at each use, so that an upgrade shows at once."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update({"cache-control": "no-cache", "content-security-policy": _POLICY})
        return response


def _add_page(app: FastAPI, path: str, file: str, policy: str) -> None:
    headers = {
        "content-security-policy": policy,
        "cross-origin-opener-policy": "same-origin",
        "referrer-policy": "no-referrer",
    }

    async def page(request: Request) -> Response:
        return FileResponse(_HERE / file, headers=headers)

    app.add_route(path, page, include_in_schema=False)


def add_console(app: FastAPI) -> None:
    _add_page(app, "/", "index.html", _CONSOLE_POLICY)
    _add_page(app, "/docs", "reference.html", _REFERENCE_POLICY)
    app.mount("/static/swagger", _Assets(packages=[("fastapi_swagger", "resources")]))
    app.mount("/static", _Assets(directory=_HERE / "static"))
