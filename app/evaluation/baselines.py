"""The methods that the papers compare with: a projection of the whole face, then the nearest neighbour."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from sklearn.decomposition import PCA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from app.core.kdda import median_squared_distance, squared_distances
from app.core.kernels import discriminants
from app.core.types import Bytes, Floats, Ints, Map, Progress, no_progress
from app.engines.base import Arrays, Engine, Enrolled, Model, Options, TrainingSet
from app.errors import InvalidError
from app.imaging.render import render
from app.imaging.types import FaceImage

Projection = Callable[[Floats], Floats]

# Each of them decomposes a matrix with a row and a column for every face or pixel.
MAX_FACES = 5000
# Directions past this share of the variance are mostly noise, which the discriminant step would amplify.
_VARIANCE_KEPT = 0.98


class BaselineOptions(Options):
    size: int = Field(32, ge=8, le=128)
    features: int | None = Field(None, ge=1)


class KernelOptions(BaselineOptions):
    kernel_width: float = Field(3, ge=0.01, le=1000)


def _not_stored() -> NoReturn:
    raise InvalidError("evaluation_only", "A baseline is for `evaluate` only, and is never stored.")


class BaselineModel(Model):
    keeps_order = True

    def __init__(self, engine: Engine, projection: Projection, spread: float) -> None:
        self.engine = engine
        self._projection = projection
        self._spread = spread

    def encode(self, prepared: Bytes) -> NDArray[Any]:
        return np.ascontiguousarray(self._projection(prepared / 255) / self._spread, np.float32)

    def project(self, prepared: Bytes) -> Bytes:
        return self.encode(prepared).view(np.uint8)

    def score(self, probes: NDArray[Any], enrolled: Enrolled) -> Floats:
        distances = squared_distances(probes, enrolled.vectors[enrolled.rows].view(np.float32))
        return 1 / (1 + np.minimum.reduceat(distances, enrolled.starts[:-1], axis=1))

    def arrays(self) -> Arrays:
        _not_stored()

    def describe(self) -> dict[str, Any]:
        return self.engine.options.model_dump(exclude_none=True)


class Baseline(Engine):
    options_type = BaselineOptions
    pipeline = 1
    options: BaselineOptions

    @property
    def preparation(self) -> str:
        return f"plain-{self.options.size}"

    def prepare(self, face: FaceImage) -> Bytes:
        return render(face, self.options.size).ravel()

    @abstractmethod
    def learn(self, rows: Floats, labels: Ints) -> Projection | None:
        """The map to features, best first, from rows (n, d) with labels that count from 0."""

    def fit(self, data: TrainingSet, map: Map = map, progress: Progress = no_progress) -> Model | None:
        if len(data.subjects) > MAX_FACES:
            raise InvalidError("gallery_too_large", f"{self.name} trains on at most {MAX_FACES:,} faces.")
        subjects, labels = np.unique(data.subjects, return_inverse=True)
        rows = data.prepared / 255
        if len(subjects) < 2 or (rows == rows[0]).all() or (learned := self.learn(rows, labels)) is None:
            return None

        def projection(rows: Floats) -> Floats:
            return learned(rows)[:, : self.options.features]

        spread = float(np.sqrt(projection(rows).var(axis=0).sum()))
        return BaselineModel(self, projection, spread) if spread > 0 else None

    def load(self, arrays: Arrays) -> Model:
        _not_stored()


def _principal(rows: Floats, labels: Ints) -> Projection | None:
    """PCA down to where the within-class scatter has full rank, or None if there is no such scatter."""
    most = len(np.unique(np.column_stack([labels, rows]), axis=0)) - int(labels.max()) - 1
    if most < 1:
        return None
    pca = PCA(_VARIANCE_KEPT, svd_solver="full").fit(rows)
    return lambda rows: pca.transform(rows)[:, :most]


def _kernel_pca(rows: Floats, options: KernelOptions) -> KernelPCA:
    return KernelPCA(kernel="rbf", gamma=0.5 / (options.kernel_width * median_squared_distance(rows))).fit(
        rows
    )


class Eigenfaces(Baseline):
    """Turk and Pentland, 1991."""

    name = "eigenfaces"

    def learn(self, rows: Floats, labels: Ints) -> Projection:
        return PCA(svd_solver="full").fit(rows).transform


class Fisherfaces(Baseline):
    """Belhumeur, Hespanha and Kriegman, 1997: PCA, then LDA."""

    name = "fisherfaces"

    def learn(self, rows: Floats, labels: Ints) -> Projection | None:
        if (reduce := _principal(rows, labels)) is None:
            return None
        lda = LinearDiscriminantAnalysis().fit(reduce(rows), labels)
        directions = lda.scalings_ / np.linalg.norm(lda.scalings_, axis=0)
        return lambda rows: reduce(rows) @ directions


class Laplacianfaces(Baseline):
    """He, Yan, Hu, Niyogi and Zhang, 2005: PCA, then a projection that keeps a person's near faces near."""

    name = "laplacianfaces"

    def learn(self, rows: Floats, labels: Ints) -> Projection | None:
        if (reduce := _principal(rows, labels)) is None:
            return None
        x = reduce(rows)
        affinity = np.exp(-squared_distances(x, x) / median_squared_distance(x)) * (labels == labels[:, None])
        degrees = (x.T * affinity.sum(axis=1)) @ x
        directions = discriminants(degrees, degrees - x.T @ affinity @ x, min(labels.max(), x.shape[1]), 1e-6)
        directions /= np.linalg.norm(directions, axis=0)
        return lambda rows: reduce(rows) @ directions


class Kpca(Baseline):
    """Schoelkopf, Smola and Mueller, 1998."""

    name = "kpca"
    options_type = KernelOptions
    options: KernelOptions

    def learn(self, rows: Floats, labels: Ints) -> Projection:
        return _kernel_pca(rows, self.options).transform


class Gda(Kpca):
    """Baudat and Anouar, 2000: the directions of kernel PCA's space that best separate the class means."""

    name = "gda"

    def learn(self, rows: Floats, labels: Ints) -> Projection:
        kpca = _kernel_pca(rows, self.options)
        counts = np.bincount(labels)
        members = (labels[:, None] == np.arange(len(counts))) / np.sqrt(counts)
        # The eigenvectors are the faces with their total scatter whitened.
        best = np.linalg.svd(kpca.eigenvectors_.T @ members, full_matrices=False)[0][:, : len(counts) - 1]
        directions = np.linalg.qr(best / np.sqrt(kpca.eigenvalues_)[:, None])[0]
        return lambda rows: kpca.transform(rows) @ directions


BASELINES: dict[str, type[Baseline]] = {
    kind.name: kind for kind in (Eigenfaces, Fisherfaces, Laplacianfaces, Kpca, Gda)
}
