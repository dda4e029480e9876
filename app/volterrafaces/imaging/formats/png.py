"""PNG: metadata of any size, before or after the pixels, and 16-bit colour."""

import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from PIL import Image, ImageFile

from volterrafaces.errors import TooLargeError
from volterrafaces.imaging.formats.base import EncodedImage
from volterrafaces.imaging.formats.deep import decode_deep, uses_few_bits
from volterrafaces.imaging.levels import eight_bit

_SIGNATURE_BYTES = 8
_BIT_DEPTH_AT = 24
_PIXEL_CHUNKS = (b"PLTE", b"tRNS", b"IDAT", b"IEND")
_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
_ORIENTATION_TEXTS = ("Raw profile type exif", "XML:com.adobe.xmp")
_MAX_TEXT_BYTES = 4 << 20
# Encoders write chunks of 8 KiB or more, or at the least one a row.
_MAX_CHUNKS = 100_000


class Png(EncodedImage):
    """Pillow sees only the chunks that make the picture: it refuses a file for a large or damaged other."""

    def decode(self, reduction: int) -> Image.Image:
        image = self._loaded()
        if self._data[_BIT_DEPTH_AT] == 16 and uses_few_bits(image):
            del image
            return decode_deep(self._split()[0], reduction)
        return eight_bit(image, reduction)

    def _open(self) -> ImageFile.ImageFile:
        picture, metadata = self._split()
        image = self._opener(io.BytesIO(picture), "")
        image.info |= metadata
        return image

    def _split(self) -> tuple[bytes, dict[Any, Any]]:
        """The file without its metadata, and the part of that which may give an orientation."""
        kept: list[bytes | memoryview] = [self._data[:_SIGNATURE_BYTES]]
        metadata: dict[str, Any] = {}
        for kind, chunk in _chunks(self._data):
            body = chunk[8:-4]
            # The header counts only as the first chunk, so that every decoder finds the same size.
            if kind in _PIXEL_CHUNKS or len(kept) == 1:
                kept.append(chunk)
            elif kind == b"eXIf":
                metadata["exif"] = bytes(body[:_MAX_TEXT_BYTES])
            elif kind in _TEXT_CHUNKS:
                key = bytes(body[:80]).partition(b"\0")[0].decode("latin-1")
                if key in _ORIENTATION_TEXTS and key not in metadata:
                    metadata[key] = _text(kind, bytes(body[len(key) + 1 : _MAX_TEXT_BYTES]))
        return b"".join(kept), metadata


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    start = _SIGNATURE_BYTES
    for _ in range(_MAX_CHUNKS):
        if start + 8 > len(data):
            return
        length, kind = struct.unpack_from(">I4s", data, start)
        yield kind, memoryview(data)[start : (start := start + length + 12)]
        if kind == b"IEND":
            return
    raise TooLargeError("image_too_large", f"The PNG has more than {_MAX_CHUNKS:,} chunks.")


def _text(kind: bytes, content: bytes) -> str:
    """The start of a text chunk's text, from what follows its keyword."""
    packed = kind == b"zTXt" or (kind == b"iTXt" and content.startswith(b"\1"))
    if kind != b"tEXt":
        content = content[1:] if kind == b"zTXt" else content[2:].split(b"\0", 2)[-1]
    if packed:
        with suppress(zlib.error):
            content = zlib.decompressobj().decompress(content, _MAX_TEXT_BYTES)
    return content.decode("latin-1")
