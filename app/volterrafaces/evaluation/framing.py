"""Whether a folder holds photos or crops, where the user has not said."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from volterrafaces.detection.faces import infer_framing
from volterrafaces.errors import TooLargeError, UnreadableError
from volterrafaces.imaging.decode import open_photo
from volterrafaces.imaging.types import Framing

_SAMPLE = 25
_TRIES = 8


def usual_framing(readers: Sequence[Callable[[], bytes]]) -> Framing:
    """The commoner framing by size, in an even sample."""
    votes: dict[Framing, int] = {"photos": 0, "crops": 0}
    for step in range(_SAMPLE):
        # The first image of each stretch votes: notes beside the images may fall on every first place.
        for read in readers[len(readers) * step // _SAMPLE : len(readers) * (step + 1) // _SAMPLE][:_TRIES]:
            with suppress(UnreadableError, TooLargeError, OSError):
                votes[infer_framing(open_photo(read()))] += 1
                break
    return max(votes, key=votes.__getitem__)
