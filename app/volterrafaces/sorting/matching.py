"""Finding all of one person's faces among many unnamed ones, for an erasure."""

from collections.abc import Callable

import numpy as np

from volterrafaces.core.types import Floats, Ints
from volterrafaces.sorting.grouping import Grouping
from volterrafaces.sorting.signatures import likeness

# The model goes down the list until this many faces in a row are someone else's.
_BATCH = 200


def faces_of_person(
    grouping: Grouping, theirs: Floats, threshold: float, named_among: Callable[[Ints], Ints]
) -> Ints:
    """The rows of one person's faces, given the signatures of those that are enrolled.

    A face is theirs if it would be grouped with those, or if `named_among` finds it named as them. So is the
    rest of a group whose most typical face is.
    """
    alike = likeness(theirs.mean(axis=0, keepdims=True, dtype=np.float32), grouping.signatures)[0]
    found = alike >= threshold
    rest = (-alike).argsort(kind="stable")[found.sum() :]
    for start in range(0, len(rest), _BATCH):
        if not len(named := named_among(rest[start : start + _BATCH])):
            break
        found[named] = True
    for rows in grouping.groups():
        if found[rows[0]]:
            found[rows] = True
    return np.flatnonzero(found)
