"""A stored face to its embedding: five landmarks, an aligned chip, and dlib's ResNet."""

import math
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from threading import Lock

import cv2
import dlib
import numpy as np
from numpy.typing import NDArray

from volterrafaces.core.resnet import CHIP_SIDE, ResNet
from volterrafaces.core.types import Floats
from volterrafaces.detection.builtin.hog import Detection, scan
from volterrafaces.detection.landmarks import similarity
from volterrafaces.engines.hybrid.files import LANDMARKS, RESNET, checked_path
from volterrafaces.imaging.render import reframe, render
from volterrafaces.imaging.resample import to_grey, warp
from volterrafaces.imaging.types import FaceImage, Pixels

# Where the network was trained to find the landmarks, in the order of CANONICAL_LANDMARKS. The chip has a
# margin of a quarter around this unit square.
_TRAINED_ON = np.array(
    [0.12058 + 0.21373j, 0.33409 + 0.22906j, 0.64606 + 0.22897j, 0.85957 + 0.2135j, 0.49011 + 0.6278j]
)
_IN_CHIP = (_TRAINED_ON + 0.25 + 0.25j) / 1.5 * CHIP_SIDE
_FROM_DLIB_ORDER = (2, 3, 1, 0, 4)
# The side of the face, in pixels, in the view that the landmarks are found in. The view is twice that.
_VIEW = 100
# The side of the face in the loosest crop, and in a tight one, in sides of the crop.
_LOOSEST, _TIGHT = 0.62, 1.1
# A face is brightened until its highlights and its median reach these grey levels.
_HIGHLIGHT, _MEDIAN = 170, 80
_MOST_GAIN, _LEAST_GAMMA = 24, 0.5
# What precedes the parameters of a convolution, a normalisation and the last layer in dlib's format.
_LAYER = re.compile(rb"\x05con_4|\x07affine_|\x04fc_2\x01\x80\x02\x00\x01")

_loading = Lock()


class Network:
    """Nothing in it changes once it is loaded, so threads may share it."""

    def __init__(self, folder: Path | None) -> None:
        self._landmarks = dlib.shape_predictor(str(checked_path(folder, LANDMARKS)))
        self.resnet = ResNet.of(list(_tensors(checked_path(folder, RESNET).read_bytes())))

    def embed(self, face: FaceImage) -> Floats:
        return self.resnet(self.chip(face))

    def chip(self, face: FaceImage) -> Pixels:
        """The face as the network reads it: (150, 150, 3)."""
        pixels = _brightened(face)
        grey = to_grey(pixels)
        # Nothing says how loosely a crop is framed, so a first search only places the second.
        alignment = face.alignment or _alignment(*similarity(self._locate(grey, _guess(grey))))
        points = self._locate(grey, alignment)
        centred = _IN_CHIP - _IN_CHIP.mean()
        step = complex(np.vdot(centred, points) / np.vdot(centred, centred))
        chip = warp(pixels, points.mean() - step * _IN_CHIP.mean(), step, step * 1j, CHIP_SIDE, CHIP_SIDE)
        return chip if chip.ndim == 3 else np.dstack([chip] * 3)

    def _locate(self, grey: Pixels, alignment: tuple[float, float, float, float]) -> NDArray[np.complex128]:
        view = reframe(grey, alignment, 2 * _VIEW, 2 * _VIEW, zoom=2)
        first, last = _VIEW // 2, _VIEW // 2 + _VIEW - 1
        found = self._landmarks(view, dlib.rectangle(first, first, last, last))
        points = np.array([complex(found.part(i).x, found.part(i).y) for i in _FROM_DLIB_ORDER])
        a, b, x, y = alignment
        return complex(x, y) + complex(a, b) * (points + (0.5 - first) * (1 + 1j)) / _VIEW


def load_network(folder: Path | None) -> Network:
    """One for the whole process. A failure is not remembered, so pulling the files needs no restart."""
    with _loading:
        return _cached_network(folder)


_cached_network = cache(Network)


def _tensors(data: bytes) -> Iterator[Floats]:
    """Each layer's parameters. The file's hash is checked, so this meets no other layout."""
    for layer in _LAYER.finditer(data):
        place, header = layer.end(), []
        # A version and four dimensions, each written as a count of bytes and then those bytes.
        for _ in range(5):
            end = place + 1 + data[place]
            header.append(int.from_bytes(data[place + 1 : end], "little"))
            place = end
        yield np.frombuffer(data, "<f4", math.prod(header[1:]), place)


def _alignment(side: complex, origin: complex) -> tuple[float, float, float, float]:
    return side.real, side.imag, origin.real, origin.imag


def _guess(crop: Pixels) -> tuple[float, float, float, float]:
    """The detector's box in a loose crop. It finds none in a tight one, which is about the face's square."""
    height, width = crop.shape
    centre, side = complex(width, height) / 2, math.sqrt(width * height)
    found = scan(crop, centre, 1.25 * side * (1 + 1j), _LOOSEST * side)
    best = max(found, key=lambda each: each.score, default=Detection(centre, _TIGHT * side, 0))
    return _alignment(best.size, best.centre - best.size * (0.5 + 0.5j))


def _brightened(face: FaceImage) -> Pixels:
    """The network saw few underexposed faces, and takes their darkness for a likeness."""
    levels = np.sort(render(face, 32), axis=None)
    median, highlight = max(int(levels[len(levels) // 2]), 1), max(int(levels[-len(levels) // 50]), 1)
    gain = min(max(_HIGHLIGHT / highlight, 1), _MOST_GAIN) / 255
    gamma = max(math.log(_MEDIAN / 255) / math.log(min(median * gain, _MEDIAN / 255)), _LEAST_GAMMA)
    table = 255 * np.minimum(np.arange(256) * gain, 1) ** gamma
    return np.asarray(cv2.LUT(face.pixels, np.rint(table).astype(np.uint8)), np.uint8)
