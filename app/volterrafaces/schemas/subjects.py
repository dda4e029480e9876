"""Subjects."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from volterrafaces.schemas.fields import Input, Metadata, Name
from volterrafaces.schemas.paging import Window


class SubjectCreate(Input):
    name: Name = Field(description="Your unique key for the person: a name or a member number.")
    display_name: Name | None = None
    enabled: bool = Field(default=True, description="A subject that is not enabled is never named.")
    metadata: Metadata = Field(default={}, description="Any JSON, up to 16 kB.")


class SubjectUpdate(SubjectCreate):
    """Fields that are left out keep their values."""

    name: Name = Field(default_factory=str)


class SubjectMerge(Input):
    into: str = Field(description="The id of the subject who takes the faces and stays.")


class SubjectFilter(Window):
    name: str | None = Field(default=None, description="The exact name.")
    search: str | None = Field(
        default=None,
        max_length=255,
        pattern=r"^[^\x00]*$",
        description="Words that either name holds, whatever their order, case, accents and apostrophes.",
    )
    order: Literal["oldest", "newest", "name"] = Field(
        default="oldest", description="`name` goes by the display name, if there is one."
    )
    cursor: str | None = Field(
        default=None, pattern=r"^[0-9]{1,18}(\.([0-9a-f]{2})*)?$", description="The last `next_cursor`."
    )


class SubjectView(BaseModel):
    id: str
    name: str
    display_name: str | None
    enabled: bool
    metadata: Any
    face_count: int
    cover_face_id: str | None = Field(description="The subject's first face, for a thumbnail.")
    created_at: datetime
