"""The distribution of impostor scores, and where the best of many of them lie."""

import math
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from volterrafaces.core.types import Floats

_NORMAL = NormalDist()
# Past this deviate a chance would round to 0, and better scores could no longer be told apart.
_FURTHEST = 37.0


@dataclass(frozen=True)
class Tail:
    """A normal distribution whose upper half is stretched, as people resemble each other more than by chance.

    The level that is as rare as the standard normal deviate x > 0 is `median + spread (x + bend x^2)`.
    """

    median: float
    spread: float
    bend: float

    def level(self, deviate: float) -> float:
        return self.median + self.spread * (deviate + self.bend * max(deviate, 0) ** 2)

    def deviate(self, level: float) -> float:
        spreads = (level - self.median) / self.spread
        return 2 * spreads / (1 + math.sqrt(1 + 4 * self.bend * max(spreads, 0)))

    def chance(self, level: float) -> float:
        """The share of impostor scores that reach `level`."""
        return math.erfc(min(self.deviate(level), _FURTHEST) / math.sqrt(2)) / 2


def deviate(chance: float) -> float:
    """The standard normal value that is exceeded with this chance."""
    return -_NORMAL.inv_cdf(chance)


@lru_cache(4096)
def expected_deviate(count: float, place: int = 1) -> float:
    """The mean of the `place`-th largest of `count` standard normal values, by Blom's formula."""
    return deviate((place - 0.375) / (count + 0.25))


def signed_power(scores: Floats, power: float) -> Floats:
    return np.copysign(np.abs(scores, dtype=np.float64) ** power, scores)
