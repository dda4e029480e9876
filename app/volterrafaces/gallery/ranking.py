"""One probe's subjects in order, and how likely a stranger is to score as the first of them does."""

from collections.abc import Collection
from dataclasses import dataclass

from volterrafaces.core.tails import Tail
from volterrafaces.core.types import Bytes
from volterrafaces.engines.base import Model, PatchVotes
from volterrafaces.gallery.calibration import RIVALS, Calibration
from volterrafaces.gallery.index import Shortlist
from volterrafaces.gallery.scores import score_of

# Two candidates are close when the first leads by less than this many spreads of an impostor's evidence.
_CLOSE = 0.75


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
class Scale:
    """What turns one probe's evidence into scores. `close` is whether its first two candidates are."""

    tail: Tail
    offset: float
    comparisons: int
    close: bool

    def score(self, evidence: float) -> float:
        return score_of(self.comparisons * self.tail.chance(evidence - self.offset))


def rank(
    model: Model, probe: Bytes, shortlist: Shortlist, calibration: Calibration
) -> tuple[Ranking, PatchVotes | None]:
    scores = model.score(probe[None], shortlist.enrolled, detailed=True)
    evidence = calibration.evidence(scores.total[0], shortlist.reach)
    order = (-evidence).argsort(kind="stable") if scores.order is None else scores.order[0]
    subjects = shortlist.enrolled.subjects[order]
    return Ranking(subjects.tolist(), evidence[order].tolist(), order.tolist()), scores.patches


def scale_of(ranking: Ranking, calibration: Calibration, subjects: int) -> Scale:
    """For a gallery of `subjects` people, each of whom gives a stranger one more chance."""
    rivals = ranking.rivals()
    close = bool(rivals) and ranking.evidence[0] - rivals[0] < _CLOSE * calibration.crowd.spread
    # Two that are close may be one person under two names, so they are judged against the rest.
    rivals = rivals[close:]
    return Scale(calibration.tail(rivals), calibration.offset(rivals, subjects - close), subjects, close)


def claim_score(ranking: Ranking, subject: int, calibration: Calibration, subjects: int) -> float:
    """The score for a claim to be `subject`, which gives a stranger one chance."""
    place = ranking.subjects.index(subject)
    evidence, rivals = ranking.evidence[place], ranking.rivals(place)
    chance = calibration.tail(rivals).chance(evidence - calibration.offset(rivals, subjects))
    # `crowd` is measured on first candidates alone.
    return score_of(max(chance, calibration.pairs.chance(evidence)) if place else chance)
