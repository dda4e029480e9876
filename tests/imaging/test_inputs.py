import io
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from scripts.harness.data import encode, orl_pixels
from volterrafaces.errors import InvalidError, TooLargeError, UnreadableError
from volterrafaces.imaging.decode import WORKING_PIXELS, open_photo

GREY = orl_pixels(1, 1)
COLOUR = np.dstack([GREY, GREY // 2, GREY // 3])


@pytest.mark.parametrize("pixels", [GREY, COLOUR], ids=["grey", "colour"])
def test_a_path_bytes_a_pillow_image_and_an_array_are_one_picture(pixels, tmp_path):
    data, path = encode(pixels), tmp_path / "ada"
    path.write_bytes(data)
    for image in (path, str(path), data, bytearray(data), memoryview(data), Image.fromarray(pixels), pixels):
        photo = open_photo(image)
        assert (photo.width, photo.height) == (92, 112)
        assert np.array_equal(photo.pixels(), pixels)


def test_an_array_is_not_copied_unless_its_layout_needs_it():
    assert open_photo(COLOUR).pixels(0.1) is COLOUR
    assert open_photo(COLOUR[..., ::-1]).pixels().flags.c_contiguous
    assert np.array_equal(open_photo(GREY[..., None]).pixels(), GREY)


def test_a_huge_array_is_reduced_and_keeps_its_size():
    photo = open_photo(np.zeros((4100, 4100), np.uint8))
    assert photo.pixels().size <= WORKING_PIXELS < photo.width * photo.height


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_a_pillow_image_is_set_upright_once_however_often_it_is_given(format):
    exif = Image.Exif()
    exif[0x0112] = 6
    image = Image.open(io.BytesIO(encode(np.rot90(COLOUR), format, exif=exif)))
    for given in (image, image, image.copy()):
        assert abs(open_photo(given).pixels(0.1).astype(int) - COLOUR).mean() < 4


@pytest.mark.parametrize(
    ("image", "error", "words"),
    [
        (GREY / 255, InvalidError, "float64"),
        (COLOUR.transpose(2, 0, 1), InvalidError, r"\(3, 112, 92\)"),
        (GREY.ravel(), InvalidError, "shape"),
        (None, InvalidError, "not NoneType"),
        ([GREY], InvalidError, "not list"),
        (GREY[:0], UnreadableError, "no pixels"),
        ("nowhere/ada.jpg", UnreadableError, "nowhere/ada.jpg.*No such file"),
        (".", UnreadableError, "directory"),
        ("a\0b", UnreadableError, "no valid path"),
        (np.broadcast_to(np.uint8(0), (11_000, 11_000)), TooLargeError, "megapixels"),
        (Image.new("1", (70_000, 1)), TooLargeError, "a side"),
    ],
)
def test_anything_else_is_refused_with_its_cause(image, error, words):
    with pytest.raises(error, match=words):
        open_photo(image)


def test_reading_images_changes_no_global_setting():
    script = """
import io, warnings, cv2, pillow_heif
from PIL import Image, ImageFile, PngImagePlugin
def settings():
    return (Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES, PngImagePlugin.MAX_TEXT_CHUNK,
            "HEIF" in Image.OPEN, pillow_heif.options.THUMBNAILS, cv2.getNumThreads(), list(warnings.filters))
before = settings()
from volterrafaces.imaging.decode import open_photo
pillow_heif.from_pillow(Image.new("RGB", (64, 64))).save(file := io.BytesIO())
assert open_photo(file.getvalue()).pixels().shape == (64, 64, 3)
assert settings() == before
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
