"""ORL's faces as an engine's prepared rows, and galleries of them."""

from functools import cache

import numpy as np

from scripts.harness.data import orl_pixels
from volterrafaces.engines.base import TrainingSet
from volterrafaces.engines.registry import create_engine
from volterrafaces.gallery.calibration import starter_calibration
from volterrafaces.gallery.gallery import Gallery
from volterrafaces.imaging.types import FaceImage

FIRST_HALF, SECOND_HALF, ALL_SHOTS = range(1, 6), range(6, 11), range(1, 11)


@cache
def engine(name="volterra"):
    return create_engine(name, {}, "crops")


@cache
def _row(name, person, shot):
    return engine(name).prepare(FaceImage(orl_pixels(person, shot)))


def orl_set(people, shots, name="volterra"):
    rows = [_row(name, person, shot) for person in people for shot in shots]
    return TrainingSet(np.stack(rows), np.repeat(np.array(people, np.int64), len(shots)))


@cache
def untrained():
    model = engine().starter()
    return model, starter_calibration(model)


def gallery_of(data, model=None, calibration=None):
    """Faces are known by their rows in `data`."""
    gallery = Gallery(model, calibration) if model else Gallery(*untrained())
    gallery.add(np.arange(len(data.subjects)), data.subjects, gallery.model.project(data.prepared))
    return gallery


def names(gallery, data, rate=0.01):
    """The subject that each face is matched with, or -1."""
    answers = [gallery.identify(row[None], rate, 1)[0] for row in data.prepared]
    return np.array(
        [answer.candidates[0].subject if answer.decision == "match" else -1 for answer in answers]
    )
