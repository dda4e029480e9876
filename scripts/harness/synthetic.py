"""As many distinct faces as a test wants, of people who do not exist."""

import cv2
import numpy as np

from scripts.harness.data import encode

SIDE = 48


def _blobs(seed, cells):
    field = np.random.default_rng(seed).normal(size=(cells, cells))
    return cv2.resize(field, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)


def face(person, shot):
    """A PNG crop: the person's own pattern of light and shade, a little different in each shot."""
    levels = (
        128 + 32 * _blobs([0, person], 6) + 20 * _blobs([1, person], 12) + 9 * _blobs([2, person, shot], 10)
    )
    return encode(levels.clip(0, 255).astype(np.uint8))


def populate(collection, people, shots=range(3)):
    """Person 7 becomes the subject `p7`. Returns the faces."""
    return [
        enrolled
        for person in people
        for enrolled in collection.enroll(f"p{person}", *(face(person, shot) for shot in shots))
    ]
