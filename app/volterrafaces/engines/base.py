"""The interface of an engine: prepare a face, fit, project, score, and convert to and from arrays."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from volterrafaces.core.types import Bytes, Floats, Ints, Map, Progress, no_progress
from volterrafaces.imaging.types import FaceImage, Framing

if TYPE_CHECKING:
    from volterrafaces.gallery.calibration import Calibration

# Plain numeric arrays: they are stored without pickle.
Arrays = Mapping[str, NDArray[Any]]


class Options(BaseModel):
    """The base of each engine's typed options."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


@dataclass(frozen=True)
class TrainingSet:
    """`prepared` is (n, L), one row a face. `subjects` (n,) holds arbitrary ids, in any order."""

    prepared: Bytes
    subjects: Ints


@dataclass(frozen=True)
class Enrolled:
    """Gallery vectors by subject: `subjects[j]` owns `vectors[rows[starts[j]:starts[j + 1]]]`.

    `vectors` may hold other rows too, so that a shortlist of a large gallery needs no copy.
    """

    vectors: Bytes
    rows: Ints
    starts: Ints
    subjects: Ints


@dataclass(frozen=True)
class PatchVotes:
    """`boxes` (p, 4) is x, y, width, height as shares of the aligned face; `votes` (p, s) is 0 to 1."""

    boxes: Floats
    votes: Floats


class Model(ABC):
    """A fitted, immutable model. It holds no gallery."""

    engine: "Engine"

    def prepare(self, face: FaceImage) -> Bytes:
        """A probe's prepared row (L,). A model may leave out work on parts that it does not read."""
        return self.engine.prepare(face)

    @abstractmethod
    def project(self, prepared: Bytes) -> Bytes:
        """Prepared rows (n, L) to the stored gallery vectors (n, V)."""

    @abstractmethod
    def encode(self, prepared: Bytes) -> NDArray[Any]:
        """Prepared rows (m, L) to the probes (m, ...) that `score` takes."""

    @abstractmethod
    def score(self, probes: NDArray[Any], enrolled: Enrolled) -> Floats:
        """Finite scores (m, s) of each probe for each subject. Higher means more alike."""

    @abstractmethod
    def arrays(self) -> Arrays:
        """What `Engine.load` needs to make this model again."""

    def sketch(self, vectors: Bytes) -> Floats | None:
        """Gallery vectors (n, V) as centred rows (n, d) whose cosines roughly follow `score`.

        A large gallery compresses them to pick a shortlist. With None, every subject is always scored.
        """
        return None

    def sketch_probes(self, probes: NDArray[Any]) -> Floats:
        """Probes (m, ...) as rows (m, d) in the space of `sketch`."""
        raise NotImplementedError

    def vote(self, probe: NDArray[Any], enrolled: Enrolled) -> tuple[Floats, PatchVotes | None]:
        """One probe's `score` (s,), and each patch's vote for each subject if the model has patches."""
        return self.score(probe[None], enrolled)[0], None

    def ranked(
        self, probe: NDArray[Any], enrolled: Enrolled
    ) -> tuple[Floats, Ints | None, PatchVotes | None]:
        """As `vote`, with the subjects' order (s,) between, for a published method that dictates it."""
        scores, votes = self.vote(probe, enrolled)
        return scores, None, votes

    def assumed_calibration(self) -> "Calibration | None":
        """What to assume of strangers, from a model that synthetic faces cannot measure."""
        return None

    def known_subjects(self) -> Ints | None:
        """The only subjects that the model can name, or None if it can name anyone enrolled."""
        return None

    def kernel_pictures(self) -> Floats | None:
        """The first-order kernels (patch rows, patch columns, k, b, b), or None if it has none."""
        return None

    def describe(self) -> dict[str, Any]:
        """The settings in force, as JSON for the report. Nothing about any one person."""
        return {}


class Engine(ABC):
    """A recognition method with its options. It is cheap to make, and pickles."""

    name: ClassVar[str]
    options_type: ClassVar[type[Options]]
    # Raised whenever a model or a prepared row stored by an earlier release would be read differently.
    pipeline: ClassVar[int]

    def __init__(self, options: Options, framing: Framing, models_dir: Path | None = None) -> None:
        self.options = options
        self.framing = framing
        self.models_dir = models_dir

    def check_ready(self) -> None:  # noqa: B027
        """Raise, naming the fix, if something that the engine needs is not installed."""

    @property
    @abstractmethod
    def preparation(self) -> str:
        """The cache key of `prepare`: engines with equal keys give equal rows."""

    @abstractmethod
    def prepare(self, face: FaceImage) -> Bytes:
        """A face as one row (L,) of bytes, whatever the model."""

    def starter(self) -> Model | None:
        """The built-in model, or None if the default engine's stands in until there is enough to learn."""
        return None

    @abstractmethod
    def fit(self, data: TrainingSet, map: Map = map, progress: Progress = no_progress) -> Model | None:
        """Select settings and fit, or return None if there is too little to learn from."""

    def refit(self, like: Model, data: TrainingSet, map: Map = map) -> Model | None:
        """Fit other data with the settings that `like` selected, as calibration's folds do."""
        return self.fit(data, map)

    @abstractmethod
    def load(self, arrays: Arrays) -> Model:
        """The inverse of `Model.arrays`."""
