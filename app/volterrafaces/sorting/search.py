"""Search by example, over a store's enrolled faces and any unnamed ones."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from volterrafaces.core.types import Floats
from volterrafaces.imaging.types import FoundFace
from volterrafaces.naming import verified
from volterrafaces.sorting.signatures import likeness, signer_for
from volterrafaces.stores.base import Store

# Signatures rank faces only roughly as the model does, so it scores this many more than are returned.
_SPARE = 50

# Fetches faces, each with a key of the caller's.
Loader = Callable[[list[int]], Iterable[tuple[int, FoundFace]]]


class Hit(NamedTuple):
    enrolled: bool
    key: int
    score: float
    match: bool


def most_alike(
    store: Store,
    rate: float,
    probe: FoundFace,
    signatures: Floats,
    limit: int,
    enrolled: Loader,
    unnamed: Loader,
) -> list[Hit]:
    """`enrolled` takes the gallery's keys, and `unnamed` rows of `signatures`.

    `rate` is the chance that the whole search calls any stranger a match.
    """
    engine = store.model.engine
    features = engine.prepare([probe.image])
    alike = likeness(signer_for(engine).sign([probe.image]).astype(np.float32), signatures)[0]
    rows = (-alike).argsort(kind="stable")[: limit + _SPARE]
    with store.gallery() as gallery:
        keys, pair_rate = gallery.closest_faces(features, limit), rate / max(len(gallery) + len(alike), 1)
    hits = []
    for is_enrolled, faces in ((True, enrolled(keys.tolist())), (False, unnamed(rows.tolist()))):
        for key, face in faces:
            other = engine.prepare([face.image])
            # Taken for each face, so that identifications get their turns.
            with store.gallery() as gallery:
                (verdict,) = gallery.compare(features, other, pair_rate)
            hits.append(Hit(is_enrolled, key, verdict.score, verified(verdict, face, probe).match))
    return sorted(hits, key=lambda hit: -hit.score)[:limit]
