"""A stored face to the aligned grey crop that an engine reads."""

from volterrafaces.imaging.resample import resize, to_grey, warp
from volterrafaces.imaging.types import FaceImage, Pixels

# In the unit square, left to right in the image: the four corners of the eyes, then the base of the nose.
CANONICAL_LANDMARKS = ((0.219, 0.354), (0.381, 0.366), (0.619, 0.366), (0.781, 0.354), (0.5, 0.669))


def render(face: FaceImage, width: int, height: int | None = None, *, zoom: float = 1.0) -> Pixels:
    """The canonical square as (height, width) grey. A `zoom` above 1 shows more around an aligned face."""
    return reframe(to_grey(face.pixels), face.alignment, width, height or width, zoom)


def reframe(
    pixels: Pixels, alignment: tuple[float, float, float, float] | None, width: int, height: int, zoom: float
) -> Pixels:
    """As `render`, but colour stays colour."""
    if alignment is None:
        return resize(pixels, width, height)
    a, b, tx, ty = alignment
    side = complex(a, b)
    origin = complex(tx, ty) + side * (1 - zoom) * (0.5 + 0.5j)
    return warp(pixels, origin, side * zoom / width, side * zoom * 1j / height, width, height)
