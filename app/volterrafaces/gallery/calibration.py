"""What turns a model's scores into decisions at a chosen false-match rate. docs/unknown.md explains it."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Self

import numpy as np

from volterrafaces.core import gaps
from volterrafaces.core.types import Floats
from volterrafaces.engines.base import Arrays, Model
from volterrafaces.engines.hybrid.model import HybridModel
from volterrafaces.gallery.cohort import cohort_scores


@dataclass(frozen=True)
class _Assumed:
    """What strangers are taken to be like until a gallery shows otherwise: they share its camera and light.

    `level` and `floor` are shares of the way from a cohort face's evidence to a perfect copy's, and `spread`
    is in the cohort's standard deviations, so they hold on any scale of scores.
    """

    level: float
    floor: float
    spread: float


# Crops share more: their framing is the gallery's own, where photos are aligned as the starter's were.
_ASSUMED = {"photos": _Assumed(0.31, 0.14, 2.4), "crops": _Assumed(0.525, 0.34, 1.87)}
_ASSUMED_SUBJECTS = 100
_ASSUMED_DECAY = 0.18
# The decay errs on the steep side, which is cautious only for stricter rates. Looser ones get this share.
_LOOSER = 0.8
_COHORT_GROUP = 8
# SFace's level, floor and spread in cosines. Synthetic faces cannot measure it.
_SFACE = {"photos": (0.33, 0.17, 0.1), "crops": (0.5, 0.3, 0.11)}
# One person's photos are more alike than the cohort's faces, so they give a stranger fewer new chances.
_REAL_LIFT = 0.6


@dataclass(frozen=True)
class Calibration:
    """A few numbers, none about any one person. All but `power` and `decay` are in units of evidence.

    Evidence is a score to the `power`, less `lift` times the reach of the subject's faces. A stranger's
    rivals typically reach `floor`. At the reference rate, a stranger reaches the evidence `level` against one
    face, and the gap `spread * typical_gap` in a gallery. That gap falls as the gallery grows, but only up to
    `subjects`, and it rises by the share `decay` for each factor e in rarity.
    """

    power: float
    lift: float
    level: float
    floor: float
    spread: float
    decay: float
    subjects: float

    def evidence(self, scores: Floats, reach: Floats | float = 0.0) -> Floats:
        return gaps.signed_power(scores, self.power) - self.lift * reach

    def unit(self, subjects: int) -> float:
        """The gap that strangers reach at the reference rate."""
        return self.spread * gaps.typical_gap(int(max(min(subjects, self.subjects), 1)))

    def base(self, rivals: Sequence[float]) -> float:
        """Where a gap is measured from. Without rivals, the test is that of a pair of faces."""
        return gaps.baseline(rivals, self.floor) if rivals else self.level - self.unit(1)

    def needed(self, rate: float) -> float:
        """The gap, in units, that strangers reach at `rate`."""
        rarity = math.log(gaps.REFERENCE_RATE / rate)
        return 1 + self.decay * max(rarity, _LOOSER * rarity)

    def threshold(self, rate: float) -> float:
        return public_score(self.needed(rate))

    def arrays(self) -> Arrays:
        return {name: np.array(value, np.float64) for name, value in asdict(self).items()}

    @classmethod
    def load(cls, arrays: Arrays) -> Self:
        return cls(*(arrays[field.name].item() for field in fields(cls)))


def public_score(gap: float) -> float:
    """A gap in units as a score between 0 and 1, which is 0.5 at the reference rate."""
    return 0.5 + math.atan(2 * (gap - 1)) / math.pi


def _mixed(patches: Calibration, sface: tuple[float, float, float], weight: float) -> Calibration:
    """The sides' own, mixed as their scores are. That is cautious: they seldom err on the same face."""
    level, floor, top = (
        x ** (1 / patches.power) for x in (patches.level, patches.floor, patches.floor + patches.spread)
    )
    level, floor, spread = (
        weight * a + (1 - weight) * b for a, b in zip(sface, (level, floor, top - floor), strict=True)
    )
    return Calibration(1.0, 0.15 * spread, level, floor, spread, patches.decay, patches.subjects)


def starter_calibration(model: Model) -> Calibration:
    """A cautious calibration from the synthetic cohort alone, for a model that no real face has tested."""
    if isinstance(model, HybridModel):
        patches = starter_calibration(model.patches)
        return _mixed(patches, _SFACE[model.engine.framing], model.weight) if model.weight else patches
    scores = cohort_scores(model, _COHORT_GROUP)
    power = gaps.normalising_power(scores[1])
    copies, pairs, groups = (gaps.signed_power(each, power) for each in scores)
    typical, deviation = float(pairs.mean()), max(float(pairs.std()), 1e-6)
    # A model that tells a copy from a stranger only faintly must still leave strangers some room.
    way = max(float(copies.mean()) - typical, 8 * deviation)
    assumed = _ASSUMED[model.engine.framing]
    return Calibration(
        power=power,
        lift=_REAL_LIFT * max(float(groups.mean()) - typical, 0) / gaps.expected_best(_COHORT_GROUP),
        level=typical + assumed.level * way,
        floor=typical + assumed.floor * way,
        spread=assumed.spread * deviation,
        decay=_ASSUMED_DECAY,
        subjects=_ASSUMED_SUBJECTS,
    )
