"""Photos composed from ORL faces, whose places are therefore known."""

import numpy as np
from PIL import Image

from scripts.harness.data import orl_pixels
from volterrafaces.detection.faces import find_faces
from volterrafaces.imaging.decode import open_photo
from volterrafaces.imaging.render import render


def scene(width, height, heads):
    """A grey photo with an ORL head at each (person, left, top, width). Its face is about 0.85 as wide."""
    canvas = Image.new("L", (width, height), 60)
    for person, left, top, size in heads:
        head = Image.fromarray(orl_pixels(person, 1)).resize((size, round(size * 112 / 92)))
        canvas.paste(head, (left, top))
    return np.asarray(canvas)


def portrait():
    return scene(400, 300, [(3, 60, 40, 138)])


def faces_in(data, min_face=None):
    return find_faces(open_photo(data), "photos", min_face)


def holds(box, x, y):
    return box.x < x < box.x + box.width and box.y < y < box.y + box.height


def likeness(one, other):
    """The correlation of two aligned faces: near 1 only if they are the same picture, equally aligned."""
    return np.corrcoef(render(one.image, 32).ravel(), render(other.image, 32).ravel())[0, 1]
