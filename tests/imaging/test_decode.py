import base64
import io
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from scripts.harness.data import encode, orl_pixels
from tests.needs import shared
from volterrafaces.errors import TooLargeError, UnreadableError
from volterrafaces.imaging.decode import WORKING_PIXELS, open_photo
from volterrafaces.imaging.limits import MAX_BYTES

GREY = orl_pixels(1, 1)
KINDS = [
    ("PNG", "L"), ("PNG", "LA"), ("PNG", "P"), ("PNG", "RGBA"), ("JPEG", "RGB"), ("JPEG", "CMYK"),
    ("WEBP", "RGB"), ("AVIF", "RGB"), ("HEIF", "RGB"), ("TIFF", "RGB"), ("TIFF", "CMYK"), ("TIFF", "F"),
    ("BMP", "RGB"), ("GIF", "P"), ("PPM", "L"), ("MPO", "RGB"),
]  # fmt: skip


def saved(format, mode):
    buffer = io.BytesIO()
    image = Image.fromarray(GREY).convert(mode)
    if format == "HEIF":
        pillow_heif.from_pillow(image).save(buffer)
    else:
        image.save(buffer, format)
    return buffer.getvalue()


def distance(pixels, expected):
    grey = pixels if pixels.ndim == 2 else pixels.mean(axis=2)
    return abs(grey.astype(float) - expected).mean()


def png_declaring(width, height):
    data = encode(GREY)
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


@pytest.mark.parametrize(("format", "mode"), KINDS)
def test_every_format_gives_the_same_picture(format, mode):
    assert distance(open_photo(saved(format, mode)).pixels(), GREY) < 4


@pytest.mark.parametrize("format", ["PNG", "TIFF", "PPM"])
@pytest.mark.parametrize("white", [4095, 65535])
def test_deep_images_are_scaled_and_not_clipped(format, white):
    deep = (GREY / 255 * white).astype(np.uint16)
    assert distance(open_photo(encode(deep, format)).pixels(), GREY) < 1


def test_what_is_transparent_stays_unseen():
    layer = np.dstack([GREY, GREY, GREY, np.zeros_like(GREY)])
    assert open_photo(encode(layer)).pixels().min() == 255


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied_once(format, orientation):
    stored = [
        GREY, GREY[:, ::-1], GREY[::-1, ::-1], GREY[::-1],
        GREY.T, np.rot90(GREY), GREY[::-1, ::-1].T, np.rot90(GREY, -1),
    ][orientation - 1]  # fmt: skip
    exif = Image.Exif()
    exif[0x0112] = orientation
    photo = open_photo(encode(stored, format, exif=exif))
    assert (photo.width, photo.height) == (92, 112)
    assert distance(photo.pixels(), GREY) < 4


def test_damaged_exif_is_ignored():
    assert distance(open_photo(encode(GREY, "JPEG", exif=b"Exif\0\0junk")).pixels(), GREY) < 4


def test_every_sample_file_decodes_at_its_stated_size():
    paths = [path for path in shared("formats").glob("*/*") if "LICEN" not in path.name.upper()]
    assert len(paths) > 200
    for path in paths:
        photo = open_photo(path.read_bytes())
        pixels = photo.pixels()
        assert pixels.dtype == np.uint8
        assert pixels.shape in {(photo.height, photo.width), (photo.height, photo.width, 3)}, path.name


def test_a_jpeg_is_decoded_no_larger_than_needed():
    photo = open_photo(encode(np.zeros((800, 1600), np.uint8), "JPEG"))
    assert [photo.pixels(scale).shape[1] for scale in (0.1, 0.2, 1)] == [200, 400, 1600]


def test_a_huge_image_is_reduced_without_seams():
    ramp = np.linspace(0, 255, 4100).astype(np.uint8)[:, None].repeat(4100, axis=1)
    pixels = open_photo(encode(ramp, "PPM")).pixels()
    assert pixels.size <= WORKING_PIXELS
    assert abs(pixels.astype(int) - ramp[::2, ::2]).max() <= 1


@pytest.mark.parametrize(
    ("data", "code", "words"),
    [
        (b"", "empty_image", "empty"),
        (b"hello", "not_an_image", "JPEG"),
        (b"%PDF-1.7\n", "not_an_image", "PDF"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not_an_image", "JPEG"),
        (base64.b64encode(encode(GREY, "JPEG")), "not_an_image", "base64.*own bytes"),
        (b"data:image/png;base64," + base64.b64encode(encode(GREY)), "not_an_image", "base64.*own bytes"),
        (b'{\n  "file": "/9j/4AAQ"}', "not_an_image", "JSON.*own bytes"),
        (b"https://example.com/ada.jpg", "not_an_image", "never fetched"),
        (encode(GREY)[:20], "corrupt_image", "truncated"),
        (encode(GREY)[:2000], "corrupt_image", "truncated"),
        (encode(GREY, "JPEG")[:1200], "corrupt_image", "truncated"),
    ],
    ids=["empty", "text", "pdf", "eps", "base64", "data url", "json", "address", "png header", "png", "jpeg"],
)
def test_unreadable_bytes_get_their_cause(data, code, words):
    with pytest.raises(UnreadableError, match=words) as caught:
        open_photo(data).pixels()
    assert caught.value.code == code


@pytest.mark.parametrize("size", [(11_000, 11_000), (60_000, 60_000), (1, 10**8)])
def test_a_declared_size_is_refused_before_decoding(size):
    with pytest.raises(TooLargeError):
        open_photo(png_declaring(*size))


@pytest.mark.filterwarnings("error")
def test_the_limit_itself_is_accepted():
    assert open_photo(png_declaring(12_000, 10_000)).width == 12_000


def test_too_many_bytes_are_refused():
    with pytest.raises(TooLargeError, match="32 MiB"):
        open_photo(bytes(MAX_BYTES + 1))


def test_a_jpeg_of_endless_scans_is_refused():
    data = encode(np.zeros((2000, 2000), np.uint8), "JPEG", progressive=True)
    last_scan = data[data.rindex(b"\xff\xda") : -2]
    with pytest.raises(TooLargeError, match="scans"):
        open_photo(data[:-2] + last_scan * 5000 + data[-2:])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("format", "mode"), KINDS)
def test_damaged_files_give_pixels_or_a_domain_error(format, mode):
    rng = np.random.default_rng(0)
    original = np.frombuffer(saved(format, mode), np.uint8)
    for attempt in range(25):
        data = original[: rng.integers(1, len(original))] if attempt % 5 == 0 else original.copy()
        if attempt % 5:
            data[rng.integers(0, 300, 3)] = rng.integers(0, 256, 3)
        try:
            assert open_photo(data.tobytes()).pixels().dtype == np.uint8
        except (UnreadableError, TooLargeError) as error:
            assert error.code in {"not_an_image", "corrupt_image", "image_too_large"}
