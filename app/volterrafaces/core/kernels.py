"""Learning kernels: the scatter matrices and the generalised eigenproblem of the paper's section 3."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy

from volterrafaces.core.design import KernelShape, Layout, design_blocks
from volterrafaces.core.types import Floats, Ints, Map

# Keeps the eigenproblem definite for a patch that is flat in every image.
_FLOOR = 1e-12


@dataclass(frozen=True)
class Scatters:
    """S_W and S_B of eq. 10, each (terms, terms)."""

    within: Floats
    between: Floats


def _gram(matrices: Floats) -> Floats:
    """The sum of A'A over matrices (n, rows, terms)."""
    rows = matrices.reshape(-1, matrices.shape[-1])
    return rows.T @ rows


def scatters(windows: Floats, subjects: Ints, kernel: KernelShape) -> Scatters:
    """Eq. 10's sums over all ordered pairs of windows (n, h, w), in closed form and in time linear in n.

    With M_c the sum of A_i over the n_c images of subject c, and M the sum over all N images:
        S_W = 2 sum_c (n_c sum_{i in c} A_i'A_i - M_c'M_c)
        S_B = 2 (N sum_i A_i'A_i - M'M) - S_W
    """
    order = np.argsort(subjects, kind="stable")
    _, labels, counts = np.unique(subjects[order], return_inverse=True, return_counts=True)
    windows = windows[order].astype(np.float64)
    # Differences do not change when the mean is removed, M becomes zero, and far less cancels.
    mean = sum(matrices.sum(axis=0) for _, matrices in design_blocks(windows, kernel)) / len(windows)
    within, total = np.zeros((2, kernel.terms, kernel.terms))
    carried, last = np.zeros_like(mean), -1
    for block, matrices in design_blocks(windows, kernel):
        centred, owners = matrices - mean, labels[block]
        total += len(windows) * _gram(centred)
        within += _gram(centred * np.sqrt(counts[owners])[:, None, None])
        sums = np.add.reduceat(centred, np.flatnonzero(np.diff(owners, prepend=-1)))
        # A subject's images may run on into the next block, so the last sum is held back.
        if owners[0] == last:
            sums[0] += carried
        else:
            within -= _gram(carried)
        within -= _gram(sums[:-1])
        carried, last = sums[-1], owners[-1]
    within -= _gram(carried)
    return Scatters(2 * within, 2 * (total - within))


def aligned(kernels: Floats, reference: Floats, within: Floats) -> Floats:
    """Discriminants (terms, k) turned within their span to lie nearest to `reference`, at unit total length.

    A turn leaves the goodness ratio of the set as it is, and makes the responses comparable with those of
    the reference.
    """
    left, _, right = np.linalg.svd(kernels.T @ within @ reference)
    return kernels @ left @ right / np.linalg.norm(kernels)


def discriminants(spread: Floats, within: Floats, count: int, ridge: float) -> Floats:
    """The `count` best solutions of spread k = mu (within + r I) k, best first, as columns (terms, count).

    r is `ridge` times the mean diagonal of `within`. Each column has k'(within + r I)k = 1, and its largest
    entry positive, so that the result does not depend on the solver's choice of sign.
    """
    size = len(within)
    r = ridge * max(float(np.trace(within)), 0) / size + _FLOOR * (1 + abs(float(np.trace(spread))) / size)
    ridged = within + r * np.eye(size, dtype=within.dtype)
    _, vectors = scipy.linalg.eigh(
        spread, ridged, subset_by_index=(size - count, size - 1), check_finite=False
    )
    vectors = vectors[:, ::-1]
    return vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(count)])


def _patch_kernels(windows: Floats, subjects: Ints, kernel: KernelShape, count: int, ridge: float) -> Floats:
    found = scatters(windows, subjects, kernel)
    kernels = discriminants(found.between, found.within, count, ridge)
    return kernels / np.linalg.norm(kernels, axis=0)


def learn_kernels(
    images: Floats, subjects: Ints, layout: Layout, count: int = 1, ridge: float = 1e-6, map: Map = map
) -> Floats:
    """For each patch of images (n, h, w), the unit kernels with the least goodness ratio (eq. 10).

    The result is (p, terms, count). Each patch is one item of `map`.
    """
    learn = partial(_patch_kernels, subjects=subjects, kernel=layout.kernel, count=count, ridge=ridge)
    return np.stack(list(map(learn, layout.windows(images))))
