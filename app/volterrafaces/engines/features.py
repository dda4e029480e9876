"""What engines read of a face: named, typed, versioned features, which are made once and can be cached."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volterrafaces.imaging.render import render
from volterrafaces.imaging.types import FaceImage

# One record a face, with a field for each of an engine's features: `prepared[feature.key]`.
Prepared = NDArray[np.void]


@dataclass(frozen=True)
class Feature:
    """`extract` gives a face's value, whatever the model. `version` rises whenever that value would change.

    It gives None while this process lacks something that it needs, such as a network. The face's field is
    then zero, and must not be cached. `detail` is the pixels across an aligned face that it reads.
    """

    name: str
    version: int
    dtype: np.dtype[Any]
    extract: Callable[[FaceImage], NDArray[Any] | None]
    detail: int

    @property
    def key(self) -> str:
        return f"{self.name}@{self.version}"

    def of(self, face: FaceImage) -> NDArray[Any] | None:
        """The face's value, which the face then keeps."""
        if self.key not in face.features and (value := self.extract(face)) is not None:
            face.features[self.key] = np.asarray(value, self.dtype.base)
        return face.features.get(self.key)


def record_type(features: Sequence[Feature]) -> np.dtype[np.void]:
    return np.dtype([(feature.key, feature.dtype) for feature in features])


def plain_pixels(size: int) -> Feature:
    """The face as a grey square, which is what the published methods read."""
    return Feature(f"plain-{size}", 1, np.dtype((np.uint8, (size, size))), partial(render, width=size), size)
