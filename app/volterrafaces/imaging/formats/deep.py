"""Colour of more than 8 bits a sample, of which Pillow reads the top byte or nothing."""

import cv2
import numpy as np
from PIL import Image

from volterrafaces.imaging.levels import samples_to_eight_bit


def uses_few_bits(top_bytes: Image.Image) -> bool:
    """Whether 16-bit colour holds 14 bits or fewer, so that its top bytes are nearly black."""
    return top_bytes.mode in ("RGB", "RGBA") and np.array(top_bytes.getextrema())[:3].max() < 64


def decode_deep(data: bytes, reduction: int) -> Image.Image:
    """Only for a PNG or TIFF whose size has been checked: OpenCV's own limit is far higher."""
    samples = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None:
        raise OSError("OpenCV cannot decode the file.")
    return samples_to_eight_bit(samples, reduction)
