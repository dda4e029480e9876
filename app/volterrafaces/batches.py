"""Identifying the faces of many images together, which spreads the cost of each step over them."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

from volterrafaces.answers import Detection, Identification
from volterrafaces.errors import ProductError
from volterrafaces.naming import identified
from volterrafaces.stores.base import Store

Image = TypeVar("Image")
Batch = list[Detection | ProductError]

_FACES = 64


def found_in_batches(images: Iterable[Image], find: Callable[[Image], Detection]) -> Iterator[Batch]:
    """Each image's faces, or why it is refused. A batch ends at 64 faces or images."""
    batch: Batch = []
    faces = 0
    for image in images:
        try:
            batch.append(found := find(image))
            faces += len(found)
        except ProductError as error:
            batch.append(error.detached())
        if max(faces, len(batch)) >= _FACES:
            yield batch
            batch, faces = [], 0
    if batch:
        yield batch


def identify_batch(
    store: Store, batch: Batch, rate: float, top_k: int, explain: bool
) -> list[Identification | ProductError]:
    photos = [found.faces for found in batch if isinstance(found, Detection)]
    faces = [face for found in photos for face in found]
    named = []
    if faces:
        features = store.model.engine.prepare([face.image for face in faces])
        with store.gallery() as gallery:
            verdicts = gallery.identify(features, rate, top_k, explain, list(map(len, photos)))
            named = [identified(store, *pair) for pair in zip(verdicts, faces, strict=True)]
    rest, version, warning = iter(named), store.version, store.warning
    return [
        Identification(tuple(islice(rest, len(found))), found.image, version, warning)
        if isinstance(found, Detection)
        else found
        for found in batch
    ]
