"""SFace (Zhong et al., IEEE TIP 2021): an aligned face to 128 numbers."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volterrafaces.imaging.types import Pixels
from volterrafaces.networks.runtime import Runner, core, openvino, reading_pixels

CHIP_SIDE = 112


class SFace:
    def __init__(self, path: Path) -> None:
        self._run = Runner(partial(_read, path))

    def embed(self, chip: Pixels) -> NDArray[np.float32]:
        """(128,) from a (112, 112, 3) RGB chip. It is not normalised: its length falls with the quality."""
        return self._run(chip)


def _read(path: Path) -> Any:
    published = core().read_model(path)
    # The file lists its weights as inputs too, and nothing reads those.
    return reading_pixels(openvino().Model(published.get_results(), published.get_parameters()[:1]))
