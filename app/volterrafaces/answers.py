"""What a `Recognizer` returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from volterrafaces.face_lists import Face, FaceList
from volterrafaces.gallery.results import Decision, FindingKind, Reason
from volterrafaces.imaging.decode import ImageInput
from volterrafaces.imaging.types import Box, FoundFace


class _Answer:
    """A `repr` with scores at three decimals."""

    def __repr__(self: Any) -> str:
        values = ((each.name, getattr(self, each.name)) for each in fields(self) if each.repr)
        shown = (
            f"{name}={round(value, 3) if isinstance(value, float) else value!r}" for name, value in values
        )
        return f"{type(self).__name__}({', '.join(shown)})"


@dataclass(frozen=True, repr=False)
class Candidate(_Answer):
    """`votes` counts the patches that prefer this subject."""

    subject: str
    subject_id: str = field(repr=False)
    score: float
    votes: int


@dataclass(frozen=True, repr=False)
class PatchVote(_Answer):
    """A patch, in shares of the aligned face, the subject that it prefers, and how strongly (0 to 1)."""

    x: float
    y: float
    width: float
    height: float
    subject: str
    subject_id: str = field(repr=False)
    strength: float


@dataclass(frozen=True, repr=False)
class Explanation(_Answer):
    """`margin` is the first candidate's lead, and None when there is no runner-up."""

    patches: tuple[PatchVote, ...] = field(repr=False)
    closest_face_id: str
    margin: float | None


@dataclass(frozen=True, repr=False)
class IdentifiedFace(_Answer):
    """A "match" has a `subject`, and any other decision a `reason`. Strangers have `candidates` too."""

    box: Box
    turn: int = field(repr=False)
    decision: Decision
    reason: Reason | None
    subject: str | None
    subject_id: str | None = field(repr=False)
    display_name: str | None = field(repr=False)
    score: float
    threshold: float
    quality: float
    candidates: tuple[Candidate, ...] = field(repr=False)
    explanation: Explanation | None = field(repr=False)
    found: FoundFace = field(repr=False, compare=False)


@dataclass(frozen=True, repr=False)
class _Verdict(_Answer):
    match: bool
    score: float
    threshold: float
    reason: Reason | None
    warning: str | None = field(default=None, kw_only=True, repr=False)

    def __bool__(self) -> bool:
        return self.match


@dataclass(frozen=True, repr=False)
class VerifiedFace(_Verdict):
    """True, in an `if`, only when it is a match."""

    quality: float
    box: Box


@dataclass(frozen=True, repr=False)
class Comparison(_Verdict):
    """The best of `faces`, which are those of the second image. True, in an `if`, only when it is a match."""

    source_box: Box
    source_quality: float = field(repr=False)
    faces: tuple[VerifiedFace, ...] = field(repr=False)


@dataclass(frozen=True, repr=False)
class Resemblance(_Answer):
    """Another subject whom a newly enrolled face clearly matches."""

    subject: str
    subject_id: str = field(repr=False)
    score: float


@dataclass(frozen=True, repr=False)
class EnrolledFace(_Answer):
    """`created` is False when the face was enrolled already."""

    id: str
    subject: str
    box: Box
    created: bool
    quality: float
    resembles: Resemblance | None


@dataclass(frozen=True, repr=False)
class Finding(_Answer):
    """Something that the gallery check doubts. `other_subject` is whom the face or subject seems to be."""

    id: str = field(repr=False)
    kind: FindingKind
    strength: float
    subject: str
    subject_id: str = field(repr=False)
    face_id: str | None
    other_subject: str | None
    other_subject_id: str | None = field(repr=False)


@dataclass(frozen=True, repr=False)
class GroupedFace(_Answer):
    """`position` is that of `image` among those that were given."""

    position: int
    box: Box
    image: ImageInput = field(repr=False, compare=False)


@dataclass(frozen=True, repr=False)
class Group(_Answer):
    """Faces of one person, the most typical first. `suggestion` is the enrolled subject whom they match."""

    faces: tuple[GroupedFace, ...]
    suggestion: Candidate | None

    def __len__(self) -> int:
        return len(self.faces)

    def __iter__(self) -> Iterator[GroupedFace]:
        return iter(self.faces)


@dataclass(frozen=True, repr=False)
class AlikeFace(_Answer):
    """An enrolled face has a `subject` and an `id`. Any other has the `position` of its image."""

    score: float
    match: bool
    box: Box
    subject: str | None = None
    id: str | None = field(default=None, repr=False)
    reference: str | None = None
    metadata: Any = field(default=None, repr=False)
    position: int | None = None


@dataclass(frozen=True, repr=False)
class _Faces(_Answer, FaceList[Face], Sequence[Face]):
    faces: tuple[Face, ...]
    image: ImageInput = field(repr=False, compare=False)


@dataclass(frozen=True, repr=False)
class Detection(_Faces[FoundFace]):
    """Any question takes one in place of an image, and then does not search again."""


@dataclass(frozen=True, repr=False)
class Identification(_Faces[IdentifiedFace]):
    """`model_version` counts the trainings. 0 is the built-in starter.

    `warning`, here as in a verdict, is set when a `hybrid` gallery answers without the networks' files.
    """

    model_version: int = field(repr=False)
    warning: str | None = field(default=None, repr=False)
