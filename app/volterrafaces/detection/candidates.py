"""What YuNet says of the faces in an image: in a pass over all of it, or in a close look at one place."""

import cmath
from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from volterrafaces.detection.landmarks import Points
from volterrafaces.imaging.resample import to_grey, warp
from volterrafaces.imaging.types import Pixels
from volterrafaces.networks.yunet import LOOK_SIDE, Cells, YuNet

_LEAST_SCORE = 0.2
# The mean keypoints of an upright face, around their centre.
_MEAN_FACE = np.array([-0.21 - 0.229j, 0.21 - 0.229j, 0.024j, -0.179 + 0.217j, 0.179 + 0.217j])
# The square's side over the height of YuNet's box, which takes in the forehead.
_SQUARE = 0.8
# The range of levels that a dim or hazy image is widened to, and the gains that tint a grey one.
_LEAST_RANGE = 128
_SKIN = (1.15, 0.95, 0.8)
# A face with this score is one, whatever else the view holds.
_SURE = 0.8


@dataclass(frozen=True)
class Candidate:
    """What YuNet says of one face. `centre` is its box's, and `size` the side of the face's square."""

    score: float
    centre: complex
    size: float
    keypoints: Points

    @property
    def direction(self) -> complex:
        """The unit vector from the face's left to its right."""
        return cmath.rect(1, cmath.phase(np.vdot(_MEAN_FACE, self.keypoints - self.keypoints.mean())))

    def placed(self, origin: complex, step: complex) -> "Candidate":
        """In the image where this one's point p is `origin + step * p`."""
        return Candidate(
            self.score, origin + step * self.centre, abs(step) * self.size, origin + step * self.keypoints
        )

    def mirrored(self, width: int) -> "Candidate":
        keypoints = width - self.keypoints[[1, 0, 2, 4, 3]].conj()
        return replace(self, centre=width - self.centre.conjugate(), keypoints=keypoints)

    def covers(self, other: "Candidate") -> bool:
        return abs(self.centre - other.centre) < 0.5 * max(self.size, other.size)


def look(
    network: YuNet, pixels: Pixels, centre: complex, side: complex, mirrored: bool = False
) -> Candidate | None:
    """The face about `centre`, seen enlarged and straight. `side` is its square's top edge, left to right."""
    step = 2.2 * side / LOOK_SIDE
    middle = LOOK_SIDE * (0.5 + 0.5j)
    origin = centre - step * middle
    view = _cleared(warp(pixels, origin, step, step * 1j, LOOK_SIDE, LOOK_SIDE))
    seen = _merged(network.scan(view[:, ::-1] if mirrored else view, _LEAST_SCORE))
    placed = ((each.mirrored(LOOK_SIDE) if mirrored else each).placed(origin, step) for each in seen)
    size = abs(side)
    near = [
        face for face in placed if abs(face.centre - centre) < 0.45 * size and 0.55 < face.size / size < 1.8
    ]
    # A neighbour who faces the camera may be surer than the turned face that is sought.
    sure = [face for face in near if face.score >= min(near[0].score, _SURE)]
    return min(sure, key=lambda face: abs(face.keypoints.mean() - centre), default=None)


def candidates_in(network: YuNet, pixels: Pixels) -> Iterator[Candidate]:
    """From one pass over the image, surest first."""
    return _merged(network.scan(_tinted(_cleared(pixels)), _LEAST_SCORE))


def _merged(cells: Cells) -> Iterator[Candidate]:
    """A candidate for each face, surest first. The mean of its cells is steadier than the best of them."""
    heights = cells.extents.imag
    left = np.ones(len(heights), bool)
    while left.any():
        best = left.argmax()
        same = left & (abs(cells.centres - cells.centres[best]) <= 0.3 * heights[best])
        same &= (heights <= 2 * heights[best]) & (heights >= heights[best] / 2)
        same[best] = True
        left &= ~same
        weights = cells.scores[same].astype(np.float64) ** 8
        weights /= weights.sum()
        yield Candidate(
            float(cells.scores[best]),
            complex(weights @ cells.centres[same]),
            _SQUARE * float(weights @ heights[same]),
            weights @ cells.keypoints[same],
        )


def _cleared(pixels: Pixels) -> Pixels:
    """YuNet misses faces in haze and in the dark, so a narrow range of levels is widened."""
    darkest, brightest = cv2.minMaxLoc(pixels.reshape(len(pixels), -1))[:2]
    if brightest - darkest >= _LEAST_RANGE:
        return pixels
    gain = _LEAST_RANGE / max(brightest - darkest, 16)
    return np.asarray(cv2.convertScaleAbs(pixels, alpha=gain, beta=20 - gain * darkest), np.uint8)


def _tinted(pixels: Pixels) -> Pixels:
    """YuNet finds small faces partly by their colour, so a grey photo is given that of skin."""
    if pixels.ndim == 3 and np.ptp(pixels[::16, ::16], axis=2).max() > 8:
        return pixels
    grey = to_grey(pixels)
    return np.asarray(cv2.merge([cv2.convertScaleAbs(grey, alpha=gain) for gain in _SKIN]), np.uint8)
