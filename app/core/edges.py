"""A likeness between faces that learns nothing, and so means the same in a gallery of any size."""

import numpy as np

from app.core.types import Floats
from app.core.voting import unit_length

_CELLS = 12
EDGE_LENGTH = _CELLS * _CELLS * 4


def edge_directions(images: Floats) -> Floats:
    """How the edges of square images (n, h, h), 0 to 1, run in each cell of a grid: unit rows (n, 576).

    A blank image gives zeros, which are like nobody.
    """
    down, right = np.gradient(np.sqrt(images), axis=(1, 2))
    strengths = np.maximum(np.stack([right, -right, down, -down], axis=-1), 0)
    starts = np.arange(_CELLS) * images.shape[1] // _CELLS
    cells = np.add.reduceat(np.add.reduceat(strengths, starts, axis=1), starts, axis=2)
    # The floor keeps a flat cell from turning its noise into directions.
    floor = 0.005 * (images.shape[1] / _CELLS) ** 2
    shares = np.sqrt(cells / (cells.sum(axis=-1, keepdims=True) + floor))
    return unit_length((shares - shares.mean(axis=-1, keepdims=True)).reshape(len(images), EDGE_LENGTH))
