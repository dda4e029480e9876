"""Cross-validation: which faces of a sample each fold hides from its fit, and how a setting is judged."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from volterrafaces.core.types import Floats, Ints
from volterrafaces.engines.sampling import Sample

# The lead that it takes, roughly, to be named rather than merely to come first.
_CLEAR_LEAD = 2.0
_RIVALS = 6


@dataclass(frozen=True)
class Fold:
    """Masks over a sample: whole subjects that the fit never sees, and some faces of all the others."""

    strangers: NDArray[np.bool_]
    members: NDArray[np.bool_]

    @property
    def fitted(self) -> NDArray[np.bool_]:
        return ~(self.strangers | self.members)


def split(sample: Sample, count: int, strangers: bool = False) -> list[Fold]:
    """Near-duplicates are held out together, and a member always keeps a face in the fit.

    With `strangers`, every subject is a stranger once, and their faces take turns in the other folds.
    """
    labels, folds = sample.labels, np.arange(count)[:, None]
    _, firsts, groups = np.unique(sample.originals, return_index=True, return_inverse=True)
    # Dealt in turn, so that in each fold some people with two faces still show how a face varies.
    turns = firsts.argsort().argsort()[groups]
    outside = (labels % count == folds) & strangers
    if strangers:
        turns = labels + 1 + turns % (count - 1)
    members = (turns % count == folds) & (sample.distinct_counts()[labels] > 1)
    return [Fold(*masks) for masks in zip(outside, members, strict=True)]


def smooth_errors(scores: Floats, truth: Ints) -> Floats:
    """An error for each row of scores (m, s): a count of errors is too coarse on a small gallery.

    It falls from 1 to 0 as the right subject's lead over the next few grows. The unit is the lead that the
    best of the others has by chance, which is what a stranger would get.
    """
    right = np.arange(scores.shape[1]) == truth[:, None]
    rivals = -np.sort(-scores[~right].reshape(len(scores), -1), axis=1)
    leads = scores[right] - rivals[:, :_RIVALS].mean(axis=1)
    chance = rivals[:, 0] - rivals[:, 1 : _RIVALS + 1].mean(axis=1)
    return (1 - np.tanh((leads / (np.sqrt(np.mean(chance**2)) + 1e-9) - _CLEAR_LEAD) / 2)) / 2


def surely_best(errors: Floats) -> int:
    """The first row of errors (settings, faces), unless another beats it by more than a standard error."""
    gains = errors[0] - errors
    return int((gains.mean(axis=1) - gains.std(axis=1) / np.sqrt(errors.shape[1])).argmax())
