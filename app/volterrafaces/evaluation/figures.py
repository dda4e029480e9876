"""An evaluation's shares with their intervals, over everyone or over some people."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from volterrafaces.engines.base import Engine
from volterrafaces.evaluation.door import Door
from volterrafaces.evaluation.protocol import Experiment, Result

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Share:
    """In percent, with a 95% interval, over this many different photos of this many people."""

    percent: float
    low: float
    high: float
    photos: int
    people: int

    def __str__(self) -> str:
        return f"{self.percent:.2f} ({self.low:.2f}-{self.high:.2f})"


def share_of(trials: Iterable[tuple[str, str, bool]]) -> Share | None:
    """From (person, photo, hit). Wilson's interval, for as many trials as the evidence is worth.

    A photo that several splits use counts once, and one person's photos count for less the more they agree.
    """
    hits: dict[str, list[bool]] = defaultdict(list)
    photos = set()
    for person, photo, hit in trials:
        hits[person].append(hit)
        photos.add(photo)
    if not photos:
        return None
    counts, totals = np.array([(sum(own), len(own)) for own in hits.values()]).T
    share, worth = float(counts.sum() / totals.sum()), float(len(photos))
    if variance := float(((counts - share * totals) ** 2).sum() / totals.sum() ** 2):
        worth = min(worth, share * (1 - share) / variance)
    centre = (share + _Z**2 / (2 * worth)) / (1 + _Z**2 / worth)
    reach = _Z * (share * (1 - share) * worth + _Z**2 / 4) ** 0.5 / (worth + _Z**2)
    low, high = np.clip((centre - reach, centre + reach), (0, share), (share, 1)).tolist()
    return Share(100 * share, 100 * low, 100 * high, len(photos), len(hits))


@dataclass(frozen=True)
class Figures:
    """None where there is no probe of that kind."""

    error: Share | None
    named: Share | None
    misnamed: Share | None
    strangers_named: Share | None


@dataclass(frozen=True)
class Evaluation:
    """One engine at one training size."""

    engine: Engine
    experiment: Experiment
    result: Result
    door: Door

    @cached_property
    def overall(self) -> Figures:
        return self.figures(set(self.experiment.names))

    def figures(self, people: Container[str]) -> Figures:
        samples = self.experiment.samples
        ranked = (
            (samples[row].person, str(row), bool(first != truth))
            for outcome in self.result.outcomes
            for row, first, truth in zip(outcome.probes, outcome.candidates[:, 0], outcome.truth, strict=True)
        )
        attempts = [each for each in self.door.attempts if each.person in people]
        members = [each for each in attempts if each.is_member]
        return Figures(
            share_of(trial for trial in ranked if trial[0] in people),
            share_of((each.person, each.source, each.named_as == each.person) for each in members),
            share_of(
                (each.person, each.source, each.named_as not in (None, each.person)) for each in members
            ),
            share_of(
                (each.person, each.source, each.named_as is not None)
                for each in attempts
                if not each.is_member
            ),
        )

    def worst_people(self, count: int = 10) -> list[tuple[str, int, int]]:
        """Each with their failed attempts and all their attempts, by the share that failed."""
        tried = Counter(each.person for each in self.door.attempts)
        failed = Counter(each.person for each in self.door.attempts if each.failure)
        order = sorted(failed, key=lambda person: (-failed[person] / tried[person], -failed[person], person))
        return [(person, failed[person], tried[person]) for person in order[:count]]

    def failed_photos(self) -> dict[str, str]:
        """What went wrong with each, wrong names first."""
        failed = sorted(
            (each for each in self.door.attempts if each.failure), key=lambda each: each.named_as is None
        )
        why: dict[str, str] = {}
        for each in failed:
            why.setdefault(each.source, f"{each.person}. {each.failure}.")
        for source, cause in self.door.refused.items():
            # It may have been a probe in another split, or share its path with a test photo.
            why[source] = f"{why.get(source, '')} Not enrolled. {cause}".lstrip()
        return why
