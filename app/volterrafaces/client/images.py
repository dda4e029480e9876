"""An image of any kind as the bytes of a file."""

import io
import os
from typing import TYPE_CHECKING, Any

from volterrafaces.client.connection import given
from volterrafaces.errors import TooLargeError
from volterrafaces.imaging.limits import MAX_BYTES

if TYPE_CHECKING:
    from volterrafaces.imaging.decode import ImageInput

# The PNG of this many pixels is within MAX_BYTES, whatever they show.
_LOSSLESS_PIXELS = 10_000_000


def file_of(image: "ImageInput") -> bytes:
    """A file goes as it is, so that the service knows it when it is sent again."""
    data = bytes(image) if isinstance(image, bytes | bytearray | memoryview) else _read_or_encode(image)
    if len(data) > MAX_BYTES:
        raise TooLargeError("image_too_large", f"The image is larger than {MAX_BYTES >> 20} MiB.")
    return data


def frame_of(image: "ImageInput") -> bytes:
    """As `file_of`, but pixels go as a JPEG, which is several times quicker to make and to read."""
    from volterrafaces.imaging.decode import open_photo
    from volterrafaces.imaging.store import encode_jpeg

    is_file = isinstance(image, bytes | bytearray | memoryview | str | os.PathLike)
    return file_of(image) if is_file else encode_jpeg(open_photo(image).pixels())


def question(image: "ImageInput", **params: Any) -> dict[str, Any]:
    """The options of a request about one image."""
    return {"content": file_of(image), "params": given(**params)}


def _read_or_encode(image: "ImageInput") -> bytes:
    from PIL import Image

    from volterrafaces.imaging.decode import open_photo, read_file
    from volterrafaces.imaging.store import encode_png

    if isinstance(image, str | os.PathLike):
        return read_file(image)
    photo = open_photo(image)
    if photo.width * photo.height <= _LOSSLESS_PIXELS:
        return encode_png(photo.pixels())
    # Huge pictures come reduced, and the boxes must still be in the caller's pixels.
    file = io.BytesIO()
    Image.fromarray(photo.pixels()).resize((photo.width, photo.height)).save(file, "JPEG", quality=95)
    return file.getvalue()
