"""What watching a scene returns."""

from dataclasses import dataclass, field
from typing import Literal

from volterrafaces.gallery.results import Decision, Reason
from volterrafaces.imaging.types import Box, FoundFace

# A visit ends when its face has been out of sight for this long.
GAP_SECONDS = 3.0


@dataclass(frozen=True)
class Visit:
    """One person's stay in view. `subject` is None unless `decision` is "match".

    Frames count from 0, `start` and `end` are in seconds, and `box` is the face in `best_frame`. `threshold`
    is that of the share of the false-match rate on which the visit was decided. `found` is the best face.
    """

    id: int
    decision: Decision
    reason: Reason | None = field(repr=False)
    subject: str | None
    subject_id: str | None = field(repr=False)
    display_name: str | None = field(repr=False)
    score: float = field(repr=False)
    threshold: float = field(repr=False)
    first_frame: int
    last_frame: int
    best_frame: int = field(repr=False)
    start: float
    end: float
    box: Box = field(repr=False)
    found: FoundFace = field(repr=False, compare=False)
    # Whether it lost its name because the person was erased or disabled while in view.
    withdrawn: bool = field(default=False, repr=False)


@dataclass(frozen=True)
class TrackedFace:
    """A face in one frame. `id` is its visit's. Nobody is unknown until their visit ends."""

    id: int
    box: Box
    decision: Literal["pending", "match"]
    subject: str | None
    subject_id: str | None = field(repr=False)
    display_name: str | None = field(repr=False)
    score: float


@dataclass(frozen=True)
class Progress:
    """The faces of one frame, and the visits that it decided or ended."""

    tracks: tuple[TrackedFace, ...] = ()
    decided: tuple[Visit, ...] = ()
    ended: tuple[Visit, ...] = ()
