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
# The subjects who may share a camera with a stranger before the rivals show it.
_AT_ONE_CAMERA = 4


@dataclass(frozen=True)
class Ranking:
    """Subjects with their evidence, best first. `columns` and `uniform` are as in the shortlist."""

    subjects: list[int]
    evidence: list[float]
    columns: list[int]
    uniform: list[bool]

    def rivals(self, place: int = 0) -> list[float]:
        """The strongest evidence for anyone but the subject at `place`."""
        return sorted(self.evidence[:place] + self.evidence[place + 1 :], reverse=True)[: RIVALS + 1]

    def without(self, subjects: Collection[int]) -> "Ranking":
        kept = [place for place, subject in enumerate(self.subjects) if subject not in subjects]
        return Ranking(*([values[place] for place in kept] for values in vars(self).values()))


@dataclass(frozen=True)
class Scale:
    """What turns one probe's evidence into scores. `close` is whether its first two candidates are.

    Evidence must stand out both in the gallery, and `alone`, where weak rivals are no help.
    """

    tail: Tail
    offset: float
    comparisons: int
    alone: tuple[Tail, int]
    close: bool

    def score(self, evidence: float) -> float:
        tail, comparisons = self.alone
        in_gallery = self.comparisons * self.tail.chance(evidence - self.offset)
        return score_of(max(in_gallery, comparisons * tail.chance(evidence)))


def rank(
    model: Model, probe: Bytes, shortlist: Shortlist, calibration: Calibration
) -> tuple[Ranking, PatchVotes | None]:
    scores = model.score(probe[None], shortlist.enrolled, detailed=True)
    evidence = calibration.evidence(scores.total[0], shortlist.reach)
    order = (-evidence).argsort(kind="stable") if scores.order is None else scores.order[0]
    subjects = shortlist.enrolled.subjects[order]
    columns = subjects, evidence[order], order, shortlist.uniform[order]
    return Ranking(*(column.tolist() for column in columns)), scores.patches


def scale_of(ranking: Ranking, calibration: Calibration, subjects: int) -> Scale:
    """For a gallery of `subjects` people, each of whom gives a stranger one more chance."""
    rivals = ranking.rivals()
    close = bool(rivals) and ranking.evidence[0] - rivals[0] < _CLOSE * calibration.crowd.spread
    # Two that are close may be one person under two names, so they are judged against the rest.
    rivals = rivals[close:]
    offset = calibration.offset(rivals, subjects - close)
    camera = calibration.camera if ranking.uniform[0] else None
    alone = (
        camera or calibration.pairs,
        min(_AT_ONE_CAMERA, subjects) if camera or len(rivals) < RIVALS else 1,
    )
    return Scale(calibration.tail(rivals), offset, subjects, alone, close)


def claim_score(ranking: Ranking, subject: int, calibration: Calibration, subjects: int) -> float:
    """The score for a claim to be `subject`, which gives a stranger one chance."""
    place = ranking.subjects.index(subject)
    evidence, rivals = ranking.evidence[place], ranking.rivals(place)
    alone = calibration.camera if ranking.uniform[place] and calibration.camera else calibration.pairs
    in_gallery = calibration.tail(rivals).chance(evidence - calibration.offset(rivals, subjects))
    # To come first among several subjects is evidence too.
    is_first = not place and len(rivals) >= RIVALS
    return score_of(max(in_gallery, alone.chance(evidence) / (2 if is_first else 1)))
