"""Which format a file is, by its bytes, or why it cannot be read."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image

from volterrafaces.errors import ProductError, TooLargeError, UnreadableError
from volterrafaces.imaging.formats.base import EncodedImage
from volterrafaces.imaging.formats.jpeg import Jpeg
from volterrafaces.imaging.formats.png import Png
from volterrafaces.imaging.formats.tiff import Tiff
from volterrafaces.imaging.limits import MAX_BYTES, too_many_pixels

# Only these decoders, and HEIF's, see uploads. Some of Pillow's others run programs or are rarely audited.
_FORMATS = {"JPEG": Jpeg, "PNG": Png, "TIFF": Tiff} | dict.fromkeys(
    ("PPM", "WEBP", "GIF", "BMP", "AVIF"), EncodedImage
)
_BYTES_NOT_TEXT = "Send the image file's own bytes, as with curl -F file=@photo.jpg."
_OTHER_FILES = {
    rb"%PDF": "The file is a PDF, not an image. Export the page as a JPEG.",
    rb'[\[{]\s*["{]': f"This is JSON, not an image. {_BYTES_NOT_TEXT}",
    rb'(\w+=|")?(data:[^,]*;base64,|[\w+/%\r\n-]{64})': f"This is base64, not an image. {_BYTES_NOT_TEXT}",
    rb"https?://": f"This is an address, and addresses are never fetched. {_BYTES_NOT_TEXT}",
}


def open_file(data: bytes) -> EncodedImage:
    if not data:
        raise UnreadableError("empty_image", "The file is empty.")
    if len(data) > MAX_BYTES:
        raise TooLargeError("image_too_large", f"The file is larger than {MAX_BYTES // 2**20} MiB.")
    Image.init()
    boxed = data[4:8] == b"ftyp"
    with domain_errors():
        for name, kind in _FORMATS.items():
            opener, accepts = Image.OPEN[name]
            if accepts and accepts(data[:16]) is True:
                try:
                    return kind(data, opener)
                except SyntaxError:
                    if not boxed:  # AVIF and HEIF share some signatures.
                        raise
        if boxed and (heif := _open_heif(data)):
            return heif
    raise UnreadableError("not_an_image", _what_else(data))


def _open_heif(data: bytes) -> EncodedImage | None:
    import pillow_heif  # Slow to import, and seldom needed.

    is_image = pillow_heif.get_file_mimetype(data) or data[8:11] == b"avi"
    return EncodedImage(data, pillow_heif.HeifImageFile) if is_image else None


def _what_else(data: bytes) -> str:
    start = data[:256].removeprefix(b"\xef\xbb\xbf").lstrip()
    return next(
        (message for pattern, message in _OTHER_FILES.items() if re.match(pattern, start)),
        "The file is not a JPEG, PNG, WebP, HEIC, AVIF, TIFF, BMP, GIF or PGM/PPM image.",
    )


@contextmanager
def domain_errors() -> Iterator[None]:
    try:
        yield
    except ProductError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning, MemoryError):
        raise too_many_pixels() from None
    except Exception as error:  # On damaged files, decoders raise nearly every built-in type.
        raise UnreadableError("corrupt_image", "The image is truncated or damaged.") from error
