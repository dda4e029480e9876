"""Which faces a training tests, and which of them each fold hides from its fit."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from volterrafaces.core.types import Bytes, Ints
from volterrafaces.engines.base import TrainingSet

FOLDS = 4
# The most faces taken of one subject, in a gallery of many subjects and in one of few.
_EACH_OF_MANY, _EACH_OF_FEW = 40, 250
# Two faces are one shot when they differ by less than this share of their own contrast.
_SAME_SHOT = 0.12


@dataclass(frozen=True)
class Sample:
    """Faces grouped by subject. `rows` are their rows in the training set; near-duplicates share a shot."""

    prepared: Bytes
    subjects: Ints
    rows: Ints
    shots: Ints


@dataclass(frozen=True)
class Fold:
    """Masks over a sample: whole subjects that the fit never sees, and some shots of all the others."""

    strangers: NDArray[np.bool_]
    members: NDArray[np.bool_]

    @property
    def fitted(self) -> NDArray[np.bool_]:
        return ~(self.strangers | self.members)


def draw_sample(data: TrainingSet, limit: int) -> Sample:
    """Random subjects, with a bounded number of faces each, until there are about `limit` faces."""
    rng = np.random.default_rng(0)
    by_subject = rows_by_subject(data.subjects)
    most = min(max(_EACH_OF_MANY, limit // len(by_subject)), _EACH_OF_FEW)
    chosen, total = {}, 0
    for index in rng.permutation(len(by_subject)).tolist():
        if total >= limit:
            break
        chosen[index] = np.sort(rng.permutation(by_subject[index])[:most])
        total += len(chosen[index])
    blocks = [chosen[index] for index in sorted(chosen)]
    rows = np.concatenate(blocks)
    shots = np.concatenate([block[_first_of_shot(data.prepared[block])] for block in blocks])
    return Sample(data.prepared[rows], data.subjects[rows], rows, shots)


def rows_by_subject(subjects: Ints) -> list[Ints]:
    """Each subject's rows, in order of first appearance, so that the values of the ids decide nothing."""
    order = np.argsort(subjects, kind="stable")
    return sorted(np.split(order, np.flatnonzero(np.diff(subjects[order])) + 1), key=lambda rows: rows[0])


def _first_of_shot(prepared: Bytes) -> Ints:
    """For each of one subject's faces, the first that is nearly the same picture."""
    # Medians, because a row may hold some bytes that are not pixels.
    values = prepared[:, np.linspace(0, prepared.shape[1] - 1, 255).astype(int)].astype(np.float32)
    values -= np.median(values, axis=1, keepdims=True)
    tolerance = _SAME_SHOT * np.median(np.abs(values), axis=1)
    firsts = np.arange(len(values))
    for row in range(len(values)):
        if firsts[row] == row:
            close = (np.abs(values - values[row]) <= tolerance[row]).mean(axis=1) > 0.5
            firsts[close & (firsts > row) & (firsts == np.arange(len(values)))] = row
    return firsts


def split(sample: Sample) -> list[Fold]:
    """Every subject is a stranger once. Nobody's only shot is held out as a member's."""
    blocks = rows_by_subject(sample.subjects)
    people = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
    turns = np.random.default_rng(0).permutation(len(blocks))[people]
    shots = [np.unique(sample.shots[block], return_inverse=True)[1] for block in blocks]
    several = np.array([own.any() for own in shots])[people]
    # A subject's shots take turns in the folds that follow the one in which the subject is a stranger.
    shot_turns = turns + 1 + np.concatenate(shots) % (FOLDS - 1)
    return [Fold(turns % FOLDS == fold, several & (shot_turns % FOLDS == fold)) for fold in range(FOLDS)]
