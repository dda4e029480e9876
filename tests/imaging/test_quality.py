from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.io import loadmat

from scripts.harness.data import encode, orl_pixels
from tests.imaging.scenes import faces_in, portrait
from tests.needs import shared
from volterrafaces.detection.builtin.proposals import looks_aligned
from volterrafaces.detection.faces import find_faces
from volterrafaces.detection.landmarks import locate, similarity
from volterrafaces.errors import InvalidError
from volterrafaces.imaging.decode import open_photo
from volterrafaces.imaging.quality import check_enrollable, is_featureless
from volterrafaces.imaging.resample import resize
from volterrafaces.imaging.types import Box, FaceImage, FoundFace


def crop(pixels):
    return FoundFace(Box(0, 0, pixels.shape[1], pixels.shape[0]), FaceImage(pixels))


def refusal(face):
    try:
        check_enrollable(face)
    except InvalidError as error:
        return error.code
    return None


@pytest.mark.parametrize("size", [(92, 112), (32, 32), (24, 24)])
def test_all_of_orl_is_enrollable(size):
    crops = [resize(orl_pixels(person, shot), *size) for person in range(1, 41) for shot in range(1, 11)]
    assert {refusal(crop(pixels)) for pixels in crops} == {None}


@pytest.mark.parametrize(
    ("name", "side", "nearly_black"),
    [("YaleB_32x32", 32, 12), ("PIE_32x32_from_jpeg", 32, 0), ("Yale_64x64", 64, 0)],
)
def test_hard_light_is_no_reason_to_refuse(name, side, nearly_black):
    rows = loadmat(shared(f"crops/{name}.mat"))["fea"].astype(np.uint8)
    if name.startswith("PIE"):
        rows = np.delete(rows, 8997, axis=0)  # A white wedge on black, with no face in it.
    visible = rows[np.argsort(rows.mean(axis=1))[nearly_black:]]
    assert {refusal(crop(row.reshape(side, side, order="F"))) for row in visible} == {None}


@pytest.mark.parametrize("side", [24, 32, 100, 600])
@pytest.mark.parametrize("format", ["PNG", "JPEG"])
def test_blank_and_noise_are_featureless(side, format):
    rng = np.random.default_rng(0)
    for pixels in (
        np.zeros((side, side)),
        np.full((side, side, 3), 200),
        np.tile(np.linspace(0, 255, side), (side, 1)),
        255 * (np.indices((side, side))[1] > side / 2),
        200 * np.tri(side),
        rng.integers(0, 256, (side, side, 3)),
        rng.normal(30, 6, (side, side)),
    ):
        (face,) = find_faces(open_photo(encode(pixels.astype(np.uint8), format)), "crops")
        assert is_featureless(face.image)
        assert refusal(face) == "face_blank"


def test_a_single_pixel_is_featureless():
    assert is_featureless(FaceImage(np.zeros((1, 1), np.uint8)))


def test_a_tiny_face_is_refused():
    assert refusal(crop(resize(orl_pixels(1, 1), 12, 12))) == "face_too_small"


def test_a_blurred_face_is_refused_and_a_soft_one_is_not():
    assert refusal(crop(cv2.GaussianBlur(orl_pixels(1, 1), (0, 0), 5))) == "face_blurred"
    assert refusal(crop(cv2.GaussianBlur(orl_pixels(1, 1), (0, 0), 1.5))) is None


def test_a_face_that_was_not_aligned_is_refused():
    (face,) = faces_in(encode(portrait()))
    assert refusal(face) is None
    assert refusal(replace(face, aligned=False)) == "alignment_failed"


def test_landmarks_that_miss_the_face_are_noticed():
    grey = portrait()
    assert looks_aligned(grey, *similarity(locate(grey, 130 + 135j, 120)))
    assert not looks_aligned(grey, *similarity(locate(grey, 220 + 200j, 120)))
