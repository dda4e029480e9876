"""The network's side: embeddings centred and whitened for a gallery, and their likeness to each subject."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from volterrafaces.core.resnet import DIMENSIONS
from volterrafaces.core.subspace import Shares, Spread, blend, measure
from volterrafaces.core.types import Bytes, Floats, Ints
from volterrafaces.core.voting import unit_length
from volterrafaces.engines.base import Arrays
from volterrafaces.engines.volterra.prior import PRIORS

PRIOR_FILE = PRIORS / "network.npz"
# An embedding is stored as half floats, at the end of a prepared row or a vector.
EMBEDDING_BYTES = 2 * DIMENSIONS
# Subjects' worth of the prior in the mean, and images' worth in the spread within subjects.
_MEAN_SUBJECTS, _WITHIN_IMAGES = 20, 100
# The network was trained for plain distances, so they are only bent a little.
_RIDGE = 2.0
# The nearest face's share in a likeness. The subject's mean has the rest.
_NEAREST = 0.3


def pack(embeddings: Floats) -> Bytes:
    return embeddings.astype("<f2").view(np.uint8)


def unpack(rows: Bytes) -> Floats:
    return np.ascontiguousarray(rows[..., -EMBEDDING_BYTES:]).view("<f2").astype(np.float32)


@cache
def _prior() -> Spread:
    with np.load(PRIOR_FILE) as stored:
        return Spread(**stored)


@dataclass(frozen=True)
class Metric:
    centre: Floats
    whitening: Floats

    @classmethod
    def of(cls, spread: Spread) -> Self:
        ridge = _RIDGE * np.trace(spread.within) / DIMENSIONS
        values, vectors = np.linalg.eigh(spread.within + ridge * np.eye(DIMENSIONS))
        return cls(spread.mean.astype(np.float32), (vectors / np.sqrt(values) @ vectors.T).astype(np.float32))

    @classmethod
    def starter(cls) -> Self:
        return cls.of(_prior())

    @classmethod
    def learn(cls, embeddings: Floats, labels: Ints) -> Self:
        """From embeddings (n, 128) with labels 0, 1, ..."""
        subjects = int(labels.max()) + 1
        mean = _MEAN_SUBJECTS / (_MEAN_SUBJECTS + subjects)
        within = _WITHIN_IMAGES / (_WITHIN_IMAGES + len(labels) - subjects)
        return cls.of(blend(measure(embeddings, labels), _prior(), Shares(mean, within, between=1)))

    def __call__(self, embeddings: Floats) -> Floats:
        # In double precision, so that the rounded result does not depend on the size of the batch.
        return unit_length((embeddings - self.centre).astype(np.float64) @ self.whitening)

    def arrays(self) -> Arrays:
        return vars(self)


def likeness(probes: Floats, faces: Floats, starts: Ints) -> Floats:
    """(m, s), from -1 to 1, for unit vectors. Subject j owns faces[starts[j]:starts[j + 1]]."""
    nearest = np.maximum.reduceat(probes @ faces.T, starts[:-1], axis=1)
    means = unit_length(np.add.reduceat(faces, starts[:-1]))
    return _NEAREST * nearest + (1 - _NEAREST) * probes @ means.T
