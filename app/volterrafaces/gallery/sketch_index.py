"""One compressed sketch a subject, to find the few subjects worth a full vote."""

import numpy as np

from volterrafaces.core.sketches import code_length, compress, nearest
from volterrafaces.core.types import Floats, Ints

# How many subjects pass from the sign bits to the 8-bit codes.
_POOL = 256


class SketchIndex:
    def __init__(self, dimensions: int) -> None:
        length = code_length(dimensions)
        self._slots: dict[int, int] = {}
        self._ids = np.zeros(0, np.int64)
        self._bits = np.zeros((0, length // 64), np.uint64)
        self._codes = np.zeros((0, length), np.int8)

    @property
    def nbytes(self) -> int:
        return self._ids.nbytes + self._bits.nbytes + self._codes.nbytes

    def reserve(self, subjects: int) -> None:
        if subjects > len(self._ids):
            spare = subjects + subjects // 4 - len(self._ids)
            self._ids = np.pad(self._ids, (0, spare))
            self._bits = np.pad(self._bits, ((0, spare), (0, 0)))
            self._codes = np.pad(self._codes, ((0, spare), (0, 0)))

    def put(self, subject: int, sketch: Floats) -> None:
        slot = self._slots.setdefault(subject, len(self._slots))
        self.reserve(len(self._slots))
        self._ids[slot] = subject
        self._bits[slot], self._codes[slot] = compress(sketch)

    def drop(self, subject: int) -> None:
        if subject not in self._slots:
            return
        last = len(self._slots) - 1
        self._slots[int(self._ids[last])] = slot = self._slots[subject]
        del self._slots[subject]
        for table in (self._ids, self._bits, self._codes):
            table[slot] = table[last]
            table[last] = 0

    def nearest(self, sketch: Floats, count: int) -> Ints:
        used = len(self._slots)
        pool = max(_POOL, 2 * count)
        return nearest(sketch, self._bits[:used], self._codes[:used], self._ids[:used], count, pool)
