"""Five landmarks from a detector's box, by supervised descent (Xiong and De la Torre, CVPR 2013).

Each stage describes the image around the current guess with gradient histograms, and a linear map learned
from example faces turns that description into a step. Points are complex numbers, as in `resample`.
"""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from volterrafaces.compiling import compiled, inlined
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
# Each column's share in each cell.
_TENTS = np.maximum(
    1 - abs((np.arange(_SAMPLES) + 0.5) / _CELL_SAMPLES - 0.5 - np.arange(_CELLS)[:, None]),
    0,
    dtype=np.float32,
)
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
    return _describe(layers, points, origin + side * _CONTEXT, side, reach)


def as_steps(outputs: NDArray[np.float32]) -> Points:
    """The regressor's (..., 10) outputs as (..., 5) moves, in the face's own frame."""
    return outputs.astype(np.float64).view(np.complex128)


@cache
def _prior() -> tuple[Points, NDArray[np.float32]]:
    with np.load(WEIGHTS_FILE) as stored:
        return stored["start"], stored["weights"].astype(np.float32)


@inlined
def _sample(image: NDArray[np.float32], centre: complex, step: complex, samples: NDArray[np.float32]) -> None:
    """A square grid of bilinear samples, with one more on each side for the gradient."""
    first = centre - step * (_SAMPLES + 1) / 2 * (1 + 1j) - (0.5 + 0.5j)
    last, one = np.float32(len(image) - 1.001), np.uint32(1)
    for row in range(_SAMPLES + 2):
        start = first + step * 1j * row
        for col in range(_SAMPLES + 2):
            x = min(max(np.float32(start.real + col * step.real), np.float32(0)), last)
            y = min(max(np.float32(start.imag + col * step.imag), np.float32(0)), last)
            i, j = np.uint32(y), np.uint32(x)
            down, right = y - np.float32(i), x - np.float32(j)
            above = image[i, j] + right * (image[i, j + one] - image[i, j])
            below = image[i + one, j] + right * (image[i + one, j + one] - image[i + one, j])
            samples[row, col] = above + down * (below - above)


@inlined
def _histograms(samples: NDArray[np.float32], sums: NDArray[np.float32]) -> np.float32:
    """Gradient strength by cell and direction, shared between neighbours in both. Returns the total."""
    columns, total = np.zeros((_CELLS + 2, _SAMPLES * _BINS), np.float32), np.float32(0)
    for row in range(_SAMPLES):
        y = np.float32((row + 0.5) / _CELL_SAMPLES + 0.5)
        above, below, share = columns[int(y)], columns[int(y) + 1], y - np.floor(y)
        for col in range(_SAMPLES):
            dx = samples[row + 1, col + 2] - samples[row + 1, col]
            dy = samples[row + 2, col + 1] - samples[row, col + 1]
            # A gradient is the sum of one vector along an axis and one along a diagonal: no arctangent.
            straight, slanted = abs(abs(dx) - abs(dy)), min(abs(dx), abs(dy)) * np.float32(1.414)
            steep = abs(dx) <= abs(dy)
            axis = np.uint64(col * _BINS + 2 * steep + ((dy if steep else dx) < 0))
            diagonal = np.uint64(col * _BINS + 4 + (dx < 0) + 2 * (dy < 0))
            above[axis] += straight - share * straight
            below[axis] += share * straight
            above[diagonal] += slanted - share * slanted
            below[diagonal] += share * slanted
            total += straight + slanted
    for i, j, k in np.ndindex(_CELLS, _CELLS, _BINS):
        pooled = np.float32(0)
        for col in range(_SAMPLES):
            pooled += _TENTS[j, col] * columns[i + 1, np.uint64(col * _BINS + k)]
        sums[i, j, k] = pooled
    return total


@compiled
def _describe(
    layers: NDArray[np.float32], points: Points, context: Points, side: complex, reach: float
) -> NDArray[np.float32]:
    count = len(points) + len(context)
    features = np.ones(count * _CELLS**2 * _BINS + 1, np.float32)
    grids = features[:-1].reshape(count, _CELLS, _CELLS, _BINS)
    samples = np.empty((_SAMPLES + 2, _SAMPLES + 2), np.float32)
    for patch in range(count):
        is_point = patch < len(points)
        centre, share = (points[patch], reach) if is_point else (context[patch - len(points)], _CONTEXT_REACH)
        _sample(layers[int(share > 0.5)], centre, side * share / _SAMPLES, samples)
        floor = _histograms(samples, grids[patch]) / _CELLS**2 + 1
        # Each cell is scaled partly by its own contrast, so that the shadowed side of a face still counts.
        for cell in grids[patch].reshape(_CELLS**2, _BINS):
            gain = np.float32(1 / (cell.sum() + floor))
            for k in range(_BINS):
                cell[k] = np.sqrt(cell[k] * gain)
    return features
