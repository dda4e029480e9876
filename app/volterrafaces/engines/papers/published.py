"""What the two papers' engines share: the paper orders the candidates, and a likeness scores them.

Both methods only choose among the enrolled. A share of the votes, or an SVM's decision, is as high for a
stranger as for a member when there are few rivals. So a candidate's score is the likeness under
`volterra`'s starter model, which means the same in any gallery. It never changes the order.
"""

from abc import abstractmethod
from functools import cache

import numpy as np

from volterrafaces.core.types import Bytes, Floats, Ints
from volterrafaces.engines.base import Enrolled, Model, PatchVotes, Scores, TrainingSet, group_by_subject
from volterrafaces.engines.features import Feature, Prepared
from volterrafaces.engines.papers.plain import PlainEngine
from volterrafaces.engines.vectors import VectorLayout
from volterrafaces.engines.volterra.engine import VolterraEngine, VolterraOptions
from volterrafaces.engines.volterra.model import VolterraModel
from volterrafaces.imaging.types import Framing

# Stored vectors hold the starter's, so they go out of date with it.
LIKENESS_PIPELINE = 1000 * VolterraEngine.pipeline


@cache
def _likeness(framing: Framing) -> VolterraModel:
    return VolterraEngine(VolterraOptions(), framing).starter()


class PublishedEngine(PlainEngine):
    @property
    def features(self) -> tuple[Feature, ...]:
        return super().features + _likeness(self.framing).engine.features


class PublishedModel(Model):
    engine: PublishedEngine

    def __init__(self, engine: PublishedEngine, shape: tuple[int, int]) -> None:
        self.engine = engine
        self._likeness = _likeness(engine.framing)
        self._layout = VectorLayout(method=("<f4", shape), likeness=("u1", self._likeness.vector_bytes))

    @abstractmethod
    def transform(self, prepared: Prepared) -> Floats:
        """Faces (n,) in the method's own space, (n, patches, d). A whole face is one patch."""

    @abstractmethod
    def order(
        self, probes: Floats, gallery: Floats, starts: Ints, subjects: Ints
    ) -> tuple[Ints, PatchVotes | None]:
        """The places (m, s) of `subjects`, best first, for transformed faces grouped as in `Enrolled`."""

    def classify(self, gallery: TrainingSet, prepared: Prepared) -> Ints:
        """The gallery's subjects in order for each probe, (m, s), without the cost of scores."""
        rows, starts, subjects = group_by_subject(gallery.subjects)
        faces = self.transform(gallery.prepared[rows]).astype(np.float32)
        probes = np.array_split(self.transform(prepared).astype(np.float32), len(prepared) // 16 + 1)
        return subjects[np.vstack([self.order(batch, faces, starts, subjects)[0] for batch in probes])]

    def embed(self, prepared: Prepared) -> Floats:
        return self.transform(prepared).reshape(len(prepared), -1)

    def project(self, prepared: Prepared) -> Bytes:
        return self._layout.pack(method=self.transform(prepared), likeness=self._likeness.project(prepared))

    def score(self, probes: Bytes, enrolled: Enrolled, detailed: bool = False) -> Scores:
        asked, known = self._layout.unpack(probes), self._layout.unpack(enrolled.vectors)
        total = self._likeness.score(asked["likeness"], enrolled.holding(known["likeness"])).total
        if not detailed:
            return Scores(total)
        order, votes = self.order(asked["method"], known["method"], enrolled.starts, enrolled.subjects)
        return Scores(total, order=order, patches=votes)
