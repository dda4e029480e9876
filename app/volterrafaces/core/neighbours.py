"""The nearest-neighbour search of the paper's section 4, straight over the stored gallery."""

import numpy as np
from numba import njit

from volterrafaces.core.types import Floats, Ints


@njit(cache=True, nogil=True, fastmath=True)
def nearest_distances(probe: Floats, gallery: Floats, rows: Ints, starts: Ints) -> Floats:
    """The squared distance from each patch of a probe to each subject's nearest patch at that place, (p, s).

    `probe` is (p, d), and each row of `gallery` begins with a face's p * d values, all in float32. Subject j
    owns rows[starts[j]:starts[j + 1]].
    """
    patches, length = probe.shape
    result = np.empty((len(starts) - 1, patches), np.float32)
    for subject in range(len(result)):
        for place in range(starts[subject], starts[subject + 1]):
            face = gallery[rows[place]]
            for patch in range(patches):
                asked, known = probe[patch], face[patch * length : (patch + 1) * length]
                total = np.float32(0)
                for i in range(length):
                    total += (asked[i] - known[i]) * (asked[i] - known[i])
                if place == starts[subject] or total < result[subject, patch]:
                    result[subject, patch] = total
    return result.T
