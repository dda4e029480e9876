"""Which faces would harm a gallery, and which images hold nothing to recognise."""

from app.errors import InvalidError
from app.imaging.render import render
from app.imaging.types import FaceImage, FoundFace

MIN_SIDE = 16


def check_enrollable(face: FoundFace) -> None:
    if min(face.box.width, face.box.height) < MIN_SIDE:
        raise InvalidError("face_too_small", f"The face is under {MIN_SIDE} pixels across.")
    if is_featureless(face.image):
        raise InvalidError("face_blank", "The image is blank, nearly black, or only noise.")


def is_featureless(image: FaceImage) -> bool:
    pixels = render(image, 32).astype(float)
    return bool(pixels.std() < 1 or (pixels[1:] - pixels[:-1]).var() > 1.6 * pixels.var())
