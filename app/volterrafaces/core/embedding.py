"""A patch's features as a short unit vector of bytes, and the soft votes between such vectors."""

import numpy as np
from numpy.typing import NDArray

from volterrafaces.compiling import compiled, inlined
from volterrafaces.core.blocks import RUN, dot
from volterrafaces.core.types import Floats, Ints

# (n, p, 2, DIMENSIONS): for each face and patch, a vector of length `UNIT` for each half.
Codes = NDArray[np.int8]
DIMENSIONS = RUN
# No entry of a unit vector in 64 dimensions comes near 1, so a length past 127 uses a byte's range better.
UNIT = 180
# A code loses its part along the flaws as that grows from what chance gives to the second share.
_BY_CHANCE, _FLAWED = 0.35, 0.5
# A code that is this many times the usual length is of nothing like a face.
_UNUSUAL = 1.15


@inlined
def _byte(value: np.float32) -> np.int8:
    return np.int8(np.rint(min(max(value, np.float32(-127)), np.float32(127))))


@compiled
def embed(features: Floats, means: Floats, bases: Floats, codes: Codes, lengths: Floats, first: int) -> None:
    """Write the codes of features (p, 2 n, d) under bases (p, DIMENSIONS, d), from patch `first` on.

    `lengths` (n, p, 2) gets their lengths before scaling.
    """
    left, right = np.empty(features.shape[2], np.float32), np.empty(features.shape[2], np.float32)
    found = np.empty((2, DIMENSIONS), np.float32)
    for p in range(len(features)):
        for n in range(len(codes)):
            for i in range(len(left)):
                left[i] = features[p, 2 * n, i] - means[p, i]
                right[i] = features[p, 2 * n + 1, i] - means[p, i]
            # Two directions at a time for both halves: four sums for four loads.
            for j in range(0, DIMENSIONS, 2):
                a = b = c = d = np.float32(0)
                for i in range(len(left)):
                    a += left[i] * bases[p, j, i]
                    b += right[i] * bases[p, j, i]
                    c += left[i] * bases[p, j + 1, i]
                    d += right[i] * bases[p, j + 1, i]
                found[0, j], found[1, j], found[0, j + 1], found[1, j + 1] = a, b, c, d
            for half in range(2):
                squares = np.float32(1e-20)
                for j in range(DIMENSIONS):
                    squares += found[half, j] * found[half, j]
                lengths[n, first + p, half] = np.sqrt(squares)
                gain = np.float32(UNIT) / np.sqrt(squares)
                for j in range(DIMENSIONS):
                    codes[n, first + p, half, j] = _byte(found[half, j] * gain)


@inlined
def _mean_lengths(owned: Codes, mirror: bool, sums: NDArray[np.int32], lengths: Floats) -> None:
    """The lengths (p, 2) of the sums of a subject's codes: each half's own, or with `mirror` of both."""
    flat, codes = sums.reshape(-1), owned.reshape(len(owned), -1)
    for i in range(len(flat)):
        flat[i] = 0
    # Four faces a pass, as it is the sums' loads and stores that take the time.
    rest = len(codes) % 4
    for row in range(rest):
        for i in range(len(flat)):
            flat[i] += codes[row, i]
    for row in range(rest, len(codes), 4):
        for i in range(len(flat)):
            flat[i] += np.int16(codes[row, i] + codes[row + 1, i] + codes[row + 2, i] + codes[row + 3, i])
    shared = np.float32(mirror)
    for p in range(len(sums)):
        left = right = np.float32(1)
        for j in range(DIMENSIONS):
            a, b = np.float32(sums[p, 0, j]), np.float32(sums[p, 1, j])
            left += (a + shared * b) ** 2
            right += (b + shared * a) ** 2
        # What `discount` has shortened must not grow back.
        lengths[p, 0], lengths[p, 1] = max(np.sqrt(left), UNIT), max(np.sqrt(right), UNIT)


@inlined
def _products(probe: NDArray[np.int16], face: Codes, other: int, products: NDArray[np.int32]) -> None:
    """For each half of each patch, (p, 2) flat: the dot product with the same half, or with the `other`."""
    for i in range(len(products)):
        products[i] = dot(probe, i * DIMENSIONS, face, (i ^ other) * DIMENSIONS)


@compiled
def discount(codes: Codes, lengths: Floats, flaws: Floats, usual: Floats) -> None:
    """Take from the codes (n, p, 2, d) of poor patches what all poor patches share, and shorten them.

    `lengths` (n, p, 2) are the codes' before scaling, and `usual` (p,) a good one's. `flaws` (p, k, d) are
    orthonormal. Good patches are left as they are.
    """
    code, parts = np.empty(DIMENSIONS, np.float32), np.empty(flaws.shape[1], np.float32)
    for n, p, half in np.ndindex(lengths.shape):
        for j in range(DIMENSIONS):
            code[j] = codes[n, p, half, j]
        squares = np.float32(0)
        for k in range(len(parts)):
            part = np.float32(0)
            for j in range(DIMENSIONS):
                part += code[j] * flaws[p, k, j]
            parts[k] = part
            squares += part * part
        share = min(max((np.sqrt(squares) / UNIT - _BY_CHANCE) / (_FLAWED - _BY_CHANCE), 0), 1)
        for k in range(len(parts)):
            part = np.float32(share * parts[k])
            for j in range(DIMENSIONS):
                code[j] -= part * flaws[p, k, j]
        gain = np.float32(np.minimum(_UNUSUAL * usual[p] / lengths[n, p, half], 1) ** 2)
        for j in range(DIMENSIONS):
            codes[n, p, half, j] = _byte(code[j] * gain)


@compiled
def soft_votes(probes: Codes, gallery: Codes, starts: Ints, mirror: bool) -> Floats:
    """Each patch's vote, 0 to 1, for each subject: (m, s, 2 p), with a patch's two halves side by side.

    Subject j owns gallery[starts[j]:starts[j + 1]]. A vote is the square of the average of two
    cosines, if positive: to the subject's nearest patch, and to the subject's mean patch. With `mirror`, the
    patches of the other half count as the subject's too.
    """
    count = 2 * probes.shape[1]
    votes = np.empty((len(probes), len(starts) - 1, count), np.float32)
    sums, lengths = np.empty(probes.shape[1:], np.int32), np.empty((count // 2, 2), np.float32)
    products, length = np.empty(count, np.int32), lengths.reshape(-1)
    best, total = np.empty(count, np.float32), np.empty(count, np.float32)
    wide, unit = probes.astype(np.int16), np.float32(UNIT)
    for subject in range(len(starts) - 1):
        owned = gallery[starts[subject] : starts[subject + 1]]
        _mean_lengths(owned, mirror, sums, lengths)
        for m in range(len(probes)):
            for i in range(count):
                best[i] = total[i] = 0
            for row in range(len(owned)):
                for other in range(1 + mirror):
                    _products(wide[m], owned[row], other, products)
                    for i in range(count):
                        best[i] = max(best[i], np.float32(products[i]))
                        total[i] += np.float32(products[i])
            for i in range(count):
                cosine = (best[i] / unit + total[i] / length[i]) / (unit + unit)
                votes[m, subject, i] = min(max(cosine, np.float32(0)), np.float32(1)) ** 2
    return votes
