"""Places that may hold a face, from boosted trees over channel features (Dollar et al., PAMI 2014).

The trees read a face at 24 pixels where HOG needs 80, so they search about a tenth of the pixels, and most
windows are dropped after a few trees.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from volterrafaces.compiling import compiled
from volterrafaces.detection.builtin.hog import Detection
from volterrafaces.imaging.resample import resize, warp
from volterrafaces.imaging.types import Pixels

CASCADE_FILE = Path(__file__).with_name("cascade.npz")
FACE = 24  # pixels, in a window of WINDOW cells of CELL pixels
CELL = 2
WINDOW = 14
CHANNELS = 8
DEPTH = 3
SCALE_STEP = 2 ** (1 / 4)
# Where HOG centres its box in the canonical face, which has about the box's size.
BOX_CENTRE = 0.5 + 0.545j

_PADDING = 10  # pixels, so that a face cut by the photo's edge still has a window
_ROOTS = np.sqrt(np.arange(256, dtype=np.float32) + 4)


class Cascade(NamedTuple):
    """Complete trees, with nodes in heap order. A window is dropped once its sum is under a tree's floor."""

    features: NDArray[np.int32]  # (trees, nodes): indexes into a flat (WINDOW, WINDOW, CHANNELS) window
    splits: NDArray[np.uint8]  # (trees, nodes): a larger value goes right
    leaves: NDArray[np.float32]  # (trees, nodes + 1)
    floors: NDArray[np.float32]  # (trees,)


class Level(NamedTuple):
    """One size of the image, with `step` (x, y) pixels of the original for each of its own."""

    cells: Pixels
    step: tuple[float, float]

    def box(self, row: int, col: int, score: float) -> Detection:
        x, y = ((at + WINDOW / 2) * CELL - _PADDING for at in (col, row))
        return Detection(complex(x * self.step[0], y * self.step[1]), FACE * self.step[0], score)


def propose(grey: Pixels, smallest: float, largest: float = np.inf) -> list[Detection]:
    """A box for each cluster of face-like windows, likeliest first. Sizes are in pixels of `grey`."""
    boxes = [
        level.box(int(row), int(col), float(score))
        for level in pyramid(_stretched(grey), smallest, largest)
        for row, col, score in peaks(score_windows(level.cells, _cascade()))
    ]
    return sorted(boxes, key=lambda box: -box.score)


def looks_aligned(grey: Pixels, side: complex, origin: complex) -> bool:
    """Whether the trees see a face at about the place where an alignment puts the canonical one."""
    span = (WINDOW + 4) * CELL
    step = side / FACE
    view = warp(grey, origin + side * BOX_CENTRE - step * span * (0.5 + 0.5j), step, step * 1j, span, span)
    return bool(score_windows(channels(_stretched(view)), _cascade()).max() > -np.inf)


