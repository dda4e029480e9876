"""Faces and scores as CompreFace reports them."""

from importlib.metadata import version
from typing import Any

from volterrafaces.imaging.decode import Photo
from volterrafaces.imaging.types import FoundFace
from volterrafaces.server.compreface.inputs import DOUBT_SCALE

Json = dict[str, Any]

# Clients hold their own thresholds. double-take's call anything under 0.4 unknown and 0.6 a match, and many
# users raise theirs to 0.9. With nothing between the two ranges, all of those agree with our decision.
_MATCH_FLOOR = 0.9
_UNKNOWN_CEILING = 0.39

_VERSION = f"volterrafaces {version('volterrafaces')}"
PLUGINS_VERSIONS = {"detector": _VERSION, "calculator": _VERSION}

# How much wider and higher than ours CompreFace's padded boxes are. Clients drop faces by their area.
_PADDED = (1.35, 1.5)

# From the base of the nose to its tip and to the corners of the mouth, in distances between the eyes.
_BELOW_EYES = (-0.17j, -0.41 + 0.38j, 0.41 + 0.38j)


def similarity(score: float, threshold: float, match: bool) -> float:
    if not match:
        return round(_UNKNOWN_CEILING * score, 5)
    return round(_MATCH_FLOOR + (1 - _MATCH_FLOOR) * (score - threshold) / (1 - threshold), 5)


def _widened(start: int, length: int, factor: float, end: int) -> tuple[int, int]:
    margin = round(length * (factor - 1) / 2)
    return max(0, start - margin), min(end, start + length + margin)


def box(face: FoundFace, photo: Photo) -> Json:
    across, down = _PADDED[::-1] if face.turn % 180 == 90 else _PADDED
    x_min, x_max = _widened(face.box.x, face.box.width, across, photo.width)
    y_min, y_max = _widened(face.box.y, face.box.height, down, photo.height)
    probability = round(1 - DOUBT_SCALE * (1 - face.confidence), 5)
    return {"probability": probability, "x_min": x_min, "y_min": y_min, "x_max": x_max, "y_max": y_max}


def landmarks(face: FoundFace) -> list[tuple[int, int]]:
    """The eyes, the nose and the mouth's corners, from our corners of the eyes and base of the nose."""
    *corners, nose = (complex(*point) for point in face.landmarks)
    left, right = sum(corners[:2]) / 2, sum(corners[2:]) / 2
    points = [left, right, *(nose + (right - left) * step for step in _BELOW_EYES)]
    return [(round(point.real), round(point.imag)) for point in points]
