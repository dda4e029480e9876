"""Synthetic strangers. Run through any model, they show the scale of its scores without anyone's face."""

from functools import cache
from pathlib import Path

import numpy as np

from volterrafaces.core.types import Bytes, Floats
from volterrafaces.engines.base import Enrolled, Model
from volterrafaces.imaging.types import FaceImage

COHORT_FILE = Path(__file__).with_name("cohort.npz")
# The side of a cohort image, in sides of the canonical face at its centre.
ZOOM = 1.5


@cache
def cohort_faces() -> tuple[FaceImage, ...]:
    with np.load(COHORT_FILE) as stored:
        faces = stored["faces"]
    side = faces.shape[1] / ZOOM
    margin = (faces.shape[1] - side) / 2
    return tuple(FaceImage(pixels, (side, 0.0, margin, margin)) for pixels in faces)


def anonymous(vectors: Bytes, faces_each: int = 1) -> Enrolled:
    """Vectors as subjects with negative ids, which a model scores each on its own, outside any vote."""
    starts = np.arange(0, len(vectors) + 1, faces_each)
    return Enrolled(vectors[: starts[-1]], starts, -np.arange(1, len(starts)))


def cohort_scores(model: Model, group: int) -> tuple[Floats, Floats, Floats]:
    """Cohort faces' scores for themselves, for one other face, and for a subject of `group` others."""
    vectors = model.project(model.engine.prepare(cohort_faces()))
    pairs, groups = (model.score(vectors, anonymous(vectors, each)).total for each in (1, group))
    rows = np.arange(len(vectors))[:, None]
    return pairs.diagonal(), pairs[rows != rows.T], groups[rows // group != np.arange(groups.shape[1])]
