"""Arrays of any numeric range as 8-bit grey levels."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from volterrafaces.imaging.types import Pixels


@dataclass(frozen=True)
class GreyLevels:
    black: float
    white: float

    @classmethod
    def of(cls, values: NDArray[Any]) -> Self:
        """Levels within 0 to 255 stay as they are. Any other range, such as 0 to 1, is stretched to that."""
        low, high = min(float(values.min()), 0), float(values.max())
        return cls(0, 255) if low == 0 and 1 < high <= 255 else cls(low, high if high > low else low + 1)

    def __call__(self, values: NDArray[Any]) -> Pixels:
        scaled = (values - np.float32(self.black)) * np.float32(255 / (self.white - self.black))
        return np.rint(scaled).clip(0, 255).astype(np.uint8)
