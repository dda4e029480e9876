"""Pixels to the bytes that are stored or shown, and back."""

import io

import numpy as np
from PIL import Image

from volterrafaces.imaging.render import reframe
from volterrafaces.imaging.resample import fit_within
from volterrafaces.imaging.types import FaceImage, Pixels

THUMBNAIL_ZOOM = 1.5


def encode_png(pixels: Pixels) -> bytes:
    return _encode(pixels, "PNG", compress_level=1)


def encode_jpeg(pixels: Pixels) -> bytes:
    return _encode(pixels, "JPEG", quality=88)


def decode_png(data: bytes) -> Pixels:
    """The inverse of `encode_png`. Uploads go through `open_photo` instead."""
    return np.asarray(Image.open(io.BytesIO(data), formats=("PNG",)))


def thumbnail(face: FaceImage, size: int) -> bytes:
    """A JPEG of the head, `size` pixels square. A crop keeps its shape, and is never enlarged."""
    if face.alignment is None:
        return encode_jpeg(fit_within(face.pixels, size))
    return encode_jpeg(reframe(face.pixels, face.alignment, size, size, THUMBNAIL_ZOOM))


def _encode(pixels: Pixels, kind: str, **options: int) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, kind, **options)
    return buffer.getvalue()
