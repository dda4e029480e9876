"""The base of the published methods, which all read a face as a plain grey square."""

from pydantic import Field

from app.core.types import Bytes
from app.engines.base import Engine, Options
from app.imaging.render import render
from app.imaging.types import FaceImage


class PlainOptions(Options):
    size: int = Field(32, ge=8, le=128, description="The side of the face, in pixels.")


class PlainEngine(Engine):
    options: PlainOptions

    @property
    def preparation(self) -> str:
        return f"plain-{self.options.size}"

    def prepare(self, face: FaceImage) -> Bytes:
        return render(face, self.options.size).ravel()
