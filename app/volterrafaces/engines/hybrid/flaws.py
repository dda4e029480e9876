"""What two of SFace's embeddings have in common only because both faces are poor in the same way."""

from functools import cache

import numpy as np

from volterrafaces.core.types import Floats
from volterrafaces.engines.volterra.prior import PRIORS

# A row for each flaw, such as blur or a mask: the way in which it moves embeddings on average.
FLAWS_FILE = PRIORS / "sface-flaws.npy"


@cache
def _flaws() -> Floats:
    return np.asarray(np.load(FLAWS_FILE))


def shared_flaw(a: Floats, b: Floats, flaws: Floats | None = None) -> Floats:
    """For unit rows (m, 128) and (n, 128), what their worst shared flaw adds to each cosine, (m, n)."""
    flaws = _flaws() if flaws is None else flaws
    first, second = np.maximum(flaws @ a.T, 0), np.maximum(flaws @ b.T, 0)
    return np.asarray((first[:, :, None] * second[:, None]).max(axis=0))
