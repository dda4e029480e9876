"""What a client needs to know of an image file, without loading the decoders."""

from volterrafaces.errors import TooLargeError

MAX_BYTES = 32 * 2**20
MAX_PIXELS = 120_000_000
# Decoders keep a pointer for each row, so a very thin image costs far more than its pixels.
MAX_SIDE = 65_535
IMAGE_SUFFIXES = frozenset(
    ".jpg .jpeg .jpe .jfif .mpo .png .webp .heic .heif .avif .tif .tiff .bmp .gif .pgm .ppm".split()  # noqa: SIM905
)


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise too_many_pixels()


def too_many_pixels() -> TooLargeError:
    return TooLargeError(
        "image_too_large",
        f"The image has more than {MAX_PIXELS // 10**6} megapixels, or more than {MAX_SIDE} pixels a side.",
    )


# For frames that come without times.
DEFAULT_FPS = 10.0
