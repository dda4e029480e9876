"""Files as cameras, scanners and editors really write them."""

import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from scripts.harness.data import encode, orl_pixels
from volterrafaces.errors import TooLargeError, UnreadableError
from volterrafaces.imaging.decode import open_photo

GREY = orl_pixels(1, 1)
COLOUR = np.dstack([GREY, GREY // 2, GREY // 3])
JPEGS = {
    "baseline": {},
    "progressive": {"progressive": True},
    "restarts": {"restart_marker_rows": 1},
    "optimised": {"optimize": True, "subsampling": 0},
}


def distance(data, expected):
    return abs(open_photo(data).pixels().astype(float) - expected).mean()


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def png_with(pixels, extra, at_end=False):
    data = encode(pixels)
    at = len(data) - 12 if at_end else 33
    return data[:at] + extra + data[at:]


def tiff(samples, colours, extra=(), planar=False):
    """An uncompressed TIFF, in the byte order of `samples`."""
    order = ">" if samples.dtype.byteorder == ">" else "<"
    height, width, count = np.atleast_3d(samples).shape
    strips = [samples[..., n].tobytes() for n in range(count)] if planar else [samples.tobytes()]
    starts = [8 + n * len(strips[0]) for n in range(len(strips))]
    tags = [
        (256, [width]), (257, [height]), (258, [8 * samples.itemsize] * count), (259, [1]), (262, [colours]),
        (273, starts), (277, [count]), (278, [height]), (279, [len(each) for each in strips]),
        (284, [1 + planar]), (339, [3 if samples.dtype.kind == "f" else 1] * count), *extra,
    ]  # fmt: skip
    body, entries = b"".join(strips), b""
    for tag, values in sorted(tags, key=lambda each: each[0]):
        entries += struct.pack(
            order + "HHII", tag, 4, len(values), 8 + len(body) if values[1:] else values[0]
        )
        body += struct.pack(f"{order}{len(values)}I", *values)
    head = (b"MM" if order == ">" else b"II") + struct.pack(order + "HI", 42, 8 + len(body))
    return head + body + struct.pack(order + "H", len(tags)) + entries + bytes(4)


@pytest.mark.parametrize("options", JPEGS.values(), ids=JPEGS)
@pytest.mark.parametrize("pixels", [GREY, COLOUR], ids=["grey", "colour"])
@pytest.mark.parametrize("scale", [1, 0.1])
def test_a_jpeg_needs_no_end_marker_but_does_need_its_pixels(options, pixels, scale):
    data = encode(pixels, "JPEG", **options)
    for missing in (1, 2):
        assert np.array_equal(open_photo(data[:-missing]).pixels(scale), open_photo(data).pixels(scale))
    for share in (0.3, 0.45, 0.6):
        with pytest.raises(UnreadableError, match="truncated"):
            open_photo(data[: int(len(data) * share)]).pixels(scale)


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("alpha", [False, True])
def test_colour_in_16_bits_is_scaled_by_the_bits_that_it_uses(suffix, bits, alpha):
    deep = (COLOUR[..., ::-1] / 255 * (2**bits - 1)).round().astype(np.uint16)
    if alpha:
        deep = np.dstack([deep, np.full(GREY.shape, 65535, np.uint16)])
    assert distance(cv2.imencode(suffix, deep)[1].tobytes(), COLOUR) < 1


@pytest.mark.parametrize("pixels", [GREY, COLOUR], ids=["grey", "colour"])
@pytest.mark.parametrize(("kind", "white"), [("<f4", 1), (">f4", 1), ("<f8", 1), ("<f4", 255)])
def test_a_float_tiff_may_overshoot_its_white(pixels, kind, white):
    samples = (pixels / 255 * white).astype(kind)
    samples[:2] = 1.04 * white
    expected = pixels.copy()
    expected[:2] = 255
    assert distance(tiff(samples, 1 if pixels.ndim == 2 else 2), expected) < 1


@pytest.mark.parametrize(("kind", "white"), [("u1", 255), ("<u2", 65535), (">u2", 65535), ("<f4", 1)])
def test_a_tiff_whose_zero_is_white_is_no_negative(kind, white):
    assert distance(tiff(((255 - GREY) / 255 * white).astype(kind), 0), GREY) < 1


@pytest.mark.parametrize(("kind", "white"), [("<u2", 4095), ("<f4", 1)])
def test_a_deep_tiff_is_set_upright_and_never_scrambled(kind, white):
    samples = (COLOUR / 255 * white).astype(kind)
    turned = tiff(np.rot90(samples), 2, [(274, [6])])
    assert (open_photo(turned).width, open_photo(turned).height) == (92, 112)
    assert distance(turned, COLOUR) < 1
    with pytest.raises(UnreadableError, match="interleaved"):
        open_photo(tiff(samples, 2, planar=True)).pixels()


def test_a_tiff_cannot_hide_its_size():
    samples = COLOUR.astype("<f4")
    with pytest.raises(UnreadableError):
        open_photo(tiff(samples, 2, [(256, [92])]))
    with pytest.raises(UnreadableError, match="BigTIFF"):
        open_photo(b"MM\0+" + tiff(samples.astype(">f4"), 2)[4:])
    with pytest.raises(TooLargeError):
        open_photo(tiff(samples, 2, [(322, [16_000]), (323, [16_000])]))


@pytest.mark.parametrize("at_end", [False, True])
@pytest.mark.parametrize(
    "extra",
    [
        chunk(b"iCCP", b"profile\0\0" + zlib.compress(bytes(3 << 20))),
        chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(b" " * (9 << 20))),
        chunk(b"zTXt", b"Raw profile type exif\0\0damaged"),
        chunk(b"tEXt", b"Comment\0a wrong checksum")[:-1] + b"!",
    ],
    ids=["icc", "xmp", "damaged exif", "checksum"],
)
def test_large_or_damaged_metadata_is_no_reason_to_refuse_a_png(extra, at_end):
    assert distance(png_with(GREY, extra, at_end), GREY) == 0


@pytest.mark.parametrize("at_end", [False, True])
def test_a_png_is_set_upright_wherever_its_orientation_is(at_end):
    exif = Image.Exif()
    exif[0x0112] = 6
    raw = f"\nexif\n{len(exif.tobytes()):8}\n{exif.tobytes().hex()}\n".encode()
    for extra in (
        chunk(b"eXIf", exif.tobytes()[6:]),
        chunk(b"tEXt", b"Raw profile type exif\0" + raw),
        chunk(b"zTXt", b"Raw profile type exif\0\0" + zlib.compress(raw)),
        chunk(b"iTXt", b'XML:com.adobe.xmp\0\0\0\0\0<rdf:Description tiff:Orientation="6"/>'),
    ):
        assert distance(png_with(np.rot90(GREY), extra, at_end), GREY) == 0


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("kind", "white"), [("<u2", 4095), ("<f4", 1)])
def test_a_damaged_deep_tiff_gives_pixels_of_its_stated_size_or_a_domain_error(kind, white):
    rng = np.random.default_rng(0)
    original = np.frombuffer(tiff((COLOUR[:20, :30] / 255 * white).astype(kind), 2), np.uint8)
    for _ in range(200):
        data = original.copy()
        data[-rng.integers(1, 140)] = rng.integers(0, 256)
        try:
            photo = open_photo(data.tobytes())
            assert photo.width * photo.height > 10**6 or photo.pixels().shape[:2] == (
                photo.height,
                photo.width,
            )
        except (UnreadableError, TooLargeError) as error:
            assert error.code in {"not_an_image", "corrupt_image", "image_too_large"}
