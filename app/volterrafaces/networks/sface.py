"""SFace (Zhong et al., IEEE TIP 2021): an aligned face to 128 numbers."""

import importlib
import platform
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volterrafaces.imaging.types import Pixels
from volterrafaces.networks.integers import use_integers
from volterrafaces.networks.runtime import Runner, core, openvino, reading_pixels

CHIP_SIDE = 112


class SFace:
    def __init__(self, path: Path) -> None:
        self._run = Runner(partial(_read, path))

    def embed(self, chip: Pixels) -> NDArray[np.float32]:
        """(128,) from a (112, 112, 3) RGB chip. It is not normalised: its length falls with the quality."""
        return self._run(chip)


def float_model(path: Path) -> Any:
    """The network as published, with its weights unpacked."""
    published = core().read_model(path)
    # The file lists its weights as inputs too, and nothing reads those.
    model = openvino().Model(published.get_results(), published.get_parameters()[:1])
    passes = importlib.import_module("openvino.passes")
    manager = passes.Manager()
    manager.register_pass(passes.ConstantFolding())
    manager.run_passes(model)
    return reading_pixels(model)


def _read(path: Path) -> Any:
    model = float_model(path)
    # The gain is measured on x86-64 alone.
    if platform.machine().lower() in ("x86_64", "amd64"):
        use_integers(model)
    return model
