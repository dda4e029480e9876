"""Choosing SFace's weight, and whether to adapt it, by cross-validation on the gallery alone."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from volterrafaces.core.types import Map, Progress
from volterrafaces.engines.base import Enrolled
from volterrafaces.engines.folds import smooth_errors, surely_best
from volterrafaces.engines.hybrid.model import HybridModel, mixed
from volterrafaces.engines.sampling import Sample
from volterrafaces.engines.volterra.selection import held_out_folds

# The patches cost next to nothing and explain each answer, so they always keep a share.
WEIGHTS = (0.1, 0.2, 0.3, 0.45, 0.6, 0.75, 0.9)
# With fewer people or held-out faces than these, the differences are mostly chance.
_MIN_SUBJECTS, _MIN_HELD_OUT = 5, 20


def select_mix(
    model: HybridModel, sample: Sample, weights: Sequence[float], map: Map, progress: Progress
) -> HybridModel:
    """For an adapted model: the plain cosine at its weight, unless held-out faces show a better mix."""
    folds = list(held_out_folds(sample))
    held_out = sum(len(probes) for _, probes in folds)
    if held_out < _MIN_HELD_OUT or len(sample.counts) < _MIN_SUBJECTS:
        return replace(model, adaptation=None)
    mixes, errors = list(product(("sface", "network"), (model.weight, *weights))), []
    for kept, probes in folds:
        fitted = model.engine.refit(model, sample[kept], map) or model
        vectors, truth = fitted.project(sample.prepared), sample.labels[probes]
        parts = fitted.score(vectors[probes], Enrolled.grouped(vectors[kept], sample.labels[kept])).parts
        errors.append([smooth_errors(mixed(parts[a], parts["patches"], w), truth) for a, w in mixes])
        progress(len(errors) / len(folds))
    cosine, weight = mixes[surely_best(np.hstack(errors))]
    adaptation = model.adaptation if cosine == "network" else None
    return replace(model, weight=weight, adaptation=adaptation, held_out=held_out)
