"""The forward pass of dlib's face ResNet, as matrix products. Feature maps are (height, width, channels).

The dlib that pip installs has no BLAS, and takes several times as long over the same arithmetic.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from volterrafaces.core.types import Bytes, Floats

CHIP_SIDE = 150
DIMENSIONS = 128
_MEAN_COLOUR = np.array([122.782, 117.001, 104.298], np.float32)
# The stride of each residual block's first convolution.
_STRIDES = (1, 1, 1, 2, 1, 1, 1, 2, 1, 1, 2, 1, 1, 2)
# Weight decay left many weights near zero. Their products underflow, which processors do very slowly.
_NEGLIGIBLE = 1e-12


@dataclass(frozen=True)
class Convolution:
    """`weights` is (size * size * inputs, outputs), with the batch normalisation that follows folded in."""

    weights: Floats
    bias: Floats
    size: int
    stride: int

    @classmethod
    def of(cls, filters_and_bias: Floats, gain_and_shift: Floats, size: int, stride: int) -> Self:
        gain, shift = gain_and_shift.reshape(2, -1)
        filters, bias = np.split(filters_and_bias, [-len(gain)])
        weights = filters.reshape(len(gain), -1, size, size).transpose(2, 3, 1, 0) * gain
        weights[np.abs(weights) < _NEGLIGIBLE] = 0
        return cls(np.ascontiguousarray(weights.reshape(-1, len(gain))), bias * gain + shift, size, stride)

    def __call__(self, maps: Floats) -> Floats:
        if self.stride == 1:
            padded = np.zeros((len(maps) + 2, len(maps) + 2, maps.shape[2]), np.float32)
            padded[1:-1, 1:-1] = maps
            maps = padded
        shape = self.size, self.size, maps.shape[2]
        windows = sliding_window_view(maps, shape)[:: self.stride, :: self.stride]
        found = windows.reshape(-1, len(self.weights)) @ self.weights
        found += self.bias
        return found.reshape(len(windows), len(windows), -1)


@dataclass(frozen=True)
class ResNet:
    stem: Convolution
    blocks: tuple[tuple[Convolution, Convolution], ...]
    head: Floats

    @classmethod
    def of(cls, tensors: Sequence[Floats]) -> Self:
        """From each layer's parameters, in the order in which an image meets them."""
        shapes = [(7, 2), *((3, step) for stride in _STRIDES for step in (stride, 1))]
        layers = zip(tensors[:-1:2], tensors[1::2], shapes, strict=True)
        stem, *rest = (Convolution.of(filters, affine, *shape) for filters, affine, shape in layers)
        blocks = tuple(zip(rest[::2], rest[1::2], strict=True))
        return cls(stem, blocks, tensors[-1].reshape(-1, DIMENSIONS).copy())

    def __call__(self, chip: Bytes) -> Floats:
        """The embedding (128,) of an aligned RGB face (150, 150, 3)."""
        maps = _rectify(_max_pool(self.stem((chip - _MEAN_COLOUR) / 256)))
        for first, second in self.blocks:
            shortcut = maps if first.stride == 1 else _mean_pool(maps)
            maps = _rectify(_add(second(_rectify(first(maps))), shortcut))
        return maps.mean(axis=(0, 1)) @ self.head


def _rectify(maps: Floats) -> Floats:
    return np.maximum(maps, 0, out=maps)


def _max_pool(maps: Floats) -> Floats:
    """Over 3 x 3, with stride 2."""
    rows = np.maximum(np.maximum(maps[:-2:2], maps[1:-1:2]), maps[2::2])
    return np.maximum(np.maximum(rows[:, :-2:2], rows[:, 1:-1:2]), rows[:, 2::2])


def _mean_pool(maps: Floats) -> Floats:
    """Over 2 x 2, with stride 2."""
    rows = maps[:-1:2] + maps[1::2]
    return (rows[:, :-1:2] + rows[:, 1::2]) / 4


def _add(residual: Floats, shortcut: Floats) -> Floats:
    """Where the two differ in size, each counts as zero beyond its own."""
    if missing := len(shortcut) - len(residual):
        residual = np.pad(residual, ((0, missing), (0, missing), (0, 0)))
    residual[:, :, : shortcut.shape[2]] += shortcut
    return residual
