"""Learning kernels and bases from a sample of the gallery, blended with the prior."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from volterrafaces.core.design import KernelShape
from volterrafaces.core.kernels import aligned, discriminants, scatters
from volterrafaces.core.pooling import KERNEL_SIZE
from volterrafaces.core.subspace import Shares, basis, blend, measure
from volterrafaces.core.types import Floats, Ints, Map
from volterrafaces.engines.base import Arrays
from volterrafaces.engines.features import Prepared
from volterrafaces.engines.sampling import Sample, spread_over
from volterrafaces.engines.volterra.geometry import GEOMETRIES, Geometry, half_labels
from volterrafaces.engines.volterra.model import BATCH
from volterrafaces.engines.volterra.prior import PatchPrior, load_prior
from volterrafaces.imaging.types import Framing

KERNEL = KernelShape(KERNEL_SIZE)
KERNEL_RIDGE = 0.3
RIDGE = 0.03
# A kernel has 25 terms and each face gives it hundreds of rows, so a few faces are plenty.
_KERNEL_FACES = 80
# Subjects' worth of the prior, for each image's worth, in the spread between subjects.
_SUBJECTS_PER_IMAGE = 0.25
# Subjects' worth of the prior in the mean, which keeps a few people from being centred on each other.
_MEAN_SUBJECTS = 3.0


def learn(sample: Sample, framing: Framing, prior_weight: float, map: Map = map) -> Arrays:
    """What a `VolterraModel` holds, with the prior counting for `prior_weight` images."""
    geometry, prior = GEOMETRIES[framing], load_prior(framing)
    counts = sample.counts
    repeats = int((counts - 1).sum())
    shares = Shares(
        mean=_share(_MEAN_SUBJECTS, len(counts) - 1),
        within=_share(prior_weight, repeats),
        # In a person's only face, what is theirs cannot be told from what is the photo's.
        between=_share(prior_weight * _SUBJECTS_PER_IMAGE, int((counts > 1).sum())),
    )
    masks = [prior[f"masks{i}"] for i in range(len(geometry.scales))]
    if repeats:
        masks = list(_adapted_masks(sample, geometry, prior, shares.within, map))
    learned = {f"masks{i}": own for i, own in enumerate(masks)}
    fit = partial(_fit_patch, labels=half_labels(sample.labels), shares=shares)
    for level, features in enumerate(all_features(geometry, sample.prepared, masks)):
        patches = [(own, PatchPrior.of(prior, level, patch)) for patch, own in enumerate(features)]
        means, bases = zip(*map(fit, patches), strict=True)
        learned |= {f"means{level}": np.stack(means), f"bases{level}": np.stack(bases)}
    return learned


def all_features(geometry: Geometry, prepared: Prepared, masks: list[Floats]) -> list[Floats]:
    """`Geometry.features` of many faces."""
    levels = [
        np.empty((len(level), 2 * len(prepared), level.shape[2]), np.float32)
        for level in geometry.features(prepared[:0], masks)
    ]
    for start in range(0, len(prepared), BATCH):
        for level, found in zip(
            levels, geometry.features(prepared[start : start + BATCH], masks), strict=True
        ):
            level[:, 2 * start : 2 * (start + BATCH)] = found
    return levels


def tile_scatters(windows: Floats, labels: Ints) -> Floats:
    """S_W and S_B for one pair of images, (2, 25, 25), of kernels that ignore brightness."""
    found = scatters(windows, labels, KERNEL)
    counts = np.bincount(labels)
    pairs = [counts @ (counts - 1), len(labels) ** 2 - counts @ counts]
    # Removing each neighbourhood's mean is linear, so it is done once, to the sums.
    centring = np.eye(KERNEL.terms) - 1 / KERNEL.terms
    return centring @ np.stack([found.within / pairs[0], found.between / pairs[1]]) @ centring


def tile_masks(pair: Floats, reference: Floats) -> Floats:
    """The best masks (k, 5, 5) for `tile_scatters`, turned to match the reference's."""
    within, between = pair
    kernels = discriminants(between, within, len(reference), KERNEL_RIDGE)
    kernels = aligned(kernels, reference.swapaxes(1, 2).reshape(len(reference), -1).T, within)
    return KERNEL.first_order(kernels - kernels.mean(axis=0)).astype(np.float32)


def _share(prior: float, own: float) -> float:
    return prior / (prior + own)


def _adapted_masks(
    sample: Sample, geometry: Geometry, prior: Arrays, share: float, map: Map
) -> Iterator[Floats]:
    few = spread_over(sample.labels, _KERNEL_FACES)
    fit = partial(_fit_tile, labels=half_labels(sample.labels[few]), share=share)
    for i, (scale, halves) in enumerate(
        zip(geometry.scales, geometry.halves(sample.prepared[few]), strict=True)
    ):
        starter = prior[f"masks{i}"]
        references = starter.reshape(-1, *starter.shape[2:])
        tiles = zip(scale.layout.windows(halves), prior[f"scatters{i}"], references, strict=True)
        yield np.stack(list(map(fit, tiles))).reshape(starter.shape)


def _fit_tile(tile: tuple[Floats, Floats, Floats], labels: Ints, share: float) -> Floats:
    windows, prior, reference = tile
    own = tile_scatters(windows, labels)
    return tile_masks(own + share * (prior - own), reference)


def _fit_patch(patch: tuple[Floats, PatchPrior], labels: Ints, shares: Shares) -> tuple[Floats, Floats]:
    features, prior = patch
    spread = blend(measure(features, labels), prior.spread(), shares)
    found = basis(spread, RIDGE)
    # Rounded as it is stored, so that a loaded model gives the same vectors as the fitted one.
    return spread.mean, (found / np.abs(found).max()).astype(np.float16)
