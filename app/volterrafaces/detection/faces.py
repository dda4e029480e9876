"""A photo to its faces: found, aligned and cut out."""

import math
from pathlib import Path

import numpy as np

from volterrafaces.detection.base import Detector, FaceSquare
from volterrafaces.detection.builtin.search import BuiltinDetector
from volterrafaces.detection.choice import Search, choose
from volterrafaces.detection.crops import crop_likelihoods
from volterrafaces.detection.cutting import MAX_FACE_SIDE as MAX_FACE_SIDE
from volterrafaces.detection.cutting import cut_out
from volterrafaces.detection.yunet import YuNetDetector
from volterrafaces.imaging.decode import Photo, open_photo
from volterrafaces.imaging.quality import quality_of
from volterrafaces.imaging.resample import fit_within
from volterrafaces.imaging.types import Box, FaceImage, FoundFace, Framing
from volterrafaces.networks.loading import find_networks

MAX_CROP_SIDE = 128
# An image of this size has no room for a face that can be aligned, and a margin.
_NO_ROOM_SIDE = 40
# A face of this share of the image's mean side fills it.
_FILLS = 0.97
# The likelihood that an image is itself a face: enough where no detector can help, where the detector has
# found nothing, and to spare the search.
_POSSIBLE, _LIKELY, _SURE = 0.15, 0.5, 0.95
BUILTIN = BuiltinDetector()


def detector_for(models_dir: Path | None) -> Detector:
    """YuNet if its files are there by now, or else the built-in detector."""
    networks = find_networks(models_dir)
    return YuNetDetector(networks.yunet) if networks else BUILTIN


def find_faces(
    photo: Photo,
    framing: Framing,
    min_face: int | None = None,
    detector: Detector = BUILTIN,
    detail: int | None = None,
) -> list[FoundFace]:
    """The faces of a photo, largest first. `min_face` is the smallest to look for, in pixels.

    Among `photos`, a small image that is itself a face is taken whole, as all `crops` are.
    `detail` is for faces that will not be kept: the pixels across a face that their engine reads.
    """
    if framing == "crops":
        return [_taken_whole(photo)]
    longer = max(photo.width, photo.height)
    tight, loose = crop_likelihoods(photo.pixels()) if longer <= MAX_FACE_SIDE else (0, 0)
    if longer <= _NO_ROOM_SIDE:
        return [_taken_whole(photo)] if tight + loose > _POSSIBLE else []
    is_small = longer <= MAX_CROP_SIDE
    if is_small and tight > _SURE:
        return [_taken_whole(photo)]

    # The smallest needs the finest decode, which then serves the rest.
    squares = sorted(detector.detect(photo, min_face), key=lambda square: square.size)
    faces = [cut_out(photo, square, detector.name, detail) for square in squares]
    faces.sort(key=lambda face: face.box.area, reverse=True)
    if faces:
        is_face = is_small and (_fills(photo, faces[0]) or (tight > _LIKELY and not faces[0].aligned))
    else:
        is_face = tight + loose > _LIKELY if is_small else tight > _SURE
    return [_taken_whole(photo)] if is_face else faces


def _fills(photo: Photo, face: FoundFace) -> bool:
    """Whether the face leaves no margin to align it in. A small image's face is cut at its own scale."""
    assert face.image.alignment
    side = math.hypot(*face.image.alignment[:2])
    return not face.turn and side > _FILLS * math.sqrt(photo.width * photo.height)


def _taken_whole(photo: Photo) -> FoundFace:
    pixels = fit_within(photo.pixels(MAX_FACE_SIDE / max(photo.width, photo.height)), MAX_FACE_SIDE)
    # They may be the caller's own array, which may change after it is enrolled.
    return FoundFace(Box(0, 0, photo.width, photo.height), FaceImage(pixels.copy()))


def whole_face(photo: Photo) -> FoundFace:
    """An image that is known to be one upright face, aligned without a search."""
    square = FaceSquare(complex(photo.width, photo.height) / 2, min(photo.width, photo.height), 1.0)
    return cut_out(photo, square, None)


def infer_framing(photo: Photo) -> Framing:
    return "crops" if max(photo.width, photo.height) <= MAX_CROP_SIDE else "photos"


def central_face(data: bytes, framing: Framing = "photos") -> FaceImage | None:
    """The face that a labelled image file is about, if the built-in detector finds any."""
    photo = open_photo(data)
    faces = choose(find_faces(photo, framing), photo.width, photo.height, Search(pick="central"))
    return faces[0].image if faces else None


def warm_up(models_dir: Path | None) -> None:
    """Load the priors and compile the loops, so that the first request does not wait for them."""
    ramp = open_photo(np.add.outer(np.arange(120), np.arange(136)).astype(np.uint8))
    find_faces(ramp, "photos", detector=detector_for(models_dir))
    whole_face(ramp)
    wave = 10 * np.sin(np.arange(32) / 3)
    quality_of(FaceImage((128 + np.outer(wave, wave)).astype(np.uint8)))
