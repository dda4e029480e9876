"""The answers that a gallery and a training give."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Literal

Decision = Literal["match", "unknown", "ambiguous"]
Reason = Literal["below_threshold", "poor_quality", "close_rival", "better_face"]
FindingKind = Literal["mislabelled", "same_person", "needs_photos", "outlier"]


@dataclass(frozen=True)
class Candidate:
    """`votes` counts the patches that prefer this subject; it is 0 for an engine without patches."""

    subject: int
    score: float
    votes: int


@dataclass(frozen=True)
class PatchVote:
    """A patch, in shares of the aligned face, the subject that it prefers, and how strongly (0 to 1)."""

    x: float
    y: float
    width: float
    height: float
    subject: int
    strength: float


@dataclass(frozen=True)
class Explanation:
    """`margin` is the first candidate's lead, and None when there is no runner-up."""

    patches: tuple[PatchVote, ...]
    closest_face: int
    margin: float | None


@dataclass(frozen=True)
class Identification:
    """`score` is the first candidate's, or 0 in an empty gallery. A match has `score >= threshold`."""

    decision: Decision
    score: float
    threshold: float
    candidates: tuple[Candidate, ...]
    explanation: Explanation | None = None
    reason: Reason | None = None


@dataclass(frozen=True)
class Verification:
    match: bool
    score: float
    threshold: float


@dataclass(frozen=True)
class Finding:
    """Something in the gallery that deserves a look. `row` is a face's row in the training set."""

    kind: FindingKind
    subject: int
    strength: float
    row: int | None = None
    other_subject: int | None = None


def finding_id(kind: str, subject_id: str, face_id: str | None, other_subject_id: str | None) -> str:
    """The same in every training. Any doubt about one face under one name is one finding."""
    about = [subject_id, face_id] if face_id else [kind, *sorted([subject_id, other_subject_id or ""])]
    return sha256(" ".join(about).encode()).hexdigest()[:16]
