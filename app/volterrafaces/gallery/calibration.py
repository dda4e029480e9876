"""From a model's score to the chance that a stranger would score as high. docs/unknown.md explains it."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from functools import lru_cache
from statistics import fmean
from typing import Self

import numpy as np

from volterrafaces.core.tails import Tail, deviate, expected_deviate, signed_power
from volterrafaces.core.types import Floats
from volterrafaces.engines.base import Arrays
from volterrafaces.gallery.scores import REFERENCE_RATE

# The subjects after the first, who show how a probe scores with people whom it is not.
RIVALS = 4


@dataclass(frozen=True)
class Calibration:
    """What impostors score under one model. It holds nothing about any one person.

    Evidence is a score to the `power`, less `lift` for each deviate that a subject's photos add to it.
    `pairs` is its distribution between two people. `crowd` is the same in a gallery, once the share `follow`
    of the rivals' excess over their usual level is taken off, or `credit` of their shortfall added. `camera`
    is for a subject who seems to share a camera with the probes when the rest do not, if that misleads the
    model.
    """

    power: float
    lift: float
    follow: float
    credit: float
    pairs: Tail
    crowd: Tail
    camera: Tail | None = None

    def evidence(self, scores: Floats, reach: Floats | float = 0.0) -> Floats:
        return signed_power(scores, self.power) - self.lift * reach

    def tail(self, rivals: Sequence[float]) -> Tail:
        return self.crowd if rivals else self.pairs

    def offset(self, rivals: Sequence[float], subjects: int) -> float:
        """What a probe shares with the gallery, such as a camera, by its rivals' evidence, best first."""
        rivals = rivals[:RIVALS]
        if not rivals:
            return 0.0
        usual = usual_rivals(self.crowd, max(subjects, len(rivals) + 1))
        # The first few alone may be those who share it.
        excess = max(fmean(rivals[:count]) - fmean(usual[: len(rivals[:count])]) for count in (2, RIVALS))
        return excess * (self.follow if excess > 0 else self.credit)

    def standing(self, evidence: float, subjects: int) -> float:
        """Evidence less its offset, as 0 for a usual rival's and 1 for a match at the reference rate."""
        usual = usual_level(self.crowd, max(subjects, 2))
        return (evidence - usual) / (self.crowd.level(deviate(REFERENCE_RATE / subjects)) - usual)

    def arrays(self) -> Arrays:
        return {
            name: np.array(astuple(value) if isinstance(value, Tail) else value, np.float64)
            for name, value in vars(self).items()
            if value is not None
        }

    @classmethod
    def load(cls, arrays: Arrays) -> Self:
        tails = {
            name: Tail(*arrays[name].tolist()) for name in ("pairs", "crowd", "camera") if name in arrays
        }
        power, lift, follow, credit = (arrays[name].item() for name in ("power", "lift", "follow", "credit"))
        return cls(power, lift, follow, credit, **tails)


@lru_cache(1024)
def usual_rivals(tail: Tail, subjects: int) -> tuple[float, ...]:
    """The evidence that a stranger's second, third and further candidates typically have."""
    places = range(2, min(subjects, RIVALS + 1) + 1)
    return tuple(tail.level(expected_deviate(subjects, place)) for place in places)


def usual_level(tail: Tail, subjects: int) -> float:
    """Where a gallery knows its tail best: at the usual rivals, or without any at the median."""
    return fmean(usual_rivals(tail, subjects) or [tail.median])


def through(level: float, tail: Tail, subjects: int) -> Tail:
    """The tail, moved until this is its `usual_level`."""
    return replace(tail, median=tail.median + level - usual_level(tail, subjects))
