"""The ways in which a face can be poor, done on purpose, so that their effect on scores can be measured."""

import math
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from volterrafaces.imaging.resample import resize
from volterrafaces.imaging.types import FaceImage, Pixels

# From a face and a strength, 0 for slight and 1 for severe, to its levels.
Damage = Callable[[FaceImage, float], NDArray[Any]]

_MASK = np.array([0.5 + 0.48j, 0.98 + 0.6j, 0.85 + 1.1j, 0.5 + 1.2j, 0.15 + 1.1j, 0.02 + 0.6j])
_CIRCLE = np.exp(2j * np.pi * np.arange(16) / 16)
_LENS = 0.18 * _CIRCLE.real + 0.13j * _CIRCLE.imag


def damaged(face: FaceImage, damage: Damage, strength: float) -> FaceImage:
    return FaceImage(np.clip(damage(face, strength), 0, 255).astype(np.uint8), face.alignment)


def blurred(face: FaceImage, strength: float) -> NDArray[Any]:
    return cv2.GaussianBlur(face.pixels, (0, 0), abs(_square(face)[0]) * (0.015 + 0.04 * strength))


def tiny(face: FaceImage, strength: float) -> Pixels:
    """From 40 pixels across down to 20, as a JPEG."""
    height, width = face.pixels.shape[:2]
    scale = (40 - 20 * strength) / abs(_square(face)[0])
    small = resize(face.pixels, round(width * scale), round(height * scale))
    data = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 60])[1]
    return resize(np.asarray(cv2.imdecode(data, cv2.IMREAD_UNCHANGED), np.uint8), width, height)


def noisy(face: FaceImage, strength: float) -> NDArray[Any]:
    return face.pixels + _noise(face) * (12 + 30 * strength)


def dark(face: FaceImage, strength: float) -> NDArray[Any]:
    return face.pixels * (0.2 - 0.14 * strength) + 2 * _noise(face)


def masked(face: FaceImage, strength: float) -> NDArray[Any]:
    return _covered(face, [_MASK], 240 - 220 * strength)


def in_sunglasses(face: FaceImage, strength: float) -> NDArray[Any]:
    return _covered(face, [_LENS + 0.29 + 0.37j, _LENS + 0.71 + 0.37j], 50 - 45 * strength)


def _square(face: FaceImage) -> tuple[complex, complex]:
    """The top edge and the top left corner of the face's square, in its pixels."""
    if face.alignment:
        return complex(*face.alignment[:2]), complex(*face.alignment[2:])
    height, width = face.pixels.shape[:2]
    side = math.sqrt(width * height)
    return side, complex(width - side, height - side) / 2


def _noise(face: FaceImage) -> NDArray[Any]:
    return np.random.default_rng(int(face.pixels.sum())).normal(size=face.pixels.shape)


def _covered(face: FaceImage, shapes: list[NDArray[Any]], level: float) -> NDArray[Any]:
    side, corner = _square(face)
    outlines = [np.rint((corner + side * shape).view(float).reshape(-1, 2)) for shape in shapes]
    return cv2.fillPoly(face.pixels.copy(), [each.astype(np.int32) for each in outlines], (level,) * 3)
