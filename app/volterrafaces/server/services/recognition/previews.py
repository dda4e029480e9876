"""Any upload as a picture that a browser can show. Nothing is stored."""

from base64 import b64encode

from volterrafaces.imaging.decode import open_photo
from volterrafaces.imaging.resample import fit_within
from volterrafaces.imaging.store import encode_jpeg
from volterrafaces.schemas.recognition import Preview
from volterrafaces.server.services.context import Context

_SIDE = 2048


def preview(ctx: Context, data: bytes) -> Preview:
    photo = open_photo(data)
    with ctx.decoding(photo):
        pixels = fit_within(photo.pixels(min(_SIDE / max(photo.width, photo.height), 1)), _SIDE)
    return Preview(width=photo.width, height=photo.height, jpeg=b64encode(encode_jpeg(pixels)))
