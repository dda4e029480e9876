"""Collections, and the subjects and faces of one."""

import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

from volterrafaces.client.connection import Reply, given
from volterrafaces.client.images import file_of, question
from volterrafaces.client.listing import Listing
from volterrafaces.detection.choice import Pick
from volterrafaces.engines.registry import EngineName
from volterrafaces.errors import NotFoundError
from volterrafaces.imaging.types import Box, Framing
from volterrafaces.schemas.collections import CollectionView
from volterrafaces.schemas.faces import Enrollment, FaceView
from volterrafaces.schemas.fields import subject_name
from volterrafaces.schemas.layouts import LayoutView
from volterrafaces.schemas.recognition import VerifiedFace
from volterrafaces.schemas.sorting import Erased
from volterrafaces.schemas.subjects import SubjectView

if TYPE_CHECKING:
    from volterrafaces.imaging.decode import ImageInput


class CollectionSettings(TypedDict, total=False):
    engine: EngineName
    options: dict[str, Any]
    framing: Framing
    auto_train: bool
    false_match_rate: float
    keep_visits_days: float | None


class SubjectDetails(TypedDict, total=False):
    display_name: str | None
    enabled: bool
    metadata: Any


class FaceDetails(TypedDict, total=False):
    reference: str | None
    metadata: Any


class Collections(Listing[CollectionView]):
    def create(self, name: str, **settings: Unpack[CollectionSettings]) -> CollectionView:
        return self._item("POST", self._path, json={"name": name, **settings})

    def get(self, name: str) -> CollectionView:
        return self._item("GET", self._at(name))

    def update(self, name: str, **settings: Unpack[CollectionSettings]) -> CollectionView:
        return self._item("PATCH", self._at(name), json=settings)

    def delete(self, name: str) -> None:
        """Erase its subjects, faces and models, and revoke the keys that are bound to it."""
        self._connection.delete(self._at(name))


class Subjects(Listing[SubjectView]):
    def where(
        self,
        *,
        name: str | None = None,
        search: str | None = None,
        order: Literal["oldest", "newest", "name"] | None = None,
    ) -> Listing[SubjectView]:
        """`name` is exact. `search` is words of the name or the display name."""
        return self._where(name=name, search=search, order=order)

    def named(self, name: str) -> SubjectView:
        for subject in self.where(name=subject_name(name)):
            return subject
        raise NotFoundError("subject_not_found", f"There is no subject {name!r}.")

    def create(self, name: str, **details: Unpack[SubjectDetails]) -> SubjectView:
        return self._item("POST", self._path, json={"name": name, **details})

    def get(self, id: str) -> SubjectView:
        return self._item("GET", self._at(id))

    def update(self, id: str, *, name: str | None = None, **details: Unpack[SubjectDetails]) -> SubjectView:
        return self._item("PATCH", self._at(id), json={**given(name=name), **details})

    def merge(self, id: str, *, into: str) -> SubjectView:
        """Give this subject's faces to the one with the id `into`, who is returned, and delete this one."""
        return self._item("POST", self._at(id, "/merge"), json={"into": into})

    def delete(self, id: str) -> None:
        self._connection.delete(self._at(id))

    def delete_with_unsorted(self, id: str) -> int:
        """Also erase the unsorted faces that match them, and return their number."""
        return self._connection.call(
            Erased, "DELETE", self._at(id), params={"unsorted": True}
        ).unsorted_erased

    def verify(
        self,
        id: str,
        image: "ImageInput",
        *,
        min_face: int | None = None,
        false_match_rate: float | None = None,
    ) -> VerifiedFace:
        """Whether the image shows this subject. An `identify` key may ask."""
        asked = question(image, min_face=min_face, false_match_rate=false_match_rate)
        return self._connection.call(VerifiedFace, "POST", self._at(id, "/verify"), **asked)


def box_text(box: Box | Sequence[int] | None) -> str | None:
    return None if box is None else "{x},{y},{width},{height}".format(**vars(Box.of(box)))


def upload(
    images: Iterable["ImageInput"], reference: str | Sequence[str] | None, metadata: Any, **fields: Any
) -> dict[str, Any]:
    """The options of a request that stores faces. Each file is named by its position."""
    form = given(reference=reference, metadata=None if metadata is None else json.dumps(metadata), **fields)
    files = [("file", (str(position), file_of(image))) for position, image in enumerate(images)]
    return {"data": form, "files": files}


class StoredFaces(Listing[Reply]):
    def get(self, id: str) -> Reply:
        return self._item("GET", self._at(id))

    def image(self, id: str) -> bytes:
        """A PNG of all that is stored: the face and its margin."""
        return self._connection.read("image/png", "GET", self._at(id, "/image"))

    def thumbnail(self, id: str, *, size: int | None = None) -> bytes:
        """A JPEG."""
        return self._connection.read("image/jpeg", "GET", self._at(id, "/thumbnail"), params=given(size=size))

    def delete(self, id: str) -> None:
        self._connection.delete(self._at(id))


class Faces(StoredFaces[FaceView]):
    def where(
        self, *, subject: str | None = None, subject_id: str | None = None, reference: str | None = None
    ) -> Listing[FaceView]:
        return self._where(subject=subject, subject_id=subject_id, reference=reference)

    def add(
        self,
        images: Iterable["ImageInput"],
        *,
        subject: str | None = None,
        subject_id: str | None = None,
        display_name: str | None = None,
        pick: Pick | None = None,
        box: Box | Sequence[int] | None = None,
        reference: str | Sequence[str] | None = None,
        metadata: Any = None,
    ) -> Enrollment:
        """Enroll one person's images in one request. A rejection's `filename` is its image's position.

        If none is accepted, the first refusal is raised, with all of them in its `extra["rejected"]`.
        """
        whose = given(subject=subject, subject_id=subject_id, display_name=display_name)
        sent = upload(images, reference, metadata, **whose, pick=pick, box=box_text(box))
        return self._connection.call(Enrollment, "POST", self._path, **sent)

    def layout(
        self, paths: Iterable[str], *, person_level: int | None = None, names_from_files: bool = False
    ) -> LayoutView:
        """Whose picture each relative path is, by the rules for folders and ZIPs. Nothing is stored."""
        body = {"paths": list(paths), "person_level": person_level, "names_from_files": names_from_files}
        return self._connection.call(LayoutView, "POST", f"{self._path}/layout", json=body)

    def move(self, id: str, *, subject_id: str) -> FaceView:
        """Give a mislabelled face to another subject."""
        return self._item("PATCH", self._at(id), json={"subject_id": subject_id})

    def update(self, id: str, **details: Unpack[FaceDetails]) -> FaceView:
        return self._item("PATCH", self._at(id), json=details)
