"""Patch votes (the paper's section 4)."""

import numpy as np

from volterrafaces.core.types import Floats


def unit_length(vectors: Floats) -> Floats:
    """Vectors (..., d) scaled to length 1. A zero vector stays zero."""
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors))[..., None]
    return vectors / np.maximum(lengths, 1e-12)


def hard_votes(distances: Floats) -> Floats:
    """Each patch's one vote, (m, p, s), for the nearest subject. Subjects equally near share it."""
    nearest = distances == distances.min(axis=-1, keepdims=True)
    return nearest / nearest.sum(axis=-1, keepdims=True, dtype=np.float32)


def tally(distances: Floats) -> Floats:
    """Each subject's share of the hard votes, (m, s), from distances (m, p, s).

    Subjects tied for first place meet in a run-off, where every patch votes again among them alone. Its
    result adds less than one vote.
    """
    patches = distances.shape[1]
    votes = hard_votes(distances).sum(axis=1)
    leaders = votes == votes.max(axis=1, keepdims=True)
    tied = leaders.sum(axis=1) > 1
    run_off = hard_votes(np.where(leaders[tied, None], distances[tied], np.inf)).sum(axis=1)
    votes[tied] += run_off / (patches + 1)
    return votes / patches
