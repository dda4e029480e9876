"""Image bytes to upright 8-bit pixels, decoded only when and as large as they are needed."""

import io
import math
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, UnidentifiedImageError

from volterrafaces.errors import ProductError, TooLargeError, UnreadableError
from volterrafaces.imaging.limits import MAX_BYTES
from volterrafaces.imaging.types import Pixels

MAX_PIXELS = 120_000_000
# Decoders keep a pointer for each row, so a very thin image costs far more than its pixels.
MAX_SIDE = 65_535
# Larger images are reduced as they are decoded: no face in them needs more.
WORKING_PIXELS = 16_000_000

# Only these decoders see uploads. Some of Pillow's others run programs or are rarely audited.
FORMATS = ("PNG", "JPEG", "PPM", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF")

_MAX_SCANNED_PIXELS = 64 * MAX_PIXELS
_STRIP_PIXELS = 2_000_000
_BACKDROP = 255
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

# Huge images take turns, so that peak memory does not grow with the number of requests.
_huge_decode = threading.Lock()

Image.init()
pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
# Pillow checks sizes that turn up during decoding too. Its default would refuse photos that we accept.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.simplefilter("error", Image.DecompressionBombWarning)


class Photo:
    """An uploaded image. `width` and `height` are those of the upright, full-size image."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._decoded: tuple[int, Pixels] | None = None
        with _domain_errors():
            image = _open(data)
            self._orientation = _orientation(image)
        self._unread: Image.Image | None = image
        self._scalable = image.format in ("JPEG", "MPO")
        self.width, self.height = image.size[::-1] if self._orientation >= 5 else image.size

    def pixels(self, scale: float = 1.0) -> Pixels:
        """Upright (h, w) grey or (h, w, 3) RGB, of at least `scale` times the size, within WORKING_PIXELS."""
        reduction = self._reduction(scale)
        if self._decoded is None or self._decoded[0] > reduction:
            is_huge = self.width * self.height > WORKING_PIXELS
            with _huge_decode if is_huge else nullcontext(), _domain_errors():
                self._decoded = reduction, self._decode(reduction)
        return self._decoded[1]

    def _reduction(self, scale: float) -> int:
        least = math.ceil(math.sqrt(self.width * self.height / WORKING_PIXELS))
        if not self._scalable:
            return least
        return next((n for n in (8, 4, 2) if n * scale <= 1 or n < 2 * least), 1)

    def _decode(self, reduction: int) -> Pixels:
        image, self._unread = self._unread or _open(self._data), None
        if self._scalable and reduction > 1:
            image.draft(None, (max(image.width // reduction, 1), max(image.height // reduction, 1)))
            reduction = 1
        image.load()
        image = _plain(image) if reduction == 1 and _is_small(image) else _plain_in_strips(image, reduction)
        if self._orientation in _UPRIGHT:
            image = image.transpose(_UPRIGHT[self._orientation])
        return np.asarray(image)


def open_photo(data: bytes) -> Photo:
    """Read an image's header, and refuse what is past the limits before any pixel is decoded."""
    if not data:
        raise UnreadableError("empty_image", "The file is empty.")
    if len(data) > MAX_BYTES:
        raise TooLargeError("image_too_large", f"The file is larger than {MAX_BYTES // 2**20} MiB.")
    return Photo(data)


def _open(data: bytes) -> Image.Image:
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
    except UnidentifiedImageError:
        raise _unidentified(data) from None
    pixels = image.width * image.height
    if max(pixels, _tile_pixels(image)) > MAX_PIXELS or max(image.size) > MAX_SIDE:
        raise _too_many_pixels()
    # Each scan of a progressive JPEG visits every pixel, and can be written in a few bytes.
    if image.info.get("progressive") and data.count(b"\xff\xda") * pixels > _MAX_SCANNED_PIXELS:
        raise TooLargeError("image_too_large", "The progressive JPEG has too many scans for its size.")
    return image


def _tile_pixels(image: Image.Image) -> int:
    """A TIFF's decoder allocates a whole tile, which may be declared larger than the image."""
    tags = getattr(image, "tag_v2", {})
    return int(tags.get(ExifTags.Base.TileWidth, 0)) * int(tags.get(ExifTags.Base.TileLength, 0))


def _unidentified(data: bytes) -> UnreadableError:
    if data.startswith(b"%PDF"):
        return UnreadableError("not_an_image", "The file is a PDF, not an image. Export the page as a JPEG.")
    if any((accepts := Image.OPEN[name][1]) and accepts(data[:16]) for name in FORMATS):
        return _corrupt()
    return UnreadableError(
        "not_an_image", "The file is not a JPEG, PNG, WebP, HEIC, AVIF, TIFF, BMP, GIF or PGM/PPM image."
    )


def _corrupt() -> UnreadableError:
    return UnreadableError("corrupt_image", "The image is truncated or damaged.")


def _too_many_pixels() -> TooLargeError:
    return TooLargeError(
        "image_too_large",
        f"The image has more than {MAX_PIXELS // 10**6} megapixels, or more than {MAX_SIDE} pixels a side.",
    )


@contextmanager
def _domain_errors() -> Iterator[None]:
    try:
        yield
    except ProductError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning, MemoryError):
        raise _too_many_pixels() from None
    except Exception as error:  # On damaged files, decoders raise nearly every built-in type.
        raise _corrupt() from error


