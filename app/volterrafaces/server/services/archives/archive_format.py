"""What an exported archive holds. docs/archives.md describes it for other programs."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field, NonNegativeInt, StrictBool

from volterrafaces.datasets.zips import Limits
from volterrafaces.detection.faces import MAX_FACE_SIDE
from volterrafaces.engines.registry import DEFAULT_ENGINE, EngineName
from volterrafaces.imaging.limits import MAX_SIDE
from volterrafaces.schemas.collections import CollectionSettings
from volterrafaces.schemas.faces import FaceDetails
from volterrafaces.schemas.fields import Input, Rate
from volterrafaces.schemas.subjects import SubjectCreate

FORMAT = "volterrafaces"
VERSION = 2
MANIFEST, SUBJECTS, FACES = "manifest.json", "subjects.jsonl", "faces.jsonl"
UNSORTED, DISMISSED = "unsorted.jsonl", "dismissed.jsonl"

# Export refuses a collection with more subjects or more faces, so that whatever it writes can be imported.
MAX_RECORDS = 500_000
MAX_RECORD_BYTES = 64 << 10
# A stored face of pure noise takes a little over three bytes a pixel.
MAX_IMAGE_BYTES = 4 * MAX_FACE_SIDE**2
LIMITS = Limits(entries=750_000, size=128 << 30)

Id = Annotated[str, Field(pattern=r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$")]
Moment = Annotated[
    AwareDatetime, Field(ge=datetime(1970, 1, 1, tzinfo=UTC), lt=datetime(9999, 1, 1, tzinfo=UTC))
]
Corner = Annotated[int, Field(ge=0, le=MAX_SIDE)]
Side = Annotated[int, Field(ge=1, le=MAX_SIDE)]
Coefficient = Annotated[float, Field(ge=-16 * MAX_FACE_SIDE, le=16 * MAX_FACE_SIDE)]


class CollectionRecord(CollectionSettings):
    engine: EngineName = DEFAULT_ENGINE
    false_match_rate: Rate = 0.01
    framing_inferred: StrictBool = False


class Manifest(Input):
    format: Literal["volterrafaces"]
    version: Literal[1, 2]
    exported_at: Moment
    collection: CollectionRecord
    subject_count: NonNegativeInt
    face_count: NonNegativeInt
    unsorted_count: NonNegativeInt = 0
    dismissed_count: NonNegativeInt = 0


# The manifest's field for the number of records in each file.
COUNTS = {
    SUBJECTS: "subject_count",
    FACES: "face_count",
    UNSORTED: "unsorted_count",
    DISMISSED: "dismissed_count",
}


class SubjectRecord(SubjectCreate):
    id: Id
    created_at: Moment


class Place(Input):
    """All that is kept of a dismissed face."""

    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")
    box: tuple[Corner, Corner, Side, Side]


class StoredRecord(Place, FaceDetails):
    id: Id
    detector: str | None = Field(default=None, pattern=r"^[a-z0-9-]{1,32}$")
    alignment: tuple[Coefficient, Coefficient, Coefficient, Coefficient] | None
    created_at: Moment


class FaceRecord(StoredRecord):
    subject_id: Id


class UnsortedRecord(StoredRecord):
    expires_at: Moment | None = None


def image_path(subject_id: str | None, face_id: str) -> str:
    """Names are data, and stay out of paths."""
    return f"faces/{subject_id}/{face_id}.png" if subject_id else f"unsorted/{face_id}.png"
