"""The service's answers about an image, which behave as a `Recognizer`'s do."""

from typing import TYPE_CHECKING, Self

from pydantic import BaseModel

from volterrafaces.face_lists import FaceList
from volterrafaces.schemas import recognition

if TYPE_CHECKING:
    from volterrafaces.imaging.decode import ImageInput


class _AboutImage(BaseModel):
    # Unlike a private attribute, a slot is left out of comparisons.
    __slots__ = ("image",)
    # A model would give its fields.
    __iter__ = FaceList.__iter__  # type: ignore[assignment]

    def about(self, image: "ImageInput") -> Self:
        object.__setattr__(self, "image", image)
        return self


class Identification(_AboutImage, recognition.Identification, FaceList[recognition.IdentifiedFace]):
    pass


class Detection(_AboutImage, recognition.Detection, FaceList[recognition.DetectedFace]):
    pass
