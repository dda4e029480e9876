"""YuNet (Wu, Peng and Yu, Machine Intelligence Research 2023): one pass over an image, at one scale."""

from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from volterrafaces.imaging.types import Pixels
from volterrafaces.networks.runtime import Runner, core, openvino, reading_pixels

# Looks at one face come between passes of other sizes, and run faster on a model of their own.
LOOK_SIDE = 96
_STRIDES = (8, 16, 32)


class Cells(NamedTuple):
    """What each cell that sees a face says of it, surest first. Points are x + iy, in pixels of the input."""

    scores: NDArray[np.float32]  # (n,), from 0 to 1
    centres: NDArray[np.complex64]  # (n,)
    extents: NDArray[np.complex64]  # (n,): width + i height
    keypoints: NDArray[np.complex64]  # (n, 5): the eyes, the tip of the nose, the corners of the mouth


class YuNet:
    def __init__(self, path: Path) -> None:
        self._run = Runner(partial(_read, path, -1))
        self._run_look = Runner(partial(_read, path, LOOK_SIDE))

    def scan(self, pixels: Pixels, least_score: float) -> Cells:
        """A face is seen by several cells. The runtime keeps buffers for the largest image it was given."""
        height, width = pixels.shape[:2]
        bgr = cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR if pixels.ndim == 2 else cv2.COLOR_RGB2BGR)
        padded = cv2.copyMakeBorder(bgr, 0, -height % 32, 0, -width % 32, cv2.BORDER_CONSTANT)
        run = self._run_look if padded.shape[:2] == (LOOK_SIDE, LOOK_SIDE) else self._run
        rows = run(np.asarray(padded, np.uint8))
        kept = np.flatnonzero(rows[:, 0] >= least_score)
        kept = kept[np.argsort(-rows[kept, 0])]
        corners, strides = (values[kept, None] for values in _grid(*padded.shape[:2]))
        values = rows[kept, 1:].view(np.complex64)
        points = corners + strides * values
        return Cells(rows[kept, 0], points[:, 0], strides[:, 0] * values[:, 1], points[:, 2:])


@lru_cache(maxsize=64)
def _grid(height: int, width: int) -> tuple[NDArray[np.complex64], NDArray[np.float32]]:
    """The top left corner and the side of each cell, in the order of the network's rows."""
    levels = [np.add.outer(1j * np.arange(0, height, s), np.arange(0, width, s)).ravel() for s in _STRIDES]
    strides = np.repeat(np.array(_STRIDES, np.float32), [len(level) for level in levels])
    return np.concatenate(levels).astype(np.complex64), strides


def _read(path: Path, side: int) -> Any:
    """The network with a row for each cell: score, centre, extent and keypoints. A side of -1 is any size."""
    ov = openvino()
    published, op = core().read_model(path), ov.opset13
    published.reshape([1, 3, side, side])

    def joined(head: str) -> Any:
        return op.concat([published.output(f"{head}_{s}").node.input_value(0) for s in _STRIDES], 1)

    score = op.sqrt(op.multiply(joined("cls"), joined("obj")))
    centre, log_extent = op.split(joined("bbox"), 2, 2).outputs()
    rows = op.concat([score, centre, op.exp(log_extent), joined("kps")], 2)
    return reading_pixels(ov.Model([rows], published.get_parameters()))
