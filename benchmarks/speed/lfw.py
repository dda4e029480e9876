"""LFW's photos as galleries, and as probes of a camera's size."""

import io

import numpy as np
from PIL import Image

from scripts.harness.data import encode
from scripts.harness.people import photos, shuffled, split


def members(count):
    """One photo each of `count` people by name, and their other photos as (name, JPEG) probes."""
    people, rng = photos("lfw"), np.random.default_rng(2027)
    gallery, probes = split(people, shuffled(people, rng)[:count], 1, rng)
    return {name: image for name, (image,) in gallery.items()}, shuffled(probes, rng)


def framed(data, width, height):
    """The photo enlarged to fill the height, with its edges drawn out to the sides."""
    square = Image.open(io.BytesIO(data)).resize((height, height), Image.Resampling.BICUBIC)
    return _shot(np.pad(square, ((0, 0), ((width - height) // 2,) * 2, (0, 0)), mode="edge"))


def crowd(images):
    """The middles of 30 photos, in three rows on a 1080p frame."""
    middles = [Image.open(io.BytesIO(data)).crop((45, 0, 205, 250)).resize((192, 300)) for data in images]
    rows = np.vstack([np.hstack(middles[start : start + 10]) for start in range(0, 30, 10)])
    return _shot(np.pad(rows, ((90, 90), (0, 0), (0, 0))))


def _shot(pixels):
    """A JPEG with a sensor's grain, without which it would decode too quickly."""
    grain = np.random.default_rng(0).integers(-4, 5, (*pixels.shape[:2], 1), np.int16)
    return encode((pixels + grain).clip(0, 255).astype(np.uint8), "JPEG", quality=90)
