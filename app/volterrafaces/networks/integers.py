"""SFace's 1x1 convolutions, which are most of its work, in 8-bit integers.

Their sums are exact, so processors with and without bf16 or VNNI work alike. The embeddings' cosine with
those of the float network is about 0.998.
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volterrafaces.networks.runtime import openvino, weights_of

# For each of those convolutions, the lowest, mean and highest input of each channel.
RANGES_FILE = Path(__file__).with_name("sface_ranges.npz")
# Without VNNI, pairs of products are added in 16 bits, which weights of 8 bits could overflow.
_WEIGHT_LEVELS = 63


def pointwise_layers(model: Any) -> list[Any]:
    return [node for node in model.get_ordered_ops() if node.get_type_name() == "Convolution"][1:]


def use_integers(model: Any) -> None:
    """Rewrite a model whose weights are plain constants."""
    with np.load(RANGES_FILE) as ranges:
        for layer, name in zip(pointwise_layers(model), ranges.files, strict=True):
            _quantise(layer, *ranges[name])
    # The last layer waits on memory, so smaller weights alone speed it up.
    (last,) = (node for node in model.get_ops() if node.get_type_name() == "MatMul")
    _set_weights(last, weights_of(last), 127)


def _quantise(layer: Any, low: NDArray[Any], mean: NDArray[Any], high: NDArray[Any]) -> None:
    """An input x becomes the level q of `low + step * q`, and the weights take the step."""
    op = openvino().opset13
    exact, step = weights_of(layer), (high - low) / 255
    limits = (_per_channel(values) for values in (low, high, 0, 255))
    layer.input(0).replace_source_output(op.fake_quantize(layer.input_value(0), *limits, 256).output(0))
    rounded = _set_weights(layer, exact * step[:, None, None], _WEIGHT_LEVELS)
    # The offset makes the output right for the mean input, which takes out most of the weights' rounding.
    offset = exact[..., 0, 0] @ mean - rounded[..., 0, 0] @ ((mean - low) / step)
    readers = layer.output(0).get_target_inputs()
    shifted = op.add(layer, _per_channel(offset))
    for reader in readers:
        reader.replace_source_output(shifted.output(0))


def _set_weights(layer: Any, weights: NDArray[np.float32], levels: int) -> NDArray[np.float32]:
    """Give the layer these weights as integers with a scale for each output, and return them as rounded."""
    op = openvino().opset13
    scales = np.abs(weights).max(axis=tuple(range(1, weights.ndim)), keepdims=True) / levels + 1e-30
    integers = np.rint(weights / scales).astype(np.int8)
    scaled = op.multiply(op.convert(op.constant(integers), "f32"), op.constant(scales))
    layer.input(1).replace_source_output(scaled.output(0))
    return integers * scales


def _per_channel(values: Any) -> Any:
    return openvino().opset13.constant(np.asarray(values, np.float32).reshape(1, -1, 1, 1))
