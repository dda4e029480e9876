"""SFace (Zhong et al., IEEE TIP 2021): an aligned face to 128 numbers."""

import platform
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volterrafaces.imaging.types import Pixels
from volterrafaces.networks.integers import use_integers
from volterrafaces.networks.runtime import Runner, read_network, reading_pixels

CHIP_SIDE = 112


class SFace:
    def __init__(self, path: Path) -> None:
        self._run = Runner(partial(_read, path))

    def embed(self, chip: Pixels) -> NDArray[np.float32]:
        """(128,) from a (112, 112, 3) RGB chip. It is not normalised: its length falls with the quality."""
        return self._run(chip)


def _read(path: Path) -> Any:
    model = read_network(path)
    # The gain is measured on x86-64 alone.
    if platform.machine().lower() in ("x86_64", "amd64"):
        use_integers(model)
    return reading_pixels(model)
