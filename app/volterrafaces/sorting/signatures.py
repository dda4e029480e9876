"""The short vector by which unnamed faces are grouped. No training changes it, so none upsets the groups.

A signature is a unit vector, then one number for the face's weakness. Poor faces look alike whoever they
show, so the likeness of two faces is their cosine less the product of their weaknesses. That is linear in
each, so the mean likeness between two groups is the likeness of their mean signatures.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from volterrafaces.core.types import Floats
from volterrafaces.core.voting import unit_length
from volterrafaces.engines.base import Engine, Model
from volterrafaces.engines.hybrid.embedding import DIMENSIONS, embedding_feature
from volterrafaces.engines.registry import create_engine, starter_for
from volterrafaces.imaging.types import FaceImage, Framing
from volterrafaces.networks.loading import find_networks

_VERSION = 1
_PATCH_DIMENSIONS = 256


def likeness(a: Floats, b: Floats) -> Floats:
    """Of each of the signatures `a` (m, d) to each of `b` (n, d), as (m, n)."""
    return as_query(a) @ b.T


def as_query(signatures: Floats) -> Floats:
    """Rows whose plain products with signatures are likenesses."""
    return np.hstack([signatures[:, :-1], -signatures[:, -1:]])


class Signer:
    """Makes signatures for an engine: of SFace's embedding for `hybrid`, else of the built-in patches."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        has_network = engine.name == "hybrid" and find_networks(engine.models_dir)
        self._embedding = embedding_feature(engine.models_dir) if has_network else None
        self.size = 1 + (DIMENSIONS if self._embedding else _PATCH_DIMENSIONS)
        source = (
            self._embedding.key if self._embedding else f"patches@{_starter(engine.framing).engine.pipeline}"
        )
        # Signatures with different keys cannot be compared.
        self.key = f"{source}/{_VERSION}"

    def sign(self, faces: Sequence[FaceImage]) -> Floats:
        """(n, size), in half precision."""
        signatures = np.zeros((len(faces), self.size), np.float16)
        for row, face in zip(signatures, faces, strict=True):
            row[:-1] = unit_length(self._vector(face).astype(np.float32))
        return signatures

    def threshold(self, faces: int) -> float:
        """The likeness that makes two groups one, which rises with the chances that strangers get."""
        return (0.47 if self._embedding else 0.72) + 0.053 * math.log10(max(faces, 1000) / 1000)

    def _vector(self, face: FaceImage) -> Floats:
        if self._embedding:
            return np.asarray(self._embedding.of(face))
        model = _starter(self._engine.framing)
        sketch = model.embed(model.engine.prepare([face]))[0]
        return sketch @ _projection(len(sketch))


@cache
def _starter(framing: Framing) -> Model:
    return starter_for(create_engine("volterra", {}, framing))


@cache
def _projection(dimensions: int) -> Floats:
    """Random signs, which roughly keep cosines. NumPy promises never to change this generator."""
    return np.random.RandomState(0).choice([-1, 1], (dimensions, _PATCH_DIMENSIONS)).astype(np.float32)
