"""The statistics of the gap between the best subject's evidence and that of the next few, its rivals.

Whatever a probe shares with the gallery as a whole, such as the camera or the light, raises the rivals too
and leaves the gap alone. More subjects give a stranger more chances, but also closer rivals, so the gap
that strangers reach changes only slowly with the size of the gallery.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from scipy.special import ndtri

from app.core.types import Floats

RIVALS = 6
# The false-match rate at which gaps are stated. Other rates follow from an exponential tail.
REFERENCE_RATE = 0.01

# The gap that one in a hundred draws of this many independent standard normal values exceeds.
NORMAL_GAPS = {2: 3.64, 3: 3.32, 7: 3.2, 10: 2.77, 20: 2.35, 50: 2.04, 150: 1.78, 1000: 1.52, 10000: 1.32}
# Look-alikes give real scores a heavier tail than that.
_LOOK_ALIKES = 0.6
# The share of strangers, from the top, to which the tail is fitted.
_TAIL = 0.15


@lru_cache(256)
def typical_gap(subjects: int) -> float:
    """The gap at the reference rate, in standard deviations of a stranger's evidence."""
    return _LOOK_ALIKES + float(
        np.interp(math.log(subjects), np.log(list(NORMAL_GAPS)), list(NORMAL_GAPS.values()))
    )


def expected_best(count: float) -> float:
    """The mean of the largest of `count` standard normal values, by Blom's formula."""
    return NormalDist().inv_cdf((count - 0.375) / (count + 0.25))


def baseline(rivals: Sequence[float], stand_in: float) -> float:
    """The level that a gap is measured from, given the other subjects' evidence, best first.

    `stand_in` is a rival who shares the probe's camera. It takes the place of missing rivals, and counts
    for less with each real one.
    """
    rivals = rivals[:RIVALS]
    if not rivals:
        return stand_in
    mean = sum(rivals) / len(rivals)
    return mean + max(stand_in - mean, 0) / (1 + len(rivals) ** 2)


def signed_power(scores: Floats, power: float) -> Floats:
    return np.copysign(np.abs(scores, dtype=np.float64) ** power, scores)


def normalising_power(scores: Floats) -> float:
    """The power that brings `scores` nearest to normal. It also evens out their spread at any level."""
    ordered = np.sort(scores)
    normal = ndtri((np.arange(len(scores)) + 0.5) / len(scores))

    def straightness(power: float) -> float:
        values = signed_power(ordered, power)
        return float(values @ normal / (values.std() + 1e-12))

    return max((1.0, 0.7, 0.5, 0.33), key=straightness)


def fit_tail(values: Floats, usual_decay: float, doubt: float) -> tuple[float, float]:
    """The value exceeded at the reference rate, and its rise for each factor e in rarity.

    The tail's decay is shrunk towards `usual_decay`, which counts as `doubt` observations.
    """
    start, cap = np.quantile(values, (1 - _TAIL, 1 - _TAIL / 40))
    # The cap keeps a few wrong labels from setting the threshold. It loses 1/40 of an exponential's mean.
    excess = np.minimum(values[values >= start], cap) - start
    decay = float(excess.sum() * 40 / 39 + doubt * usual_decay) / (len(excess) + doubt)
    return float(start) + decay * math.log(_TAIL / REFERENCE_RATE), decay
