"""Which of a gallery's faces its statistics are taken from."""

import numpy as np

from app.core.types import Bytes, Ints
from app.core.voting import unit_length
from app.engines.base import TrainingSet

MAX_FACES = 3000
# Past these, one person would drown the rest, and more people teach more than more images of each.
_MAX_EACH = 64
_ENOUGH_EACH = 5
# Frames of one burst correlate above this. Separate photos of a person hardly ever do.
_SAME_PICTURE = 0.985


def ranks(labels: Ints) -> Ints:
    """For sorted labels, each one's place among its equals: 0, 1, ..."""
    return np.arange(len(labels)) - np.searchsorted(labels, labels)


def spread_over(labels: Ints, limit: int) -> Ints:
    """At most `limit` places in sorted labels, in order: a few of as many labels as fit, then more of each."""
    turns = np.maximum(ranks(labels) - _ENOUGH_EACH + 1, 0)
    alone = np.bincount(labels)[labels] == 1
    return np.sort(np.lexsort((labels, turns, alone))[:limit])


def distinct_sample(data: TrainingSet, side: int) -> TrainingSet:
    """A bounded sample with one face for each set of near-duplicates, sorted by subjects numbered from 0.

    Duplicates would pass for a person who never varies, and would make any cross-validation look perfect.
    """
    random = np.random.default_rng(0)
    ids, labels = np.unique(data.subjects, return_inverse=True)
    labels = random.permutation(len(ids))[labels]
    rows = np.lexsort((random.random(len(labels)), labels))
    rows = rows[ranks(labels[rows]) < 4 * _MAX_EACH]
    rows = rows[spread_over(labels[rows], 4 * MAX_FACES)]
    people = np.split(rows, np.flatnonzero(np.diff(labels[rows])) + 1)
    rows = np.concatenate([own[_distinct(data.prepared[own, : side**2], side)][:_MAX_EACH] for own in people])
    rows = rows[spread_over(labels[rows], MAX_FACES)]
    return TrainingSet(data.prepared[rows], np.unique(labels[rows], return_inverse=True)[1])


def _distinct(pictures: Bytes, side: int) -> Ints:
    """The pictures (n, side^2) that repeat no earlier one. Thumbnails hide sensor noise and slight movement."""
    step = side // 16
    rows = pictures.reshape(len(pictures), 16, step, side).sum(axis=2, dtype=np.float32)
    thumbnails = np.sqrt(rows.reshape(len(pictures), 256, step) @ np.ones(step, np.float32))
    thumbnails = unit_length(thumbnails - thumbnails.mean(axis=1, keepdims=True))
    repeats = np.tril(thumbnails @ thumbnails.T > _SAME_PICTURE, -1).any(axis=1)
    return np.flatnonzero(~repeats & thumbnails.any(axis=1))
