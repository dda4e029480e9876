"""The scale of every public score: 0 to 1, from the chance that a stranger would do as well."""

import math

# The chance that is a score of 0.5, and how many factors of ten rarer is 0.75.
REFERENCE_RATE = 0.01
_DECADES = 3


def score_of(chance: float) -> float:
    """A threshold is the score of its false-match rate. Over many comparisons, `chance` may pass 1."""
    return 0.5 + math.atan(math.log10(REFERENCE_RATE / chance) / _DECADES) / math.pi


def chance_of(score: float) -> float:
    decades = _DECADES * math.tan((score - 0.5) * math.pi)
    return float(REFERENCE_RATE / 10 ** min(max(decades, -300), 300))
