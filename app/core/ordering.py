"""Scores for a method that ranks subjects against each other, but cannot say that none of them fits."""

import numpy as np

from app.core.types import Floats

# Keeps the order strict, also in float32.
_STEP = 1e-5


def in_order(similarity: Floats, preference: Floats) -> Floats:
    """Similarities (m, s), each lowered as far as it takes to follow the order of `preference` (m, s).

    A share of votes or an SVM's decision is high for a stranger whenever there are few rivals. The
    preferred subject keeps its own similarity instead, and nobody's score is above their own.
    """
    order = np.lexsort((-similarity, -preference), axis=1)
    steps = _STEP * np.arange(similarity.shape[1])
    lowered = np.minimum.accumulate(np.take_along_axis(similarity, order, 1) + steps, axis=1) - steps
    result = np.empty_like(similarity)
    np.put_along_axis(result, order, lowered, 1)
    return result
