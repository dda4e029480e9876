"""A patch's discriminant subspace, from the gallery's statistics blended with a prior's."""

from dataclasses import dataclass

import numpy as np
import scipy

from volterrafaces.core.embedding import DIMENSIONS
from volterrafaces.core.kernels import discriminants
from volterrafaces.core.types import Floats, Ints


@dataclass(frozen=True)
class Spread:
    """The mean (d,) of a patch's features, and their covariances (d, d) within and between subjects."""

    mean: Floats
    within: Floats
    between: Floats


@dataclass(frozen=True)
class Shares:
    """The prior's share, 0 to 1, in each of a `Spread`'s statistics."""

    mean: float
    within: float
    between: float


def measure(features: Floats, labels: Ints) -> Spread:
    """The spread of features (n, d) with labels 0, 1, ... Labels count alike, but for `within`."""
    counts = np.bincount(labels)
    shares = (1 / counts[labels]).astype(features.dtype)
    means = scipy.sparse.csr_array((shares, (labels, np.arange(len(labels))))) @ features
    residuals, mean = features - means[labels], means.mean(axis=0)
    means -= mean
    within = residuals.T @ residuals / max(len(labels) - len(counts), 1)
    return Spread(mean, within, means.T @ means / len(counts))


def blend(own: Spread, prior: Spread, shares: Shares) -> Spread:
    return Spread(
        own.mean + shares.mean * (prior.mean - own.mean),
        own.within + shares.within * (prior.within - own.within),
        own.between + shares.between * (prior.between - own.between),
    )


def basis(spread: Spread, ridge: float) -> Floats:
    """The directions (DIMENSIONS, d) that best tell subjects apart, scaled to vary alike within subjects."""
    return discriminants(spread.between, spread.within, DIMENSIONS, ridge).T


def factor(covariance: Floats, rank: int) -> tuple[Floats, float]:
    """Rows F (rank, d) and a variance v with F'F + v I near `covariance`, by probabilistic PCA."""
    values, vectors = scipy.linalg.eigh(covariance)
    rest = max(float(values[:-rank].mean()), 0)
    return (vectors[:, -rank:] * np.sqrt(np.maximum(values[-rank:] - rest, 0))).T, rest
