"""From an image to its patches' features: convolve, rectify, pool, and even out the contrast.

A face is read as two halves, the right one mirrored, which share every learned array. That doubles the
examples to learn from, and a mirrored face is then the same two halves swapped.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from volterrafaces.compiling import compiled, inlined
from volterrafaces.core.blocks import BLOCK, COLUMNS, ROWS, add_scaled, load, positive, store, zeros
from volterrafaces.core.design import KernelShape, Layout
from volterrafaces.core.patches import PatchGrid
from volterrafaces.core.types import Bytes, Floats, Ints

KERNEL_SIZE = 5
_REACH = KERNEL_SIZE // 2
# A root of the pixels turns lighting, which multiplies, into nearly an offset, which the kernels ignore.
_TONES = ((np.arange(256) / 255) ** 0.4).astype(np.float32)
# The radius, in cells, over which contrast is evened out, and the contrast below which a region is flat.
_CONTRAST_REACH = 2.0
_FLAT = 1e-4
# How much an edge's strength counts beside its direction, which lighting can reverse.
_STRENGTH = 1.5


@dataclass(frozen=True)
class Level:
    """The face as `cells` x `cells` pooled cells, and square patches of `size` cells, `stride` apart."""

    cells: int
    size: int
    stride: int

    @cached_property
    def grid(self) -> PatchGrid:
        """The patches of one half, in cells: those left of the middle and on it."""
        columns = (self.cells - self.size) // self.stride // 2
        return PatchGrid(self.cells, columns * self.stride + self.size, self.size, self.stride)

    def boxes(self) -> Floats:
        """Each patch's x, y, width and height as shares of the face, in both halves: (p, 2, 4)."""
        left = self.grid.boxes() * [self.grid.width / self.cells, 1, self.grid.width / self.cells, 1]
        return np.stack([left, np.column_stack([1 - left[:, 0] - left[:, 2], left[:, 1:]])], axis=1)


@dataclass(frozen=True)
class Scale:
    """A face of `side` pixels, of which a half reads `width` columns.

    Each square of `tile` pixels has `kernels` linear Volterra kernels of its own.
    Each of `levels` pools their responses.
    """

    side: int
    width: int
    tile: int
    kernels: int
    levels: tuple[Level, ...]

    def __post_init__(self) -> None:
        if self.tile % COLUMNS or self.kernels % 2 or self.kernels * self.width % BLOCK:
            raise ValueError("The responses must fill whole blocks.")

    @property
    def layout(self) -> Layout:
        """The tiles of `halves`, which come with their borders."""
        grid = PatchGrid(self.side + 2 * _REACH, self.width + 2 * _REACH, self.tile + 2 * _REACH, self.tile)
        return Layout(grid, KernelShape(KERNEL_SIZE), "valid")

    def halves(self, images: Bytes) -> Floats:
        """Faces (n, side, side) as toned halves with a reflected border, (2 n, side + 4, width + 4)."""
        return _halves(images, self._sources, self.width + 2 * _REACH, _TONES)

    def features(self, halves: Floats, masks: Floats) -> list[Floats]:
        """Under masks (tile rows, tile columns, k, 5, 5), each level's patches (p, 2 n, size^2 2 k)."""
        rows, start, found = _pooled_rows(halves, masks, self._down), 0, []
        for level, weights in zip(self.levels, self._weights, strict=True):
            found.append(_patches(rows, start, *weights, level.size))
            start += level.cells
        return found

    @cached_property
    def _sources(self) -> NDArray[np.uint64]:
        return np.pad(np.arange(self.side, dtype=np.uint64), _REACH, "symmetric")

    @cached_property
    def _down(self) -> Floats:
        return np.vstack([_tents(self.side, level.cells) for level in self.levels])

    @cached_property
    def _weights(self) -> list[tuple[Floats, Floats, Floats, Ints]]:
        return [
            (
                _tents(self.side, level.cells, keep=(level.grid.width, self.width)),
                _tents(level.cells, level.cells, _CONTRAST_REACH),
                _tents(level.cells, level.cells, _CONTRAST_REACH, keep=(level.grid.width,) * 2),
                level.grid.corners(),
            )
            for level in self.levels
        ]


def _tents(points: int, cells: int, reach: float = 1.0, keep: tuple[int, int] | None = None) -> Floats:
    """Weights (cells, points) that average around each cell's centre, falling to 0 at `reach` cells."""
    places = (np.arange(points) + 0.5) * cells / points
    weights = np.maximum(1 - np.abs(places - np.arange(cells)[:, None] - 0.5) / reach, 0)
    if keep:
        weights = weights[: keep[0], : keep[1]]
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


# The loops below run over flat rows, and index with unsigned numbers, so that they compile to vector code.
@compiled
def _halves(images: Bytes, sources: NDArray[np.uint64], width: int, tones: Floats) -> Floats:
    halves = np.empty((2 * len(images), len(sources), width), np.float32)
    for n in range(len(images)):
        for y in range(len(sources)):
            row = images[n, sources[y]]
            for x in range(width):
                halves[2 * n, y, x] = tones[row[sources[x]]]
                halves[2 * n + 1, y, x] = tones[row[sources[np.uint64(len(sources) - 1 - x)]]]
    return halves


