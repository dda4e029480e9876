"""The interface of an engine: a face to features, features to a model's vectors, and vectors to scores."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from volterrafaces.core.types import Bytes, Floats, Ints, Map, Progress, no_progress
from volterrafaces.engines.features import Feature, Prepared, record_type
from volterrafaces.imaging.types import FaceImage, Framing
from volterrafaces.networks.loading import find_networks, require_networks

# Plain numeric arrays: they are stored without pickle.
Arrays = Mapping[str, NDArray[Any]]


class Options(BaseModel):
    """The base of each engine's typed options."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


@dataclass(frozen=True)
class TrainingSet:
    """Faces (n,) and their `subjects` (n,), which are arbitrary ids in any order."""

    prepared: Prepared
    subjects: Ints

    def __getitem__(self, rows: NDArray[Any]) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))


def group_by_subject(owners: Ints) -> tuple[Ints, Ints, Ints]:
    """The rows in order of subject, and the `starts` and `subjects` of an `Enrolled` in that order."""
    subjects, counts = np.unique(owners, return_counts=True)
    return owners.argsort(kind="stable"), np.append(0, counts.cumsum()), subjects


@dataclass(frozen=True)
class Enrolled:
    """Gallery vectors by subject: `subjects[j]` owns `vectors[starts[j]:starts[j + 1]]`."""

    vectors: Bytes
    starts: Ints
    subjects: Ints

    @classmethod
    def grouped(cls, vectors: Bytes, owners: Ints) -> Self:
        """From each vector's subject, in any order."""
        rows, starts, subjects = group_by_subject(owners)
        return cls(vectors[rows], starts, subjects)

    def holding(self, vectors: Bytes) -> Self:
        return replace(self, vectors=vectors)


@dataclass(frozen=True)
class PatchVotes:
    """`boxes` (p, 4) is x, y, width, height as shares of the aligned face; `votes` (m, p, s) is 0 to 1."""

    boxes: Floats
    votes: Floats


@dataclass(frozen=True)
class Scores:
    """`total` (m, s) is finite, and higher means more alike. A model that mixes scores names its `parts`.

    `order` (m, s) holds the subjects' places, best first, where the model does not go by `total`.
    """

    total: Floats
    parts: Mapping[str, Floats] = field(default_factory=dict)
    order: Ints | None = None
    patches: PatchVotes | None = None


class Model(ABC):
    """A fitted, immutable model. It holds no gallery."""

    engine: "Engine"

    @abstractmethod
    def project(self, prepared: Prepared) -> Bytes:
        """Faces (n,) as vectors (n, V), for the gallery and for probes. Only this model can read them."""

    @abstractmethod
    def score(self, probes: Bytes, enrolled: Enrolled, detailed: bool = False) -> Scores:
        """Each probe's scores for each subject. Only `detailed` ones have an order or the patches' votes."""

    @abstractmethod
    def arrays(self) -> Arrays:
        """What `Engine.load` needs to make this model again."""

    def sketch(self, vectors: Bytes) -> Floats | None:
        """Vectors (n, V) as centred rows (n, d) whose cosines roughly follow `score`.

        A large gallery compresses them to pick a shortlist. With None, every subject is always scored.
        """
        return None

    def embed(self, prepared: Prepared) -> Floats:
        """Faces as rows of numbers (n, d), for users' own methods. Alike faces have a high cosine."""
        rows = self.sketch(self.project(prepared))
        assert rows is not None, "a model without a sketch has an `embed` of its own"
        return rows

    def without_networks(self) -> "Model":
        """What it can do in a process that lacks the networks. That reads and makes the same vectors."""
        return self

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
    # Raised whenever a model or a vector stored by an earlier release would be read differently.
    pipeline: ClassVar[int]
    needs_networks: ClassVar[bool] = False
    # The false-match rate of a gallery whose owner has chosen none.
    default_rate: ClassVar[float] = 0.01

    def __init__(self, options: Options, framing: Framing, models_dir: Path | None = None) -> None:
        self.options = options
        self.framing = framing
        self.models_dir = models_dir

    @property
    def is_ready(self) -> bool:
        """False while it needs the networks and their files are missing."""
        return not self.needs_networks or find_networks(self.models_dir) is not None

    def check_ready(self) -> None:
        if self.needs_networks:
            require_networks(self.models_dir)

    def without_networks(self) -> "Engine":
        """The engine that can be trained in its place in a process that lacks the networks."""
        return self

    @property
    @abstractmethod
    def features(self) -> tuple[Feature, ...]:
        """What its models read of a face."""

    @abstractmethod
    def pictures(self, prepared: Prepared) -> Bytes:
        """The faces as small grey images (n, h, w), by which near-duplicates are told."""

    def prepare(self, faces: Sequence[FaceImage]) -> Prepared:
        prepared = np.zeros(len(faces), record_type(self.features))
        for feature in self.features:
            for row, face in enumerate(faces):
                if (value := feature.of(face)) is not None:
                    prepared[feature.key][row] = value
        return prepared

    def starter(self) -> Model | None:
        """The built-in model, or None if `volterra`'s stands in until there is enough to learn."""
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
