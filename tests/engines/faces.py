"""ORL's faces as an engine's features, and galleries of them."""

from functools import cache

import numpy as np

from scripts.harness.data import orl_pixels
from volterrafaces.engines.base import TrainingSet
from volterrafaces.engines.registry import create_engine
from volterrafaces.gallery.gallery import Gallery
from volterrafaces.gallery.shipped import starter_calibration
from volterrafaces.imaging.types import FaceImage

FIRST_HALF, SECOND_HALF, ALL_PHOTOS = range(1, 6), range(6, 11), range(1, 11)


@cache
def engine(name="volterra"):
    return create_engine(name, {}, "crops")


@cache
def orl_face(person, photo):
    return FaceImage(orl_pixels(person, photo))


def orl_set(people, photos, name="volterra"):
    prepared = engine(name).prepare([orl_face(person, photo) for person in people for photo in photos])
    return TrainingSet(prepared, np.repeat(np.array(people, np.int64), len(photos)))


def burst(people, photo, frames=5):
    """For each person, frames of one photo that differ by a pixel's movement and some noise."""
    random = np.random.default_rng(photo)
    images = [
        np.roll(orl_pixels(person, photo), random.integers(-1, 2, 2), (0, 1)) + random.normal(0, 3, (112, 92))
        for person in people
        for _ in range(frames)
    ]
    return TrainingSet(prepared(np.clip(images, 0, 255).astype(np.uint8)), np.repeat(people, frames))


def prepared(images, name="volterra"):
    return engine(name).prepare([FaceImage(image) for image in images])


def joined(*parts):
    return TrainingSet(
        *(np.concatenate(column) for column in zip(*(vars(p).values() for p in parts), strict=True))
    )


@cache
def untrained():
    model = engine().starter()
    return model, starter_calibration(model)


def gallery_of(data, model=None, calibration=None):
    """Faces are known by their rows in `data`."""
    gallery = Gallery(model, calibration or starter_calibration(model)) if model else Gallery(*untrained())
    gallery.add(np.arange(len(data.subjects)), data.subjects, gallery.model.project(data.prepared))
    return gallery


def names(gallery, data, rate=0.01):
    """The subject that each face is matched with, or -1."""
    answers = [gallery.identify(row, rate, 1)[0] for row in data.prepared[:, None]]
    return np.array(
        [answer.candidates[0].subject if answer.decision == "match" else -1 for answer in answers]
    )
