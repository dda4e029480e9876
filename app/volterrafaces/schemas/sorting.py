"""Unsorted faces, their groups, and search by example."""

from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field

from volterrafaces.imaging.types import Box
from volterrafaces.schemas.faces import FaceView, Rejection, StoredFace
from volterrafaces.schemas.fields import Input, Name
from volterrafaces.schemas.paging import Page, Window

MAX_FACES_A_REQUEST = 10_000


class UnsortedView(StoredFace):
    expires_at: datetime | None = Field(description="When a visitor's face is erased, unless it is named.")


class UploadedFace(UnsortedView):
    filename: str
    created: bool = Field(description="False if it was among the unsorted faces already.")


class Intake(BaseModel):
    faces: list[UploadedFace] = []
    rejected: list[Rejection] = Field(default=[], description="Unreadable files, and faces too poor to keep.")
    named: int = Field(default=0, description="Faces that were left out, as they are enrolled.")
    dismissed: int = Field(default=0, description="Faces that were left out, as they were dismissed.")


class GroupFilter(Window):
    limit: int = Field(default=1000, ge=1, le=1000)
    min_size: int = Field(default=1, ge=1, description="2 leaves out the faces that are like no other.")


class Suggestion(BaseModel):
    subject: str
    subject_id: str
    score: float


class GroupView(BaseModel):
    face_ids: list[str] = Field(description="The most typical face first, and the most doubtful last.")
    suggestion: Suggestion | None = Field(description="The enrolled person whom the first face matches.")


class Groups(Page[GroupView]):
    total: int = Field(description="The groups on all pages.")


class ChosenFaces(Input):
    face_ids: Annotated[list[str], Field(min_length=1, max_length=MAX_FACES_A_REQUEST)]


class Assignment(ChosenFaces):
    subject: Name | None = Field(
        default=None, description="The person's name. A new one creates the subject."
    )
    subject_id: str | None = Field(default=None, description="In place of `subject`.")
    display_name: Name | None = Field(default=None, description="For a subject whom this creates.")


class Assigned(BaseModel):
    subject: str
    subject_id: str
    faces: list[FaceView] = Field(description="Each keeps its id, reference and metadata.")


class Dismissed(BaseModel):
    dismissed: int


class Erased(BaseModel):
    unsorted_erased: int


class AlikeFace(StoredFace):
    subject: str | None = Field(description="Null for an unsorted face.")
    subject_id: str | None
    score: float
    match: bool = Field(description="The collection's rate holds for the whole search, not for each face.")


class SearchResult(BaseModel):
    box: Box = Field(description="The face that was searched for.")
    faces: list[AlikeFace] = Field(description="The most alike first.")
