"""How good a face is, which would harm a gallery, and which images hold nothing to recognise."""

import math
from bisect import bisect

import cv2
import numpy as np

from volterrafaces.compiling import compiled, inlined
from volterrafaces.core.types import Floats
from volterrafaces.errors import InvalidError
from volterrafaces.imaging.render import render
from volterrafaces.imaging.resample import resize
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

# For each measure of a face, some of its values, and the shares of the quality that they leave.
_CURVES = {
    "size": ((10, 24, 64), (0, 0.5, 1)),
    "sharpness": ((0.15, _MIN_SHARPNESS, 1.6), (0, 0.35, 1)),
    "contrast": ((0, 6, 20), (0, 0.45, 1)),
    "grain": ((0.15, 0.5, 1.5), (1, 0.55, 0.2)),
    "symmetry": ((-0.2, 0.2, 0.9), (0.55, 0.85, 1)),
    "cover": ((0, 0.6), (0.45, 1)),
}
# Immerkaer's filter (1996), which passes noise and little of a picture.
_GRAIN = np.outer([1, -2, 1], [1, -2, 1]).astype(np.float32) * math.sqrt(math.pi / 2) / 6


def quality_of(image: FaceImage) -> float:
    """From 0, too poor to judge, to 1 for a face that is large, sharp, well lit, frontal and uncovered."""
    grey = _judged(image)
    contrast, roughness, sharpness = _measure(grey)
    if _is_featureless(grey, contrast, roughness):
        return 0.0
    size = math.hypot(*image.alignment[:2]) if image.alignment else min(image.pixels.shape[:2])
    symmetry, cover = _shape(np.array(resize(grey, _JUDGED_SIDE, _JUDGED_SIDE)), image.alignment is not None)
    measures = {
        "size": size,
        "sharpness": sharpness,
        "contrast": contrast,
        "grain": _grain(image.pixels) / contrast,
        "symmetry": symmetry,
        "cover": cover,
    }
    quality = math.prod(_share(value, *_CURVES[name]) for name, value in measures.items())
    return math.ceil(100 * quality) / 100


def _share(value: float, values: tuple[float, ...], shares: tuple[float, ...]) -> float:
    """`np.interp`, which for one number takes longer than measuring it does."""
    end = bisect(values, value, 1, len(values) - 1)
    along = min(max((value - values[end - 1]) / (values[end] - values[end - 1]), 0), 1)
    return shares[end - 1] + along * (shares[end] - shares[end - 1])


def _grain(pixels: Pixels) -> float:
    """The deviation of the noise in the middle, in grey levels."""
    top, left = max(pixels.shape[0] // 2 - 16, 0), max(pixels.shape[1] // 2 - 16, 0)
    noise = cv2.filter2D(pixels[top : top + 32, left : left + 32], cv2.CV_32F, _GRAIN)
    return cv2.norm(noise, cv2.NORM_L1) / noise.size


@compiled
def _shape(grey: Pixels, aligned: bool) -> tuple[float, float]:
    """The symmetry and the bareness of a face of (32, 32).

    Symmetry is the correlation of its detail with its mirror image's, which falls as the head turns.
    Bareness is the detail at the mouth or at the eyes, whichever has less, beside the whole face's.
    """
    roots, detail = np.empty((32, 32), np.float32), np.empty((32, 32), np.float32)
    for y, x in np.ndindex(32, 32):
        roots[y, x] = np.sqrt(np.float32(grey[y, x] + 4))
    for y in range(6, 30):
        for x in range(4, 28):
            around = np.float32(0)
            for down in range(5):
                for across in range(5):
                    around += roots[np.uint64(y + down - 2), np.uint64(x + across - 2)]
            detail[y, x] = roots[y, x] - around / 25
    mirrored = squares = 0.0
    for y in range(6, 30):
        for x in range(4, 28):
            mirrored += detail[y, x] * detail[y, 31 - x]
            squares += detail[y, x] ** 2
    least = _slope(roots, 23, 29, 11, 21)
    # In a crop, the eyes may be anywhere.
    if aligned:
        least = min(least, (_slope(roots, 10, 13, 7, 12) + _slope(roots, 10, 13, 20, 25)) / 2)
    return mirrored / (squares + 1e-6), least / (_slope(roots, 6, 30, 5, 27) + 1e-6)


@inlined
def _slope(roots: Floats, top: int, bottom: int, left: int, right: int) -> float:
    """The mean step from a pixel to the one below."""
    total = 0.0
    for y in range(top, bottom):
        for x in range(left, right):
            total += abs(roots[y + 1, x] - roots[y, x])
    return total / ((bottom - top) * (right - left))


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
    return _is_featureless(grey, *_measure(grey)[:2])


def _is_featureless(grey: Pixels, contrast: float, roughness: float) -> bool:
    limit = _MAX_FAINT_ROUGHNESS if contrast < _FAINT_CONTRAST else _MAX_ROUGHNESS
    return contrast < _MIN_CONTRAST or roughness > limit or _is_two_tone(grey)


@compiled
def _is_two_tone(grey: Pixels) -> bool:
    """Whether nearly all is at the darkest or the lightest level. A face in deep shade has only the first."""
    low, high = int(grey.min()), int(grey.max())
    near = (high - low) // 16
    dark, light = (grey <= low + near).sum(), (grey >= high - near).sum()
    return bool(dark + light > 0.85 * grey.size and min(dark, light) > 0.05 * grey.size)


def _judged(image: FaceImage) -> Pixels:
    # Never enlarged: interpolation would make noise look smooth.
    height, width = image.pixels.shape[:2]
    grey = render(image, min(width, _JUDGED_SIDE), min(height, _JUDGED_SIDE))
    return np.array(grey, order="C")  # One memory layout, so one compilation.


@compiled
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