def pyramid(grey: Pixels, smallest: float, largest: float = np.inf) -> Iterator[Level]:
    height, width = grey.shape
    size = smallest
    # Halving is exact and fast. Below a factor of two, interpolation aliases little.
    while size < min(largest, 1.4 * min(height, width)):
        level_width, level_height = round(width * FACE / size), round(height * FACE / size)
        while grey.shape[1] >= 2 * level_width:
            grey = resize(grey, grey.shape[1] // 2, grey.shape[0] // 2)
        level = cv2.resize(grey, (level_width, level_height), interpolation=cv2.INTER_LINEAR)
        padded = cv2.copyMakeBorder(level, _PADDING, _PADDING, _PADDING, _PADDING, cv2.BORDER_REPLICATE)
        yield Level(channels(np.asarray(padded, np.uint8)), (width / level_width, height / level_height))
        size *= SCALE_STEP


def channels(grey: Pixels) -> Pixels:
    """(h / CELL, w / CELL, CHANNELS) gradients and shading, each relative to the contrast around it."""
    roots = cv2.LUT(cv2.copyMakeBorder(grey, 1, 1, 1, 1, cv2.BORDER_REPLICATE), _ROOTS)
    cells, totals = _pool(np.asarray(roots, np.float32))
    return _quantise(cells, np.asarray(cv2.blur(totals, (5, 5)), np.float32))


def score_windows(cells: Pixels, cascade: Cascade) -> NDArray[np.float32]:
    """The score of the window whose top left cell is each (row, col): -inf where it was dropped."""
    rows, rest = np.divmod(cascade.features, WINDOW * CHANNELS)
    offsets = (rows * cells.shape[1] * CHANNELS + rest).astype(np.uint32)
    scores = np.full((cells.shape[0] - WINDOW + 1, cells.shape[1] - WINDOW + 1), -np.inf, np.float32)
    _run_trees(cells.ravel(), offsets, cascade.splits, cascade.leaves, cascade.floors, scores)
    return scores


def peaks(scores: NDArray[np.float32]) -> Iterator[tuple[int, int, float]]:
    rows, cols = np.nonzero((scores > -np.inf) & (scores >= cv2.dilate(scores, np.ones((5, 5), np.uint8))))
    return zip(rows.tolist(), cols.tolist(), scores[rows, cols].tolist(), strict=True)


def _stretched(grey: Pixels) -> Pixels:
    """The trees know faces of ordinary contrast, so haze is taken away and a dim image is brightened."""
    darkest, brightest = cv2.minMaxLoc(grey)[:2]
    gain = 255 / max(brightest - darkest, 64)
    return np.asarray(cv2.convertScaleAbs(grey, alpha=gain, beta=-gain * darkest), np.uint8)


@cache
def _cascade() -> Cascade:
    with np.load(CASCADE_FILE) as stored:
        return Cascade(**stored)


@compiled
def _pool(roots: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Each cell's four edge directions, x and y slope, strength and brightness; and the last two alone."""
    rows, cols = (roots.shape[0] - 2) // CELL, (roots.shape[1] - 2) // CELL
    cells = np.empty((rows, cols, CHANNELS), np.float32)
    totals = np.empty((rows, cols, 2), np.float32)
    zero = np.float32(0)
    for row in range(rows):
        for col in range(cols):
            upright = level = rising = falling = slope_x = slope_y = light = zero
            for down in range(CELL):
                for right in range(CELL):
                    y, x = row * CELL + down, col * CELL + right
                    dx, dy = roots[y + 1, x + 2] - roots[y + 1, x], roots[y + 2, x + 1] - roots[y, x + 1]
                    upright += max(abs(dx) - abs(dy), zero)
                    level += max(abs(dy) - abs(dx), zero)
                    rising += max(abs(dx + dy) - abs(dx - dy), zero)
                    falling += max(abs(dx - dy) - abs(dx + dy), zero)
                    slope_x += dx
                    slope_y += dy
                    light += roots[y + 1, x + 1]
            strength = upright + level + (rising + falling) * np.float32(0.707)
            for index, value in enumerate(
                (upright, level, rising, falling, slope_x, slope_y, strength, light)
            ):
                cells[row, col, index] = value
            totals[row, col, 0], totals[row, col, 1] = strength, light
    return cells, totals


@compiled
def _quantise(cells: NDArray[np.float32], around: NDArray[np.float32]) -> Pixels:
    levels = np.empty(cells.shape, np.uint8)
    zeros = np.array([0, 0, 0, 0, 128, 128, 0, 128], np.float32)
    for row in range(cells.shape[0]):
        for col in range(cells.shape[1]):
            gain = np.float32(64) / (around[row, col, 0] + np.float32(0.6))
            cells[row, col, CHANNELS - 1] -= around[row, col, 1]
            for index in range(CHANNELS):
                value = cells[row, col, index] * gain + zeros[index]
                levels[row, col, index] = np.int32(min(max(value, np.float32(0)), np.float32(255)))
    return levels


@compiled
def _run_trees(
    cells: Pixels,
    offsets: NDArray[np.uint32],
    splits: Pixels,
    leaves: NDArray[np.float32],
    floors: NDArray[np.float32],
    scores: NDArray[np.float32],
) -> None:
    """A row of windows goes through one tree at a time: no branch then depends on the image."""
    rows, cols = scores.shape
    alive, sums = np.empty(cols, np.uint32), np.empty(cols, np.float32)
    for row in range(rows):
        line = cells[row * (cols + WINDOW - 1) * CHANNELS :]
        for col in range(cols):
            alive[col], sums[col] = col * CHANNELS, 0
        count, tree = cols, 0
        while count and tree < len(floors):
            kept = 0
            for index in range(count):
                start, node = alive[index], np.uint32(0)
                for _ in range(DEPTH):
                    node = np.uint32(2 * node + 1 + (line[start + offsets[tree, node]] > splits[tree, node]))
                total = sums[index] + leaves[tree, np.uint32(node - (2**DEPTH - 1))]
                alive[np.uint32(kept)], sums[np.uint32(kept)] = start, total
                kept += total >= floors[tree]
            count, tree = kept, tree + 1
        for index in range(count):
            scores[row, alive[index] // CHANNELS] = sums[index]
