"""JPEG: decoding at a reduced size, and files that end early."""

import re

from PIL import Image, ImageFile

from volterrafaces.errors import TooLargeError
from volterrafaces.imaging.formats.base import EncodedImage, Opener
from volterrafaces.imaging.levels import eight_bit
from volterrafaces.imaging.limits import MAX_PIXELS

_MAX_SCANNED_PIXELS = 64 * MAX_PIXELS
_SCAN, _END = b"\xff\xda", b"\xff\xd9"
# The header of a progressive scan that gives a component the last bit of its last coefficient.
_LAST_SCAN = re.compile(rb"\xff\xda\x00\x08\x01(.)..\x3f[\x00\x10]", re.DOTALL)
# The header of a sequential scan that holds only one component.
_SEPARATE_SCAN = re.compile(rb"\xff\xda\x00\x08\x01..\x00\x3f\x00", re.DOTALL)
_MOST_MISSING = 1 / 32


class Jpeg(EncodedImage):
    scalable = True

    def __init__(self, data: bytes, opener: Opener) -> None:
        super().__init__(data, opener)
        assert self._unread is not None
        self._progressive = bool(self._unread.info.get("progressive"))
        self._components = len(self._unread.getbands())
        # Each scan of a progressive JPEG visits every pixel, and can be written in a few bytes.
        if self._progressive and data.count(_SCAN) * self.size[0] * self.size[1] > _MAX_SCANNED_PIXELS:
            raise TooLargeError("image_too_large", "The progressive JPEG has too many scans for its size.")

    def peak_pixels(self, reduction: int) -> int:
        whole = super().peak_pixels(reduction)
        if reduction == 1 or self._progressive:
            return whole
        # With several scans, every coefficient is kept until the last, whatever the reduction.
        return whole if self._components > 1 and _SEPARATE_SCAN.search(self._data) else whole // reduction**2

    def decode(self, reduction: int) -> Image.Image:
        try:
            image = _load(self._take(), reduction)
        except OSError:
            # Some cameras leave out the end marker. With one, the decoder accepts any stump.
            image = _load(Jpeg(self._data + _END, self._opener)._take(), reduction)
            if not self._is_nearly_whole(image):
                raise
        return eight_bit(image, 1)

    def _is_nearly_whole(self, image: Image.Image) -> bool:
        if self._progressive:
            return len(set(_LAST_SCAN.findall(self._data))) >= self._components
        # The rows for which there was no data are mid-grey.
        rows = max(round(image.height * _MOST_MISSING), 1)
        foot = image.crop((0, image.height - rows, image.width, image.height))
        return bool(set(foot.tobytes()) - {127, 128})


def _load(image: ImageFile.ImageFile, reduction: int) -> Image.Image:
    if reduction > 1:
        image.draft(None, (max(image.width // reduction, 1), max(image.height // reduction, 1)))
    image.load()
    return image
