"""The short vector by which unnamed faces are grouped. No training changes it, so none upsets the groups.

A signature is a unit vector, then one number for the face's weakness. Poor faces look alike whoever they
show, so the likeness of two faces is their cosine less the product of their weaknesses. That is linear in
each, so the mean likeness between two groups is the likeness of their mean signatures.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from volterrafaces.core.tails import deviate
from volterrafaces.core.types import Floats
from volterrafaces.core.voting import unit_length
from volterrafaces.engines.base import Engine, Model
from volterrafaces.engines.hybrid.embedding import DIMENSIONS, embedding_feature
from volterrafaces.engines.hybrid.flaws import shared_flaw
from volterrafaces.engines.registry import create_engine, starter_for
from volterrafaces.gallery.shipped import starter_calibration
from volterrafaces.imaging.quality import quality_of
from volterrafaces.imaging.types import FaceImage, Framing
from volterrafaces.networks.loading import find_networks

_VERSION = 3
# The chance that a face is linked to any stranger's. A few faces are held to the level of this many, as they
# often come from one family or one camera.
_STRAY_RATE, _FEWEST_FACES = 0.01, 1000
# Two faces of no quality lose half their likeness, which leaves them a link only as copies.
_WEAKEST = math.sqrt(0.5)
_PATCH_DIMENSIONS = 256


def likeness(a: Floats, b: Floats) -> Floats:
    """Of each of the signatures `a` (m, d) to each of `b` (n, d), as (m, n)."""
    return as_query(a) @ b.T


def as_query(signatures: Floats) -> Floats:
    """Rows whose plain products with signatures are likenesses."""
    return np.hstack([signatures[:, :-1], -signatures[:, -1:]])


class Signer(ABC):
    """Makes signatures of `size` numbers. Those with different keys cannot be compared."""

    size: int
    key: str

    def sign(self, faces: Sequence[FaceImage]) -> Floats:
        """(n, size), in half precision."""
        signatures = np.zeros((len(faces), self.size), np.float16)
        for row, face in zip(signatures, faces, strict=True):
            row[:-1], weakness = self._measure(face)
            # Faces in a crowd are poor in more ways than a model's known flaws.
            row[-1] = max(weakness, _WEAKEST * (1 - quality_of(face)))
        return signatures

    def threshold(self, faces: int) -> float:
        """The likeness that makes two groups one. It rises with the chances that strangers get."""
        chance = _STRAY_RATE / max(faces, _FEWEST_FACES)
        return starter_calibration(self._model).pairs.level(deviate(chance))

    @property
    @abstractmethod
    def _model(self) -> Model:
        """The starter whose impostors' evidence is on the scale of these likenesses."""

    @abstractmethod
    def _measure(self, face: FaceImage) -> tuple[Floats, float]:
        """The unit vector and the weakness."""


def signer_for(engine: Engine) -> Signer:
    if engine.name == "hybrid" and find_networks(engine.models_dir):
        return _NetworkSigner(engine.framing, engine.models_dir)
    return _PatchSigner(engine.framing)


class _NetworkSigner(Signer):
    """SFace's embedding. Its weakness is its worst flaw."""

    size = DIMENSIONS + 1

    def __init__(self, framing: Framing, models_dir: Path | None) -> None:
        self._framing, self._models_dir, self._embedding = framing, models_dir, embedding_feature(models_dir)
        self.key = f"{self._embedding.key}/{_VERSION}"

    @property
    def _model(self) -> Model:
        return _starter("hybrid", self._framing, self._models_dir, weight=1)

    def _measure(self, face: FaceImage) -> tuple[Floats, float]:
        vector = unit_length(np.asarray([self._embedding.of(face)], np.float32))
        return vector, math.sqrt(shared_flaw(vector, vector).item())


class _PatchSigner(Signer):
    """The built-in patches' sketch, shortened. Its weakness is the length that flaws took from its codes."""

    size = _PATCH_DIMENSIONS + 1

    def __init__(self, framing: Framing) -> None:
        self._framing = framing
        self.key = f"patches@{self._model.engine.pipeline}/{_VERSION}"

    @property
    def _model(self) -> Model:
        return _starter("volterra", self._framing, None, mirror=True)

    def _measure(self, face: FaceImage) -> tuple[Floats, float]:
        prepared = self._model.engine.prepare([face])
        sketch = self._model.embed(prepared)
        # With its halves kept apart, a flawless face's sketch has a length of 1.
        whole = _starter("volterra", self._framing, None, mirror=False).embed(prepared)
        lost = max(1 - float(np.vdot(whole, whole)), 0)
        return unit_length(sketch @ _projection(sketch.shape[1])), math.sqrt(lost)


@cache
def _starter(name: str, framing: Framing, models_dir: Path | None, **options: float) -> Model:
    return starter_for(create_engine(name, options, framing, models_dir))


@cache
def _projection(dimensions: int) -> Floats:
    """Random signs, which roughly keep cosines. NumPy promises never to change this generator."""
    return np.random.RandomState(0).choice([-1, 1], (dimensions, _PATCH_DIMENSIONS)).astype(np.float32)
