"""What the two detectors have in common. Points are complex numbers x + iy, as in `resample`."""

from dataclasses import dataclass
from typing import Protocol

from volterrafaces.imaging.decode import Photo

SMALLEST_FACE = 20
MAX_FACES = 500


@dataclass(frozen=True)
class FaceSquare:
    """A face from the brows to the chin, in pixels of the photo, whichever detector found it.

    `turn` is the clockwise turn of the photo, in degrees, that sets the face about upright. `tilt` is the
    clockwise lean, in radians, that it then still has, or None if the detector cannot tell.
    """

    centre: complex
    size: float
    confidence: float
    turn: int = 0
    tilt: float | None = None


class Detector(Protocol):
    """Threads may share one."""

    name: str

    def detect(self, photo: Photo, min_face: int | None = None, turn: int | None = None) -> list[FaceSquare]:
        """`min_face` is the smallest face to look for, in pixels. With a `turn`, no other is tried."""
        ...

    def follow(self, photo: Photo, square: FaceSquare) -> FaceSquare | None:
        """The face about where an earlier frame had one, if that is quicker to find than by a search."""
        ...
