"""Answers about an upload."""

from typing import Annotated

from pydantic import Base64Bytes, BaseModel, Field

from volterrafaces.gallery import results
from volterrafaces.imaging.types import Box

FallbackWarning = Annotated[
    str | None, Field(description="Set when a `hybrid` collection answers without the networks' files.")
]

Reason = Annotated[results.Reason | None, Field(description="Why it is no match. Null for a match.")]
Quality = Annotated[float, Field(description="Of the face, from 0 to 1. Under 0.5 is poor.")]


class CandidateView(BaseModel):
    subject: str
    subject_id: str
    score: float
    votes: int = Field(description="How many patches prefer this subject.")


class PatchView(BaseModel):
    """A patch, in shares of the aligned face, and the subject that it votes for."""

    x: float
    y: float
    width: float
    height: float
    subject: str
    subject_id: str
    strength: float


class ExplanationView(BaseModel):
    patches: list[PatchView]
    closest_face_id: str
    margin: float | None = Field(description="The first candidate's lead over the second.")


class IdentifiedFace(BaseModel):
    box: Box
    turn: int = Field(description="The clockwise turn, in degrees, that sets the face upright.")
    decision: results.Decision
    subject: str | None = Field(description="Null unless the decision is `match`.")
    subject_id: str | None
    display_name: str | None = Field(description="Of a `match`, if the subject has one.")
    reason: Reason
    score: float
    threshold: float
    quality: Quality
    candidates: list[CandidateView]
    explanation: ExplanationView | None


class Identification(BaseModel):
    model_version: int
    faces: list[IdentifiedFace]
    warning: FallbackWarning = None


class IdentifiedFile(Identification):
    filename: str


class RefusedFile(BaseModel):
    """The problem that the file would have got by itself."""

    filename: str
    status: int
    code: str
    detail: str


class IdentifiedFiles(BaseModel):
    results: list[IdentifiedFile | RefusedFile] = Field(description="One for each file, in order.")


class Verification(BaseModel):
    match: bool
    score: float
    threshold: float
    reason: Reason
    warning: FallbackWarning = None

    def __bool__(self) -> bool:
        return self.match


class VerifiedFace(Verification):
    quality: Quality
    box: Box


class Comparison(Verification):
    """The best of `faces`, which are those of the second photo."""

    source_box: Box
    source_quality: Quality
    faces: list[VerifiedFace]


class DetectedFace(BaseModel):
    box: Box
    turn: int = Field(description="The clockwise turn, in degrees, that sets the face upright.")
    confidence: float
    landmarks: list[tuple[int, int]] = Field(description="The corners of the eyes and the base of the nose.")


class Detection(BaseModel):
    faces: list[DetectedFace]


class Preview(BaseModel):
    """`width` and `height` are those of the upright, full-size image, which boxes are measured in."""

    width: int
    height: int
    jpeg: Base64Bytes = Field(description="The upright image, at most 2,048 pixels a side.")
