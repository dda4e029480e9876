"""The two questions that a tracker puts to a gallery: who is this, and are these two one person."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from volterrafaces.answers import IdentifiedFace
from volterrafaces.engines.features import Prepared
from volterrafaces.engines.hybrid.flaws import shared_flaw
from volterrafaces.gallery.scores import chance_of
from volterrafaces.imaging.types import FoundFace
from volterrafaces.naming import identified
from volterrafaces.stores.base import Store
from volterrafaces.video.evidence import direction_of

# The grades of likeness: under the first two faces are of different people, and from the last on of one.
POSSIBLE, LIKELY, CERTAIN = _GRADES = 1.0, 2.0, 3.0
# The cosines of embeddings at those grades. Strangers reach them once in about 15, 1,000 and 300,000 pairs.
_COSINES = 0.2, 0.36, 0.5
# Without embeddings, the chances that strangers are as alike.
_CHANCES = 0.3, 0.003, 0.0002
_LOOSE_RATE = 0.02


class Enrolled(Protocol):
    """What a `Recognizer` holds."""

    store: Store
    false_match_rate: float


# Puts a question to the collection as it is now, and again if a writer overtakes it.
Ask = Callable[[Callable[[Any], Any]], Any]


class Judge:
    """`rate` is stricter than the collection's, if it is given."""

    def __init__(self, ask: Ask, rate: float | None) -> None:
        self._ask, self._rate = ask, rate or 1.0

    def current(self) -> Enrolled:
        return self._ask(lambda enrolled: enrolled)

    def warning(self) -> str | None:
        return self._ask(lambda enrolled: enrolled.store.warning)

    def read(self, face: FoundFace) -> None:
        """Compute the features of the face, which keeps them. This is where the network is spent."""
        self._ask(lambda enrolled: _features(enrolled, face))

    def identify(self, face: FoundFace, share: float) -> IdentifiedFace:
        """At this share of the false-match rate."""
        return self._ask(lambda it: _identify(it, face, share * min(it.false_match_rate, self._rate)))

    def confirm(self, face: FoundFace, subject_id: str | None) -> IdentifiedFace | None:
        """The match, if the gallery loosely bears out a name that the face is already believed to have."""
        verdict: IdentifiedFace = self._ask(
            lambda enrolled: _identify(enrolled, face, max(_LOOSE_RATE, enrolled.false_match_rate))
        )
        return verdict if verdict.subject_id == subject_id else None

    def likeness(self, a: FoundFace, b: FoundFace) -> float:
        """On the scale of `POSSIBLE`, `LIKELY` and `CERTAIN`. Both have been `read`."""
        first, second = direction_of(a), direction_of(b)
        if first is not None and second is not None:
            return float(
                np.interp(
                    first @ second - shared_flaw(first[None], second[None]).item(),
                    (0, *_COSINES, 1),
                    (0, *_GRADES, 4),
                )
            )
        surprise = -np.log(max(self._ask(lambda enrolled: _chance(enrolled, a, b)), 1e-12))
        return float(np.interp(surprise, -np.log((1, *_CHANCES, 1e-12)), (0, *_GRADES, 4)))


def _features(enrolled: Enrolled, face: FoundFace) -> Prepared:
    return enrolled.store.model.engine.prepare([face.image])


def _identify(enrolled: Enrolled, face: FoundFace, rate: float) -> IdentifiedFace:
    features = _features(enrolled, face)
    with enrolled.store.gallery() as gallery:
        return identified(enrolled.store, gallery.identify(features, rate, 1)[0], face)


def _chance(enrolled: Enrolled, a: FoundFace, b: FoundFace) -> float:
    first, second = _features(enrolled, a), _features(enrolled, b)
    with enrolled.store.gallery() as gallery:
        return float(chance_of(gallery.compare(first, second, 0.01)[0].score))
