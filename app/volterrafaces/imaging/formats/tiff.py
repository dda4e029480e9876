"""TIFF: tiles, deep colour, and grey whose zero is white."""

import io
import struct

import numpy as np
from PIL import Image, ImageOps
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from volterrafaces.errors import UnreadableError
from volterrafaces.imaging.formats.base import EncodedImage
from volterrafaces.imaging.formats.deep import decode_deep, uses_few_bits
from volterrafaces.imaging.levels import eight_bit
from volterrafaces.imaging.limits import MAX_PIXELS, check_size, too_many_pixels

_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB = 0, 1, 2
_BIG_TIFF = b"+"
_SIZE_TAGS = (
    Tag.ImageWidth, Tag.ImageLength, Tag.TileWidth, Tag.TileLength, Tag.BitsPerSample, Tag.SamplesPerPixel,
)  # fmt: skip
# Four 32-bit samples a pixel.
_MAX_BITS = 128 * MAX_PIXELS


class Tiff(EncodedImage):
    """Both decoders apply the orientation themselves."""

    def peak_pixels(self, reduction: int) -> int:
        return max(super().peak_pixels(reduction), self._tile[0] * self._tile[1])

    def decode(self, reduction: int) -> Image.Image:
        image = self._loaded() if self._pillow_reads else None
        needs_opencv = image is None or (self._bits == 16 and uses_few_bits(image))
        # Both would scramble them, except that Pillow reads the top bytes of compressed ones.
        if self._deep_planes and (needs_opencv or not self._compressed):
            raise UnreadableError(
                "not_an_image", "The TIFF has a deep plane for each colour. Save it with interleaved colours."
            )
        if image is None or needs_opencv:
            del image
            plain = decode_deep(self._data, reduction)
        else:
            plain = eight_bit(image, reduction)
        # Pillow inverts only up to 8 bits.
        return ImageOps.invert(plain) if self._bits > 8 and self._colours == _WHITE_IS_ZERO else plain

    def _read_header(self) -> tuple[tuple[int, int], int]:
        tags = _first_directory(self._data)
        self._bits = int(np.max(tags.get(Tag.BitsPerSample, 1)))
        samples = int(tags.get(Tag.SamplesPerPixel, 1))
        self._deep_planes = self._bits > 8 and samples > 1 and tags.get(Tag.PlanarConfiguration) == 2
        self._compressed = tags.get(Tag.Compression, 1) != 1
        self._colours = tags.get(Tag.PhotometricInterpretation)
        # A decoder allocates a whole tile, which may be declared larger than the image.
        self._tile = int(tags.get(Tag.TileWidth, 0)), int(tags.get(Tag.TileLength, 0))
        check_size(*self._tile)
        self.size = int(tags[Tag.ImageWidth]), int(tags[Tag.ImageLength])
        if min(self.size) < 1:
            raise SyntaxError("The image has no pixels.")
        if self.peak_pixels(1) * self._bits * samples > _MAX_BITS:
            raise too_many_pixels()
        try:
            self._unread = self._open()
        except SyntaxError:
            if self._bits <= 8 or self._colours not in (_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB):
                raise UnreadableError(
                    "not_an_image", "The TIFF is damaged, or is camera raw data. Export it as a JPEG."
                ) from None
        self._pillow_reads = self._unread is not None
        return self.size[::-1] if tags.get(Tag.Orientation) in (5, 6, 7, 8) else self.size, 1


def _first_directory(data: bytes) -> ImageFileDirectory_v2:
    if data[3:4] == _BIG_TIFF:  # Pillow would read it as a plain TIFF, and find other tags than libtiff does.
        raise UnreadableError("not_an_image", "A big-endian BigTIFF cannot be read. Export it as a JPEG.")
    big = data[2:3] == _BIG_TIFF
    tags = ImageFileDirectory_v2(data[: 16 if big else 8])
    file = io.BytesIO(data)
    file.seek(start := tags.next)
    # Of a tag that is given twice, Pillow takes the last and libtiff the first, past every check.
    order = "<" if data.startswith(b"II") else ">"
    count, entry = (struct.Struct(order + each) for each in (("Q", "H18x") if big else ("H", "H10x")))
    entries = min(count.unpack_from(data, start)[0], 2**16 + 1)
    numbers = [entry.unpack_from(data, start + count.size + n * entry.size)[0] for n in range(entries)]
    sizes = [number for number in numbers if number in _SIZE_TAGS]
    if len(sizes) > len(set(sizes)) or entries > 2**16:
        raise SyntaxError("A size is given twice.")
    tags.load(file)
    if not all(number in tags for number in sizes):
        raise SyntaxError("A size cannot be read.")
    return tags
