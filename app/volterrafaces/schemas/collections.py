"""Collections."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field

from volterrafaces.engines.registry import DEFAULT_ENGINE, EngineName
from volterrafaces.imaging.types import Framing
from volterrafaces.schemas.fields import CollectionName, EngineOptions, Input, Rate

FramingChoice = Annotated[Framing | None, AfterValidator(lambda given: given or "photos")]
KeepVisitsDays = Annotated[
    float | None,
    Field(ge=0, le=3650, description="How long visits and strangers' faces are kept. Null or 0 keeps none."),
    AfterValidator(lambda given: given or None),
]


class CollectionSettings(Input):
    """Those that an export holds."""

    name: CollectionName
    engine: EngineName | None = Field(
        default=None,
        description="By default `hybrid` if the networks' files are present at the first enrollment, "
        "and otherwise `volterra`.",
    )
    options: EngineOptions = Field(default={}, description="The engine's options.")
    framing: FramingChoice = Field(default="photos", description="With `crops`, each image is one face.")
    auto_train: bool = True
    false_match_rate: Rate | None = Field(default=None, description="By default, that of the engine.")


class CollectionCreate(CollectionSettings):
    keep_visits_days: KeepVisitsDays = None


class CollectionUpdate(Input):
    """Fields that are left out keep their values."""

    engine: EngineName = DEFAULT_ENGINE
    options: EngineOptions = Field(default={}, description="Replaces all options. A new engine resets them.")
    framing: FramingChoice = Field(default="photos", description="Can change only while there are no faces.")
    auto_train: bool = True
    false_match_rate: Rate = 0.01
    keep_visits_days: KeepVisitsDays = None


class CollectionView(BaseModel):
    id: str
    name: str
    engine: str = Field(description="The engine that the next training uses.")
    active_engine: str = Field(
        description="The one that answers. It differs after a rollback, or until a training."
    )
    options: dict[str, Any]
    framing: Framing
    auto_train: bool
    false_match_rate: float
    keep_visits_days: float | None
    created_at: datetime
    subject_count: int
    face_count: int
    unsorted_count: int = Field(description="Faces with no name, which `face_count` leaves out.")
    model_version: int = Field(description="The active model. 0 is the built-in starter.")
    pinned: bool = Field(description="A version was activated by hand, so no training starts by itself.")
    changes_since_training: int
    last_error: str | None = Field(
        description="Why the collection cannot answer as it should, or its last training failed."
    )
    advice: str | None = Field(default=None, description="A setting that would recognise better.")
    erasure_pending: bool = Field(description="A model, or SQLite's file, still remembers something deleted.")
    erased_at: datetime | None = Field(description="When an erasure was last completed.")
    pending: list[str] = Field(description="Subjects whom the engine cannot name until it is trained again.")


class Imported(BaseModel):
    collection: CollectionView
    subjects_created: int
    faces_created: int = Field(description="Fewer than the archive's if an earlier import brought the rest.")
    unsorted_created: int
