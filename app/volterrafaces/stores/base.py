"""What a `Recognizer` needs of the place that keeps the faces: its own memory, or the service's database."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from volterrafaces.engines.base import Model
from volterrafaces.errors import ConflictError
from volterrafaces.gallery.gallery import Gallery
from volterrafaces.imaging.types import Framing


class Label(NamedTuple):
    id: str
    name: str
    display_name: str | None = None


class Store(ABC):
    """A gallery knows subjects and faces by integer keys. A store gives them names and ids."""

    framing: Framing
    models_dir: Path | None
    # Whether larger images are refused, in a gallery that is one of crops because its first image was small.
    only_small_crops = False

    @property
    @abstractmethod
    def model(self) -> Model:
        """The model that answers."""

    @property
    @abstractmethod
    def version(self) -> int:
        """That model's number. 0 is the starter."""

    @property
    @abstractmethod
    def warning(self) -> str | None:
        """Why the answers are weaker than the gallery's owner expects, if they are."""

    @property
    @abstractmethod
    def revision(self) -> Hashable:
        """Changes with anything that may change an answer."""

    @abstractmethod
    def gallery(self) -> AbstractContextManager[Gallery]:
        """The enrolled faces under that model, unchanging within the block, which must not be nested."""

    @abstractmethod
    def labels(self, subjects: Iterable[int]) -> dict[int, Label]:
        """Ask within `gallery`."""

    @abstractmethod
    def face_id(self, face: int) -> str:
        """Ask within `gallery`."""

    @abstractmethod
    def subject_key(self, subject: str) -> int:
        """Raises `subject_not_found`."""


def face_conflict(owner: Label, face_id: str) -> ConflictError:
    return ConflictError(
        "face_conflict",
        f"This face of this file is already enrolled for {owner.name!r}.",
        subject=owner.name,
        subject_id=owner.id,
        face_id=face_id,
    )
