"""Finding faces without naming them."""

from pydantic import BaseModel, Field

from volterrafaces.imaging.types import Box
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.recognition.uploads import sight


class DetectedFace(BaseModel):
    box: Box
    turn: int = Field(description="The clockwise turn, in degrees, that sets the face upright.")
    confidence: float
    landmarks: list[tuple[int, int]] = Field(description="The corners of the eyes and the base of the nose.")


class Detection(BaseModel):
    faces: list[DetectedFace]


def detect(ctx: Context, data: bytes, min_face: int | None = None) -> Detection:
    faces = sight(ctx, data, "photos", min_face=min_face).faces
    return Detection(faces=[DetectedFace.model_validate(face, from_attributes=True) for face in faces])
