"""Choosing a setting by cross-validation on the gallery alone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from volterrafaces.core.types import Floats, Ints, Map, Progress
from volterrafaces.engines.base import Engine, Enrolled
from volterrafaces.engines.folds import smooth_errors, split, surely_best
from volterrafaces.engines.sampling import Sample
from volterrafaces.engines.volterra.fitting import learn
from volterrafaces.engines.volterra.model import PRIOR_WEIGHTS, Setting, VolterraModel

# With fewer people or held-out faces than these, the differences between settings are mostly chance.
_MIN_SUBJECTS = 8
_MIN_HELD_OUT = 24
_FOLDS = 3
# No further fold is run once this many faces have been held out.
_ENOUGH_HELD_OUT = 150
_MAX_PROBES = 300
# With this many faces past each person's first, the prior matters too little to pay for a second fit.
_DROWNS_PRIOR = 1200


def select(
    engine: Engine, sample: Sample, settings: Sequence[Setting], map: Map, progress: Progress
) -> Setting:
    """The first of `settings`, unless another beats it on held-out faces by more than a standard error."""
    if (sample.counts - 1).sum() > _DROWNS_PRIOR:
        settings = [setting for setting in settings if setting.prior == settings[0].prior]
    folds = list(held_out_folds(sample))
    held_out = sum(len(probes) for _, probes in folds)
    if len(settings) == 1 or held_out < _MIN_HELD_OUT or len(sample.counts) < _MIN_SUBJECTS:
        return settings[0]
    priors = list(dict.fromkeys(setting.prior for setting in settings))
    errors: dict[Setting, list[float]] = {setting: [] for setting in settings}
    steps = [(fold, prior) for fold in folds for prior in priors]
    for step, ((kept, probes), prior) in enumerate(steps, 1):
        alike = [setting for setting in settings if setting.prior == prior]
        for setting, scores in _scores(engine, sample[kept], sample[probes], alike, map):
            errors[setting].extend(smooth_errors(scores, sample.labels[probes]))
        progress(step / (len(steps) + 1))
    return replace(settings[surely_best(np.array(list(errors.values())))], held_out=held_out)


def held_out_folds(sample: Sample) -> Iterator[tuple[Ints, Ints]]:
    """The rows to fit and the rows to probe with, for as many folds as it takes to tell settings apart."""
    total = 0
    for fold in split(sample, _FOLDS):
        out = fold.members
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
    enrolled, probes = (
        Enrolled.grouped(model.project(kept.prepared), kept.labels),
        model.project(held.prepared),
    )
    for mirror in dict.fromkeys(setting.mirror for setting in settings):
        votes = VolterraModel(engine, learned, replace(settings[0], mirror=mirror)).votes(probes, enrolled)
        for setting in settings:
            if setting.mirror == mirror:
                yield setting, votes @ model.geometry.weights(setting.emphasis)
