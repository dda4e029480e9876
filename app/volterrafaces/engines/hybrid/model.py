"""The fitted hybrid: SFace's cosine and the patches' score, mixed by one weight."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from volterrafaces.core.types import Bytes, Floats
from volterrafaces.core.voting import unit_length
from volterrafaces.engines.base import Arrays, Engine, Enrolled, Model, Scores
from volterrafaces.engines.features import Prepared
from volterrafaces.engines.hybrid.embedding import DIMENSIONS, Adaptation, cosines, embedding_feature
from volterrafaces.engines.vectors import VectorLayout
from volterrafaces.engines.volterra.model import VolterraModel

# From this weight on, the embedding alone picks a shortlist. Its sketch is a tenth of the size, or less.
_EMBEDDING_LEADS = 0.25
# The patches may be best at choosing among the people whom they have learned. To turn strangers away, the
# network needs this weight.
_LEAST_SURE_WEIGHT = 0.45


@dataclass(frozen=True, eq=False)
class HybridModel(Model):
    """SFace's `weight`, and whether it is adapted, are selected on `held_out` faces. Neither is in a vector.

    Its scores have these parts: "patches", the score of `volterra`; "sface", the cosine of the plain
    embeddings; and "network", the cosine that is mixed in, which differs from that under an `adaptation`.
    """

    engine: Engine
    patches: VolterraModel
    weight: float
    adaptation: Adaptation | None = None
    held_out: int = 0

    @property
    def sure_weight(self) -> float:
        """SFace's weight in the scores. `weight` orders the candidates."""
        return max(self.weight, _LEAST_SURE_WEIGHT) if self.weight else 0.0

    @cached_property
    def _layout(self) -> VectorLayout:
        return VectorLayout(patches=("u1", self.patches.vector_bytes), sface=("<f2", DIMENSIONS))

    def arrays(self) -> Arrays:
        mix = {"weight": np.array(self.weight, np.float64), "held_out": np.array(self.held_out)}
        return {**self.patches.arrays(), **mix, **(vars(self.adaptation) if self.adaptation else {})}

    def project(self, prepared: Prepared) -> Bytes:
        embeddings = prepared[embedding_feature(self.engine.models_dir).key]
        return self._layout.pack(patches=self.patches.project(prepared), sface=embeddings)

    def embeddings(self, vectors: Bytes) -> Floats:
        """SFace's own (n, 128). Their length falls with the quality, and is 0 for a face not embedded yet."""
        return self._layout.unpack(vectors)["sface"].astype(np.float32)

    def score(self, probes: Bytes, enrolled: Enrolled, detailed: bool = False) -> Scores:
        voted = self.patches.score(
            self.codes(probes), enrolled.holding(self.codes(enrolled.vectors)), detailed
        )
        asked, known = self.embeddings(probes), self.embeddings(enrolled.vectors)
        network = plain = cosines(asked, known, enrolled.starts)
        if self.adaptation:
            network = cosines(self.adaptation(asked), self.adaptation(known), enrolled.starts)
        parts = {"patches": voted.total, "sface": plain, "network": network}
        order = None
        if detailed and self.weight < self.sure_weight:
            order = (-mixed(network, voted.total, self.weight)).argsort(axis=1, kind="stable")
        return Scores(mixed(network, voted.total, self.sure_weight), parts, order, voted.patches)

    def sketch(self, vectors: Bytes) -> Floats:
        if self.weight < _EMBEDDING_LEADS:
            return self.patches.sketch(self.codes(vectors))
        embeddings = self.embeddings(vectors)
        return unit_length(self.adaptation(embeddings) if self.adaptation else embeddings)

    def embed(self, prepared: Prepared) -> Floats:
        return self.embeddings(self.project(prepared)) if self.weight else self.patches.embed(prepared)

    def without_networks(self) -> "HybridModel":
        return replace(self, weight=0.0, adaptation=None)

    def kernel_pictures(self) -> Floats:
        return self.patches.kernel_pictures()

    def describe(self) -> dict[str, Any]:
        return {
            "network_weight": self.weight,
            "network_adapted": self.adaptation is not None,
            "weight_selection": "cross-validation" if self.held_out else "fixed",
            "weight_held_out_faces": self.held_out,
        } | self.patches.describe()

    def codes(self, vectors: Bytes) -> Bytes:
        """The vectors of `patches`."""
        return self._layout.unpack(vectors)["patches"]


def mixed(network: Floats, patches: Floats, weight: float) -> Floats:
    return weight * network + (1 - weight) * patches
