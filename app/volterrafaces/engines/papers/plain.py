"""The base of the published methods, which all read a face as a plain grey square."""

from pydantic import Field

from volterrafaces.core.types import Bytes
from volterrafaces.engines.base import Engine, Options
from volterrafaces.imaging.render import render
from volterrafaces.imaging.types import FaceImage


class PlainOptions(Options):
    size: int = Field(32, ge=8, le=128, description="The side of the face, in pixels.")


class PlainEngine(Engine):
    options: PlainOptions

    @property
    def preparation(self) -> str:
        return f"plain-{self.options.size}"

    def prepare(self, face: FaceImage) -> Bytes:
        return render(face, self.options.size).ravel()
