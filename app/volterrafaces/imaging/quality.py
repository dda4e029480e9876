"""Which faces would harm a gallery, and which images hold nothing to recognise."""

import numpy as np
from numba import njit

from volterrafaces.errors import InvalidError
from volterrafaces.imaging.render import render
from volterrafaces.imaging.types import FaceImage, FoundFace, Pixels

MIN_CROP_SIDE = 16
MIN_BOX_SIDE = 24

# Quality is judged at about the size that the engines read, since finer flaws do them no harm.
_JUDGED_SIDE = 32
_MIN_CONTRAST = 2.0
_MAX_ROUGHNESS = 0.6
# JPEG smooths faint noise, so a faint image is held to a stricter limit.
_FAINT_CONTRAST = 7.0
_MAX_FAINT_ROUGHNESS = 0.27
_MIN_SHARPNESS = 0.45


def check_enrollable(face: FoundFace) -> None:
    """Raise InvalidError if the face would make its subject a likelier answer for other people."""
    width, height = face.box.width, face.box.height
    is_crop = face.image.alignment is None
    # The photo's edge may clip a box one way, so a box is judged by its longer side.
    side, least = (min(width, height), MIN_CROP_SIDE) if is_crop else (max(width, height), MIN_BOX_SIDE)
    if side < least:
        raise InvalidError(
            "face_too_small", f"The face is {side} pixels across, and must be {least} or more."
        )
    if is_featureless(face.image):
        raise InvalidError("face_blank", "The image is blank, nearly black, or only noise.")
    if not face.aligned:
        raise InvalidError("alignment_failed", "The eyes and nose were not found. Use a more frontal photo.")
    if _measure(_judged(face.image))[2] < _MIN_SHARPNESS:
        raise InvalidError(
            "face_blurred", "The face is too blurred to tell from others. Use a sharper photo."
        )


def is_featureless(image: FaceImage) -> bool:
    """Whether the image is blank, a plain gradient, two flat tones or noise. Such a probe never matches."""
    grey = _judged(image)
    contrast, roughness, _ = _measure(grey)
    limit = _MAX_FAINT_ROUGHNESS if contrast < _FAINT_CONTRAST else _MAX_ROUGHNESS
    return contrast < _MIN_CONTRAST or roughness > limit or _is_two_tone(grey)


def _is_two_tone(grey: Pixels) -> bool:
    """Whether nearly all is at the darkest or the lightest level. A face in deep shade has only the first."""
    low, high = int(grey.min()), int(grey.max())
    near = (high - low) // 16
    dark, light = np.count_nonzero(grey <= low + near), np.count_nonzero(grey >= high - near)
    return bool(dark + light > 0.85 * grey.size and min(dark, light) > 0.05 * grey.size)


def _judged(image: FaceImage) -> Pixels:
    # Never enlarged: interpolation would make noise look smooth.
    height, width = image.pixels.shape[:2]
    grey = render(image, min(width, _JUDGED_SIDE), min(height, _JUDGED_SIDE))
    return np.array(grey, order="C")  # One memory layout, so one compilation.


@njit(cache=True, nogil=True, fastmath=True)
def _measure(grey: Pixels) -> tuple[float, float, float]:
    """Contrast, roughness and sharpness.

    Contrast is the deviation from the best plane, in grey levels. Roughness is 1 minus the correlation of
    neighbours along the smoother axis: 1 for noise, about 0.1 for a face. Sharpness is curvature over
    slope: about 2 for a face. The last two use the square root of the levels, so that one highlight
    does not decide for a dark face.
    """
    height, width = grey.shape
    if min(height, width) < 4:
        return 0.0, 0.0, 0.0
    roots = np.empty((height, width))
    total = squares = along_x = along_y = root_total = 0.0
    for y in range(height):
        for x in range(width):
            level = float(grey[y, x])
            roots[y, x] = np.sqrt(level + 4)
            root_total += roots[y, x]
            total += level
            squares += level * level
            along_x += level * (x - (width - 1) / 2)
            along_y += level * (y - (height - 1) / 2)
    slope_x = slope_y = curvature = 0.0
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            here, right, below = roots[y, x], roots[y, x + 1], roots[y + 1, x]
            slope_x += (right - here) ** 2
            slope_y += (below - here) ** 2
            curvature += (right + below + roots[y, x - 1] + roots[y - 1, x] - 4 * here) ** 2
    count, inner = height * width, (height - 2) * (width - 2)
    plane = (total**2 + 12 * along_x**2 / (width**2 - 1) + 12 * along_y**2 / (height**2 - 1)) / count
    root_variance = total / count + 4 - (root_total / count) ** 2
    contrast = np.sqrt(max(squares - plane, 0.0) / count)
    roughness = min(slope_x, slope_y) / inner / (2 * max(root_variance, 1e-9))
    return contrast, roughness, curvature / max(slope_x + slope_y, 1e-9)
