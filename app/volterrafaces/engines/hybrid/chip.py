"""A stored face as SFace reads it: an aligned, brightened chip of 112 x 112 pixels."""

import math

import cv2
import numpy as np

from volterrafaces.detection.keypoints import keypoints_of
from volterrafaces.imaging.render import render
from volterrafaces.imaging.resample import warp
from volterrafaces.imaging.types import FaceImage, Pixels
from volterrafaces.networks.sface import CHIP_SIDE
from volterrafaces.networks.yunet import YuNet

# Where SFace was trained to find the eyes, the tip of the nose and the corners of the mouth.
_KEYPOINTS = np.array([38.79 + 52.2j, 74.03 + 52j, 56.53 + 72.24j, 42.05 + 92.87j, 71.23 + 92.7j])
# Their shares in the fit. YuNet can only guess at a nose and a mouth that are covered.
_SHARES = np.array([3, 3, 1, 1, 1]) / 9
# A turned face's eyes lie closer than this, in distances from eyes to mouth. Going by them would enlarge it.
_TURNED, _TURNED_SHARES = 0.7, np.full(5, 1 / 5)
_CENTRE = CHIP_SIDE * (0.5 + 0.5j)
# The middle and the side, in the chip, of a tight crop, and of the canonical square of an aligned face.
_TIGHT = _CENTRE + 16j, 0.68 * CHIP_SIDE
_CANONICAL = _CENTRE + 10j, 0.78 * CHIP_SIDE
# A crop that would fill less of the chip than this is tight. It hides the outline that YuNet goes by.
_LOOSE = 0.85 * CHIP_SIDE
# A face is brightened until its highlights and its median reach these grey levels.
_HIGHLIGHT, _MEDIAN = 170, 80
_MOST_GAIN, _LEAST_GAMMA = 24, 0.5


def chip_of(face: FaceImage, yunet: YuNet) -> Pixels:
    """(112, 112, 3) RGB."""
    origin, step = _placement(face, yunet)
    # Past the pixels it is black, as in SFace's training. Smeared edges make strangers more alike.
    framed = np.asarray(cv2.copyMakeBorder(brightened(face), 1, 1, 1, 1, cv2.BORDER_CONSTANT), np.uint8)
    chip = warp(framed, origin + (1 + 1j), step, step * 1j, CHIP_SIDE, CHIP_SIDE)
    return chip if chip.ndim == 3 else np.dstack([chip] * 3)


def _placement(face: FaceImage, yunet: YuNet) -> tuple[complex, complex]:
    """The chip's point z is `origin + step * z` in the face's pixels."""
    height, width = face.pixels.shape[:2]
    if face.alignment:
        side, corner = complex(*face.alignment[:2]), complex(*face.alignment[2:])
        middle, (target, size) = corner + side * (0.5 + 0.5j), _CANONICAL
    else:
        side, middle, (target, size) = math.sqrt(width * height), complex(width, height) / 2, _TIGHT
    step = side / size
    if (points := keypoints_of(face, yunet)) is not None:
        is_turned = abs(points[1] - points[0]) < _TURNED * abs(points[3:].mean() - points[:2].mean())
        shares = _TURNED_SHARES if is_turned else _SHARES
        centred = _KEYPOINTS - shares @ _KEYPOINTS
        fitted = complex(np.vdot(shares * centred, points) / np.vdot(shares * centred, centred))
        if face.alignment or abs(side) > _LOOSE * abs(fitted):
            middle, target, step = complex(shares @ points), complex(shares @ _KEYPOINTS), fitted
    return middle - step * target, step


def brightened(face: FaceImage) -> Pixels:
    """The network saw few underexposed faces, and takes their darkness for a likeness."""
    levels = np.sort(render(face, 32), axis=None)
    median, highlight = max(int(levels[len(levels) // 2]), 1), max(int(levels[-len(levels) // 50]), 1)
    gain = min(max(_HIGHLIGHT / highlight, 1), _MOST_GAIN) / 255
    gamma = max(math.log(_MEDIAN / 255) / math.log(min(median * gain, _MEDIAN / 255)), _LEAST_GAMMA)
    table = 255 * np.minimum(np.arange(256) * gain, 1) ** gamma
    return np.asarray(cv2.LUT(face.pixels, np.rint(table).astype(np.uint8)), np.uint8)
