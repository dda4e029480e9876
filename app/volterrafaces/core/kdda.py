"""Kernel direct discriminant analysis (Valiollahzadeh, Sayadiyan and Nazari, section 2)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from volterrafaces.core.types import Floats, Ints

KernelKind = Literal["rbf", "polynomial"]

# Between-class eigenvalues below this share of the largest are rounding error: the null space.
_NULL = 1e-7


def squared_distances(a: Floats, b: Floats) -> Floats:
    """|a_i - b_j|^2 for rows a (m, d) and b (n, d): (m, n), in float64."""
    result = -2 * (a @ b.T).astype(np.float64)
    result += np.einsum("md,md->m", a, a, dtype=np.float64)[:, None]
    result += np.einsum("nd,nd->n", b, b, dtype=np.float64)
    return np.maximum(result, 0, out=result)


def median_squared_distance(rows: Floats) -> float:
    """The typical |x - y|^2 between unlike rows (n, d), from at most 1,000 of them. 0 if all are alike."""
    sample = np.unique(rows[:: -(-len(rows) // 1000)], axis=0)
    if len(sample) < 2:
        return 0.0
    return float(np.median(squared_distances(sample, sample)[np.triu_indices(len(sample), 1)]))


@dataclass(frozen=True)
class Kernel:
    """exp(-|x - y|^2 / 2 sigma^2) as in eq. 11, or (<x, y> / sigma^2 + 1)^degree."""

    kind: KernelKind
    sigma2: float
    degree: int = 2

    def __call__(self, a: Floats, b: Floats) -> Floats:
        """The Gram matrix (m, n) of rows a (m, d) and b (n, d)."""
        if self.kind == "polynomial":
            return ((a @ b.T).astype(np.float64) / self.sigma2 + 1) ** self.degree
        result = squared_distances(a, b)
        result /= -2 * self.sigma2
        return np.exp(result, out=result)


def kdda(gram: Floats, labels: Ints, features: int | None = None, eta: float | None = None) -> Floats:
    """The weights (L, M) that take a face's kernel values against the L training faces to its M features.

    `gram` is (L, L) and `labels` (L,) count from 0. The most discriminant feature comes first. M is at most
    the number of classes less one, and 0 if their means coincide. `eta` is added to the within-class
    eigenvalues, so that none is used as a divisor at zero; by default it comes from the data.
    """
    total, counts = len(labels), np.bincount(labels)
    averaging = (labels[:, None] == np.arange(len(counts))) / counts
    # S_BTW (eq. 1) is (Phi B)(Phi B)', so it has the eigenvalues of the small matrix B'KB.
    between = (averaging - 1 / total) * np.sqrt(counts / total)
    against = gram @ between
    values, vectors = np.linalg.eigh(between.T @ against)
    kept = values > _NULL * max(values[-1], 1e-4 * float(gram.diagonal().mean()))
    whitening = vectors[:, kept] / values[kept]
    if not kept.any():
        return between @ whitening
    # S_WTH (eq. 2) in the space where S_BTW is the identity.
    whitened = against @ whitening
    residuals = whitened - (averaging.T @ whitened)[labels]
    within, directions = np.linalg.eigh(residuals.T @ residuals / total)
    within = np.maximum(within, 0)
    if eta is None:
        eta = _regulariser(within, total - len(counts))
    return between @ (whitening @ (directions / np.sqrt(eta + within))[:, :features])


def _regulariser(within: Floats, freedom: int) -> float:
    """Nearly nothing where many faces measure S_WTH; more where they are too few for its dimensions."""
    return 1e-3 + 0.3 * float(within.mean()) * (len(within) / max(freedom, 1)) ** 2
