"""What the two papers' engines share: the paper orders the candidates, and a likeness scores them.

Both methods only choose among the enrolled. A share of the votes, or an SVM's decision, is as high for a
stranger as for a member when there are few rivals. So a candidate's score is the likeness under the default
engine's starter model, which means the same in any gallery. It never changes the order.
"""

from abc import abstractmethod
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from volterrafaces.core.types import Bytes, Floats, Ints
from volterrafaces.engines.base import Enrolled, Model, PatchVotes, TrainingSet
from volterrafaces.engines.papers.plain import PlainEngine
from volterrafaces.engines.registry import DEFAULT_ENGINE, create_engine, engine_class
from volterrafaces.imaging.types import FaceImage, Framing

# Stored vectors hold the starter's, so they go out of date with it.
LIKENESS_PIPELINE = 1000 * engine_class(DEFAULT_ENGINE).pipeline


@cache
def _likeness(framing: Framing) -> tuple[Model, NDArray[Any]]:
    """The starter, and one of its probes to show their shape and type."""
    model = create_engine(DEFAULT_ENGINE, {}, framing).starter()
    assert model is not None
    return model, model.encode(model.prepare(FaceImage(np.zeros((8, 8), np.uint8)))[None])[0]


def _as_bytes(array: NDArray[Any]) -> Bytes:
    return np.ascontiguousarray(array).reshape(len(array), np.prod(array.shape[1:])).view(np.uint8)


class PublishedEngine(PlainEngine):
    """A prepared row is the plain face, then the default engine's row."""

    @property
    def preparation(self) -> str:
        return f"{super().preparation}+{_likeness(self.framing)[0].engine.preparation}"

    def prepare(self, face: FaceImage) -> Bytes:
        return np.concatenate([super().prepare(face), _likeness(self.framing)[0].engine.prepare(face)])

    def pixels(self, prepared: Bytes) -> Bytes:
        """The plain faces (n, size^2)."""
        return prepared[:, : self.options.size**2]


class PublishedModel(Model):
    """A gallery vector, and a probe, is the method's features in float32, then the starter's."""

    engine: PublishedEngine

    def __init__(self, engine: PublishedEngine, feature_shape: tuple[int, int]) -> None:
        self.engine = engine
        self._feature_shape = feature_shape
        self._feature_bytes = 4 * feature_shape[0] * feature_shape[1]
        self._likeness, self._example = _likeness(engine.framing)

    @abstractmethod
    def features(self, prepared: Bytes) -> Floats:
        """Prepared rows (n, L) to the method's features (n, patches, d). A whole face is one patch."""

    @abstractmethod
    def order(self, features: Floats, stored: Floats, enrolled: Enrolled) -> tuple[Ints, PatchVotes | None]:
        """The places of `enrolled.subjects`, best first. Each row of `stored` begins with its features."""

    def classify(self, gallery: TrainingSet, prepared: Bytes) -> Ints:
        """The gallery's subjects in order for each probe, (m, s), without the cost of scores."""
        rows = np.argsort(gallery.subjects, kind="stable")
        subjects, starts = np.unique(gallery.subjects[rows], return_index=True)
        stored = _as_bytes(self.features(gallery.prepared).astype(np.float32))
        enrolled = Enrolled(stored, rows, np.append(starts, len(rows)), subjects)
        probes = self.features(prepared).astype(np.float32)
        return subjects[
            np.stack([self.order(probe, stored.view(np.float32), enrolled)[0] for probe in probes])
        ]

    def _joined(self, prepared: Bytes, likeness: NDArray[Any]) -> Bytes:
        return np.hstack([_as_bytes(self.features(prepared).astype(np.float32)), _as_bytes(likeness)])

    def project(self, prepared: Bytes) -> Bytes:
        return self._joined(prepared, self._likeness.project(self._rest(prepared)))

    def encode(self, prepared: Bytes) -> Bytes:
        return self._joined(prepared, self._likeness.encode(self._rest(prepared)))

    def _rest(self, prepared: Bytes) -> Bytes:
        return np.ascontiguousarray(prepared[:, self.engine.options.size**2 :])

    def score(self, probes: Bytes, enrolled: Enrolled) -> Floats:
        asked = probes[:, self._feature_bytes :].copy().view(self._example.dtype)
        vectors = enrolled.vectors[enrolled.rows, self._feature_bytes :]
        known = replace(enrolled, vectors=vectors, rows=np.arange(len(vectors)))
        return self._likeness.score(asked.reshape(-1, *self._example.shape), known)

    def ranked(self, probe: Bytes, enrolled: Enrolled) -> tuple[Floats, Ints, PatchVotes | None]:
        features = probe[: self._feature_bytes].view(np.float32).reshape(self._feature_shape)
        order, votes = self.order(features, enrolled.vectors.view(np.float32), enrolled)
        return self.score(probe[None], enrolled)[0], order, votes
