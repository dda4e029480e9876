"""Volterra convolution as a matrix product (Kumar, Banerjee and Vemuri, CVPR 2009, sections 3.1, 3.2)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement
from math import comb
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from volterrafaces.core.patches import PatchGrid
from volterrafaces.core.types import Floats, Ints

# What a neighbourhood holds past the edge of its patch:
#   reflect, zero: the rest of the image, which is itself padded by reflection or with zeros;
#   patch: zeros, as if the patch were the whole image;
#   valid: nothing, for the pixels on the patch's border get no row.
Border = Literal["reflect", "zero", "patch", "valid"]

# The most numbers that one block of design matrices holds, whatever the number of images.
BLOCK = 1 << 21


@dataclass(frozen=True)
class KernelShape:
    """A kernel of `size` x `size` pixels with terms up to `order`.

    A `centred` kernel sees each neighbourhood less its mean, and so ignores brightness.
    """

    size: int = 3
    order: int = 1
    centred: bool = False

    def __post_init__(self) -> None:
        if self.size < 1 or self.size % 2 == 0 or self.order < 1:
            raise ValueError(f"{self} needs an odd size and an order of 1 or more")

    @property
    def terms(self) -> int:
        """The columns of A: b^2 at order 1, (b^4 + 3 b^2) / 2 at order 2."""
        return comb(self.size**2 + self.order, self.order) - 1

    def first_order(self, kernels: Floats) -> Floats:
        """The linear part of kernels (..., terms, k), as upright masks (..., k, b, b)."""
        linear = np.swapaxes(kernels[..., -(self.size**2) :, :], -1, -2)
        return np.swapaxes(linear.reshape(*linear.shape[:-1], self.size, self.size), -1, -2)


@dataclass(frozen=True)
class Layout:
    """The patches of an image, and the kernel that each of them has."""

    grid: PatchGrid
    kernel: KernelShape
    border: Border = "reflect"

    def __post_init__(self) -> None:
        if self.border == "valid" and self.grid.size < self.kernel.size:
            raise ValueError("Without its border, a patch must be at least as large as the kernel")

    @property
    def side(self) -> int:
        """The side of a patch's response."""
        return self.grid.size - (self.kernel.size - 1 if self.border == "valid" else 0)

    def windows(self, images: Floats) -> Iterator[Floats]:
        """Patch by patch, the pixels (n, w, w) of images (n, h, w) that its neighbourhoods cover."""
        reach = self.kernel.size // 2
        margin = ((0, 0), (reach, reach), (reach, reach))
        span = self.grid.size
        if self.border in ("reflect", "zero"):
            images = np.pad(images, margin, "reflect" if self.border == "reflect" else "constant")
            span += 2 * reach
        for top, left in self.grid.corners():
            window = images[:, top : top + span, left : left + span]
            yield np.pad(window, margin) if self.border == "patch" else window


@cache
def _factors(pixels: int, degree: int) -> Ints:
    """Which pixels each unique product of `degree` pixels multiplies, (degree, products)."""
    return np.array(list(combinations_with_replacement(range(pixels), degree))).T


def design_matrix(windows: Floats, kernel: KernelShape) -> Floats:
    """A of eq. 8 for windows (n, h, w): (n, (h - b + 1)(w - b + 1), terms).

    Rows run along the image's rows. Within a row the highest order comes first, and a neighbourhood is
    read column by column, as in Figure 1.
    """
    b = kernel.size
    views = sliding_window_view(windows, (b, b), axis=(1, 2))
    linear = np.swapaxes(views, -1, -2).reshape(len(windows), views.shape[1] * views.shape[2], b * b)
    if kernel.centred:
        linear = linear - linear.mean(axis=-1, keepdims=True)
    orders = [linear]
    for degree in range(2, kernel.order + 1):
        first, *others = _factors(b * b, degree)
        products = linear.take(first, axis=-1)
        for factor in others:
            products *= linear.take(factor, axis=-1)
        orders.insert(0, products)
    return np.concatenate(orders, axis=-1) if kernel.order > 1 else linear


def design_blocks(windows: Floats, kernel: KernelShape) -> Iterator[tuple[slice, Floats]]:
    """`design_matrix` in blocks of bounded size: which windows, and their matrices."""
    step = max(1, BLOCK // (windows.shape[1] * windows.shape[2] * kernel.terms))
    for start in range(0, len(windows), step):
        block = slice(start, start + step)
        yield block, design_matrix(windows[block], kernel)


def responses(images: Floats, kernels: Floats, layout: Layout) -> Floats:
    """The Volterrafaces A K (eq. 8) of images (n, h, w) under kernels (p, terms, k): (n, p, side^2, k)."""
    result = np.empty((len(images), len(kernels), layout.side**2, kernels.shape[-1]), images.dtype)
    for patch, windows in enumerate(layout.windows(images)):
        for block, matrices in design_blocks(windows, layout.kernel):
            result[block, patch] = matrices @ kernels[patch].astype(images.dtype)
    return result
