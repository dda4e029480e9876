"""The statistics that ship with the product: the starter model, and what a gallery's own are blended with."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from volterrafaces.core.subspace import Spread
from volterrafaces.core.types import Floats
from volterrafaces.engines.base import Arrays
from volterrafaces.imaging.types import Framing

PRIORS = Path(__file__).parent.parent / "priors"


def prior_file(framing: Framing) -> Path:
    return PRIORS / f"volterra-{framing}.npz"


@cache
def load_prior(framing: Framing) -> Arrays:
    """The starter's arrays, and beside them the statistics that scripts/build_starter.py describes."""
    with np.load(prior_file(framing)) as arrays:
        return dict(arrays)


@dataclass(frozen=True)
class PatchPrior:
    """One patch's prior, in the compact form in which it ships."""

    means: Floats
    bases: Floats
    # The variance between subjects along each row of `bases`.
    separations: Floats
    # The covariance within subjects is F'F + rest I, for F = factors * steps.
    factors: Floats
    steps: Floats
    rest: Floats

    @classmethod
    def of(cls, prior: Arrays, level: int, patch: int) -> "PatchPrior":
        return cls(**{name: prior[f"{name}{level}"][patch] for name in cls.__dataclass_fields__})

    def spread(self) -> Spread:
        rows = self.factors * self.steps[:, None]
        within = rows.T @ rows + self.rest * np.eye(rows.shape[1], dtype=np.float32)
        # The bases solve between u = separation within u, which gives back the part of `between` they span.
        rows = np.sqrt(self.separations)[:, None] * self.bases.astype(np.float32) @ within
        return Spread(self.means, within, rows.T @ rows)
