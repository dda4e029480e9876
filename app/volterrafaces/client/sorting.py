"""A collection's faces that have no names yet."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from volterrafaces.client.catalog import StoredFaces, upload
from volterrafaces.client.connection import given
from volterrafaces.client.listing import Listing
from volterrafaces.schemas.sorting import Assigned, Dismissed, GroupView, Intake, UnsortedView

if TYPE_CHECKING:
    from volterrafaces.imaging.decode import ImageInput


class Unsorted(StoredFaces[UnsortedView]):
    def where(self, *, reference: str | None = None) -> Listing[UnsortedView]:
        return self._where(reference=reference)

    def add(
        self,
        images: Iterable["ImageInput"],
        *,
        reference: str | Sequence[str] | None = None,
        metadata: Any = None,
        min_face: int | None = None,
    ) -> Intake:
        """Store every face of the images. `reference` is one for all of them, or one for each."""
        sent = upload(images, reference, metadata, min_face=min_face)
        return self._connection.call(Intake, "POST", self._path, **sent)

    def groups(self, *, min_size: int | None = None) -> Listing[GroupView]:
        """The faces by person, the largest first. Pages shift as faces go: take a `list` before naming."""
        return Listing(self._connection, GroupView, self._beside("groups"), min_size=min_size)

    def assign(
        self,
        face_ids: Iterable[str],
        subject: str | None = None,
        *,
        subject_id: str | None = None,
        display_name: str | None = None,
    ) -> Assigned:
        """Enroll the faces for one person: all of them, or none."""
        body = given(
            face_ids=list(face_ids), subject=subject, subject_id=subject_id, display_name=display_name
        )
        return self._connection.call(Assigned, "POST", f"{self._path}/assign", json=body)

    def dismiss(self, face_ids: Iterable[str]) -> int:
        """Erase the faces, in a way that their photos do not bring them back. `delete` does so for one."""
        body = {"face_ids": list(face_ids)}
        return self._connection.call(Dismissed, "POST", f"{self._path}/dismiss", json=body).dismissed

    def clear(self) -> None:
        """Erase every unsorted face."""
        self._connection.delete(self._path)

    def clear_dismissed(self) -> None:
        """Let dismissed faces come back when their photos are sent again."""
        self._connection.delete(self._beside("dismissed"))

    def _beside(self, name: str) -> str:
        return self._path.removesuffix("unsorted") + name
