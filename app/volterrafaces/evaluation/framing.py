"""Which of many images should go first, since the first accepted one settles a collection's framing."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from volterrafaces.detection.faces import infer_framing
from volterrafaces.errors import TooLargeError, UnreadableError
from volterrafaces.imaging.decode import open_photo
from volterrafaces.imaging.types import Framing

_SAMPLE = 25
_TRIES = 8


def typical_images(readers: Sequence[Callable[[], bytes]]) -> list[int]:
    return usual_framing(readers)[1]


def usual_framing(readers: Sequence[Callable[[], bytes]]) -> tuple[Framing, list[int]]:
    """The commoner framing by size in an even sample, and the positions of the images that gave it."""
    kinds: dict[Framing, list[int]] = {"photos": [], "crops": []}
    for step in range(_SAMPLE):
        # The first image of each stretch votes: notes beside the images may fall on every first place.
        for position in range(len(readers) * step // _SAMPLE, len(readers) * (step + 1) // _SAMPLE)[:_TRIES]:
            with suppress(UnreadableError, TooLargeError, OSError):
                kinds[infer_framing(open_photo(readers[position]()))].append(position)
                break
    return max(kinds.items(), key=lambda kind: len(kind[1]))
