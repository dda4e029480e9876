"""A detector's square to the face that is kept: cut out with a margin, upright, and aligned."""

import cmath

import numpy as np

from volterrafaces.detection.base import FaceSquare
from volterrafaces.detection.builtin.proposals import BOX_CENTRE, looks_aligned
from volterrafaces.detection.crops import crop_likelihoods
from volterrafaces.detection.landmarks import CANONICAL, Points, locate, similarity
from volterrafaces.imaging.decode import Photo
from volterrafaces.imaging.resample import fit_within, resize, shrink, to_grey, turned, warp
from volterrafaces.imaging.types import Box, FaceImage, FoundFace, Pixels

MAX_FACE_SIDE = 256
# How far the landmarks may put a face from where a detector that sees its lean has it, in sides of the face:
# its centre, and the end of its top edge.
_MOST_SHIFT, _MOST_TWIST = 0.25, 0.4
# From this confidence on, such a detector's agreement is proof enough of the alignment.
_SURE = 0.97
# A detection is taken for false under this confidence, or this likelihood that the aligned picture is a face.
_DOUBTFUL, _FACE_LIKE = 0.58, 0.2


def cut_out(photo: Photo, square: FaceSquare, detector: str | None, detail: int | None = None) -> FoundFace:
    """`detail` is the pixels across the face that will be read. Without it, all that can be kept is."""
    margin = _clipped(square.centre, 2 * square.size, photo.width, photo.height)
    full = MAX_FACE_SIDE / max(margin.width, margin.height)
    pixels = photo.pixels(min(detail / square.size, full) if detail else full)
    scale = pixels.shape[1] / photo.width
    centre, size = square.centre * scale, square.size * scale
    region = _clipped(centre, 2 * size, pixels.shape[1], pixels.shape[0])
    cut = pixels[region.y : region.y + region.height, region.x : region.x + region.width]
    cut = turned(fit_within(cut, MAX_FACE_SIDE, shrink if detail else resize), square.turn)

    # A point of the cut is `origin + step * point` in the decoded photo.
    step = max(region.width, region.height) / max(cut.shape[:2]) * (-1j) ** (square.turn // 90)
    middle = complex(region.x + region.width / 2, region.y + region.height / 2)
    origin = middle - step * complex(cut.shape[1], cut.shape[0]) / 2

    landmarks, aligned = _align(to_grey(cut), (centre - origin) / step, size / abs(step), square)
    side, corner = similarity(landmarks)
    return FoundFace(
        box=_clipped(square.centre, square.size, photo.width, photo.height),
        image=FaceImage(cut, (side.real, side.imag, corner.real, corner.imag)),
        confidence=square.confidence,
        turn=square.turn,
        landmarks=tuple((round(p.real), round(p.imag)) for p in (origin + step * landmarks) / scale),
        aligned=aligned,
        detector=detector,
    )


def _align(grey: Pixels, centre: complex, size: float, square: FaceSquare) -> tuple[Points, bool]:
    """The landmarks, and whether they can be trusted."""
    expected = cmath.rect(size, square.tilt or 0)
    landmarks = locate(grey, centre, expected)
    side, corner = similarity(landmarks)
    if square.tilt is None:
        return landmarks, square.confidence >= _DOUBTFUL and _shows_face(grey, side, corner)
    shift, twist = np.abs([corner + side * BOX_CENTRE - centre, side - expected]) / size
    agree = shift < _MOST_SHIFT and twist < _MOST_TWIST
    if (agree and square.confidence >= _SURE) or (shift < _MOST_SHIFT and _shows_face(grey, side, corner)):
        return landmarks, True
    # The regressor knows no profiles. The detector's square at least keeps the face in view.
    return landmarks if agree else centre + expected * (CANONICAL - BOX_CENTRE), False


def _shows_face(grey: Pixels, side: complex, corner: complex) -> bool:
    picture = warp(grey, corner, side / 32, side / 32 * 1j, 32, 32)
    return looks_aligned(grey, side, corner) and sum(crop_likelihoods(picture)) > _FACE_LIKE


def _clipped(centre: complex, size: float, width: int, height: int) -> Box:
    """A square clipped to the image, and never empty."""

    def span(middle: float, limit: int) -> tuple[int, int]:
        start = min(max(round(middle - size / 2), 0), limit - 1)
        return start, max(min(round(middle + size / 2), limit) - start, 1)

    (x, box_width), (y, box_height) = span(centre.real, width), span(centre.imag, height)
    return Box(x, y, box_width, box_height)
