"""The fitted hybrid: each side's evidence, in units of its own strangers' spread, mixed by one weight."""

from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from volterrafaces.core.embedding import DIMENSIONS as PATCH_DIMENSIONS
from volterrafaces.core.embedding import Codes
from volterrafaces.core.gaps import signed_power
from volterrafaces.core.resnet import DIMENSIONS
from volterrafaces.core.types import Bytes, Floats
from volterrafaces.engines.base import Arrays, Enrolled, Model, PatchVotes
from volterrafaces.engines.hybrid.metric import EMBEDDING_BYTES, Metric, likeness, pack, unpack
from volterrafaces.gallery.calibration import Calibration
from volterrafaces.imaging.types import FaceImage

if TYPE_CHECKING:
    from volterrafaces.engines.hybrid.engine import HybridEngine

# Cosines are squared, which makes light of the wide differences among people who are no contenders.
_POWER = 2
# A `Calibration` in squared cosines. As for the patches, strangers are taken to share the gallery's camera
# and light, which makes them far more alike than strangers drawn from the whole world.
_NETWORK = {"lift": 0.02, "level": 0.42, "floor": 0.21, "spread": 0.145}
# The network's look-alikes are rare but close, so a few people's folds show none, and pull a calibration too
# low. A fitted model starts this much higher. The excess fades with the prior as the gallery grows.
_FITTED_CAUTION = 1.35
# A shortlist first compares sign bits, one a dimension, so the embedding is spread over about as many
# dimensions as the patches have.
_SKETCH_DIMENSIONS = 1024


@dataclass(frozen=True, eq=False)
class HybridModel(Model):
    """`weight` is the network's share, selected on `held_out` faces. `scale` puts patch scores in units.

    A vector, and a probe, is the bytes of the patch side and then of the network's. A side of no weight has
    none.
    """

    engine: "HybridEngine"
    patches: Model
    scale: Calibration
    metric: Metric
    weight: float
    held_out: int = 0

    @classmethod
    def load(cls, engine: "HybridEngine", arrays: Arrays) -> "HybridModel":
        patches, scale = (
            engine.patches.load(_part(arrays, "patches")),
            Calibration.load(_part(arrays, "scale")),
        )
        metric = Metric(**_part(arrays, "metric"))
        return cls(engine, patches, scale, metric, arrays["weight"].item(), arrays["held_out"].item())

    def arrays(self) -> Arrays:
        parts = {
            "patches": self.patches.arrays(),
            "scale": self.scale.arrays(),
            "metric": self.metric.arrays(),
        }
        named = {f"{part}.{name}": array for part, own in parts.items() for name, array in own.items()}
        return named | {"weight": np.array(self.weight, np.float64), "held_out": np.array(self.held_out)}

    def prepare(self, face: FaceImage) -> Bytes:
        if self.weight:
            return self.engine.prepare(face)
        return np.append(self.patches.prepare(face), np.zeros(EMBEDDING_BYTES, np.uint8))

    def project(self, prepared: Bytes) -> Bytes:
        sides = [self.patches.project(prepared[:, :-EMBEDDING_BYTES])] if self.weight < 1 else []
        if self.weight:
            sides.append(pack(self.metric(unpack(prepared))))
        return np.hstack(sides)

    def encode(self, prepared: Bytes) -> Bytes:
        return self.project(prepared)

    def score(self, probes: Bytes, enrolled: Enrolled) -> Floats:
        scores = self.weight * self._network_evidence(probes, enrolled)
        if self.weight < 1:
            votes = self.patches.score(self._codes(probes), self._patch_gallery(enrolled))
            scores += (1 - self.weight) * self._patch_evidence(votes)
        return scores

    def vote(self, probe: Bytes, enrolled: Enrolled) -> tuple[Floats, PatchVotes | None]:
        if self.weight == 1:
            return self.score(probe[None], enrolled)[0], None
        votes, patches = self.patches.vote(self._codes(probe[None])[0], self._patch_gallery(enrolled))
        network = self._network_evidence(probe[None], enrolled)[0]
        return self.weight * network + (1 - self.weight) * self._patch_evidence(votes), patches

    def sketch(self, vectors: Bytes) -> Floats:
        sides = []
        if self.weight < 1:
            sides.append((1 - self.weight) ** 0.5 * self.patches.sketch_probes(self._codes(vectors)))
        if self.weight:
            sides.append(self.weight**0.5 * unpack(vectors) @ _spreading())
        return np.hstack(sides)

    def sketch_probes(self, probes: Bytes) -> Floats:
        return self.sketch(probes)

    def assumed_calibration(self) -> Calibration:
        """The sides' own, mixed as their scores are. That is cautious: they seldom err on the same face."""
        patches, network = (1 - self.weight) / self.scale.spread, self.weight / _NETWORK["spread"]
        mixed = {name: patches * getattr(self.scale, name) + network * own for name, own in _NETWORK.items()}
        if self.patches.describe()["prior"] != "only":
            caution = 1 + (_FITTED_CAUTION - 1) * min(2 * self.weight, 1)
            mixed |= {name: caution * mixed[name] for name in ("level", "floor", "spread")}
        return replace(self.scale, power=1.0, **mixed)

    def kernel_pictures(self) -> Floats | None:
        return self.patches.kernel_pictures() if self.weight < 1 else None

    def describe(self) -> dict[str, Any]:
        return {
            "network_weight": self.weight,
            "weight_selection": "cross-validation" if self.held_out else "fixed",
            "weight_held_out_faces": self.held_out,
        } | (self.patches.describe() if self.weight < 1 else {})

    def _patch_bytes(self, vectors: Bytes) -> Bytes:
        return vectors[:, :-EMBEDDING_BYTES] if self.weight else vectors

    def _codes(self, vectors: Bytes) -> Codes:
        """The default engine's probes are its vectors, in another shape."""
        own = np.ascontiguousarray(self._patch_bytes(vectors)).view(np.int8)
        return own.reshape(len(own), own.shape[1] // (2 * PATCH_DIMENSIONS), 2, PATCH_DIMENSIONS)

    def _patch_gallery(self, enrolled: Enrolled) -> Enrolled:
        vectors = self._patch_bytes(enrolled.vectors)[enrolled.rows]
        return Enrolled(vectors, np.arange(len(vectors)), enrolled.starts, enrolled.subjects)

    def _patch_evidence(self, votes: Floats) -> Floats:
        return self.scale.evidence(votes) / self.scale.spread

    def _network_evidence(self, probes: Bytes, enrolled: Enrolled) -> Floats:
        if not self.weight:
            return np.zeros((len(probes), len(enrolled.subjects)))
        faces = unpack(enrolled.vectors[enrolled.rows, -EMBEDDING_BYTES:])
        found = likeness(unpack(probes), faces, enrolled.starts)
        return signed_power(found, _POWER) / _NETWORK["spread"]


def _part(arrays: Arrays, part: str) -> Arrays:
    return {name.partition(".")[2]: array for name, array in arrays.items() if name.startswith(f"{part}.")}


@cache
def _spreading() -> Floats:
    """A fixed map to more dimensions that keeps every cosine."""
    drawn = np.random.default_rng(0).normal(size=(_SKETCH_DIMENSIONS, DIMENSIONS))
    return np.ascontiguousarray(np.linalg.qr(drawn).Q.T, np.float32)
