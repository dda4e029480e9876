"""What poor patches look like to a model, so that they can be denied their votes.

All blank patches have one code, whoever they belong to, and so, nearly, do all blurred, noisy or covered
ones. Left alone, they would make any two poor faces alike. Synthetic faces, spoilt on purpose, show any
model's codes for them without anyone's real face.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from volterrafaces.core.embedding import Codes
from volterrafaces.core.types import Floats
from volterrafaces.engines.features import Feature, Prepared, record_type
from volterrafaces.engines.volterra.prior import PRIORS
from volterrafaces.imaging import damage
from volterrafaces.imaging.types import FaceImage

COHORT_FILE = PRIORS / "cohort.npz"
# The side of a cohort image, in sides of the canonical face at its centre.
ZOOM = 1.5
# Each with its range of strengths.
_FLAWS: tuple[tuple[damage.Damage, float, float], ...] = (
    (lambda face, _: np.full_like(face.pixels, 128), 0, 0),
    (damage.blurred, 0.8, 1),
    (damage.blurred, 0.2, 0.4),
    (damage.noisy, 0.5, 1),
    (damage.masked, 0, 1),
    (damage.in_sunglasses, 0, 1),
)


def measure_flaws(
    pixels: Feature, embed: Callable[[Prepared], tuple[Codes, Floats]]
) -> tuple[Floats, Floats]:
    """For each patch, orthonormal rows that span the flaws' codes (p, k, d), and a good code's length (p,).

    `embed` gives faces' codes (n, p, 2, d), and their lengths before scaling.
    """
    (_, lengths), *flawed = map(embed, _examples(pixels))
    typical = np.stack([codes.mean(axis=(0, 2)) for codes, _ in flawed], axis=2)
    return np.array(np.linalg.qr(typical)[0].mT, np.float32, order="C"), np.median(lengths, axis=(0, 2))


@cache
def _examples(pixels: Feature) -> list[Prepared]:
    """The cohort as it is, then with each flaw."""
    with np.load(COHORT_FILE) as stored:
        images = stored["faces"]
    side = images.shape[1] / ZOOM
    margin = (images.shape[1] - side) / 2
    good = [FaceImage(image, (side, 0.0, margin, margin)) for image in images]
    flawed = (
        [
            damage.damaged(face, flaw, each)
            for face, each in zip(good, np.linspace(low, high, len(good)), strict=True)
        ]
        for flaw, low, high in _FLAWS
    )
    return [
        np.array([(pixels.of(face),) for face in faces], record_type([pixels])) for faces in (good, *flawed)
    ]
