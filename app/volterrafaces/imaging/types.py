"""What the rest of the product knows about a face in an image."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Framing = Literal["photos", "crops"]
Pixels = NDArray[np.uint8]


@dataclass(frozen=True)
class Box:
    """A rectangle in pixels of the upright, full-size image."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True)
class FaceImage:
    """All that is kept of a face, and all that an engine sees of it.

    `pixels` is (h, w) grey or (h, w, 3) RGB, at most 256 px a side. `alignment` is the similarity transform
    (a, b, tx, ty) that takes a point (u, v) of the canonical face, the unit square, to the pixel
    (a u - b v + tx, b u + a v + ty). It is None for a crop, which is the face as a whole.
    """

    pixels: Pixels
    alignment: tuple[float, float, float, float] | None = None


@dataclass(frozen=True)
class FoundFace:
    """A face where it was found. `turn` is the clockwise turn, in degrees, that sets it upright."""

    box: Box
    image: FaceImage
    confidence: float = 1.0
    turn: int = 0
    landmarks: tuple[tuple[int, int], ...] = ()
    aligned: bool = True