@inlined
def _mix(weights: Floats, rows: Floats, mixed: Floats) -> None:
    """mixed = weights @ rows, for weights that are mostly zero."""
    for i in range(len(weights)):
        target = mixed[i]
        for x in range(len(target)):
            target[x] = 0
        for j in range(len(rows)):
            weight = weights[i, j]
            if weight > 0:
                source = rows[j]
                for x in range(len(target)):
                    target[x] += weight * source[x]


@inlined
def _convolve(half: Floats, masks: Floats, responses: Floats) -> None:
    """A K (eq. 8) without forming A, as responses (side, k, width). Two kernels share each block read."""
    (side, kernels, width), span = responses.shape, half.shape[1]
    tile, stride = side // len(masks), kernels * width
    for top in range(0, side, ROWS):
        for left in range(0, width, COLUMNS):
            row, column = top // tile, left // tile
            for k in range(0, kernels, 2):
                first = second = zeros()
                for y in range(KERNEL_SIZE):
                    for x in range(KERNEL_SIZE):
                        pixels = load(half, (top + y) * span + left + x, span)
                        first = add_scaled(first, masks[row, column, k, y, x], pixels)
                        second = add_scaled(second, masks[row, column, k + 1, y, x], pixels)
                store(responses, top * stride + k * width + left, stride, first)
                store(responses, top * stride + (k + 1) * width + left, stride, second)


@compiled
def _pooled_rows(halves: Floats, masks: Floats, down: Floats) -> Floats:
    """The responses' positive and negative parts, pooled down the image: (n, len(down), 2 k width)."""
    responses = np.empty((down.shape[1], masks.shape[2], halves.shape[2] - 2 * _REACH), np.float32)
    length = responses[0].size
    pooled = np.empty((len(halves), len(down), 2 * length), np.float32)
    reached = np.zeros((len(down), 2), np.int64)
    for i, y in np.ndindex(down.shape):
        if down[i, y] > 0:
            reached[i, 0], reached[i, 1] = reached[i, 0] if reached[i, 1] else y, y + 1
    for n in range(len(halves)):
        _convolve(halves[n], masks, responses)
        for i in range(len(down)):
            target, top, bottom = pooled[n, i], reached[i, 0], reached[i, 1]
            for start in range(0, length, BLOCK):
                above = signed = zeros()
                for y in range(top, bottom):
                    response = load(responses, y * length + start, COLUMNS)
                    above = add_scaled(above, down[i, y], positive(response))
                    signed = add_scaled(signed, down[i, y], response)
                store(target, start, COLUMNS, above)
                store(target, length + start, COLUMNS, add_scaled(above, np.float32(-1), signed))
    return pooled


@inlined
def _even_out(cells: Floats, blur_down: Floats, blur_across: Floats) -> None:
    """Replace cells (columns, rows, 2 k) by the roots of their shares of the contrast around them."""
    columns, rows, channels = cells.shape
    contrast, blurred = np.zeros((columns, rows), np.float32), np.empty((columns, rows), np.float32)
    for x in range(columns):
        for y in range(rows):
            for c in range(channels):
                contrast[x, y] += cells[x, y, c]
    _mix(blur_across, contrast, blurred)
    for x in range(columns):
        for y in range(rows):
            around = np.float32(channels * _FLAT)
            for j in range(rows):
                around += blur_down[y, j] * blurred[x, j]
            gain, cell = np.float32(channels) / around, cells[x, y]
            for c in range(channels):
                cell[c] = np.sqrt(max(cell[c], np.float32(0)) * gain)
            for c in range(channels // 2):
                positive, negative = cell[c], cell[np.uint64(channels // 2 + c)]
                cell[c] = np.float32(_STRENGTH) * (positive + negative)
                cell[np.uint64(channels // 2 + c)] = positive - negative


@compiled
def _patches(
    pooled: Floats,
    start: int,
    across: Floats,
    blur_down: Floats,
    blur_across: Floats,
    corners: Ints,
    size: int,
) -> Floats:
    """One level's patches (p, n, size^2 2k), from its rows of `_pooled_rows`, which begin at `start`."""
    (columns, width), rows = across.shape, len(blur_down)
    channels = pooled.shape[2] // width
    turned = np.empty((width, rows * channels), np.float32)
    cells = np.empty((columns, rows * channels), np.float32)
    run = size * channels
    patches = np.empty((len(corners), len(pooled), size * run), np.float32)
    for n in range(len(pooled)):
        source = pooled[n].reshape(-1)[start * channels * width :]
        for x in range(width):
            for i in range(rows * channels):
                turned[x, i] = source[np.uint64(i * width + x)]
        _mix(across, turned, cells)
        _even_out(cells.reshape(columns, rows, channels), blur_down, blur_across)
        for p in range(len(corners)):
            for x in range(size):
                column, target = (
                    cells[corners[p, 1] + x, corners[p, 0] * channels :],
                    patches[p, n, x * run :],
                )
                for i in range(run):
                    target[i] = column[i]
    return patches
