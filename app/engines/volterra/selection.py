"""Choosing a setting by cross-validation on the gallery alone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from app.core.types import Floats, Ints, Map, Progress
from app.engines.base import Engine, Enrolled, TrainingSet
from app.engines.volterra.fitting import learn
from app.engines.volterra.model import PRIOR_WEIGHTS, Setting, VolterraModel
from app.engines.volterra.sampling import ranks

# With fewer people or held-out faces than these, the differences between settings are mostly chance.
_MIN_SUBJECTS = 8
_MIN_HELD_OUT = 24
# Folds are added until this many faces have been held out, up to `_MAX_FOLDS`.
_ENOUGH_HELD_OUT = 200
_MAX_FOLDS = 3
_MAX_PROBES = 400


def select(
    engine: Engine, sample: TrainingSet, settings: Sequence[Setting], map: Map, progress: Progress
) -> Setting:
    """The first of `settings`, unless another does better on held-out faces by more than a standard error."""
    folds = list(_folds(sample.subjects))
    held_out = sum(len(fold) for fold in folds)
    if len(settings) == 1 or held_out < _MIN_HELD_OUT or sample.subjects[-1] + 1 < _MIN_SUBJECTS:
        return settings[0]
    parts = []
    for fold in folds:
        parts.append(_fold_losses(engine, sample, fold, settings, map))
        progress(len(parts) / (len(folds) + 1))
    losses = np.concatenate(parts, axis=1)
    gains = losses[0] - losses
    sure = gains.mean(axis=1) - gains.std(axis=1) / np.sqrt(held_out)
    return replace(settings[int(sure.argmax())], held_out=held_out)


def _folds(subjects: Ints) -> Iterator[Ints]:
    """Rows to hold out: about a third of the faces of people with several, and never all of one person's."""
    rows, counts = np.arange(len(subjects)), np.bincount(subjects)[subjects]
    # People take turns, so that in each fold some of those with two faces still show how a face varies.
    turns = np.where(counts > 1, (ranks(subjects) + subjects) % _MAX_FOLDS, -1)
    total = 0
    for turn in range(_MAX_FOLDS):
        fold = rows[turns == turn]
        if len(fold) and total < _ENOUGH_HELD_OUT:
            fold = fold[:: -(-len(fold) // _MAX_PROBES)]
            total += len(fold)
            yield fold


def _fold_losses(
    engine: Engine, sample: TrainingSet, fold: Ints, settings: Sequence[Setting], map: Map
) -> Floats:
    """Each setting's loss for each held-out face, (settings, faces)."""
    kept = TrainingSet(np.delete(sample.prepared, fold, axis=0), np.delete(sample.subjects, fold))
    subjects = np.arange(kept.subjects[-1] + 1)
    starts = np.searchsorted(kept.subjects, np.arange(len(subjects) + 1))
    losses = np.empty((len(settings), len(fold)))
    for prior in dict.fromkeys(setting.prior for setting in settings):
        learned, enrolled = learn(kept, engine.framing, PRIOR_WEIGHTS[prior], map), None
        for i, setting in enumerate(settings):
            if setting.prior == prior:
                model = VolterraModel(engine, learned, setting)
                if enrolled is None:
                    enrolled = Enrolled(model.project(kept.prepared), np.arange(starts[-1]), starts, subjects)
                    probes = model.encode(sample.prepared[fold])
                losses[i] = _losses(model.score(probes, enrolled), sample.subjects[fold])
    return losses


def _losses(scores: Floats, truth: Ints) -> Floats:
    """A smooth error for each row of scores (m, s): a count of errors is too coarse on a small gallery.

    It is 1/2 where the right subject ties with the best rival, and falls as the lead grows, measured in
    the spread of the rivals' scores.
    """
    right = np.arange(scores.shape[1]) == truth[:, None]
    rivals = scores[~right].reshape(len(scores), -1)
    leads = (scores[right] - rivals.max(axis=1)) / (rivals.std(axis=1).mean() + 1e-9)
    return (1 - np.tanh(leads / 2)) / 2
