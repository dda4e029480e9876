"""Faces put to a fold's model that was not fitted on them, through the code that answers real probes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volterrafaces.core.types import Bytes, Floats, Ints
from volterrafaces.engines.base import Arrays, Engine, Enrolled, Model, TrainingSet
from volterrafaces.gallery.calibration import Calibration
from volterrafaces.gallery.cohort import anonymous
from volterrafaces.gallery.ranking import Ranking, rank
from volterrafaces.gallery.roster import Lineup, Roster
from volterrafaces.training.folds import Fold, Sample

# Limits for one fold.
_MEMBERS, _STRANGERS, _PAIRED = 200, 300, 96
_BATCH = 128


@dataclass(frozen=True)
class Trial:
    """The face at `row` of the training set against a gallery of `subjects` people, without its own shot."""

    row: int
    shot: int
    subject: int
    subjects: int
    ranking: Ranking

    @property
    def is_right(self) -> bool:
        return self.ranking.subjects[0] == self.subject


@dataclass(frozen=True)
class Trials:
    """`members` and `strangers` met the fitted subjects. `checks` met everyone, their own subject included.

    `pairs` is the evidence between single faces of different people, neither of them fitted on.
    """

    members: list[Trial] = field(default_factory=list)
    strangers: list[Trial] = field(default_factory=list)
    checks: list[Trial] = field(default_factory=list)
    pairs: list[float] = field(default_factory=list)

    def __add__(self, other: "Trials") -> "Trials":
        return Trials(*(mine + vars(other)[name] for name, mine in vars(self).items()))


@dataclass(frozen=True)
class Task:
    """One fold's work. The model travels as arrays, as the task may run in another process."""

    engine: Engine
    model: Arrays
    sample: Sample
    fold: Fold
    calibration: Calibration
    members_only: bool = False


def refit(task: Task) -> Arrays | None:
    """The task's model fitted again on the fold's faces, or whatever would answer in its place."""
    engine, sample, fitted = task.engine, task.sample, task.fold.fitted
    data = TrainingSet(sample.prepared[fitted], sample.subjects[fitted])
    model = (engine.refit(engine.load(task.model), data) if fitted.any() else None) or engine.starter()
    return model.arrays() if model else None


def run_trials(task: Task) -> Trials:
    sample, fold = task.sample, task.fold
    bench = _Bench(task.engine.load(task.model), sample, task.calibration)
    outsiders = np.flatnonzero(fold.strangers)
    bench.enroll(np.flatnonzero(~fold.strangers))
    members = list(bench.test(_thin(np.flatnonzero(fold.members), _MEMBERS)))
    if task.members_only:
        return Trials(members)
    strangers = list(bench.test(_thin(outsiders, _STRANGERS)))
    if bench.model.known_subjects() is None:
        bench.enroll(outsiders)
        checks = list(bench.test(outsiders))
    else:
        checks = members
    # With few subjects a fold has one stranger, who can only be paired with the members' held-out faces.
    unseen = outsiders if len(np.unique(sample.subjects[outsiders])) > 2 else np.flatnonzero(~fold.fitted)
    return Trials(members, strangers, checks, bench.pair(_thin(unseen, _PAIRED)).tolist())


def _thin(faces: Ints, limit: int) -> Ints:
    return np.sort(np.random.default_rng(0).permutation(faces)[:limit])


class _Bench:
    """A gallery of a sample's faces, which are known by their places in it."""

    def __init__(self, model: Model, sample: Sample, calibration: Calibration) -> None:
        self.model = model
        self._sample = sample
        self._calibration = calibration
        self._roster = Roster(model)

    def enroll(self, faces: Ints) -> None:
        for batch, prepared in self._batches(faces):
            self._roster.add(batch, self._sample.subjects[batch], self.model.project(prepared))

    def test(self, faces: Ints) -> Iterator[Trial]:
        if not self._roster.subject_count:
            return
        sample, model = self._sample, self.model
        for batch, prepared in self._batches(faces):
            for face, probe in zip(batch.tolist(), model.encode(prepared), strict=True):
                subject, shot = int(sample.subjects[face]), int(sample.shots[face])
                lineup = self._lineup(probe, subject, shot)
                if len(lineup.reach):
                    ranking = rank(model, probe, lineup, self._calibration)[0]
                    yield Trial(int(sample.rows[face]), shot, subject, self._roster.subject_count, ranking)

    def pair(self, faces: Ints) -> Floats:
        if not len(faces):
            return np.zeros(0)
        prepared, subjects = self._sample.prepared[faces], self._sample.subjects[faces]
        scores = self.model.score(self.model.encode(prepared), anonymous(self.model.project(prepared)))
        return self._calibration.evidence(scores[subjects[:, None] != subjects])

    def _batches(self, faces: Ints) -> Iterator[tuple[Ints, Bytes]]:
        for start in range(0, len(faces), _BATCH):
            batch = faces[start : start + _BATCH]
            yield batch, self._sample.prepared[batch]

    def _lineup(self, probe: NDArray[Any], subject: int, shot: int) -> Lineup:
        if subject not in self._roster:
            return self._roster.lineup(probe)
        # The subject's sketch holds this very face. That wins it a place, which it must have here anyway.
        lineup = self._roster.lineup(probe, including=(subject,))
        enrolled = lineup.enrolled
        column = int(enrolled.subjects.searchsorted(subject))
        same_shot = np.flatnonzero(self._sample.shots[self._roster.faces_of(subject)[0]] == shot)
        counts = np.diff(enrolled.starts)
        counts[column] -= len(same_shot)
        rows, left = np.delete(enrolled.rows, enrolled.starts[column] + same_shot), counts > 0
        starts = np.append(0, counts[left].cumsum())
        return Lineup(Enrolled(enrolled.vectors, rows, starts, enrolled.subjects[left]), lineup.reach[left])
