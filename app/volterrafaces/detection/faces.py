"""A photo to its faces: found, aligned and cut out."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from volterrafaces.detection.builtin.hog import Detection
from volterrafaces.detection.builtin.proposals import looks_aligned
from volterrafaces.detection.builtin.search import FACE_DETAIL, detect
from volterrafaces.detection.landmarks import locate, similarity
from volterrafaces.imaging.decode import Photo, open_photo
from volterrafaces.imaging.quality import is_featureless
from volterrafaces.imaging.resample import fit_within, to_grey, turned
from volterrafaces.imaging.store import encode_png
from volterrafaces.imaging.types import Box, FaceImage, FoundFace, Framing

MAX_FACE_SIDE = 256
MAX_CROP_SIDE = 128


def find_faces(photo: Photo, framing: Framing, min_face: int | None = None) -> list[FoundFace]:
    """The faces of a photo, largest first. `min_face` is the smallest to look for, in pixels."""
    if framing == "crops":
        pixels = fit_within(photo.pixels(MAX_FACE_SIDE / max(photo.width, photo.height)), MAX_FACE_SIDE)
        return [FoundFace(Box(0, 0, photo.width, photo.height), FaceImage(pixels))]
    detections, turn = detect(photo, min_face)
    faces = [_cut_out(photo, detection, turn) for detection in sorted(detections, key=lambda d: d.size)]
    return sorted(faces, key=_area, reverse=True)


def whole_face(photo: Photo) -> FoundFace:
    """An image that is known to be one upright face, aligned without a search."""
    box = Detection(complex(photo.width, photo.height) / 2, min(photo.width, photo.height), 0.0)
    return _cut_out(photo, box, 0)


def infer_framing(photo: Photo) -> Framing:
    return "crops" if max(photo.width, photo.height) <= MAX_CROP_SIDE else "photos"


def pick_face(faces: Sequence[FoundFace], photo: Photo, how: Literal["largest", "central"]) -> FoundFace:
    def off_centre(face: FoundFace) -> float:
        box = face.box
        return math.hypot(2 * box.x + box.width - photo.width, 2 * box.y + box.height - photo.height)

    return max(faces, key=_area) if how == "largest" else min(faces, key=off_centre)


def central_face(data: bytes, framing: Framing = "photos") -> FaceImage | None:
    """The face that a labelled image file is about, if it shows any."""
    photo = open_photo(data)
    faces = find_faces(photo, framing)
    return pick_face(faces, photo, "central").image if faces else None


def warm_up() -> None:
    """Load the priors and compile the loops, so that the first request does not wait for them."""
    ramp = np.add.outer(np.arange(96), np.arange(96)).astype(np.uint8)
    find_faces(open_photo(encode_png(ramp)), "photos")
    locate(ramp, 48 + 48j, 48)
    is_featureless(FaceImage(ramp))


def _cut_out(photo: Photo, detection: Detection, turn: int) -> FoundFace:
    pixels = photo.pixels(0.8 * FACE_DETAIL / detection.size)
    scale = pixels.shape[1] / photo.width
    centre, size = detection.centre * scale, detection.size * scale
    region = _square(centre, 2 * size, pixels.shape[1], pixels.shape[0])
    cut = pixels[region.y : region.y + region.height, region.x : region.x + region.width]
    cut = turned(fit_within(cut, MAX_FACE_SIDE), turn)

    # A point of the cut is `origin + step * point` in the decoded photo.
    step = max(region.width, region.height) / max(cut.shape[:2]) * (-1j) ** (turn // 90)
    middle = complex(region.x + region.width / 2, region.y + region.height / 2)
    origin = middle - step * complex(cut.shape[1], cut.shape[0]) / 2

    grey = to_grey(cut)
    landmarks = locate(grey, (centre - origin) / step, size / abs(step))
    side, corner = similarity(landmarks)
    return FoundFace(
        box=_square(detection.centre, detection.size, photo.width, photo.height),
        image=FaceImage(cut, (side.real, side.imag, corner.real, corner.imag)),
        confidence=1 / (1 + math.exp(-1 - 2 * detection.score)),
        turn=turn,
        landmarks=tuple((round(p.real), round(p.imag)) for p in (origin + step * landmarks) / scale),
        aligned=looks_aligned(grey, side, corner),
    )


def _square(centre: complex, size: float, width: int, height: int) -> Box:
    """A square clipped to the image, and never empty."""

    def span(middle: float, limit: int) -> tuple[int, int]:
        start = min(max(round(middle - size / 2), 0), limit - 1)
        return start, max(min(round(middle + size / 2), limit) - start, 1)

    (x, box_width), (y, box_height) = span(centre.real, width), span(centre.imag, height)
    return Box(x, y, box_width, box_height)


def _area(face: FoundFace) -> int:
    return face.box.width * face.box.height
