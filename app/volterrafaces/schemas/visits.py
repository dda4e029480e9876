"""Visits: the answers about frames, the messages of the WebSocket, and the log."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from volterrafaces.gallery.results import Decision, Reason
from volterrafaces.imaging.limits import DEFAULT_FPS
from volterrafaces.imaging.types import Box
from volterrafaces.schemas.fields import Input
from volterrafaces.schemas.options import VerifyOptions
from volterrafaces.schemas.paging import Window
from volterrafaces.schemas.recognition import FallbackWarning


class _Named(BaseModel):
    subject: str | None
    subject_id: str | None
    display_name: str | None
    score: float


class VisitView(_Named):
    """One person's stay in view. Frames count from 0, and `start` and `end` are in seconds."""

    id: int
    decision: Decision
    reason: Reason | None
    threshold: float = Field(description="That of the share of the rate on which the visit was decided.")
    first_frame: int
    last_frame: int
    best_frame: int
    start: float
    end: float
    box: Box = Field(description="The face in `best_frame`.")


class Visits(BaseModel):
    visits: list[VisitView]
    warning: FallbackWarning = None


class BurstOptions(VerifyOptions):
    fps: float = Field(default=DEFAULT_FPS, ge=0.01, le=1000, description="The frames a second.")


class KeptVisit(_Named):
    """An unknown visit gains a `subject` when its face is assigned to one."""

    id: str
    decision: Decision
    started_at: datetime
    ended_at: datetime
    expires_at: datetime
    face_id: str | None = Field(description="An unknown visit's best face, while it is unsorted.")


class VisitFilter(Window):
    subject_id: str | None = None
    since: datetime | None = Field(
        default=None, description="Visits that ended then or later. UTC unless given."
    )


class Hello(VerifyOptions):
    """A socket's first message."""

    key: str


class Cue(Input):
    """A later text message: the `time` in seconds and the number of the next `frame`, or the `end`."""

    time: float | None = Field(default=None, ge=0, le=1e10)
    frame: int | None = Field(default=None, ge=0, lt=2**53)
    end: bool = False


class TrackView(_Named):
    id: int
    box: Box
    decision: Literal["pending", "match"]


class Ready(BaseModel):
    type: Literal["ready"] = "ready"
    warning: FallbackWarning = None


class FrameRead(BaseModel):
    """`dropped` counts the frames since the last answer that were not read."""

    type: Literal["frame"] = "frame"
    frame: int
    time: float
    dropped: int
    tracks: list[TrackView]


class VisitEvent(BaseModel):
    type: Literal["decided", "ended"]
    visit: VisitView


class Failure(BaseModel):
    """One `frame` was "refused", or else an "error" closes the socket."""

    type: Literal["refused", "error"]
    frame: int | None = None
    status: int
    code: str
    detail: str


Message = Annotated[Ready | FrameRead | VisitEvent | Failure, Field(discriminator="type")]
