"""Which of a gallery's faces its statistics are taken from."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from volterrafaces.core.types import Bytes, Floats, Ints
from volterrafaces.core.voting import unit_length
from volterrafaces.engines.base import TrainingSet

MAX_FACES = 3000
# Past these, one person would drown the rest, and more people teach more than more images of each.
_MAX_EACH = 64
_ENOUGH_EACH = 5
# Thumbnails of one picture, saved again or with new sensor noise, correlate above this.
_SAME_PICTURE = 0.985
# Neighbouring frames of a burst correlate above this, and separate photos seldom do.
_SAME_TAKE = 0.93


@dataclass(frozen=True)
class Sample:
    """Faces sorted by `subjects`, which count from 0. A subject's near-duplicates share one of `takes`."""

    prepared: Bytes
    subjects: Ints
    takes: Ints

    def __getitem__(self, rows: Ints) -> "Sample":
        return Sample(self.prepared[rows], self.subjects[rows], self.takes[rows])

    @property
    def counts(self) -> Ints:
        """The faces of each subject."""
        return np.bincount(self.subjects)


def spread_over(labels: Ints, limit: int) -> Ints:
    """At most `limit` places in sorted labels: a few of as many labels as fit, then more of each."""
    turns = np.maximum(_ranks(labels) - _ENOUGH_EACH + 1, 0)
    alone = np.bincount(labels)[labels] == 1
    return np.sort(np.lexsort((labels, turns, alone))[:limit])


def draw_sample(data: TrainingSet, side: int) -> Sample:
    """A bounded sample of a gallery whose rows begin with a picture of `side` x `side` pixels.

    It leaves out blank and repeated pictures, and keeps one face of a person who has only a burst: such a
    person would pass for one who never varies.
    """
    random = np.random.default_rng(0)
    # People are numbered by their first row, so that the values of their ids change nothing.
    _, firsts, labels = np.unique(data.subjects, return_index=True, return_inverse=True)
    labels = random.permutation(len(firsts))[firsts.argsort().argsort()[labels]]
    rows = np.lexsort((random.random(len(labels)), labels))
    rows = rows[_ranks(labels[rows]) < 4 * _MAX_EACH]
    rows = rows[spread_over(labels[rows], 2 * MAX_FACES)]
    kept, takes = [], np.zeros(len(labels), np.int64)
    for own in np.split(rows, np.flatnonzero(np.diff(labels[rows])) + 1):
        places, own_takes = _takes(_thumbnails(data.prepared[own, : side**2], side))
        takes[own[places]] = own_takes
        kept.append(own[places])
    rows = np.concatenate(kept)
    rows = rows[spread_over(labels[rows], MAX_FACES)]
    return Sample(data.prepared[rows], np.unique(labels[rows], return_inverse=True)[1], takes[rows])


def _ranks(labels: Ints) -> Ints:
    """For sorted labels, each one's place among its equals: 0, 1, ..."""
    return np.arange(len(labels)) - np.searchsorted(labels, labels)


def _thumbnails(pictures: Bytes, side: int) -> Floats:
    """Pictures (n, side^2) at 16 x 16, which hides noise and slight movement, as centred unit rows."""
    step = side // 16
    rows = pictures.reshape(len(pictures), 16, step, side).sum(axis=2, dtype=np.float64)
    roots = np.sqrt(rows.reshape(len(pictures), 256, step) @ np.ones(step))
    roots -= roots[:, :1].copy()  # A flat picture becomes exactly zero.
    return unit_length(roots - roots.mean(axis=1, keepdims=True))


def _takes(thumbnails: Floats) -> tuple[Ints, Ints]:
    """Which of one person's thumbnails to keep, and the take of each of those."""
    likeness = thumbnails @ thumbnails.T
    repeats = np.tril(likeness > _SAME_PICTURE, -1).any(axis=1)
    places = np.flatnonzero(~repeats & thumbnails.any(axis=1))[:_MAX_EACH]
    groups = connected_components(likeness > _SAME_TAKE, directed=False)[1]
    found, takes = np.unique(groups[places], return_inverse=True)
    return (places, takes) if len(found) > 1 else (places[:1], takes[:1])
