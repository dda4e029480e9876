"""An image file as Pillow reads it."""

import io
from collections.abc import Callable
from typing import IO

from PIL import ExifTags, Image, ImageFile

from volterrafaces.imaging.levels import eight_bit
from volterrafaces.imaging.limits import check_size

# Called directly, since `Image.open` would go by Pillow's process-wide limit and list of formats.
Opener = Callable[[IO[bytes], str], ImageFile.ImageFile]

_SMALL = 2**20


class EncodedImage:
    """A file whose header has been read and checked. `size` is before `orientation` is applied."""

    # Whether a smaller decode, by 2, 4 or 8, is a quicker one.
    scalable = False

    def __init__(self, data: bytes, opener: Opener) -> None:
        self._data = data
        self._opener = opener
        self._unread: ImageFile.ImageFile | None = None
        self.size, self.orientation = self._read_header()
        check_size(*self.size)
        # An opened file may hold a copy of its bytes or a canvas, which a waiting request must not.
        if max(len(data), self.size[0] * self.size[1]) > _SMALL and not self.scalable:
            self._unread = None

    def peak_pixels(self, reduction: int) -> int:
        return self.size[0] * self.size[1]

    def decode(self, reduction: int) -> Image.Image:
        """8-bit grey or RGB, `reduction` times smaller."""
        return eight_bit(self._loaded(), reduction)

    def _read_header(self) -> tuple[tuple[int, int], int]:
        self._unread = image = self._open()
        return image.size, exif_orientation(image)

    def _open(self) -> ImageFile.ImageFile:
        return self._opener(io.BytesIO(self._data), "")

    def _take(self) -> ImageFile.ImageFile:
        image, self._unread = self._unread or self._open(), None
        return image

    def _loaded(self) -> ImageFile.ImageFile:
        image = self._take()
        image.load()
        return image


def exif_orientation(image: Image.Image) -> int:
    """From 1 to 8, by the metadata that has been read so far."""
    try:
        # A PNG's own method would decode the pixels, to look behind them.
        value = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
    except Exception:  # Damaged metadata is no reason to refuse good pixels.
        return 1
    return value if isinstance(value, int) and 1 <= value <= 8 else 1
