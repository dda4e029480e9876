"""Finding the faces of frame after frame, with as few passes of the detector as the scene allows."""

import math
from itertools import combinations

import cv2
import numpy as np

from volterrafaces.detection.base import Detector, FaceSquare
from volterrafaces.detection.choice import Search
from volterrafaces.detection.faces import BUILTIN, detector_for
from volterrafaces.detection.framing import framed_faces
from volterrafaces.imaging.decode import Photo
from volterrafaces.imaging.resample import shrink, to_grey
from volterrafaces.imaging.types import FoundFace, Pixels
from volterrafaces.stores.base import Store

# Change is judged in this many blocks along the longer side, so the smallest face spans nearly three.
_BLOCKS = 80
# A block's mean moves by fewer grey levels than this under a sensor's noise or a codec's.
_CHANGE = 8
# A person's own movement reaches this many sides of the face to the left, to the right and above it.
_REACH = 2.0
# So many changed blocks beyond that reach may be a newcomer, who is searched for at once.
_NEWCOMER_BLOCKS = 6
# Then the frames between searches: while that change goes on, and while there is none.
_BUSY_FRAMES, _QUIET_FRAMES = 4, 8
_LONGEST_SECONDS = 0.95
# An empty scene is tried on its side and upside down at most this often.
_TURN_SECONDS = 2.0


class Scanner:
    """Stands in for the detector, and between its searches takes only a close look at each known face."""

    def __init__(self, min_face: int | None) -> None:
        self._search = Search(min_face, frames=True)
        self._detector: Detector = BUILTIN
        self.name = self._detector.name
        self._squares: list[FaceSquare] = []
        # The blocks of the frame that was searched last, and the frames since.
        self._searched: Pixels = np.zeros((0, 0), np.uint8)
        self._unsearched = 0
        self._is_due = self._has_followed = self._was_busy = False
        self._time = 0.0
        self._searched_at = self._turned_at = -math.inf

    def faces(self, photo: Photo, time: float, store: Store) -> list[FoundFace] | None:
        """None if the frame is the last one again, but for noise."""
        # While faces move the frame is needed whole, and is then decoded only once.
        blocks = _blocks(photo, whole=self._unsearched > 0)
        is_comparable = self._searched.shape == blocks.shape
        changed = cv2.absdiff(blocks, self._searched) > _CHANGE if is_comparable else np.ones_like(blocks)
        if not (self._unsearched or changed.any()):
            return None
        is_busy = self._changed_elsewhere(changed, photo) >= _NEWCOMER_BLOCKS
        pause = (_BUSY_FRAMES if self._was_busy else 1) if is_busy else _QUIET_FRAMES
        is_overdue = self._unsearched + 1 >= pause or time - self._searched_at > _LONGEST_SECONDS
        self._is_due, self._time = is_overdue or not (is_comparable and self._squares), time
        if self._is_due:
            self._detector = detector_for(store.models_dir)
            self.name = self._detector.name
        self._has_followed = False
        faces = framed_faces(photo, store.framing, self._search, self, only_small=False)
        self._unsearched = self._unsearched + 1 if self._has_followed else 0
        if not self._has_followed:
            self._searched, self._searched_at, self._was_busy = blocks, time, is_busy and is_comparable
        return faces

    def detect(self, photo: Photo, min_face: int | None = None, turn: int | None = None) -> list[FaceSquare]:
        if not self._is_due:
            followed = [face for square in self._squares if (face := self.follow(photo, square))]
            if len(followed) == len(self._squares) and _apart(followed):
                self._squares, self._has_followed = followed, True
                return followed
        turn = self._squares[0].turn if self._squares else 0
        if not self._squares and self._time - self._turned_at >= _TURN_SECONDS:
            turn, self._turned_at = None, self._time
        self._squares = self._detector.detect(photo, min_face, turn)
        return self._squares

    def follow(self, photo: Photo, square: FaceSquare) -> FaceSquare | None:
        return self._detector.follow(photo, square)

    def _changed_elsewhere(self, changed: np.ndarray, photo: Photo) -> int:
        elsewhere, scale = changed.copy(), changed.shape[1] / photo.width
        for square in self._squares:
            centre, reach = square.centre * scale, _REACH * square.size * scale
            top, left = (max(round(middle - reach), 0) for middle in (centre.imag, centre.real))
            elsewhere[top:, left : max(round(centre.real + reach), 0)] = False
        return int(np.count_nonzero(elsewhere))


def _blocks(photo: Photo, whole: bool) -> Pixels:
    scale = min(_BLOCKS / max(photo.width, photo.height), 1)
    width, height = (max(round(side * scale), 1) for side in (photo.width, photo.height))
    return shrink(to_grey(photo.pixels(1 if whole else scale)), width, height)


def _apart(squares: list[FaceSquare]) -> bool:
    """When people cross, two close looks may settle on one face."""
    return all(abs(a.centre - b.centre) > 0.6 * max(a.size, b.size) for a, b in combinations(squares, 2))
