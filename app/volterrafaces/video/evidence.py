"""The looks that a visit has had, and how the false-match rate is shared among them.

Every look is another chance for a stranger. So look k is judged at a share 2 / ((k + 3)(k + 4)) of the rate.
Those shares add up to a half, however long the visit, and a last decision gets what they have left. The
chance that any of them names a stranger is at most their sum, which is the rate. A gallery that changes
during the visit is asked again, on a second such series of shares.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from volterrafaces.core.types import Floats
from volterrafaces.engines.hybrid.embedding import embedding_feature
from volterrafaces.imaging.types import FoundFace
from volterrafaces.video.sightings import Sighting

_EMBEDDING = embedding_feature(None).key
_KEPT = 6
# Of two looks whose embeddings have this cosine, the second adds nothing.
_REPEAT = 0.9
# A mean also brings out a stranger's chance likeness. Among the people of the priors, the mean of four photos
# has a length of 0.87 and passes a strict threshold twice as often as one photo, which this power undoes.
_DISCOUNT_POWER = 5


class Probe(NamedTuple):
    """A face to judge. Its share of the rate is multiplied by `discount`."""

    face: FoundFace
    discount: float = 1.0


def direction_of(face: FoundFace) -> Floats | None:
    """The face's embedding at unit length, if its engine has made one."""
    if (embedding := face.image.features.get(_EMBEDDING)) is None:
        return None
    return embedding.astype(np.float32) / _length(face)


def _length(face: FoundFace) -> float:
    embedding = face.image.features.get(_EMBEDDING)
    return 1.0 if embedding is None else float(np.linalg.norm(embedding.astype(np.float32)))


def _weight(look: Sighting) -> float:
    # An embedding's length falls with all that hides a face, a turned head included.
    return max(look.worth, 1e-3) * _length(look.face) ** 2


def _repeats(a: Sighting, b: Sighting) -> bool:
    first, second = direction_of(a.face), direction_of(b.face)
    return first is not None and second is not None and float(first @ second) > _REPEAT


@dataclass
class Evidence:
    """`kept` are the best looks that differ, best first.

    `part` is above 1 for a visit that may only be the next part of another, which has had its chances.
    """

    part: int = 1
    looks: int = 0
    kept: list[Sighting] = field(default_factory=list)
    _reviews: int = 0
    _reviewed_looks: int = 0

    def add(self, look: Sighting) -> None:
        self.looks += 1
        self._keep([look])

    def absorb(self, other: "Evidence") -> None:
        self.looks += other.looks
        self.part = min(self.part, other.part)
        self._keep(other.kept)

    def _keep(self, looks: list[Sighting]) -> None:
        ranked, self.kept = sorted(self.kept + looks, key=_weight, reverse=True), []
        for look in ranked:
            if len(self.kept) < _KEPT and not any(_repeats(look, other) for other in self.kept):
                self.kept.append(look)

    def combined(self) -> Probe:
        """The best face, with the weighted mean of the kept embeddings in place of its own."""
        best = self.kept[0].face
        looks = [look for look in self.kept if direction_of(look.face) is not None]
        if len(looks) < 2:
            return Probe(best)
        directions = np.array([direction_of(look.face) for look in looks])
        mean = np.average(directions, axis=0, weights=[_weight(look) for look in looks])
        agreement = float(np.linalg.norm(mean))
        image = replace(best.image)
        image.features.update(best.image.features)
        image.features[_EMBEDDING] = (mean / agreement * _length(looks[0].face)).astype(np.float16)
        return Probe(replace(best, image=image), agreement**_DISCOUNT_POWER)

    def share(self, look: int | None = None) -> float:
        """Of the rate, for the latest look or a given one."""
        k = look or self.looks
        return 2 / ((k + 3) * (k + 4)) / self.part**2

    def review_share(self) -> float:
        """For a changed gallery. The same evidence is no new chance against the faces that were there."""
        self._reviews += self._reviewed_looks != self.looks
        self._reviewed_looks = self.looks
        return self.share(self._reviews)

    def last_share(self) -> float:
        # A lone look is judged twice on the same face, which is one chance.
        spent = 0 if self.looks == 1 else self.looks / (2 * (self.looks + 4))
        return (1 - spent) / self.part**2
