"""What a client needs to know of an image file, without loading the decoders."""

MAX_BYTES = 32 * 2**20
IMAGE_SUFFIXES = frozenset(
    ".jpg .jpeg .jpe .jfif .mpo .png .webp .heic .heif .avif .tif .tiff .bmp .gif .pgm .ppm".split()  # noqa: SIM905
)
