"""Five landmarks from a detector's box, by supervised descent (Xiong and De la Torre, CVPR 2013).

Each stage describes the image around the current guess with gradient histograms, and a linear map learned
from example faces turns that description into a step. Points are complex numbers, as in `resample`.
"""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from volterrafaces.imaging.render import CANONICAL_LANDMARKS
from volterrafaces.imaging.resample import warp
from volterrafaces.imaging.types import Pixels

Points = NDArray[np.complex128]

WEIGHTS_FILE = Path(__file__).with_name("landmarks.npz")
CANONICAL = np.array([complex(*point) for point in CANONICAL_LANDMARKS])
# The regressor sees a view of the box with a 50% margin, at this size.
VIEW_SIDE = 144
# The side of the patch around each landmark in each stage, as a share of the face.
REACHES = (0.75, 0.6, 0.45, 0.36, 0.3)

# Four large patches tile the face, so that a hidden landmark is inferred from the rest.
_CONTEXT = np.array([0.24 + 0.3j, 0.76 + 0.3j, 0.27 + 0.82j, 0.73 + 0.82j])
_CONTEXT_REACH = 0.66
_CELLS, _CELL_SAMPLES, _BINS = 4, 5, 8
_SAMPLES = _CELLS * _CELL_SAMPLES
_ROOTS = np.sqrt(np.arange(256, dtype=np.float32) + 4)
_CENTRED = CANONICAL - CANONICAL.mean()
_FIT = _CENTRED.conj() / (abs(_CENTRED) ** 2).sum()


def locate(grey: Pixels, centre: complex, size: complex) -> Points:
    """The landmarks of the face in the square with this centre. `size` is its top edge, which may lean."""
    points, weights = _prior()
    step = 2 * size / VIEW_SIDE
    origin = centre - size * (1 + 1j)
    layers = smoothed(warp(grey, origin, step, step * 1j, VIEW_SIDE, VIEW_SIDE))
    for stage, reach in enumerate(REACHES):
        points = points + similarity(points)[0] * as_steps(describe(layers, points, reach) @ weights[stage])
    return origin + step * points


def similarity(points: Points) -> tuple[complex, complex]:
    """The least-squares (side, origin) for which `origin + side * CANONICAL` is `points`."""
    side = complex(points @ _FIT)
    return side, complex((points - side * CANONICAL).sum()) / len(points)


def smoothed(view: Pixels) -> NDArray[np.float32]:
    """(2, h, w): a view's square root, which evens out hard light, for dense and for sparse sampling."""
    roots = cv2.LUT(view, _ROOTS)
    return np.array([cv2.GaussianBlur(roots, (3, 3), 0.6), cv2.GaussianBlur(roots, (5, 5), 1.2)], np.float32)


def describe(layers: NDArray[np.float32], points: Points, reach: float) -> NDArray[np.float32]:
    """The features of a guess: a histogram grid for each patch, then a constant 1."""
    side, origin = similarity(points)
    patches = [(point, reach) for point in points] + [(at, _CONTEXT_REACH) for at in origin + side * _CONTEXT]
    features = np.ones(len(patches) * _CELLS**2 * _BINS + 1, np.float32)
    grids = features[:-1].reshape(-1, _CELLS, _CELLS, _BINS)
    for grid, (centre, share) in zip(grids, patches, strict=True):
        samples = _sample(layers[int(share > 0.5)], centre, side * share / _SAMPLES)
        _normalise(_histograms(samples), grid)
    return features


def as_steps(outputs: NDArray[np.float32]) -> Points:
    """The regressor's (..., 10) outputs as (..., 5) moves, in the face's own frame."""
    return outputs.astype(np.float64).view(np.complex128)


@cache
def _prior() -> tuple[Points, NDArray[np.float32]]:
    with np.load(WEIGHTS_FILE) as stored:
        return stored["start"], stored["weights"].astype(np.float32)


@njit(cache=True, nogil=True, fastmath=True)
def _sample(image: NDArray[np.float32], centre: complex, step: complex) -> NDArray[np.float32]:
    """A square grid of bilinear samples, with one more on each side for the gradient."""
    samples = np.empty((_SAMPLES + 2, _SAMPLES + 2), np.float32)
    first = centre - step * (_SAMPLES + 1) / 2 * (1 + 1j) - (0.5 + 0.5j)
    last = image.shape[0] - 1.001
    for row in range(_SAMPLES + 2):
        for col in range(_SAMPLES + 2):
            x = min(max(first.real + col * step.real - row * step.imag, 0.0), last)
            y = min(max(first.imag + col * step.imag + row * step.real, 0.0), last)
            i, j = int(y), int(x)
            above = image[i, j] + (x - j) * (image[i, j + 1] - image[i, j])
            below = image[i + 1, j] + (x - j) * (image[i + 1, j + 1] - image[i + 1, j])
            samples[row, col] = above + (y - i) * (below - above)
    return samples


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _histograms(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """Gradient strength by cell and direction, shared between neighbours in both, with a border of cells."""
    sums = np.zeros((_CELLS + 2, _CELLS + 2, _BINS), np.float32)
    for row in range(_SAMPLES):
        y = (row + 0.5) / _CELL_SAMPLES + 0.5
        for col in range(_SAMPLES):
            x = (col + 0.5) / _CELL_SAMPLES + 0.5
            dx = samples[row + 1, col + 2] - samples[row + 1, col]
            dy = samples[row + 2, col + 1] - samples[row, col + 1]
            # A gradient is the sum of one vector along an axis and one along a diagonal: no arctangent.
            straight, slanted = abs(abs(dx) - abs(dy)), min(abs(dx), abs(dy)) * 1.414
            axis = (0 + (dx < 0)) if abs(dx) > abs(dy) else (2 + (dy < 0))
            diagonal = 4 + (dx < 0) + 2 * (dy < 0)
            i, j = int(y), int(x)
            for down in range(2):
                for right in range(2):
                    share = (y - i if down else 1 - y + i) * (x - j if right else 1 - x + j)
                    sums[i + down, j + right, axis] += share * straight
                    sums[i + down, j + right, diagonal] += share * slanted
    return sums


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _normalise(sums: NDArray[np.float32], grid: NDArray[np.float32]) -> None:
    """Scale each cell partly by its own contrast, so that the shadowed side of a face still counts."""
    floor = sums.sum() / _CELLS**2 + 1.0
    for i in range(_CELLS):
        for j in range(_CELLS):
            contrast = sums[i + 1, j + 1].sum() + floor
            for k in range(_BINS):
                grid[i, j, k] = np.sqrt(sums[i + 1, j + 1, k] / contrast)
