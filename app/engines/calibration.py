"""What turns a model's scores into decisions at a chosen false-match rate."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from app.engines.base import Arrays, Model


@dataclass(frozen=True)
class Calibration:
    spread: float

    def threshold(self, rate: float, subjects: int) -> float:
        z = -self.spread * float(ndtri(rate / max(subjects, 1)))
        return z / (z + 4)

    def arrays(self) -> Arrays:
        return {"spread": np.array(self.spread)}

    @classmethod
    def load(cls, arrays: Arrays) -> "Calibration":
        return cls(float(arrays["spread"]))


def starter_calibration(model: Model) -> Calibration:
    return Calibration(1.2)
