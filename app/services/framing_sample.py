"""Which of many images should go first, since the first accepted one settles a collection's framing."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from app.errors import TooLargeError, UnreadableError
from app.imaging.decode import open_photo
from app.imaging.faces import infer_framing
from app.imaging.types import Framing

_SAMPLE = 25


def typical_images(readers: Sequence[Callable[[], bytes]]) -> list[int]:
    """The positions of the images, in an even sample, whose size gives the commoner framing."""
    kinds: dict[Framing, list[int]] = {"photos": [], "crops": []}
    for position in sorted({len(readers) * step // _SAMPLE for step in range(_SAMPLE)} if readers else ()):
        with suppress(UnreadableError, TooLargeError, OSError):
            kinds[infer_framing(open_photo(readers[position]()))].append(position)
    return max(kinds.values(), key=len)
