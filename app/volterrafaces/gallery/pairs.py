"""Faces compared one with one, outside any gallery."""

import numpy as np

from volterrafaces.core.types import Bytes, Floats
from volterrafaces.engines.base import Enrolled, Model
from volterrafaces.gallery.calibration import Calibration


def anonymous(vectors: Bytes) -> Enrolled:
    """Each vector as a subject of its own, with a negative id, which a model scores outside any vote."""
    return Enrolled(vectors, np.arange(len(vectors) + 1), -np.arange(1, len(vectors) + 1))


def pair_evidence(model: Model, calibration: Calibration, a: Bytes, b: Bytes) -> Floats:
    """For vectors (m, V) and (n, V), (m, n). It is the same either way round."""
    there, back = model.score(a, anonymous(b)).total, model.score(b, anonymous(a)).total
    return calibration.evidence((there + back.T) / 2)


def pair_chances(model: Model, calibration: Calibration, a: Bytes, b: Bytes) -> Floats:
    """The chance (m, n) that faces of two different people are as alike as each of `a` is to each of `b`."""
    return np.vectorize(calibration.pairs.chance, [float])(pair_evidence(model, calibration, a, b))
