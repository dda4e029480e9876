"""Pixels to the bytes that are stored or shown, and back."""

import io

import cv2
import numpy as np
from PIL import Image

from volterrafaces.imaging.render import reframe
from volterrafaces.imaging.resample import fit_within
from volterrafaces.imaging.types import FaceImage, Pixels

THUMBNAIL_ZOOM = 1.5
# On faces, this is as small as Pillow's quickest, and takes under half the time.
_QUICK_PNG = (
    *(cv2.IMWRITE_PNG_COMPRESSION, 1),
    *(cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_RLE),
    *(cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_UP),
)


def encode_png(pixels: Pixels) -> bytes:
    blue_first = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".png", blue_first, _QUICK_PNG)[1].tobytes()


def encode_jpeg(pixels: Pixels) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=88)
    return buffer.getvalue()


def decode_png(data: bytes) -> Pixels:
    """The inverse of `encode_png`. Uploads go through `open_photo` instead."""
    return np.asarray(Image.open(io.BytesIO(data), formats=("PNG",)))


def thumbnail(face: FaceImage, size: int) -> bytes:
    """A JPEG of the head, `size` pixels square. A crop keeps its shape, and is never enlarged."""
    if face.alignment is None:
        return encode_jpeg(fit_within(face.pixels, size))
    return encode_jpeg(reframe(face.pixels, face.alignment, size, size, THUMBNAIL_ZOOM))
