"""The base of the published methods, which all read a face as a plain grey square."""

from pydantic import Field

from volterrafaces.core.types import Bytes
from volterrafaces.engines.base import Engine, Options
from volterrafaces.engines.features import Feature, Prepared, plain_pixels


class PlainOptions(Options):
    size: int = Field(32, ge=8, le=128, description="The side of the face, in pixels.")


class PlainEngine(Engine):
    options: PlainOptions

    @property
    def features(self) -> tuple[Feature, ...]:
        return (plain_pixels(self.options.size),)

    def pictures(self, prepared: Prepared) -> Bytes:
        return prepared[plain_pixels(self.options.size).key]

    def pixels(self, prepared: Prepared) -> Bytes:
        """The plain faces as rows (n, size^2)."""
        return self.pictures(prepared).reshape(len(prepared), self.options.size**2)
