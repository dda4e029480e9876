"""Compressed sketches, and the search for the nearest ones: by sign bits first, then by 8-bit codes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from volterrafaces.compiling import compiled, intrinsic
from volterrafaces.core.types import Floats, Ints

Words = NDArray[np.uint64]
Codes = NDArray[np.int8]

# Every code has this root mean square, so products of codes rank as cosines do, and few values are clipped.
_CODE_RMS = 24.0
# So few signs would lose the right row among many, and so short a code is quick to read whole.
_SHORT = 256


def code_length(dimensions: int) -> int:
    """Whole 64-bit words of signs."""
    return -(-dimensions // 64) * 64


def compress(sketch: Floats) -> tuple[Words, Codes]:
    """A sketch (d,) as its sign bits and its code."""
    code = np.zeros(code_length(len(sketch)), np.int8)
    _quantise(np.ascontiguousarray(sketch, np.float32), code)
    return np.packbits(code > 0).view(np.uint64), code


def nearest(sketch: Floats, bits: Words, codes: Codes, ids: Ints, count: int, pool: int) -> Ints:
    """The ids of the `count` rows most like `sketch`, among the `pool` or so that its bits find.

    The arithmetic is in integers and ties go to the lower id, so the order of the rows does not matter.
    """
    probe_bits, probe_code = compress(sketch)
    rows = np.arange(len(ids))
    if len(ids) > pool:
        is_short = len(probe_code) <= _SHORT
        distances = -_products(probe_code, codes, rows) if is_short else _hamming(probe_bits, bits)
        rows = np.flatnonzero(distances <= np.partition(distances, pool)[pool])
    found = ids[rows]
    return found[np.lexsort((found, -_products(probe_code, codes, rows)))[:count]]


@compiled
def _quantise(sketch: Floats, code: Codes) -> None:
    energy = np.float32(1e-20)
    for i in range(len(sketch)):
        energy += sketch[i] * sketch[i]
    scale = np.float32(_CODE_RMS * np.sqrt(len(sketch) / energy))
    for i in range(len(sketch)):
        code[i] = min(max(np.rint(sketch[i] * scale), np.float32(-127)), np.float32(127))


@intrinsic
def _count_bits(typing: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@compiled
def _hamming(probe: Words, bits: Words) -> NDArray[np.int32]:
    distances = np.empty(len(bits), np.int32)
    for row in range(len(bits)):
        distance = np.uint64(0)
        for word in range(len(probe)):
            distance += _count_bits(probe[word] ^ bits[row, word])
        distances[row] = distance
    return distances


@compiled
def _products(probe: Codes, codes: Codes, rows: Ints) -> NDArray[np.int32]:
    products = np.empty(len(rows), np.int32)
    for i in range(len(rows)):
        code, total = codes[rows[i]], np.int32(0)
        for j in range(len(probe)):
            total = np.int32(total + np.int32(probe[j]) * np.int32(code[j]))
        products[i] = total
    return products
