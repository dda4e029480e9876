"""What CompreFace's clients send: images as parts or as base64, options, and names."""

import base64
import re
from typing import Annotated, Any, NamedTuple

from fastapi import Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field, ValidationError, model_validator

from volterrafaces.detection.choice import Search
from volterrafaces.errors import InvalidError, UnreadableError
from volterrafaces.server.api import bodies

# Our detector's doubt is shown at this scale, which puts every face that it finds above 0.9. Clients send
# thresholds of about 0.8 that were chosen for CompreFace's detector, and must lose no faces by them.
DOUBT_SCALE = 0.1
# A browser's data URL has a prefix, and `base64` breaks its lines.
_NOT_BASE64 = re.compile(r"^\s*data:[^,]{0,200},|[\r\n]", re.IGNORECASE)


class Parameters(BaseModel):
    """A query string, in which an empty value means the default."""

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in given.items() if value != ""}


class _Options(Parameters):
    limit: int = Field(default=0, ge=0)
    prediction_count: int = Field(default=1, ge=1)
    det_prob_threshold: float = Field(default=0, ge=0, le=1)
    face_plugins: str = ""
    status: bool = False
    detect_faces: bool = True

    def wants(self, plugin: str) -> bool:
        return plugin in self.face_plugins.lower().replace(",", " ").split()

    @property
    def search(self) -> Search:
        least = 1 - (1 - self.det_prob_threshold) / DOUBT_SCALE
        return Search(limit=self.limit or None, min_confidence=least, frames=True)


Options = Annotated[_Options, Query()]


class Upload(NamedTuple):
    """`subject` is the form field, which CompreFace takes in place of the query parameter."""

    images: list[bytes]
    subject: str | None = None


class _Base64Images(BaseModel):
    file: str | None = None
    source_image: str | None = None
    target_image: str | None = None


async def read_upload(request: Request, *fields: str) -> Upload:
    if request.headers.get("content-type", "").lower().startswith("application/json"):
        return Upload(await run_in_threadpool(_from_json, await request.body(), fields))
    async with bodies.read_form(request) as form:
        images = [await bodies.one_file(form, field) for field in fields]
        return Upload(images, bodies.text_of(form, "subject"))


def _from_json(body: bytes, fields: tuple[str, ...]) -> list[bytes]:
    try:
        given = _Base64Images.model_validate_json(body)
    except ValidationError:
        raise InvalidError("invalid_request", "The body must be a JSON object of base64 strings.") from None
    return [_decoded(field, getattr(given, field)) for field in fields]


def _decoded(field: str, text: str | None) -> bytes:
    if text is None:
        raise InvalidError("field_required", f"The JSON field `{field}` is required.")
    try:
        return base64.b64decode(_NOT_BASE64.sub("", text), validate=True)
    except ValueError:
        raise UnreadableError("invalid_base64", f"`{field}` must be base64.") from None


def refuse_cut_name(request: Request) -> None:
    """The SDK escapes nothing, so `Tom & Jerry` or `Tom?x` would enroll or delete Tom."""
    if any(
        piece and "=" not in piece for piece in request.scope["query_string"].decode("latin-1").split("&")
    ):
        raise InvalidError("invalid_name", "In a subject's name, write `&` as %26 and `?` as %3F.")
