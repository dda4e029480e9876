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

from volterrafaces.core.types import Floats

RIVALS = 4
# The false-match rate at which gaps are stated. Other rates follow from an exponential tail.
REFERENCE_RATE = 0.01

# The gap that one in a hundred draws of this many independent standard normal values exceeds. With fewer
# subjects the rivals are weaker, and the floor of `baseline` makes up for it.
NORMAL_GAPS = {10: 2.51, 20: 2.18, 50: 1.89, 150: 1.66, 1000: 1.43, 10000: 1.23}
_TOWARDS_FLOOR = 0.6
# A lower power than these would magnify the noise in the lowest scores.
_POWERS = (1.0, 0.8, 0.6)
# The share of strangers, from the top, to which the tail is fitted.
_TAIL = 0.15
_CAPPED = 1 / 40


@lru_cache(256)
def typical_gap(subjects: int) -> float:
    """The gap at the reference rate, in standard deviations of a stranger's evidence."""
    return float(np.interp(math.log(subjects), np.log(list(NORMAL_GAPS)), list(NORMAL_GAPS.values())))


def expected_best(count: float) -> float:
    """The mean of the largest of `count` standard normal values, by Blom's formula."""
    return NormalDist().inv_cdf((count - 0.375) / (count + 0.25))


def baseline(rivals: Sequence[float], floor: float) -> float:
    """The level that a gap is measured from, given one or more other subjects' evidence, best first.

    A stranger who is unlike all the rivals is not thereby like the best subject, so a mean below `floor`
    is raised most of the way to it.
    """
    mean = sum(rivals[:RIVALS]) / len(rivals[:RIVALS])
    return mean + _TOWARDS_FLOOR * max(floor - mean, 0)


def signed_power(scores: Floats, power: float) -> Floats:
    return np.copysign(np.abs(scores, dtype=np.float64) ** power, scores)


def normalising_power(scores: Floats) -> float:
    """The power that brings `scores` nearest to normal. It also evens out their spread at any level."""
    ordered = np.sort(scores)
    normal = ndtri((np.arange(len(scores)) + 0.5) / len(scores))

    def straightness(power: float) -> float:
        values = signed_power(ordered, power)
        return float(values @ normal / (values.std() + 1e-12))

    return max(_POWERS, key=straightness)


def fit_tail(values: Floats, usual: float = 0.0, doubt: float = 0.0) -> tuple[float, float]:
    """The value exceeded at the reference rate, and its decay: its rise for each factor e in rarity.

    The top values are fitted with an exponential. They are few, so the decay is shrunk towards the share
    `usual` of the range between the two tails, which counts as `doubt` observations.
    """
    low, start, cap = np.quantile(values, (_TAIL, 1 - _TAIL, 1 - _TAIL * _CAPPED))
    # The cap keeps a few wrong labels from setting the threshold.
    excess = (np.minimum(values[values >= start], cap) - start) / (1 - _CAPPED)
    decay = float(excess.sum() + doubt * usual * (start - low)) / (len(excess) + doubt)
    return float(start) + decay * math.log(_TAIL / REFERENCE_RATE), decay


def usual_decay(subjects: int) -> float:
    """`usual` for gaps. A larger gallery holds more look-alikes, and the tail nears an exponential's 0.58."""
    return float(np.interp(math.log(subjects), np.log((15, 150)), (0.36, 0.54)))
