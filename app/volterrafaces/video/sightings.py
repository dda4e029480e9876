"""A face in one frame, with what can be told of it without an engine."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from volterrafaces.core.types import Floats
from volterrafaces.imaging.quality import quality_of
from volterrafaces.imaging.resample import to_grey, warp
from volterrafaces.imaging.types import POOR, FoundFace

# The face's box is this many samples across in its texture, and may be off by this many between frames.
_SIDE, _SLACK = 32, 2
# The pixels across a face from which more add little.
_AMPLE_SIDE = 80


@dataclass(eq=False)
class Sighting:
    face: FoundFace
    frame: int
    time: float

    def again(self, frame: int, time: float) -> "Sighting":
        """In a later frame that is the same, with all that has been measured."""
        later = copy(self)
        later.frame, later.time = frame, time
        return later

    @cached_property
    def quality(self) -> float:
        return quality_of(self.face.image) * (1 if self.face.aligned else 0.5)

    @property
    def is_clear(self) -> bool:
        return self.quality >= POOR

    @property
    def worth(self) -> float:
        """Orders the sightings of one person, the clear ones too."""
        return self.quality * self.face.confidence * min(self._size / _AMPLE_SIDE, 1) ** 0.5

    def is_near(self, other: "Sighting") -> bool:
        """Whether one face could have moved from here to there between two frames."""
        smaller, larger = sorted((self._size, other._size))
        return abs(self._centre - other._centre) <= larger and larger <= 1.7 * smaller

    def resemblance(self, other: "Sighting") -> float:
        """The pictures' correlation: over 0.9 if little has changed, and about 0.3 for two people."""
        inner = other._texture[_SLACK:-_SLACK, _SLACK:-_SLACK]
        return float(cv2.matchTemplate(self._texture, inner, cv2.TM_CCOEFF_NORMED).max())

    @property
    def _size(self) -> int:
        return max(self.face.box.width, self.face.box.height)

    @property
    def _centre(self) -> complex:
        box = self.face.box
        return complex(box.x + box.width / 2, box.y + box.height / 2)

    @cached_property
    def _texture(self) -> Floats:
        """The face without its shading, which all faces under one lamp share."""
        image, side = self.face.image, _SIDE + 2 * _SLACK
        height, width = image.pixels.shape[:2]
        a, b, x, y = image.alignment or (min(width, height), 0, 0, 0)
        step = complex(a, b) / _SIDE
        view = warp(
            to_grey(image.pixels), complex(x, y) - step * _SLACK * (1 + 1j), step, step * 1j, side, side
        )
        roots = np.sqrt(view.astype(np.float32) + 4)
        fine = cv2.GaussianBlur(roots, (0, 0), 0.7) - cv2.GaussianBlur(roots, (0, 0), 1.6)
        # At even contrast, the eyes and the mouth, which everybody has, do not outweigh the rest.
        energy = fine * fine
        return np.asarray(fine / np.sqrt(cv2.GaussianBlur(energy, (0, 0), 2.5) + 0.1 * energy.mean() + 1e-9))
