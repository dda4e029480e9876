"""What tells one image from another, so that a repeat is known."""

import hashlib
from os import PathLike
from pathlib import Path

import numpy as np

from volterrafaces.imaging.decode import ImageInput


def digest_of(image: ImageInput) -> str:
    """The SHA-256 of a file's bytes, or of the pixels of an image that is no file."""
    if isinstance(image, str | PathLike):
        image = Path(image).expanduser().read_bytes()
    return hashlib.sha256(
        image if isinstance(image, bytes | bytearray | memoryview) else np.asarray(image).tobytes()
    ).hexdigest()
