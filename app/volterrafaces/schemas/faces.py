"""Stored faces, and the reply to an enrollment."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from volterrafaces.errors import InvalidError
from volterrafaces.imaging.types import Box
from volterrafaces.schemas.fields import Input, Metadata, Name, Reference
from volterrafaces.schemas.paging import Window
from volterrafaces.schemas.recognition import Quality


class ReferenceFilter(Window):
    reference: Reference | None = Field(default=None, description="The exact reference.")


class FaceFilter(ReferenceFilter):
    subject: Name | None = Field(default=None, description="The subject's exact name.")
    subject_id: str | None = None


class FaceDetails(Input):
    reference: Reference | None = Field(default=None, description="Your key for the photo, such as its path.")
    metadata: Metadata = Field(default={}, description="Any JSON, up to 16 kB.")


def checked_details(reference: str | None, metadata: Any) -> FaceDetails:
    try:
        return FaceDetails(reference=reference, metadata=metadata)
    except (ValidationError, TypeError):
        raise InvalidError(
            "invalid_request",
            "`reference` must be text of 1 to 2,048 bytes, and `metadata` JSON of up to 16 kB.",
        ) from None


class FaceUpdate(FaceDetails):
    """Fields that are left out keep their values."""

    subject_id: str = Field(default_factory=str, description="The subject that the face really shows.")


class StoredFace(BaseModel):
    id: str
    box: Box
    sha256: str = Field(description="Of the uploaded file.")
    reference: str | None
    metadata: Any
    created_at: datetime


class FaceView(StoredFace):
    subject: str
    subject_id: str


class Resemblance(BaseModel):
    """Another subject whom a newly enrolled face clearly matches."""

    subject: str
    subject_id: str
    score: float


class EnrolledFace(FaceView):
    created: bool
    quality: Quality
    resembles: Resemblance | None = None


class Rejection(BaseModel):
    filename: str
    code: str
    detail: str
    boxes: list[Box] = Field(default=[], description="The faces of a photo that shows several.")


class Enrollment(BaseModel):
    faces: list[EnrolledFace]
    rejected: list[Rejection]
