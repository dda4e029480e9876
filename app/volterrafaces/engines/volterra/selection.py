"""Choosing a setting by cross-validation on the gallery alone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from volterrafaces.core.embedding import soft_votes
from volterrafaces.core.types import Floats, Ints, Map, Progress
from volterrafaces.engines.base import Engine
from volterrafaces.engines.volterra.fitting import learn
from volterrafaces.engines.volterra.model import PRIOR_WEIGHTS, Setting, VolterraModel
from volterrafaces.engines.volterra.sampling import Sample

# With fewer people or held-out faces than these, the differences between settings are mostly chance.
_MIN_SUBJECTS = 8
_MIN_HELD_OUT = 24
_FOLDS = 3
# No further fold is run once this many faces have been held out.
_ENOUGH_HELD_OUT = 150
_MAX_PROBES = 300
# With this many faces past each person's first, the prior matters too little to pay for a second fit.
_DROWNS_PRIOR = 1200
# The lead that it takes, roughly, to be named rather than merely to come first.
_CLEAR_LEAD = 2.0
_RIVALS = 6


def select(
    engine: Engine, sample: Sample, settings: Sequence[Setting], map: Map, progress: Progress
) -> Setting:
    """The first of `settings`, unless another beats it on held-out faces by more than a standard error."""
    if (sample.counts - 1).sum() > _DROWNS_PRIOR:
        settings = [setting for setting in settings if setting.prior == settings[0].prior]
    folds = list(_folds(sample))
    held_out = sum(len(probes) for _, probes in folds)
    if len(settings) == 1 or held_out < _MIN_HELD_OUT or len(sample.counts) < _MIN_SUBJECTS:
        return settings[0]
    priors = list(dict.fromkeys(setting.prior for setting in settings))
    losses: dict[Setting, list[float]] = {setting: [] for setting in settings}
    steps = [(fold, prior) for fold in folds for prior in priors]
    for step, ((kept, probes), prior) in enumerate(steps, 1):
        alike = [setting for setting in settings if setting.prior == prior]
        for setting, scores in _scores(engine, sample[kept], sample[probes], alike, map):
            losses[setting].extend(_losses(scores, sample.subjects[probes]))
        progress(step / (len(steps) + 1))
    gains = losses[settings[0]] - np.array(list(losses.values()))
    sure = gains.mean(axis=1) - gains.std(axis=1) / np.sqrt(held_out)
    return replace(settings[int(sure.argmax())], held_out=held_out)


def _folds(sample: Sample) -> Iterator[tuple[Ints, Ints]]:
    """Rows to keep and rows to probe with. A take is held out whole, and everyone keeps at least one face."""
    # People start on different turns, so that in each fold some with two faces still show how a face varies.
    turns = (sample.takes + sample.subjects) % _FOLDS
    total = 0
    for turn in range(_FOLDS):
        out = turns == turn
        out &= (np.bincount(sample.subjects, ~out) > 0)[sample.subjects]
        if out.any() and total < _ENOUGH_HELD_OUT:
            probes = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(out))[:_MAX_PROBES])
            total += len(probes)
            yield np.flatnonzero(~out), probes


def _scores(
    engine: Engine, kept: Sample, held: Sample, settings: Sequence[Setting], map: Map
) -> Iterator[tuple[Setting, Floats]]:
    """The scores (held-out faces, subjects) under settings with one prior, which share a fit."""
    learned = learn(kept, engine.framing, PRIOR_WEIGHTS[settings[0].prior], map)
    model = VolterraModel(engine, learned, settings[0])
    gallery, probes = model.encode(kept.prepared), model.encode(held.prepared)
    starts = np.append(0, np.cumsum(kept.counts))
    for mirror in dict.fromkeys(setting.mirror for setting in settings):
        votes = soft_votes(probes, gallery, np.arange(len(gallery)), starts, mirror)
        for setting in settings:
            if setting.mirror == mirror:
                yield setting, votes @ model.geometry.weights(setting.emphasis)


def _losses(scores: Floats, truth: Ints) -> Floats:
    """A smooth error for each row of scores (m, s): a count of errors is too coarse on a small gallery.

    It falls from 1 to 0 as the right subject's lead over the next few grows. The unit is the lead that the
    best of the others has by chance, which is what a stranger would get.
    """
    right = np.arange(scores.shape[1]) == truth[:, None]
    rivals = -np.sort(-scores[~right].reshape(len(scores), -1), axis=1)
    leads = scores[right] - rivals[:, :_RIVALS].mean(axis=1)
    chance = rivals[:, 0] - rivals[:, 1 : _RIVALS + 1].mean(axis=1)
    return (1 - np.tanh((leads / (np.sqrt(np.mean(chance**2)) + 1e-9) - _CLEAR_LEAD) / 2)) / 2
