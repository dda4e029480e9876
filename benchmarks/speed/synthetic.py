"""Galleries of any size, made from PIE. They measure time and memory, and say nothing about accuracy."""

import hashlib
from contextlib import closing

import cv2
import numpy as np

from scripts.harness.data import SHARED_DATA
from volterrafaces.evaluation.data import load
from volterrafaces.imaging.store import encode_png
from volterrafaces.imaging.types import Box, FaceImage
from volterrafaces.server.config import Settings
from volterrafaces.server.runtime import build_context
from volterrafaces.server.services.enrollment.face_store import NewFace, Owner, store_faces

SIDE, CONDITIONS, FACES_EACH = 32, 170, 5


class Crowd:
    """A person is a blend of three PIE people under a warp and a shading of their own.

    A shot is that blend under one of PIE's poses and lights.
    """

    def __init__(self):
        people = {}
        for sample in load(SHARED_DATA / "crops/PIE_32x32_from_jpeg.mat").samples:
            people.setdefault(sample.person, []).append(sample.face.pixels)
        self._sources = np.array([shots for shots in people.values() if len(shots) == CONDITIONS])

    def shots(self, person, numbers):
        rng = np.random.default_rng(person)
        parents, weights = rng.choice(len(self._sources), 3, replace=False), rng.dirichlet([2, 2, 2])
        fields = [
            cv2.resize(
                rng.standard_normal((cells, cells), np.float32), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC
            )
            for cells in (5, 5, 12)
        ]
        y, x = np.indices((SIDE, SIDE), np.float32) + 0.7 * np.array(fields[:2])
        for condition in rng.permutation(CONDITIONS)[list(numbers)]:
            blend = np.tensordot(weights, self._sources[parents, condition], 1).astype(np.float32)
            warped = cv2.remap(blend, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
            yield (warped * (1 + 0.06 * fields[2])).clip(0, 255).astype(np.uint8)

    def probe(self, person, number=0):
        """A PNG of a shot that no gallery holds."""
        return encode_png(next(self.shots(person, [FACES_EACH + number])))

    def fill(self, url, name, faces):
        """Store `faces` faces in a collection, by the service's own code but without the uploads."""
        ctx = build_context(Settings(database_url=url))
        with closing(ctx.db):
            for first in range(0, faces // FACES_EACH, 100):
                batch = [
                    NewFace(
                        Owner(name=f"p{person}"),
                        hashlib.sha256(png).hexdigest(),
                        Box(0, 0, SIDE, SIDE),
                        FaceImage(pixels),
                        png,
                    )
                    for person in range(first, min(first + 100, faces // FACES_EACH))
                    for pixels in self.shots(person, range(FACES_EACH))
                    for png in [encode_png(pixels)]
                ]
                store_faces(ctx, name, "crops", batch)
