"""Pictures that explain: a face's votes, a model's kernels, and a photo's names."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import distribution

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from volterrafaces.imaging.decode import ImageInput, Photo, open_photo
from volterrafaces.imaging.render import render
from volterrafaces.imaging.resample import fit_within
from volterrafaces.imaging.store import encode_jpeg, encode_png
from volterrafaces.imaging.types import Box, FaceImage, Pixels

# Blue and orange stay apart under the common kinds of colour blindness.
BLUE = (0, 114, 220)
ORANGE = (230, 110, 0)
VOTES_SIDE = 384
ANNOTATED_SIDE = 2048
_FONT_FILE = "matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf"


def draw_votes(face: FaceImage, patches: Sequence[tuple[float, float, float, float, bool, float]]) -> bytes:
    """A PNG of the aligned face with a dot at the centre of each patch (x, y, w, h, agrees, strength).

    A filled blue dot voted for the first candidate, an orange ring for someone else. Area shows strength.
    """
    side = 2 * VOTES_SIDE  # Drawn large and reduced, since Pillow does not smooth edges.
    picture = Image.fromarray(render(face, side)).convert("RGB")
    pen = ImageDraw.Draw(picture, "RGBA")
    centres = [complex(x + w / 2, y + h / 2) * side for x, y, w, h, _, _ in patches]
    largest = min(0.36 * _spacing(centres), side / 16)
    for centre, (*_, agrees, strength) in zip(centres, patches, strict=True):
        radius = largest * float(np.clip(strength, 0.1, 1)) ** 0.5
        at = (centre.real, centre.imag)
        if agrees:
            pen.circle(at, radius, fill=(*BLUE, 190), outline=(255, 255, 255, 220), width=2)
        else:
            pen.circle(at, radius, outline=ORANGE, width=max(round(radius / 2.5), 3))
    return encode_png(np.vstack([np.asarray(part.reduce(2)) for part in (picture, _legend(side))]))


def _legend(width: int) -> Image.Image:
    strip = Image.new("RGB", (width, 56), "white")
    pen = ImageDraw.Draw(strip)
    pen.circle((32, 28), 13, fill=BLUE)
    pen.text((56, 28), "first candidate", "black", _font(26), anchor="lm")
    pen.circle((width / 2, 28), 13, outline=ORANGE, width=5)
    pen.text((width / 2 + 24, 28), "someone else", "black", _font(26), anchor="lm")
    return strip


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """DejaVu, from matplotlib's files: Pillow's own font has no Cyrillic or Greek."""
    return ImageFont.truetype(str(distribution("matplotlib").locate_file(_FONT_FILE)), size)


def _spacing(centres: Sequence[complex]) -> float:
    """The usual distance from a centre to the nearest other one."""
    points = np.unique(np.round(centres))
    if len(points) < 2:
        return np.inf
    return float(np.median(np.partition(abs(points[:256, None] - points), 1, axis=1)[:, 1]))


def draw_kernels(kernels: ArrayLike) -> bytes:
    """A PNG of (patch rows, patch cols, k, b, b) kernels: a panel for each of the k, laid out like the face.

    Blue weights are positive and orange ones negative, each kernel scaled to its own largest.
    """
    weights = np.nan_to_num(np.asarray(kernels, np.float64))
    weights = weights / np.maximum(abs(weights).max(axis=(3, 4), keepdims=True), 1e-30)
    colours = 255 + abs(weights)[..., None] * (np.where(weights[..., None] > 0, BLUE, ORANGE) - 255)
    rows, cols, count, b, _ = weights.shape
    cell = max(280 // (max(rows, cols) * b), 2)
    tiles = _framed(colours.repeat(cell, axis=3).repeat(cell, axis=4), 1, 90)
    panels = tiles.transpose(2, 0, 3, 1, 4, 5).reshape(count, rows * tiles.shape[3], -1, 3)
    return encode_png(np.hstack(list(_framed(panels, 6, 255))).astype(np.uint8))


def _framed(images: np.ndarray, width: int, level: int) -> np.ndarray:
    """(..., h, w, 3) images, each with a grey border."""
    return np.pad(
        images, [(0, 0)] * (images.ndim - 3) + [(width, width)] * 2 + [(0, 0)], constant_values=level
    )


def annotate(image: ImageInput | Photo, labels: Sequence[tuple[Box, str, bool]]) -> bytes:
    """`marked`, as a JPEG."""
    return encode_jpeg(marked(image, labels))


def marked(image: ImageInput | Photo, labels: Sequence[tuple[Box, str, bool]]) -> Pixels:
    """The upright photo in RGB, with each (box, caption, named) on it: blue if named, else orange."""
    photo = open_photo(image)
    pixels = fit_within(photo.pixels(ANNOTATED_SIDE / max(photo.width, photo.height)), ANNOTATED_SIDE)
    picture = Image.fromarray(pixels).convert("RGB")
    scale = picture.width / photo.width
    size = max(max(picture.size) // 45, 11)
    font = _font(size)
    pen = ImageDraw.Draw(picture)
    for box, caption, named in labels:
        colour = BLUE if named else ORANGE
        left, top = box.x * scale, box.y * scale
        corners = (left, top, left + box.width * scale, top + box.height * scale)
        pen.rectangle(corners, outline=colour, width=max(size // 7, 2))
        text = " ".join(caption.split())[:80]
        width, height = pen.textlength(text, font) + size / 2, size * 1.4
        left, top = max(min(left, picture.width - width), 0), max(top - height, 0)
        pen.rectangle((left, top, left + width, top + height), fill=colour)
        pen.text((left + size / 4, top + height / 2), text, "white", font, anchor="lm")
    return np.asarray(picture)
