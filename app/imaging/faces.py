"""A photo to its faces: found, aligned and cut out."""

import threading
from collections.abc import Sequence
from typing import Literal

import dlib
import numpy as np

from app.imaging.decode import Photo
from app.imaging.resample import fit_within, resize, to_grey, warp
from app.imaging.types import Box, FaceImage, FoundFace, Framing

MAX_FACE_SIDE = 256
MAX_CROP_SIDE = 128
_local = threading.local()


def infer_framing(photo: Photo) -> Framing:
    return "crops" if max(photo.width, photo.height) <= MAX_CROP_SIDE else "photos"


def pick_face(faces: Sequence[FoundFace], photo: Photo, how: Literal["largest", "central"]) -> FoundFace:
    if how == "largest":
        return max(faces, key=lambda face: face.box.width * face.box.height)
    return min(
        faces,
        key=lambda f: abs(
            complex(2 * f.box.x + f.box.width - photo.width, 2 * f.box.y + f.box.height - photo.height)
        ),
    )


def warm_up() -> None:
    """Load the detector."""


def find_faces(photo: Photo, framing: Framing, min_face: int | None = None) -> list[FoundFace]:
    if framing == "crops":
        pixels = fit_within(photo.pixels(MAX_FACE_SIDE / max(photo.width, photo.height)), MAX_FACE_SIDE)
        return [FoundFace(Box(0, 0, photo.width, photo.height), FaceImage(pixels))]
    if not hasattr(_local, "hog"):
        _local.hog = dlib.get_frontal_face_detector()
    scale = min(80 / (min_face or min(photo.width, photo.height) / 6), 1500 / max(photo.width, photo.height))
    pixels = resize(photo.pixels(scale), max(int(photo.width * scale), 1), max(int(photo.height * scale), 1))
    faces = []
    for r in _local.hog(np.ascontiguousarray(to_grey(pixels)), 0):
        step = r.width() / 128
        cut = warp(pixels, complex(r.left(), r.top()) - 64 * step * (1 + 1j), step, step * 1j, 256, 256)
        x, y = max(int(r.left() / scale), 0), max(int(r.top() / scale), 0)
        w, h = min(int(r.right() / scale), photo.width) - x, min(int(r.bottom() / scale), photo.height) - y
        faces.append(FoundFace(Box(x, y, w, h), FaceImage(cut, (128.0, 0.0, 64.0, 54.0))))
    return sorted(faces, key=lambda face: -face.box.width * face.box.height)
