"""Faces put to a fold's model that was not fitted on them, through the code that answers real probes."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from volterrafaces.core.types import Bytes, Floats, Ints
from volterrafaces.engines.base import Arrays, Engine, Enrolled, Model
from volterrafaces.engines.features import Prepared
from volterrafaces.engines.folds import Fold
from volterrafaces.engines.sampling import Sample
from volterrafaces.gallery.calibration import Calibration
from volterrafaces.gallery.index import GalleryIndex, Shortlist
from volterrafaces.gallery.pairs import anonymous
from volterrafaces.gallery.ranking import Ranking, rank

# Limits for one fold.
_MEMBERS, _STRANGERS, _PAIRED = 200, 300, 96
_BATCH = 128


@dataclass(frozen=True)
class Trial:
    """The face at `row` of the training set against a gallery of `subjects` people.

    That gallery has no near-duplicate of it. `original` is the row of the first of those.
    """

    row: int
    original: int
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
    engine, fitted = task.engine, task.fold.fitted
    model = (
        engine.refit(engine.load(task.model), task.sample[fitted]) if fitted.any() else None
    ) or engine.starter()
    return model.arrays() if model else None


def run_trials(task: Task) -> Trials:
    sample, fold = task.sample, task.fold
    gallery = _FoldGallery(task.engine.load(task.model), sample, task.calibration)
    outsiders = np.flatnonzero(fold.strangers)
    gallery.enroll(np.flatnonzero(~fold.strangers))
    members = list(gallery.test(_thin(np.flatnonzero(fold.members), _MEMBERS)))
    if task.members_only:
        return Trials(members)
    strangers = list(gallery.test(_thin(outsiders, _STRANGERS)))
    if gallery.model.known_subjects() is None:
        gallery.enroll(outsiders)
        checks = list(gallery.test(outsiders))
    else:
        checks = members
    # With few subjects a fold has one stranger, who can only be paired with the members' held-out faces.
    unseen = outsiders if len(np.unique(sample.subjects[outsiders])) > 2 else np.flatnonzero(~fold.fitted)
    return Trials(members, strangers, checks, gallery.pair(_thin(unseen, _PAIRED)).tolist())


def _thin(faces: Ints, limit: int) -> Ints:
    return np.sort(np.random.default_rng(0).permutation(faces)[:limit])


class _FoldGallery:
    """A gallery of a sample's faces, which are known by their places in it."""

    def __init__(self, model: Model, sample: Sample, calibration: Calibration) -> None:
        self.model = model
        self._sample = sample
        self._calibration = calibration
        self._index = GalleryIndex(model)

    def enroll(self, faces: Ints) -> None:
        for batch, prepared in self._batches(faces):
            self._index.add(batch, self._sample.subjects[batch], self.model.project(prepared))

    def test(self, faces: Ints) -> Iterator[Trial]:
        if not self._index.subject_count:
            return
        sample, model = self._sample, self.model
        for batch, prepared in self._batches(faces):
            for face, probe in zip(batch.tolist(), model.project(prepared), strict=True):
                subject, original = int(sample.subjects[face]), int(sample.originals[face])
                shortlist = self._shortlist(probe, subject, original)
                if len(shortlist.reach):
                    ranking = rank(model, probe, shortlist, self._calibration)[0]
                    yield Trial(int(sample.rows[face]), original, subject, self._index.subject_count, ranking)

    def pair(self, faces: Ints) -> Floats:
        if not len(faces):
            return np.zeros(0)
        vectors, subjects = self.model.project(self._sample.prepared[faces]), self._sample.subjects[faces]
        scores = self.model.score(vectors, anonymous(vectors)).total
        return self._calibration.evidence(scores[subjects[:, None] != subjects])

    def _batches(self, faces: Ints) -> Iterator[tuple[Ints, Prepared]]:
        for start in range(0, len(faces), _BATCH):
            batch = faces[start : start + _BATCH]
            yield batch, self._sample.prepared[batch]

    def _shortlist(self, probe: Bytes, subject: int, original: int) -> Shortlist:
        if subject not in self._index:
            return self._index.shortlist(probe)
        # The subject's sketch holds this very face. That wins it a place, which it must have here anyway.
        shortlist = self._index.shortlist(probe, including=(subject,))
        enrolled = shortlist.enrolled
        column = int(enrolled.subjects.searchsorted(subject))
        duplicates = np.flatnonzero(self._sample.originals[self._index.faces_of(subject)[0]] == original)
        counts = np.diff(enrolled.starts)
        counts[column] -= len(duplicates)
        vectors, left = np.delete(enrolled.vectors, enrolled.starts[column] + duplicates, axis=0), counts > 0
        starts = np.append(0, counts[left].cumsum())
        kept = Enrolled(vectors, starts, enrolled.subjects[left])
        return Shortlist(kept, shortlist.reach[left], shortlist.uniform[left])
