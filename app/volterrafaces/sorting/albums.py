"""Grouping and searching images that the library is handed. Only a signature of each face stays in memory."""

from collections.abc import Callable, Iterable, Iterator
from os import PathLike

import numpy as np

from volterrafaces.answers import AlikeFace, Candidate, Group, GroupedFace
from volterrafaces.core.types import Floats
from volterrafaces.detection.choice import Search
from volterrafaces.errors import InvalidError, ProductError
from volterrafaces.imaging.decode import ImageInput
from volterrafaces.imaging.quality import check_enrollable
from volterrafaces.imaging.types import FoundFace
from volterrafaces.sorting.grouping import Grouping
from volterrafaces.sorting.search import Hit, most_alike
from volterrafaces.sorting.signatures import Signer
from volterrafaces.stores.memory import MemoryStore

Find = Callable[[ImageInput, Search], Iterable[FoundFace]]


class Album:
    """The faces of some images, but for those that are unfit to enroll."""

    def __init__(self, signer: Signer, find: Find, min_face: int | None) -> None:
        self._signer, self._find, self._min_face = signer, find, min_face
        self._faces: list[GroupedFace] = []
        self._signatures: list[Floats] = [signer.sign([])]

    def group(
        self, images: Iterable[ImageInput], suggest: Callable[[FoundFace], Candidate | None]
    ) -> list[Group]:
        suggestions = [suggest(face) for face in self._read(images)]
        rows = np.arange(len(self._faces))
        grouping = Grouping(np.concatenate(self._signatures), rows)
        list(grouping.place(rows, self._signer.threshold(len(rows))))
        return [
            Group(tuple(self._faces[row] for row in group), suggestions[group[0]])
            for group in grouping.groups()
        ]

    def search(
        self, images: Iterable[ImageInput], store: MemoryStore, rate: float, probe: FoundFace, limit: int
    ) -> list[AlikeFace]:
        """Among the images' faces and the store's."""

        def found_again(rows: list[int]) -> Iterator[tuple[int, FoundFace]]:
            for row in rows:
                face = self._faces[row]
                yield row, next(iter(self._find(face.image, Search(self._min_face, box=face.box))))

        def enrolled(keys: list[int]) -> list[tuple[int, FoundFace]]:
            return [(key, store.faces[key].found) for key in keys]

        for _ in self._read(images):
            pass
        with store.lock:
            hits = most_alike(
                store, rate, probe, np.concatenate(self._signatures), limit, enrolled, found_again
            )
            return [self._answer(store, hit) for hit in hits]

    def _answer(self, store: MemoryStore, hit: Hit) -> AlikeFace:
        if not hit.enrolled:
            place = self._faces[hit.key]
            return AlikeFace(hit.score, hit.match, place.box, position=place.position)
        face = store.faces[hit.key]
        name = store.subjects[face.subject].name
        return AlikeFace(hit.score, hit.match, face.found.box, name, face.id, face.reference, face.metadata)

    def _read(self, images: Iterable[ImageInput]) -> Iterator[FoundFace]:
        if isinstance(images, str | bytes | PathLike):
            raise InvalidError(
                "invalid_request", "Give a list of images, such as `Path(folder).glob('*.jpg')`."
            )
        for position, image in enumerate(images):
            try:
                found = self._find(image, Search(self._min_face))
            except ProductError as error:
                raise type(error)(
                    error.code, f"Image {position}: {error.detail}", position=position
                ) from None
            for face in filter(_is_fit, found):
                self._faces.append(GroupedFace(position, face.box, image))
                self._signatures.append(self._signer.sign([face.image]))
                yield face


def _is_fit(face: FoundFace) -> bool:
    try:
        check_enrollable(face)
    except InvalidError:
        return False
    return True
