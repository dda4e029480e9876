"""One probe's subjects in order, and the verdict on the first of them."""

from collections.abc import Collection
from dataclasses import dataclass

from volterrafaces.core.gaps import RIVALS
from volterrafaces.core.types import Bytes
from volterrafaces.engines.base import Model, PatchVotes
from volterrafaces.gallery.calibration import Calibration
from volterrafaces.gallery.index import Shortlist
from volterrafaces.gallery.results import Decision

# Two candidates are close when the first leads by less than this share of the gap that a match needs.
_CLOSE = 0.25


@dataclass(frozen=True)
class Ranking:
    """Subjects with their evidence, best first. `columns` are their places in the shortlist."""

    subjects: list[int]
    evidence: list[float]
    columns: list[int]

    def rivals(self, place: int = 0) -> list[float]:
        """The strongest evidence for anyone but the subject at `place`."""
        return sorted(self.evidence[:place] + self.evidence[place + 1 :], reverse=True)[: RIVALS + 1]

    def without(self, subjects: Collection[int]) -> "Ranking":
        kept = [place for place, subject in enumerate(self.subjects) if subject not in subjects]
        return Ranking(*([values[place] for place in kept] for values in vars(self).values()))


@dataclass(frozen=True)
class Verdict:
    """`gap` is the first candidate's, in units. Any evidence is `(evidence - base) / unit` of them."""

    decision: Decision
    gap: float
    base: float
    unit: float


def rank(
    model: Model, probe: Bytes, shortlist: Shortlist, calibration: Calibration
) -> tuple[Ranking, PatchVotes | None]:
    scores = model.score(probe[None], shortlist.enrolled, detailed=True)
    evidence = calibration.evidence(scores.total[0], shortlist.reach)
    order = (-evidence).argsort(kind="stable") if scores.order is None else scores.order[0]
    subjects = shortlist.enrolled.subjects[order]
    return Ranking(subjects.tolist(), evidence[order].tolist(), order.tolist()), scores.patches


def judge(ranking: Ranking, calibration: Calibration, subjects: int, rate: float) -> Verdict:
    unit, needed = calibration.unit(subjects), calibration.needed(rate)
    first, rivals = ranking.evidence[0], ranking.rivals()
    if rivals and first - rivals[0] < _CLOSE * needed * unit:
        # The two may be one person under two names, so the question is whether both stand out from the rest.
        base = calibration.base(rivals[1:])
        gap = (first - base) / unit
        return Verdict("ambiguous" if gap >= needed else "unknown", gap, base, unit)
    base = calibration.base(rivals)
    gap = (first - base) / unit
    return Verdict("match" if gap >= needed else "unknown", gap, base, unit)
