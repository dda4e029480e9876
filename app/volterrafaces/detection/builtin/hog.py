"""dlib's HOG face detector, which has the last word on what is a face."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from queue import Empty, SimpleQueue

import dlib

from volterrafaces.imaging.resample import warp
from volterrafaces.imaging.types import Pixels

# The detector's window. The box that it reports for a face of that size is a little smaller.
WINDOW = 80

_idle: SimpleQueue[dlib.fhog_object_detector] = SimpleQueue()


@dataclass(frozen=True)
class Detection:
    """A square box, with its centre as x + iy. A higher score is surer."""

    centre: complex
    size: float
    score: float

    def repeats(self, other: "Detection") -> bool:
        """Whether the two boxes are nearly the same."""
        return abs(self.centre - other.centre) < 0.15 * self.size and 0.8 < self.size / other.size < 1.25

    def covers(self, other: "Detection") -> bool:
        """Whether the two boxes are on one face."""
        return abs(self.centre - other.centre) < 0.45 * max(self.size, other.size)


def scan(
    grey: Pixels, centre: complex, extent: complex, smallest: float, threshold: float = 0
) -> list[Detection]:
    """Faces from `smallest` pixels up in a region of `extent` (width + i height), which may overhang."""
    step = smallest / WINDOW
    width, height = round(extent.real / step), round(extent.imag / step)
    origin = centre - step * complex(width, height) / 2
    with _detector() as detector:
        boxes, scores, _ = detector.run(warp(grey, origin, step, step * 1j, width, height), 0, threshold)
    return [
        Detection(
            origin + step * complex(box.left() + box.right() + 1, box.top() + box.bottom() + 1) / 2,
            step * box.width(),
            score,
        )
        for box, score in zip(boxes, scores, strict=True)
    ]


@contextmanager
def _detector() -> Iterator[dlib.fhog_object_detector]:
    """A detector keeps the image it is scanning, so each caller borrows its own."""
    try:
        detector = _idle.get_nowait()
    except Empty:
        detector = copy.deepcopy(_pristine())
    try:
        yield detector
    finally:
        _idle.put(detector)


@cache
def _pristine() -> dlib.fhog_object_detector:
    """Unpacking dlib's built-in weights is far slower than copying them."""
    return dlib.get_frontal_face_detector()
