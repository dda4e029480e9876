import io

import numpy as np
import pytest
from PIL import Image

from scripts.harness.data import encode, orl_pixels
from tests.imaging.scenes import faces_in, portrait
from volterrafaces.imaging.draw import BLUE, ORANGE, annotate, draw_kernels, draw_votes
from volterrafaces.imaging.render import CANONICAL_LANDMARKS, render
from volterrafaces.imaging.store import decode_png, encode_png, thumbnail
from volterrafaces.imaging.types import Box, FaceImage

GREY = orl_pixels(1, 1)


def opened(data, format):
    return np.asarray(Image.open(io.BytesIO(data), formats=[format]))


def near(pixels, colour):
    return abs(pixels.astype(int) - colour).max(axis=-1) < 60


def test_a_crop_of_the_right_size_is_unchanged():
    assert np.array_equal(render(FaceImage(GREY), 92, 112), GREY)


def test_an_alignment_selects_exactly_its_square():
    assert np.array_equal(render(FaceImage(GREY, (40, 0, 10, 20)), 40), GREY[20:60, 10:50])
    assert np.array_equal(render(FaceImage(GREY, (0, 40, 50, 20)), 40), np.rot90(GREY[20:60, 10:50]))
    assert np.array_equal(render(FaceImage(GREY, (40, 0, 20, 20)), 60, zoom=1.5), GREY[10:70, 10:70])


@pytest.mark.parametrize("alignment", [None, (150, 20, 60, 30)])
def test_fine_stripes_do_not_alias(alignment):
    stripes = np.tile(np.array([0, 255], np.uint8), (250, 125))
    assert render(FaceImage(stripes, alignment), 32).std() < 16


def test_the_eyes_are_where_the_canonical_frame_says():
    eyes = np.reshape(CANONICAL_LANDMARKS[:4], (2, 2, 2)).mean(axis=1)
    assert eyes == pytest.approx(np.array([(0.3, 0.36), (0.7, 0.36)]))


@pytest.mark.parametrize("shape", [(5, 7), (5, 7, 3)])
def test_stored_pixels_come_back_exactly(shape):
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert np.array_equal(decode_png(encode_png(pixels)), pixels)


def test_thumbnails_fit_their_size():
    assert opened(thumbnail(faces_in(encode(portrait()))[0].image, 64), "JPEG").shape == (64, 64)
    assert opened(thumbnail(FaceImage(GREY), 56), "JPEG").shape == (56, 46)


def test_votes_are_drawn_where_they_were_cast():
    picture = opened(
        draw_votes(FaceImage(GREY), [(0, 0, 0.5, 1, True, 1), (0.5, 0, 0.5, 1, False, 1)]), "PNG"
    )
    left, right = np.hsplit(picture[: picture.shape[1]], 2)
    assert near(left, BLUE).any() and not near(left, ORANGE).any()
    assert near(right, ORANGE).any() and not near(right, BLUE).any()


def test_kernels_show_their_signs():
    kernels = np.zeros((2, 3, 2, 3, 3))
    kernels[:, :, 0], kernels[:, :, 1] = 1, -1
    first, second = np.hsplit(opened(draw_kernels(kernels), "PNG"), 2)
    assert near(first, BLUE).mean() > 0.7 and near(second, ORANGE).mean() > 0.7


def test_boxes_are_drawn_on_a_reduced_photo():
    labels = [(Box(400, 400, 800, 800), "Иван\n<b>", True), (Box(3000, 0, 800, 800), "", False)]
    picture = opened(annotate(encode(np.zeros((2048, 4096), np.uint8), "JPEG"), labels), "JPEG")
    assert picture.shape == (1024, 2048, 3)
    assert near(picture[400, 203], BLUE) and near(picture[200, 1503], ORANGE)
