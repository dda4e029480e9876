"""Anti-aliased resampling. Points are complex numbers x + iy, and pixel (0, 0) covers 0..1 in both."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from volterrafaces.imaging.types import Pixels


def to_grey(pixels: Pixels) -> Pixels:
    return pixels if pixels.ndim == 2 else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    if pixels.shape[:2] == (height, width):
        return pixels
    shrinks = width <= pixels.shape[1] and height <= pixels.shape[0]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=method), np.uint8)


def shrink(pixels: Pixels, width: int, height: int) -> Pixels:
    """As `resize`, several times faster. Halving is exact, and below a factor of two little aliases."""
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        rows, cols = pixels.shape[0] // 2, pixels.shape[1] // 2
        pixels = resize(pixels[: 2 * rows, : 2 * cols], cols, rows)
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR), np.uint8)


def fit_within(pixels: Pixels, side: int, method: Callable[[Pixels, int, int], Pixels] = resize) -> Pixels:
    """Shrink, if need be, until the longer side is `side`."""
    height, width = pixels.shape[:2]
    scale = min(side / max(height, width), 1)
    return method(pixels, max(round(width * scale), 1), max(round(height * scale), 1))


def warp(pixels: Pixels, origin: complex, across: complex, down: complex, width: int, height: int) -> Pixels:
    """The image whose point (u, v) is the source's `origin + u * across + v * down`, with edges extended."""
    # Sample at the source's own density or more, then average: plain interpolation would alias.
    fine = min(max(math.ceil(max(abs(across), abs(down)) - 0.2), 1), 16)
    across, down = across / fine, down / fine
    first = origin + (across + down) / 2 - (0.5 + 0.5j)
    matrix = np.array([[across.real, down.real, first.real], [across.imag, down.imag, first.imag]])
    sampled = cv2.warpAffine(
        pixels,
        matrix,
        (width * fine, height * fine),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return resize(np.asarray(sampled, np.uint8), width, height)


def turned(pixels: Pixels, degrees: int) -> Pixels:
    """A copy, turned clockwise by a multiple of 90 degrees."""
    if degrees == 0:
        return pixels.copy()
    how = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
    return np.asarray(cv2.rotate(pixels, how[degrees]), np.uint8)
