"""Where the patches of an image lie."""

from dataclasses import dataclass

import numpy as np

from volterrafaces.core.types import Floats, Ints


@dataclass(frozen=True)
class PatchGrid:
    """Square patches of `size` pixels, `stride` apart, in row-major order.

    Where the stride does not divide the image, a last row or column of patches lies flush with its edge.
    """

    height: int
    width: int
    size: int
    stride: int

    def __post_init__(self) -> None:
        if not (0 < self.size <= min(self.height, self.width) and self.stride > 0):
            raise ValueError(f"{self} needs a positive stride and patches that fit in the image")

    def _starts(self, extent: int) -> Ints:
        return np.append(np.arange(0, extent - self.size, self.stride), extent - self.size)

    @property
    def shape(self) -> tuple[int, int]:
        """Patch rows and patch columns."""
        return len(self._starts(self.height)), len(self._starts(self.width))

    def __len__(self) -> int:
        return self.shape[0] * self.shape[1]

    def corners(self) -> Ints:
        """Each patch's top and left, (p, 2)."""
        tops, lefts = np.meshgrid(self._starts(self.height), self._starts(self.width), indexing="ij")
        return np.stack([tops.ravel(), lefts.ravel()], axis=1)

    def boxes(self) -> Floats:
        """Each patch's x, y, width and height as shares of the image, (p, 4)."""
        pixels = np.column_stack([self.corners()[:, ::-1], np.full((len(self), 2), self.size)])
        return pixels / np.array([self.width, self.height] * 2)
