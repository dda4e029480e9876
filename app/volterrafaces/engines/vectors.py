"""The named, typed parts of a model's vectors, which everyone else stores and moves as plain bytes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from volterrafaces.core.types import Bytes


class VectorLayout:
    def __init__(self, **parts: tuple[str, int | tuple[int, ...]]) -> None:
        """Each part's type and shape, in the order in which they are stored."""
        self._dtype = np.dtype(list(parts.items()))

    def pack(self, **parts: NDArray[Any]) -> Bytes:
        vectors = np.zeros((len(next(iter(parts.values()))), self._dtype.itemsize), np.uint8)
        for name, values in parts.items():
            self.unpack(vectors)[name] = values
        return vectors

    def unpack(self, vectors: Bytes) -> NDArray[np.void]:
        """Vectors (n, V) as records (n,), with no copy."""
        return vectors.view(self._dtype)[:, 0]
