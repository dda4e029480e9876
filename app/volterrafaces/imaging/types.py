"""What the rest of the product knows about a face in an image."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from volterrafaces.errors import InvalidError

Framing = Literal["photos", "crops"]
Pixels = NDArray[np.uint8]
# A face whose `quality` is under this is often not named.
POOR = 0.5


@dataclass(frozen=True)
class Box:
    """A rectangle in pixels of the upright, full-size image."""

    x: int
    y: int
    width: int
    height: int

    @classmethod
    def of(cls, given: "Box | str | Sequence[float]") -> "Box":
        """From x, y, width and height, as numbers or as text with commas."""
        if isinstance(given, Box):
            return given
        with suppress(ValueError, TypeError, OverflowError):
            parts = given.split(",") if isinstance(given, str) else given
            box = cls(*(round(float(part)) for part in parts))
            if min(box.width, box.height) > 0 and max(map(abs, vars(box).values())) < 2**31:
                return box
        raise InvalidError(
            "invalid_request", "`box` must be x,y,width,height in pixels, as in 40,25,120,120."
        )

    @property
    def area(self) -> int:
        return self.width * self.height

    def overlap(self, other: "Box") -> int:
        """The area that the two share."""
        across = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        down = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        return max(across, 0) * max(down, 0)


@dataclass(frozen=True)
class FaceImage:
    """All that is kept of a face, and all that an engine sees of it.

    `pixels` is (h, w) grey or (h, w, 3) RGB, at most 256 px a side. `alignment` is the similarity transform
    (a, b, tx, ty) that takes a point (u, v) of the canonical face, the unit square, to the pixel
    (a u - b v + tx, b u + a v + ty). It is None for a crop, which is the face as a whole.
    `features` keeps, by name, what engines have computed from it, so that none is computed twice.
    """

    pixels: Pixels = field(repr=False)
    alignment: tuple[float, float, float, float] | None = None
    features: dict[str, NDArray[Any]] = field(default_factory=dict, init=False, repr=False, compare=False)


@dataclass(frozen=True)
class FoundFace:
    """A face where it was found. `turn` is the clockwise turn, in degrees, that sets it upright."""

    box: Box
    image: FaceImage = field(repr=False, compare=False)
    confidence: float = 1.0
    turn: int = 0
    landmarks: tuple[tuple[int, int], ...] = ()
    aligned: bool = field(default=True, repr=False)
    # None for an image that is taken whole.
    detector: str | None = None
