"""What turns a model's scores into decisions at a chosen false-match rate. docs/unknown.md explains it."""

import math
from dataclasses import asdict, dataclass, fields
from typing import Self

import numpy as np

from app.core import gaps
from app.core.types import Floats
from app.engines.base import Arrays, Model
from app.engines.cohort import cohort_scores

# Until a gallery shows otherwise, strangers are taken to share its camera and light. At the reference
# rate, such a stranger's face then gets this share of the way from a cohort face to a perfect copy. Crops
# share more: their framing is the gallery's own, not the one that the starter was learned on.
_SAME_CAMERA = {"photos": 0.4, "crops": 0.68}
# A stranger's evidence varies this many times as much as a cohort face's.
_REAL_SPREAD = 1.1
# Thresholds fall as a gallery grows, but never past the size that was measured, or past this unmeasured.
_ASSUMED_SUBJECTS = 30
_USUAL_DECAY = 0.16
_COHORT_GROUP = 8


@dataclass(frozen=True)
class Calibration:
    """A few numbers, none about any one person. All but `power` and `decay` are in units of evidence.

    Evidence is a score to the `power`, less `lift` times the reach of the subject's faces. At the reference
    rate, a stranger reaches the evidence `level` against one face, and the gap `spread * typical_gap` in a
    gallery of up to `subjects`. That gap grows by the share `decay` for each factor e in rarity.
    """

    power: float
    lift: float
    level: float
    spread: float
    decay: float
    subjects: float

    def evidence(self, scores: Floats, reach: Floats | float = 0.0) -> Floats:
        return gaps.signed_power(scores, self.power) - self.lift * reach

    def unit(self, subjects: int) -> float:
        """The gap that strangers reach at the reference rate."""
        return self.spread * gaps.typical_gap(int(max(min(subjects, self.subjects), 1)))

    @property
    def stand_in(self) -> float:
        """The rival that makes a lone subject's test the test of a pair of faces."""
        return self.level - self.unit(1)

    def needed(self, rate: float) -> float:
        """The gap, in units, that strangers reach at `rate`."""
        return 1 + self.decay * math.log(gaps.REFERENCE_RATE / rate)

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


def starter_calibration(model: Model) -> Calibration:
    """A cautious calibration from the synthetic cohort alone, for a model that no real face has tested."""
    scores = cohort_scores(model, _COHORT_GROUP)
    power = gaps.normalising_power(scores[1])
    copies, pairs, groups = (gaps.signed_power(each, power) for each in scores)
    typical, spread = float(pairs.mean()), max(_REAL_SPREAD * float(pairs.std()), 1e-6)
    same_camera = _SAME_CAMERA[model.engine.framing] * (float(copies.mean()) - typical)
    return Calibration(
        power=power,
        lift=max(float(groups.mean()) - typical, 0) / gaps.expected_best(_COHORT_GROUP),
        level=typical + max(same_camera, 3 * spread),
        spread=spread,
        decay=_USUAL_DECAY,
        subjects=_ASSUMED_SUBJECTS,
    )
