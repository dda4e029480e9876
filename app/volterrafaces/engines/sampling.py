"""The bounded sample of a gallery that fits and tests work on, and which of its faces are near-duplicates."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from volterrafaces.core.types import Bytes, Floats, Ints
from volterrafaces.core.voting import unit_length
from volterrafaces.engines.base import Engine, TrainingSet
from volterrafaces.imaging.resample import resize

# Past this, more people teach more than more faces of each.
_ENOUGH_EACH = 5
# Thumbnails of one picture, or of the frames of a burst, correlate above this. Separate photos seldom do.
_NEAR_DUPLICATE = 0.93
_MOST_NEAR_DUPLICATES = 4


@dataclass(frozen=True)
class Sample(TrainingSet):
    """Faces grouped by subject, with their `rows` in the training set.

    A face's `originals` entry is the row of the first of its near-duplicates, which may be itself.
    """

    rows: Ints
    originals: Ints
    blank: NDArray[np.bool_]

    @property
    def labels(self) -> Ints:
        """The subjects, counted from 0 in order."""
        return np.cumsum(np.diff(self.subjects, prepend=self.subjects[:1]) != 0)

    @property
    def counts(self) -> Ints:
        """The faces of each subject."""
        return np.bincount(self.labels)

    def distinct_counts(self) -> Ints:
        """The faces of each subject, with near-duplicates counted once."""
        return np.bincount(self.labels[np.unique(self.originals, return_index=True)[1]])

    def informative(self) -> "Sample":
        """Without blanks and most of any burst, whose subject would pass for one who never varies."""
        shown = self[~self.blank]
        order = shown.originals.argsort(kind="stable")
        most = np.where(shown.distinct_counts()[shown.labels] > 1, _MOST_NEAR_DUPLICATES, 1)
        return shown[np.sort(order[_ranks(shown.originals[order]) < most[order]])]


def draw_sample(engine: Engine, data: TrainingSet, limit: int, most_each: int) -> Sample:
    """At most `limit` random faces, and `most_each` of one subject. The values of the ids decide nothing."""
    random = np.random.default_rng(0)
    _, firsts, labels = np.unique(data.subjects, return_index=True, return_inverse=True)
    labels = random.permutation(len(firsts))[firsts.argsort().argsort()[labels]]
    rows = np.lexsort((random.random(len(labels)), labels))
    rows = rows[_ranks(labels[rows]) < most_each]
    rows = rows[spread_over(labels[rows], limit)]
    prepared = data.prepared[rows]
    thumbnails = _thumbnails(engine.pictures(prepared))
    originals = rows.copy()
    for own in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(labels[rows])) + 1):
        originals[own] = rows[own][_originals(thumbnails[own])]
    return Sample(prepared, data.subjects[rows], rows, originals, np.count_nonzero(thumbnails, axis=1) == 0)


def spread_over(labels: Ints, limit: int) -> Ints:
    """At most `limit` places in sorted labels: a few of as many labels as fit, then more of each."""
    turns = np.maximum(_ranks(labels) - _ENOUGH_EACH + 1, 0)
    alone = np.bincount(labels)[labels] == 1
    return np.sort(np.lexsort((labels, turns, alone))[:limit])


def _ranks(labels: Ints) -> Ints:
    """For sorted labels, each one's place among its equals: 0, 1, ..."""
    return np.arange(len(labels)) - np.searchsorted(labels, labels)


def _thumbnails(pictures: Bytes) -> Floats:
    """Pictures at 16 x 16, which hides noise and slight movement, as centred unit rows."""
    roots = np.sqrt([resize(picture, 16, 16) for picture in pictures], dtype=np.float64).reshape(-1, 256)
    roots -= roots[:, :1].copy()  # A flat picture becomes exactly zero.
    return unit_length(roots - roots.mean(axis=1, keepdims=True))


def _originals(thumbnails: Floats) -> Ints:
    """For each of one subject's faces, the first that is nearly the same picture. Likeness does not chain."""
    originals, free = np.arange(len(thumbnails)), np.ones(len(thumbnails), bool)
    for place, close in enumerate(thumbnails @ thumbnails.T > _NEAR_DUPLICATE):
        if free[place]:
            originals[close & free] = place
            free &= ~close
    return originals
