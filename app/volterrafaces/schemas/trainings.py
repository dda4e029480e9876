"""Training jobs, model versions and the gallery check."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from volterrafaces.gallery import results
from volterrafaces.schemas.paging import Window
from volterrafaces.training.report import Report

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Reason = Literal["requested", "settings", "erasure", "upgrade", "auto"]


class TrainingView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    status: Status
    reason: Reason
    progress: float = Field(description="From 0 to 1.")
    model_version: int | None
    error: str | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class ModelView(BaseModel):
    version: int = Field(description="0 is the starter that a new gallery begins with.")
    active: bool
    engine: str
    options: dict[str, Any]
    learned: bool = Field(description="False if the kernels are the starter's.")
    pipeline_version: int
    created_at: datetime
    report: Report | None


class FindingFilter(Window):
    kind: results.FindingKind | None = None


class FindingView(BaseModel):
    id: str = Field(description="The same in every training.")
    kind: results.FindingKind
    strength: float = Field(description="Higher is surer, within one kind.")
    subject: str
    subject_id: str
    face_id: str | None = Field(description="The face that is in doubt.")
    other_subject: str | None = Field(description="Whom that face, or this subject, seems to be.")
    other_subject_id: str | None
