"""Array aliases, and the hooks that a fit takes from its caller."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Ints = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]

# Like the built-in `map`, in order, but it may run elsewhere: functions and items must pickle.
Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]

# Takes the share done, 0 to 1. It raises when the work is cancelled.
Progress = Callable[[float], None]


def no_progress(share: float) -> None:
    """The progress hook of a caller that does not watch."""
