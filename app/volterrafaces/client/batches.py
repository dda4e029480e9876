"""Identifying many images in few requests."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from pydantic import BaseModel

from volterrafaces.client.answers import Identification
from volterrafaces.client.connection import Connection, Params, error_of
from volterrafaces.client.images import file_of
from volterrafaces.errors import ProductError
from volterrafaces.schemas.recognition import RefusedFile

if TYPE_CHECKING:
    from volterrafaces.imaging.decode import ImageInput

BATCH_FILES = 64
# A request goes once it is this large: its own cost is then nothing beside that of its images.
_BATCH_BYTES = 1 << 20

_Batch = list[tuple["ImageInput", bytes | ProductError]]


class _Reply(BaseModel):
    results: list[Identification | RefusedFile]


def identify_in_batches(
    connection: Connection, path: str, images: Iterable["ImageInput"], params: Params
) -> Iterator[Identification | ProductError]:
    for batch in _batches(images):
        # An empty type spares each part a header, and the service goes by the bytes alone.
        files = [("file", ("image", data, "")) for _, data in batch if isinstance(data, bytes)]
        results = iter(
            connection.call(_Reply, "POST", path, files=files, params=params).results if files else ()
        )
        for image, data in batch:
            if isinstance(data, ProductError):
                yield data
            elif isinstance(result := next(results), RefusedFile):
                yield error_of(result.status, result.code, result.detail)
            else:
                yield result.about(image)


def _batches(images: Iterable["ImageInput"]) -> Iterator[_Batch]:
    batch: _Batch = []
    size = 0
    for image in images:
        try:
            batch.append((image, data := file_of(image)))
            size += len(data)
        except ProductError as error:
            batch.append((image, error))
        if len(batch) == BATCH_FILES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch
