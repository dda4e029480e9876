"""One request about the faces in an image, from the upload to CompreFace's `result`."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from fastapi import Request
from fastapi.concurrency import run_in_threadpool

from volterrafaces.imaging.types import FoundFace, Framing
from volterrafaces.server.api.guard import context
from volterrafaces.server.compreface import results
from volterrafaces.server.compreface.inputs import Options, read_upload
from volterrafaces.server.compreface.results import Json
from volterrafaces.server.compreface.routing import collection_of
from volterrafaces.server.db.lookup import CollectionRef
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.enrollment import frames
from volterrafaces.server.services.recognition.embeddings import embed
from volterrafaces.server.services.recognition.uploads import Sighting


@dataclass
class Question:
    ctx: Context
    collection: CollectionRef
    framing: Framing
    options: Options
    images: list[bytes]
    _started: float = field(default_factory=time.perf_counter)
    _searching: float = 0.0

    def look(self, image: int = 0, search: frames.Search | None = None) -> Sighting:
        """The faces of one of the images, by default as the options ask."""
        started = time.perf_counter()
        sighting = frames.look(self.ctx, self.images[image], self.framing, search or self.options.search)
        self._searching += time.perf_counter() - started
        return sighting

    def describe(self, face: FoundFace) -> Json:
        described: Json = {"box": results.box(face)}
        if self.options.wants("landmarks") and face.landmarks:
            described["landmarks"] = results.landmarks(face)
        if self.options.wants("calculator") and (embedding := embed(self.ctx, self.collection, face)):
            described["embedding"] = embedding
        if self.options.status:
            rest = time.perf_counter() - self._started - self._searching
            described["execution_time"] = {
                "detector": round(1e3 * self._searching, 1),
                "calculator": round(1e3 * rest, 1),
            }
        return described

    @property
    def versions(self) -> Json:
        return {"plugins_versions": results.PLUGINS_VERSIONS} if self.options.status else {}


async def ask(request: Request, options: Options, answer: Callable[[Question], Json], *fields: str) -> Json:
    """Read the images in `fields`, and answer off the event loop."""
    images = (await read_upload(request, *fields)).images
    ctx, name = context(request), collection_of(request)
    return await run_in_threadpool(
        frames.in_framing, ctx, name, lambda framing: answer(Question(ctx, name, framing, options, images))
    )
