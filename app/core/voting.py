"""Patch votes (the paper's section 4)."""

import numpy as np

from app.core.design import BLOCK
from app.core.types import Floats, Ints


def unit_length(vectors: Floats) -> Floats:
    """Vectors (..., d) scaled to length 1. A zero vector stays zero."""
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors))[..., None]
    return vectors / np.maximum(lengths, 1e-12)


def nearest_patches(probes: Floats, gallery: Floats, starts: Ints) -> Floats:
    """The squared distance from each probe patch to each subject's nearest patch at that place, (m, p, s).

    `probes` is (m, p, d) and `gallery` (n, p, d). Subject j owns gallery[starts[j]:starts[j + 1]].
    """
    result = np.empty((len(probes), probes.shape[1], len(starts) - 1), np.float32)
    step = max(1, BLOCK // max(len(gallery), 1))
    for patch in range(probes.shape[1]):
        known = gallery[:, patch].astype(np.float32)
        lengths = np.einsum("nd,nd->n", known, known)
        for start in range(0, len(probes), step):
            asked = probes[start : start + step, patch].astype(np.float32)
            nearest = np.minimum.reduceat(lengths - 2 * asked @ known.T, starts[:-1], axis=1)
            result[start : start + step, patch] = nearest + np.einsum("md,md->m", asked, asked)[:, None]
    return result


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
