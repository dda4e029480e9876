"""Choosing the network's weight by cross-validation on the gallery alone."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from volterrafaces.core.gaps import RIVALS
from volterrafaces.core.types import Floats, Ints, Map, Progress
from volterrafaces.engines.base import Enrolled, TrainingSet
from volterrafaces.engines.hybrid.model import HybridModel
from volterrafaces.training.folds import FOLDS, draw_sample, split

# The patches cost next to nothing and explain each answer, so they always keep a share.
WEIGHTS = (0.0, 0.15, 0.3, 0.45, 0.6, 0.75, 0.9)
_SAMPLE = 1500
# With fewer people in a fold, or fewer held-out faces in all, the differences are mostly chance.
_MIN_SUBJECTS, _MIN_HELD_OUT = 5, 20
# No further fold is run once this many faces have been held out.
_ENOUGH_HELD_OUT = 300
# The lead that it takes, roughly, to be named rather than merely to come first.
_CLEAR_LEAD = 1.0


def select_weight(model: HybridModel, data: TrainingSet, map: Map, progress: Progress) -> HybridModel:
    """The model with the best weight on held-out faces, if that beats its own by a standard error."""
    weights, folds = (model.weight, *WEIGHTS), []
    for patches, network, truth in _held_out(model, data, map):
        folds.append([_losses(patches + weight * (network - patches), truth) for weight in weights])
        progress(len(folds) / FOLDS)
    losses = np.hstack(folds) if folds else np.zeros((len(weights), 0))
    count = losses.shape[1]
    if count < _MIN_HELD_OUT:
        return model
    gains = losses[0] - losses
    is_sure = gains.mean(axis=1) >= gains.std(axis=1) / np.sqrt(count)
    best = np.where(is_sure, gains.mean(axis=1), 0).argmax()
    return replace(model, weight=weights[best], held_out=count)


def _held_out(model: HybridModel, data: TrainingSet, map: Map) -> Iterator[tuple[Floats, Floats, Ints]]:
    """For each fold, each side's scores (m, s) for faces that it was not fitted on, and the right columns."""
    sample, total = draw_sample(data, _SAMPLE), 0
    for fold in split(sample):
        subjects = sample.subjects[fold.fitted]
        # A sample is grouped by subject.
        starts = np.flatnonzero(np.diff(subjects, prepend=subjects[:1] - 1))
        if total >= _ENOUGH_HELD_OUT or len(starts) < _MIN_SUBJECTS or not fold.members.any():
            continue
        kept, probes = sample.prepared[fold.fitted], sample.prepared[fold.members]
        fitted = model.engine.refit(model, TrainingSet(kept, subjects), map) or model.engine.starter()
        patches, network = (
            side.score(
                side.encode(probes),
                Enrolled(
                    side.project(kept), np.arange(len(kept)), np.append(starts, len(kept)), subjects[starts]
                ),
            )
            for side in (replace(fitted, weight=0.0), replace(fitted, weight=1.0))
        )
        total += len(probes)
        yield patches, network, (sample.subjects[fold.members, None] == subjects[starts]).argmax(axis=1)


def _losses(scores: Floats, truth: Ints) -> Floats:
    """A smooth error for each row of scores (m, s), which falls from 1 to 0 as the right subject leads.

    Leads are in units of the gap by which the best wrong subject typically stands out. The rivals' standard
    deviation would wrong the network, whose scores vary widely among people who are no contenders.
    """
    right = np.arange(scores.shape[1]) == truth[:, None]
    rivals = -np.sort(-scores[~right].reshape(len(scores), -1))
    chance_gap = rivals[:, 0].mean() - rivals[:, 1 : RIVALS + 1].mean()
    return (1 - np.tanh((scores[right] - rivals[:, 0]) / (chance_gap + 1e-9) - _CLEAR_LEAD)) / 2
