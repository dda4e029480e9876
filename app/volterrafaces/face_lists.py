"""How an answer about an image behaves, in the library and the client alike: as a list of its faces."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from volterrafaces.imaging.types import Box

if TYPE_CHECKING:
    from volterrafaces.imaging.decode import ImageInput

Face = TypeVar("Face")


class FaceList(Generic[Face]):
    """The faces of one image, largest first. A notebook shows them drawn on it."""

    if TYPE_CHECKING:

        @property
        def faces(self) -> Sequence[Face]: ...
        @property
        def image(self) -> "ImageInput": ...

    def __len__(self) -> int:
        return len(self.faces)

    def __iter__(self) -> Iterator[Face]:
        return iter(self.faces)

    def __getitem__(self, index: Any) -> Any:
        return self.faces[index]

    def picture(self) -> bytes:
        """A JPEG of the image with its faces marked: by name if they were identified, else by number."""
        from volterrafaces.imaging.draw import annotate

        return annotate(self.image, [_label(number, face) for number, face in enumerate(self)])

    _repr_jpeg_ = picture


def _label(number: int, face: Any) -> tuple[Box, str, bool]:
    if not hasattr(face, "decision"):
        return face.box, str(number), True
    return face.box, face.subject or face.decision, face.decision == "match"
