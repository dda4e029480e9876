"""Pixels of any depth and mode to 8-bit grey or RGB."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

_STRIP_PIXELS = 2_000_000
_BACKDROP = 255
_SAMPLE_SIDE = 512
# Resampling and sharpening push some levels of a float image past white.
_OVERSHOOT = 1.25


def eight_bit(image: Image.Image, reduction: int) -> Image.Image:
    """The image `reduction` times smaller, with anything transparent laid on a plain backdrop."""

    def rows(top: int, bottom: int) -> Image.Image:
        return image if bottom - top == image.height else image.crop((0, top, image.width, bottom))

    if image.mode[0] not in "IF":
        return _in_strips(rows, image.size, reduction)
    size = min(image.width, _SAMPLE_SIDE), min(image.height, _SAMPLE_SIDE)
    white = _white(np.asarray(image.resize(size, Image.Resampling.NEAREST)))
    return _in_strips(lambda *span: _scaled(np.asarray(rows(*span)), white), image.size, reduction)


def samples_to_eight_bit(samples: NDArray[Any], reduction: int) -> Image.Image:
    """As `eight_bit`, for deep grey (h, w), or (h, w, 3 or 4) in OpenCV's order: blue, green, red, alpha."""
    height, width = samples.shape[:2]
    few = samples[:: height // _SAMPLE_SIDE + 1, :: width // _SAMPLE_SIDE + 1]
    if samples.ndim == 2:
        order: Any = ...
        white = [_white(few)]
    else:
        order = np.s_[..., [2, 1, 0, 3][: samples.shape[2]]]
        # Opaque may be 65,535 beside colours of 12 bits.
        white = [_white(few[..., :3])] * 3 + ([_white(few[..., 3])] if samples.shape[2] == 4 else [])
    return _in_strips(lambda *span: _scaled(samples[slice(*span)][order], white), (width, height), reduction)


def _white(sample: NDArray[Any]) -> float:
    """The level of white. Cameras put 10 to 14 bits in 16, and floats mostly run to 1 or to 255."""
    if sample.dtype.kind != "f":
        return float(2 ** max(int(sample.max(initial=0)).bit_length(), 8) - 1)
    peak = float(np.quantile(np.nan_to_num(sample, posinf=0, neginf=0), 0.999))
    return next((white for white in (1, 255) if white / 4 < peak <= white * _OVERSHOOT), max(peak, 1e-6))


def _scaled(samples: NDArray[Any], white: float | list[float]) -> Image.Image:
    top = np.asarray(white, np.float32)
    with np.errstate(all="ignore"):
        levels = np.nan_to_num(samples.astype(np.float32).clip(0, top) / top)
    return Image.fromarray((levels * 255).round().astype(np.uint8))


def _in_strips(rows: Callable[[int, int], Image.Image], size: tuple[int, int], reduction: int) -> Image.Image:
    """Convert and reduce a strip at a time, so that a huge image is never in memory twice."""
    width, height = size
    if reduction == 1 and width * height <= _STRIP_PIXELS:
        return _flat(rows(0, height))
    step = max(_STRIP_PIXELS // width // reduction, 1) * reduction
    strips = [_flat(rows(top, min(top + step, height))).reduce(reduction) for top in range(0, height, step)]
    whole = Image.new(strips[0].mode, (strips[0].width, sum(strip.height for strip in strips)))
    for index, strip in enumerate(strips):
        whole.paste(strip, (0, index * step // reduction))
    return whole


def _flat(image: Image.Image) -> Image.Image:
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        image = Image.new("RGB", image.size, (_BACKDROP,) * 3)
        image.paste(layer, mask=layer)
    return image if image.mode == mode else image.convert(mode)
