"""Finding faces without naming them."""

from volterrafaces.schemas.recognition import DetectedFace, Detection
from volterrafaces.server.services.context import Context
from volterrafaces.server.services.recognition.uploads import sight


def detect(ctx: Context, data: bytes, min_face: int | None = None) -> Detection:
    faces = sight(ctx, data, "photos", min_face=min_face).faces
    return Detection(faces=[DetectedFace.model_validate(face, from_attributes=True) for face in faces])
