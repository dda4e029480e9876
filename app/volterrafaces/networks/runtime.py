"""OpenVINO, which runs both networks: without its usage reports, and on one thread a call."""

import importlib
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from queue import Empty, LifoQueue
from threading import BoundedSemaphore, Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volterrafaces.imaging.types import Pixels

_CONVERTER = "openvino.tools.ovc"
_SETTINGS = {
    # Requests are the unit of parallelism.
    "INFERENCE_NUM_THREADS": 1,
    "NUM_STREAMS": 1,
    "ENABLE_CPU_PINNING": False,
    # Left to itself, it would take bf16 or f16 where the processor has them, and replicas would disagree.
    "INFERENCE_PRECISION_HINT": "f32",
    "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0,
    # The code for each size of image takes about 2 MB. This keeps that of the last twenty or so.
    "CPU_RUNTIME_CACHE_CAPACITY": 800,
}

_loading = Lock()


@cache
def openvino() -> Any:
    """The module. Its model converter reports to Intel when imported, so that import is made to fail."""
    if "openvino" in sys.modules:
        return importlib.import_module("openvino")
    sys.modules[_CONVERTER] = None  # type: ignore[assignment]
    try:
        return importlib.import_module("openvino")
    finally:
        del sys.modules[_CONVERTER]


@cache
def core() -> Any:
    return openvino().Core()


def read_network(path: Path) -> Any:
    """A published file as a model of one input, with its weights unpacked into plain constants."""
    published = core().read_model(path)
    # SFace's file lists its weights as inputs too, and nothing reads those.
    model = openvino().Model(published.get_results(), published.get_parameters()[:1])
    passes = importlib.import_module("openvino.passes")
    manager = passes.Manager()
    manager.register_pass(passes.ConstantFolding())
    manager.run_passes(model)
    return model


def weights_of(layer: Any) -> NDArray[np.float32]:
    return np.array(layer.input_value(1).node.data, np.float32)


def reading_pixels(model: Any) -> Any:
    """A model of (1, 3, h, w) floats as one of (1, h, w, 3) bytes, which saves two copies a call."""
    ov = openvino()
    steps = ov.preprocess.PrePostProcessor(model)
    steps.input().tensor().set_element_type(ov.Type.u8).set_layout(ov.Layout("NHWC"))
    steps.input().model().set_layout(ov.Layout("NCHW"))
    return steps.build()


class Runner:
    """Runs the model that `read` returns, from any thread and without the GIL. It loads on first use.

    A compiled model serves one call at a time, so calls that overlap get one each, up to one a core.
    """

    def __init__(self, read: Callable[[], Any]) -> None:
        self._read = cache(read)
        self._idle: LifoQueue[Any] = LifoQueue()
        self._cores = BoundedSemaphore(os.cpu_count() or 1)

    def __call__(self, pixels: Pixels) -> NDArray[np.float32]:
        """The model's one output for an (h, w, 3) image."""
        with self._cores:
            request = self._borrow()
            try:
                return request.infer(pixels[None], share_inputs=True)[0][0]
            finally:
                self._idle.put(request)

    def _borrow(self) -> Any:
        try:
            return self._idle.get_nowait()
        except Empty:
            with _loading:
                return core().compile_model(self._read(), "CPU", _SETTINGS).create_infer_request()
