"""Finding the faces of frame after frame, with as few passes of the detector as the scene allows."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from volterrafaces.detection.base import Detector, FaceSquare
from volterrafaces.imaging.decode import Photo
from volterrafaces.imaging.resample import shrink, to_grey
from volterrafaces.imaging.types import Pixels

# Change is judged in this many blocks along the longer side, so the smallest face spans nearly three.
_BLOCKS = 80
# A block's mean moves by fewer grey levels than this under a sensor's noise or a codec's.
_CHANGE = 8
# While faces are followed, the frames between searches for others: with change elsewhere, and without.
_BUSY_FRAMES, _QUIET_FRAMES = 3, 6
_LONGEST_SECONDS = 0.75
# An empty scene is tried on its side and upside down at most this often.
_TURN_SECONDS = 2.0
# A person's own movement reaches this many sides of the face to the left, to the right and above it.
_REACH = 1.5


class Scanner:
    """A `Detector` for one scene. Ask `is_still` about each frame first."""

    name: str

    def __init__(self) -> None:
        self._squares: list[FaceSquare] = []
        self._blocks: Pixels | None = None
        self._searched: Pixels | None = None
        self._changed: NDArray[np.bool_] | None = None
        self._unsearched = 0
        self._time = 0.0
        self._searched_at = self._turned_at = -math.inf

    def is_still(self, photo: Photo, time: float) -> bool:
        """Whether the frame is the one that was searched last, but for noise."""
        scale = min(_BLOCKS / max(photo.width, photo.height), 1)
        size = (max(round(side * scale), 1) for side in (photo.width, photo.height))
        # A frame with faces is likely to be needed whole, and is then decoded once.
        self._blocks = shrink(to_grey(photo.pixels(1 if self._unsearched else scale)), *size)
        self._time = time
        if self._searched is None or self._searched.shape != self._blocks.shape:
            self._changed = None
            return False
        self._changed = np.asarray(cv2.absdiff(self._blocks, self._searched) > _CHANGE)
        return not self._unsearched and not self._changed.any()

    def using(self, detector: Detector) -> "Scanner":
        self._detector, self.name = detector, detector.name
        return self

    def settle(self) -> None:
        """End a frame. One that was taken whole, as a crop is, counts as searched."""
        if not self._unsearched:
            self._searched = self._blocks

    def detect(self, photo: Photo, min_face: int | None = None, turn: int | None = None) -> list[FaceSquare]:
        if not self._is_due(photo):
            followed = [face for square in self._squares if (face := self.follow(photo, square))]
            if len(followed) == len(self._squares) and _apart(followed):
                self._squares = followed
                self._unsearched += 1
                return followed
        turn = self._squares[0].turn if self._squares else 0
        if not self._squares and self._time - self._turned_at >= _TURN_SECONDS:
            turn, self._turned_at = None, self._time
        self._squares = self._detector.detect(photo, min_face, turn)
        self._unsearched, self._searched_at = 0, self._time
        return self._squares

    def follow(self, photo: Photo, square: FaceSquare) -> FaceSquare | None:
        return self._detector.follow(photo, square)

    def _is_due(self, photo: Photo) -> bool:
        if not self._squares or self._changed is None or self._time - self._searched_at > _LONGEST_SECONDS:
            return True
        elsewhere, scale = self._changed.copy(), self._changed.shape[1] / photo.width
        for square in self._squares:
            centre, reach = square.centre * scale, _REACH * square.size * scale
            top, left = (max(round(middle - reach), 0) for middle in (centre.imag, centre.real))
            elsewhere[top:, left : round(centre.real + reach)] = False
        return self._unsearched + 1 >= (_BUSY_FRAMES if elsewhere.any() else _QUIET_FRAMES)


def _apart(squares: list[FaceSquare]) -> bool:
    """When people cross, two close looks may settle on one face."""
    return all(
        abs(a.centre - b.centre) > 0.6 * max(a.size, b.size) for n, a in enumerate(squares) for b in squares[:n]
    )