def _orientation(image: Image.Image) -> int:
    """The EXIF orientation that is left for us to apply: Pillow turns a TIFF itself."""
    if image.format == "TIFF" or "exif" not in image.info:
        return 1
    try:
        value = image.getexif().get(ExifTags.Base.Orientation)
    except Exception:  # Damaged metadata is no reason to refuse good pixels.
        return 1
    return value if isinstance(value, int) and value in _UPRIGHT else 1


def _is_small(image: Image.Image) -> bool:
    return image.width * image.height <= _STRIP_PIXELS


def _is_deep(image: Image.Image) -> bool:
    return image.mode[0] in "IF"


def _plain(image: Image.Image, white: float | None = None) -> Image.Image:
    """The image as 8-bit grey or RGB, with anything transparent laid on a plain backdrop."""
    if _is_deep(image):
        levels = np.nan_to_num(np.asarray(image, np.float32)).clip(0, white := white or _white(image))
        return Image.fromarray((levels / white * 255).round().astype(np.uint8))
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        flat = Image.new("RGB", image.size, (_BACKDROP,) * 3)
        flat.paste(layer, mask=layer)
        image = flat
    return image if image.mode == mode else image.convert(mode)


def _white(image: Image.Image) -> float:
    """The level of white in a deep image. Cameras put 10 to 14 bits in 16, and floats run to 1 or to 255."""
    sample = image.resize((min(image.width, 512), min(image.height, 512)), Image.Resampling.NEAREST)
    peak = float(np.nan_to_num(np.asarray(sample, np.float32), posinf=0).max())
    if image.mode == "F" and peak <= 1:
        return 1.0
    return float(2 ** min(max(int(peak).bit_length(), 8), 32) - 1)


def _plain_in_strips(image: Image.Image, reduction: int) -> Image.Image:
    """Convert and reduce a strip at a time, so that a huge image is never in memory twice."""
    white = _white(image) if _is_deep(image) else None
    rows = max(_STRIP_PIXELS // image.width // reduction, 1) * reduction
    strips = [
        _plain(image.crop((0, top, image.width, min(top + rows, image.height))), white).reduce(reduction)
        for top in range(0, image.height, rows)
    ]
    whole = Image.new(strips[0].mode, (strips[0].width, sum(strip.height for strip in strips)))
    for index, strip in enumerate(strips):
        whole.paste(strip, (0, index * rows // reduction))
    return whole
