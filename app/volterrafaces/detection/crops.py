"""Whether an image is itself a face.

Detectors go by the outline of a head, which a tight crop lacks, and miss faces in deep shade. This is a small
perceptron that sees the whole image as one window.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from volterrafaces.detection.builtin.proposals import channels
from volterrafaces.imaging.resample import resize, to_grey
from volterrafaces.imaging.types import Pixels

WEIGHTS_FILE = Path(__file__).with_name("crops.npz")
_SIDE, _CELLS = 32, 8
# An image whose median is under this share of its highlight is mostly in shade.
_SHADE = 0.2


class Likelihoods(NamedTuple):
    """That the face fills the image, and that it leaves a little room, as in a passport photo."""

    tight: float
    loose: float


def crop_likelihoods(pixels: Pixels) -> Likelihoods:
    grey = resize(to_grey(pixels), _SIDE, _SIDE)
    plain = _judge(grey)
    if sum(plain) > 0.5 or np.median(grey) > _SHADE * int(grey.max()):
        return plain
    # Lit from behind, a face is a bright rim or the tip of a nose, and the rest shows only when lifted.
    lifted = np.minimum(grey * (255 / max(np.percentile(grey, 85), 8)), 255).astype(np.uint8)
    return max(plain, _judge(lifted), key=sum)


def _judge(grey: Pixels) -> Likelihoods:
    weights = _weights()
    hidden = np.maximum(crop_features(grey) @ weights["first"] + weights["first_bias"], 0)
    logits = hidden @ weights["second"] + weights["second_bias"]
    _, tight, loose = odds = np.exp(logits - logits.max())
    return Likelihoods(float(tight / odds.sum()), float(loose / odds.sum()))


def crop_features(grey: Pixels) -> NDArray[np.float32]:
    """Gradients and shading in a grid of cells, each relative to the contrast around it."""
    stretched = cv2.convertScaleAbs(grey, alpha=255 / max(int(grey.max()), 16))
    cells = channels(np.asarray(stretched, np.uint8)).astype(np.float32)
    pool = len(cells) // _CELLS
    return cells.reshape(_CELLS, pool, _CELLS, pool, -1).mean(axis=(1, 3)).ravel() / 64


@cache
def _weights() -> dict[str, NDArray[np.float32]]:
    with np.load(WEIGHTS_FILE) as stored:
        return {name: values.astype(np.float32) for name, values in stored.items()}
