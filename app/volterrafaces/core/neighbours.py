"""The nearest-neighbour search of the paper's section 4, straight over the stored gallery."""

import numpy as np

from volterrafaces.compiling import compiled
from volterrafaces.core.types import Floats, Ints


@compiled
def nearest_distances(probes: Floats, gallery: Floats, starts: Ints) -> Floats:
    """The squared distance from each probe's patch to each subject's nearest patch there, (m, p, s).

    Both are float32, (faces, p, d). Subject j owns gallery[starts[j]:starts[j + 1]].
    """
    result = np.empty((len(probes), probes.shape[1], len(starts) - 1), np.float32)
    for subject in range(len(starts) - 1):
        for face in range(starts[subject], starts[subject + 1]):
            for m in range(len(probes)):
                for patch in range(probes.shape[1]):
                    # Only the faces lie apart, and a loop over a contiguous row compiles to vector code.
                    asked = np.ascontiguousarray(probes[m, patch])
                    known = np.ascontiguousarray(gallery[face, patch])
                    total = np.float32(0)
                    for i in range(len(asked)):
                        total += (asked[i] - known[i]) * (asked[i] - known[i])
                    if face == starts[subject] or total < result[m, patch, subject]:
                        result[m, patch, subject] = total
    return result
