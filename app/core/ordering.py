"""Scores for a method that ranks subjects against each other, but cannot say that none of them fits."""

import numpy as np

from app.core.types import Floats

# Keeps the order strict.
_STEP = 1e-9


def falling(similarities: Floats) -> Floats:
    """Similarities (s,) in a method's order, each lowered as far as it takes to stay below the one before."""
    steps = _STEP * np.arange(len(similarities))
    return np.minimum.accumulate(similarities + steps) - steps
