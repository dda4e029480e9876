"""Stored faces, and the reply to an enrollment."""

from datetime import datetime

from pydantic import BaseModel, Field

from volterrafaces.imaging.types import Box
from volterrafaces.schemas.fields import Input, Name
from volterrafaces.schemas.paging import Window


class FaceFilter(Window):
    subject: Name | None = Field(default=None, description="The subject's exact name.")
    subject_id: str | None = None


class FaceUpdate(Input):
    subject_id: str = Field(description="The subject that the face really shows.")


class FaceView(BaseModel):
    id: str
    subject: str
    subject_id: str
    box: Box
    sha256: str = Field(description="Of the uploaded file.")
    created_at: datetime


class EnrolledFace(FaceView):
    created: bool


class Rejection(BaseModel):
    filename: str
    code: str
    detail: str
    boxes: list[Box] = Field(default=[], description="The faces of a photo that shows several.")


class Enrollment(BaseModel):
    faces: list[EnrolledFace]
    rejected: list[Rejection]
