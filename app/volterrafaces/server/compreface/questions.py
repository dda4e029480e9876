"""One request about the faces in an image, from the upload to CompreFace's `result`."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from fastapi import Request
from fastapi.concurrency import run_in_threadpool

from volterrafaces.answers import Detection
from volterrafaces.detection.choice import Search, some_faces
from volterrafaces.imaging.decode import Photo, open_photo
from volterrafaces.imaging.types import FoundFace
from volterrafaces.recognizer import Recognizer
from volterrafaces.server.api.guard import context
from volterrafaces.server.compreface import results
from volterrafaces.server.compreface.inputs import Options, read_upload
from volterrafaces.server.compreface.results import Json
from volterrafaces.server.compreface.routing import collection_of
from volterrafaces.server.services.recognition import questions


@dataclass
class Question:
    recognizer: Recognizer
    options: Options
    images: list[bytes]
    _started: float = field(default_factory=time.perf_counter)
    _searching: float = 0.0

    def faces(
        self, image: int = 0, search: Search | None = None, finder: Recognizer | None = None
    ) -> Detection:
        """One face or more of one of the images, by default as the options ask."""
        started = time.perf_counter()
        found = (finder or self.recognizer).find(self.images[image], search or self.options.search)
        self._searching += time.perf_counter() - started
        some_faces(found)
        return found

    @cached_property
    def _sizes(self) -> list[Photo]:
        return [open_photo(image) for image in self.images]

    def describe(self, face: FoundFace, image: int = -1) -> Json:
        """A face of one of the images, by default of the last."""
        described: Json = {"box": results.box(face, self._sizes[image])}
        if self.options.wants("landmarks") and face.landmarks:
            described["landmarks"] = results.landmarks(face)
        if self.options.wants("calculator"):
            (embedding,) = self.recognizer.embed(Detection((face,), b""))
            described["embedding"] = embedding.astype(float).round(6).tolist()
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
    return await run_in_threadpool(
        questions.ask,
        context(request),
        collection_of(request),
        lambda it: answer(Question(it, options, images)),
    )
