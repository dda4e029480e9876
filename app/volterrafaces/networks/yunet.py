"""YuNet (Wu, Peng and Yu, Machine Intelligence Research 2023): one pass over an image, at one scale."""

from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from volterrafaces.imaging.types import Pixels
from volterrafaces.networks.runtime import Runner, openvino, read_network, reading_pixels, weights_of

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
        # The geometric mean of two sigmoids, in a form that cannot overflow.
        scores = np.sqrt((1 + np.tanh(rows[:, 0] / 2)) * (1 + np.tanh(rows[:, 1] / 2))) / 2
        kept = np.flatnonzero(scores >= least_score)
        kept = kept[np.argsort(-scores[kept])]
        corners, strides = (values[kept, None] for values in _grid(*padded.shape[:2]))
        rows = rows[kept]
        points: NDArray[Any] = corners + strides * rows.view(np.complex64)
        extents = (strides * np.exp(rows[:, 4:6])).view(np.complex64)
        return Cells(scores[kept], points[:, 1], extents[:, 0], points[:, 3:])


@lru_cache(maxsize=64)
def _grid(height: int, width: int) -> tuple[NDArray[np.complex64], NDArray[np.float32]]:
    """The top left corner and the side of each cell, in the order of the network's rows."""
    levels = [np.add.outer(1j * np.arange(0, height, s), np.arange(0, width, s)).ravel() for s in _STRIDES]
    strides = np.repeat(np.array(_STRIDES, np.float32), [len(level) for level in levels])
    return np.concatenate(levels).astype(np.complex64), strides


def _read(path: Path, side: int) -> Any:
    """A row for each cell: two logits, centre, log extent, keypoints. A side of -1 is any size."""
    ov = openvino()
    published, op = read_network(path), ov.opset13
    published.reshape([1, 3, side, side])
    rows = op.concat([_joined_heads(published, stride) for stride in _STRIDES], 1)
    return reading_pixels(ov.Model([rows], published.get_parameters()))


def _joined_heads(published: Any, stride: int) -> Any:
    """(1, cells, 16). Four heads of a few channels each take several times as long as one with them all."""
    op, heads = openvino().opset13, []
    for name in ("cls", "obj", "bbox", "kps"):
        node = published.output(f"{name}_{stride}").node
        while node.get_type_name() != "Add":
            node = node.input_value(0).node
        # A head is a 1x1 convolution and a depthwise 3x3, each followed by its bias.
        layers: list[Any] = []
        for _ in range(4):
            layers.insert(0, node)
            node = node.input_value(0).node
        heads.append([weights_of(layer).ravel() for layer in layers])
    mixing, first_bias, kernels, second_bias = map(np.concatenate, zip(*heads, strict=True))
    one, zero = [1, 1], [0, 0]
    mixed = op.convolution(node, mixing.reshape(16, -1, 1, 1), one, zero, zero, one)
    mixed = op.add(mixed, first_bias.reshape(1, 16, 1, 1))
    spread = op.group_convolution(mixed, kernels.reshape(16, 1, 1, 3, 3), one, one, one, one)
    spread = op.add(spread, second_bias.reshape(1, 16, 1, 1))
    return op.reshape(op.transpose(spread, [0, 2, 3, 1]), [1, -1, 16], False)
