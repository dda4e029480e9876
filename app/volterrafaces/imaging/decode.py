"""An image to upright 8-bit pixels, decoded only when and as large as they are needed."""

import math
import os
from abc import ABC, abstractmethod
from pathlib import Path

import numpy as np
from PIL import Image

from volterrafaces.errors import InvalidError, UnreadableError
from volterrafaces.imaging.formats.base import exif_orientation
from volterrafaces.imaging.formats.identify import domain_errors, open_file
from volterrafaces.imaging.levels import eight_bit
from volterrafaces.imaging.limits import MAX_BYTES, check_size
from volterrafaces.imaging.resample import resize
from volterrafaces.imaging.types import Pixels

ImageInput = str | os.PathLike[str] | bytes | bytearray | memoryview | Image.Image | Pixels

# Larger images are reduced as they are decoded: no face in them needs more.
WORKING_PIXELS = 16_000_000

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class Photo(ABC):
    """An opened image. `width` and `height` are those of the upright, full-size image."""

    def __init__(self, size: tuple[int, int], orientation: int = 1) -> None:
        self.width, self.height = size[::-1] if orientation >= 5 else size
        self._orientation = orientation
        self._decoded: tuple[int, Pixels] | None = None

    @property
    def peak_pixels(self) -> int:
        """The most pixels that a decode holds at once, at any scale. Time and memory follow it."""
        return self.width * self.height

    def pixels(self, scale: float = 1.0) -> Pixels:
        """Upright (h, w) grey or (h, w, 3) RGB, of at least `scale` times the size, within WORKING_PIXELS.

        They may be the caller's own array, so never write to them.
        """
        reduction = self._reduction(scale)
        if self._decoded is None or self._decoded[0] > reduction:
            with domain_errors():
                self._decoded = reduction, self._decode(reduction)
        return self._decoded[1]

    def _reduction(self, scale: float) -> int:
        return math.ceil(math.sqrt(self.width * self.height / WORKING_PIXELS))

    @abstractmethod
    def _decode(self, reduction: int) -> Pixels: ...

    def _upright(self, image: Image.Image) -> Pixels:
        if self._orientation in _UPRIGHT:
            image = image.transpose(_UPRIGHT[self._orientation])
        return np.asarray(image)


class _FilePhoto(Photo):
    def __init__(self, data: bytes) -> None:
        self._file = open_file(data)
        super().__init__(self._file.size, self._file.orientation)

    @property
    def peak_pixels(self) -> int:
        return self._file.peak_pixels(self._reduction(1))

    def _reduction(self, scale: float) -> int:
        least = super()._reduction(scale)
        if not self._file.scalable:
            return least
        return next((n for n in (8, 4, 2) if n * scale <= 1 or n < 2 * least), 1)

    def _decode(self, reduction: int) -> Pixels:
        return self._upright(self._file.decode(reduction))


class _PillowPhoto(Photo):
    def __init__(self, image: Image.Image) -> None:
        _check_area(*image.size)
        with domain_errors():
            image.load()  # Only now is a PNG's orientation known, and a TIFF's spent.
        self._image = image
        super().__init__(image.size, exif_orientation(image))

    def _decode(self, reduction: int) -> Pixels:
        return self._upright(eight_bit(self._image, reduction))


class _ArrayPhoto(Photo):
    def __init__(self, array: Pixels) -> None:
        if array.dtype != np.uint8 or array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,)):
            raise InvalidError(
                "invalid_image",
                "An array must be uint8, from 0 to 255, of shape (height, width) for grey or "
                f"(height, width, 3) for RGB. This one is {array.dtype}, of shape {array.shape}.",
            )
        height, width = array.shape[:2]
        _check_area(width, height)
        self._array = array[..., 0] if array.shape[2:] == (1,) else array
        super().__init__((width, height))

    def _decode(self, reduction: int) -> Pixels:
        width, height = math.ceil(self.width / reduction), math.ceil(self.height / reduction)
        return resize(np.ascontiguousarray(self._array), width, height)


def open_photo(image: ImageInput | Photo) -> Photo:
    """Read an image's size, and refuse what is past the limits before any pixel is decoded."""
    match image:
        case Photo():
            return image
        case np.ndarray():
            return _ArrayPhoto(image)
        case Image.Image():
            return _PillowPhoto(image)
        case bytes() | bytearray() | memoryview():
            return _FilePhoto(bytes(image))
        case str() | os.PathLike():
            return _FilePhoto(read_file(image))
    raise InvalidError(
        "invalid_image",
        f"An image is a path, bytes, a Pillow image or a uint8 array, not {type(image).__name__}.",
    )


def read_file(path: str | os.PathLike[str]) -> bytes:
    """An image file's bytes, or enough of them for `open_photo` to refuse it as too large."""
    try:
        with Path(os.path.expanduser(path)).open("rb") as file:  # noqa: PTH111 (Path's raises on `~ada.jpg`)
            return file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "It is no valid path"
        raise UnreadableError("unreadable_file", f"Cannot read {os.fspath(path)!r:.300}: {cause}.") from None


def _check_area(width: int, height: int) -> None:
    if not width * height:
        raise UnreadableError("empty_image", "The image has no pixels.")
    check_size(width, height)
