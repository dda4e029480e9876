"""The methods that the papers compare with: a projection of the whole face, then the nearest neighbour."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from pydantic import Field
from sklearn.decomposition import PCA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from volterrafaces.core.kdda import Kernel, median_squared_distance, squared_distances
from volterrafaces.core.kernels import discriminants
from volterrafaces.core.neighbours import nearest_distances
from volterrafaces.core.types import Bytes, Floats, Ints, Map, Progress, no_progress
from volterrafaces.engines.base import Arrays, Enrolled, Model, Scores, TrainingSet
from volterrafaces.engines.features import Prepared
from volterrafaces.engines.papers.plain import PlainEngine, PlainOptions
from volterrafaces.errors import InvalidError

Projection = Callable[[Floats], Floats]

# Each of them decomposes a matrix with a row and a column for every face or pixel.
MAX_FACES = 5000
# Directions past this share of the variance are mostly noise, which the discriminant step would amplify.
_VARIANCE_KEPT = 0.98


class BaselineOptions(PlainOptions):
    size: int = Field(32, ge=8, le=64)
    features: int | None = Field(None, ge=1)


class KernelOptions(BaselineOptions):
    kernel_width: float = Field(3, ge=0.01, le=1000)


def _inputs(pixels: Bytes, arrays: Arrays) -> Floats:
    """What the projection reads: the pixels, or their kernel values against the training faces."""
    rows = pixels / 255
    return Kernel("rbf", float(arrays["sigma2"]))(rows, arrays["faces"]) if "faces" in arrays else rows


class BaselineModel(Model):
    engine: PlainEngine

    def __init__(self, engine: PlainEngine, arrays: Arrays) -> None:
        self.engine = engine
        self._arrays = arrays

    def embed(self, prepared: Prepared) -> Floats:
        inputs = _inputs(self.engine.pixels(prepared), self._arrays)
        return inputs @ self._arrays["weights"] + self._arrays["offset"]

    def project(self, prepared: Prepared) -> Bytes:
        return self.embed(prepared).astype(np.float32).view(np.uint8)

    def score(self, probes: Bytes, enrolled: Enrolled, detailed: bool = False) -> Scores:
        asked, known = (vectors.view(np.float32)[:, None] for vectors in (probes, enrolled.vectors))
        total = 1 / (1 + nearest_distances(asked, known, enrolled.starts)[:, 0])
        return Scores(total, order=np.argsort(-total) if detailed else None)

    def arrays(self) -> Arrays:
        return self._arrays

    def describe(self) -> dict[str, Any]:
        return self.engine.options.model_dump() | {"features": len(self._arrays["offset"])}


class Baseline(PlainEngine):
    options_type = BaselineOptions
    pipeline = 1
    options: BaselineOptions

    @abstractmethod
    def learn(self, inputs: Floats, labels: Ints) -> Projection | None:
        """An affine map to features, best first, from inputs (n, d) with labels that count from 0."""

    def fit(self, data: TrainingSet, map: Map = map, progress: Progress = no_progress) -> Model | None:
        if len(data.subjects) > MAX_FACES:
            raise InvalidError("gallery_too_large", f"{self.name} trains on at most {MAX_FACES:,} faces.")
        subjects, labels = np.unique(data.subjects, return_inverse=True)
        pixels = self.pixels(data.prepared)
        if len(subjects) < 2 or (pixels == pixels[0]).all():
            return None
        arrays = {}
        if isinstance(self.options, KernelOptions):
            faces = pixels / 255
            arrays = {
                "faces": faces,
                "sigma2": np.array(self.options.kernel_width * median_squared_distance(faces)),
            }
        inputs = _inputs(pixels, arrays)
        if (projection := self.learn(inputs, labels)) is None:
            return None
        # An affine map is known by what it does to zero and to each axis.
        length = inputs.shape[1]
        images = projection(np.eye(length + 1, length, -1))[:, : self.options.features]
        offset, weights = images[0], images[1:] - images[0]
        spread = np.sqrt((inputs @ weights).var(axis=0).sum())
        return (
            self.load(arrays | {"weights": weights / spread, "offset": offset / spread}) if spread else None
        )

    def load(self, arrays: Arrays) -> Model:
        return BaselineModel(self, arrays)


def _principal(rows: Floats, labels: Ints) -> Projection | None:
    """PCA down to where the within-class scatter has full rank, or None if there is no such scatter."""
    most = len(np.unique(np.column_stack([labels, rows]), axis=0)) - int(labels.max()) - 1
    if most < 1:
        return None
    pca = PCA(_VARIANCE_KEPT, svd_solver="full").fit(rows)
    return lambda rows: pca.transform(rows)[:, :most]


class Eigenfaces(Baseline):
    """Turk and Pentland, 1991."""

    name = "eigenfaces"

    def learn(self, inputs: Floats, labels: Ints) -> Projection:
        return PCA(svd_solver="full").fit(inputs).transform


class Fisherfaces(Baseline):
    """Belhumeur, Hespanha and Kriegman, 1997: PCA, then LDA."""

    name = "fisherfaces"

    def learn(self, inputs: Floats, labels: Ints) -> Projection | None:
        if (reduce := _principal(inputs, labels)) is None:
            return None
        lda = LinearDiscriminantAnalysis().fit(reduce(inputs), labels)
        directions = lda.scalings_ / np.linalg.norm(lda.scalings_, axis=0)
        return lambda rows: reduce(rows) @ directions


class Laplacianfaces(Baseline):
    """He, Yan, Hu, Niyogi and Zhang, 2005: PCA, then a projection that keeps a person's near faces near."""

    name = "laplacianfaces"

    def learn(self, inputs: Floats, labels: Ints) -> Projection | None:
        if (reduce := _principal(inputs, labels)) is None:
            return None
        x = reduce(inputs)
        affinity = np.exp(-squared_distances(x, x) / median_squared_distance(x)) * (labels == labels[:, None])
        degrees = (x.T * affinity.sum(axis=1)) @ x
        directions = discriminants(degrees, degrees - x.T @ affinity @ x, min(labels.max(), x.shape[1]), 1e-6)
        directions /= np.linalg.norm(directions, axis=0)
        return lambda rows: reduce(rows) @ directions


class Kpca(Baseline):
    """Schoelkopf, Smola and Mueller, 1998."""

    name = "kpca"
    options_type = KernelOptions

    def learn(self, inputs: Floats, labels: Ints) -> Projection:
        return KernelPCA(kernel="precomputed").fit(inputs).transform


class Gda(Kpca):
    """Baudat and Anouar, 2000: the directions of kernel PCA's space that best separate the class means."""

    name = "gda"

    def learn(self, inputs: Floats, labels: Ints) -> Projection:
        kpca = KernelPCA(kernel="precomputed").fit(inputs)
        counts = np.bincount(labels)
        members = (labels[:, None] == np.arange(len(counts))) / np.sqrt(counts)
        # The eigenvectors are the faces with their total scatter whitened.
        best = np.linalg.svd(kpca.eigenvectors_.T @ members, full_matrices=False)[0][:, : len(counts) - 1]
        directions = np.linalg.qr(best / np.sqrt(kpca.eigenvalues_)[:, None])[0]
        return lambda rows: kpca.transform(rows) @ directions


BASELINES: dict[str, type[Baseline]] = {
    kind.name: kind for kind in (Eigenfaces, Fisherfaces, Laplacianfaces, Kpca, Gda)
}
