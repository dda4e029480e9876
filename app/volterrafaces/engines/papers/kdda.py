"""`kdda-svm`: kernel direct discriminant analysis of whole faces, then an SVM or the nearest neighbour."""

from dataclasses import fields
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from volterrafaces.core.kdda import Kernel, KernelKind, kdda, median_squared_distance
from volterrafaces.core.neighbours import nearest_distances
from volterrafaces.core.svm import OneAgainstRest, Pairwise, default_cost
from volterrafaces.core.types import Floats, Ints, Map, Progress, no_progress
from volterrafaces.engines.base import Arrays, Model, TrainingSet
from volterrafaces.engines.features import Prepared
from volterrafaces.engines.papers.plain import PlainOptions
from volterrafaces.engines.papers.published import LIKENESS_PIPELINE, PublishedEngine, PublishedModel
from volterrafaces.errors import InvalidError

# The Gram matrix is quadratic in the faces, and the pairwise classifiers in the people.
MAX_FACES = 5000
MAX_PEOPLE = 500

_MACHINES: dict[str, type[OneAgainstRest] | type[Pairwise]] = {
    "one-against-rest": OneAgainstRest,
    "pairwise": Pairwise,
}


class KddaOptions(PlainOptions):
    size: int = Field(48, ge=16, le=128, description="The side of the face, in pixels.")
    kernel: KernelKind = "rbf"
    degree: int = Field(2, ge=1, le=5, description="The polynomial kernel's degree.")
    kernel_width: float = Field(
        3, ge=0.01, le=1000, description="KDDA's sigma^2, in median squared distances between faces."
    )
    sigma2: float | None = Field(
        None, ge=1e3, le=1e12, description="KDDA's sigma^2 in squared grey levels, in place of kernel_width."
    )
    features: int | None = Field(None, ge=1, description="At most, and by default, the people less one.")
    eta: float | None = Field(None, ge=1e-9, le=1e6, description="Added to the within-class eigenvalues.")
    classifier: Literal["one-against-rest", "pairwise", "nearest"] = "one-against-rest"
    svm_width: float = Field(
        0.5, ge=0.001, le=1000, description="The SVM's sigma^2, in total variances of the features."
    )
    c: float | None = Field(None, ge=1e-3, le=1e5, description="The SVM's cost of a margin error.")


class KddaModel(PublishedModel):
    def __init__(self, engine: PublishedEngine, options: KddaOptions, arrays: Arrays) -> None:
        super().__init__(engine, (1, len(arrays["centre"])))
        self._options = options
        self._arrays = dict(arrays)
        self._kernel = Kernel(options.kernel, float(arrays["sigma2"]), options.degree)
        kind = _MACHINES.get(options.classifier)
        self._machine = kind(**{f.name: arrays[f"svm_{f.name}"] for f in fields(kind)}) if kind else None

    @cached_property
    def _faces(self) -> Floats:
        return self._arrays["faces"] - self._arrays["mean"]

    def transform(self, prepared: Prepared) -> Floats:
        """The most discriminant comes first."""
        centred = self.engine.pixels(prepared).astype(np.float32) - self._arrays["mean"]
        gram = self._kernel(centred, self._faces)
        return (gram @ self._arrays["weights"] - self._arrays["centre"])[:, None]

    def order(self, probes: Floats, gallery: Floats, starts: Ints, subjects: Ints) -> tuple[Ints, None]:
        if self._machine is None:
            return nearest_distances(probes, gallery, starts)[:, 0].argsort(), None
        known = self._arrays["subjects"]
        places = known.searchsorted(subjects).clip(max=len(known) - 1)
        live = known[places] == subjects
        decisions = np.full((len(probes), len(live)), -np.inf)
        if live.any():
            gram = Kernel("rbf", self._options.svm_width)(probes[:, 0], self._arrays["features"])
            decisions[:, live] = self._machine.decide(gram, places[live])
        return np.argsort(-decisions), None

    def arrays(self) -> Arrays:
        return self._arrays

    def known_subjects(self) -> Ints | None:
        return self._arrays["subjects"] if self._machine else None

    def describe(self) -> dict[str, Any]:
        found = {"sigma2": self._kernel.sigma2, "features": len(self._arrays["centre"])}
        if self._machine:
            found["c"] = float(self._arrays["c"])
        return self._options.model_dump(exclude_none=True) | found


class KddaEngine(PublishedEngine):
    name = "kdda-svm"
    options_type = KddaOptions
    pipeline = LIKENESS_PIPELINE + 1
    options: KddaOptions

    def fit(self, data: TrainingSet, map: Map = map, progress: Progress = no_progress) -> Model | None:
        options = self.options
        order = np.argsort(data.subjects, kind="stable")
        subjects, labels = np.unique(data.subjects[order], return_inverse=True)
        _check_limits(len(labels), len(subjects))
        if len(subjects) < 2:
            return None
        faces = self.pixels(data.prepared)[order]
        mean = faces.mean(axis=0).astype(np.float32)
        centred = faces - mean
        if not (typical := median_squared_distance(centred)):
            return None
        sigma2 = options.sigma2 or options.kernel_width * typical
        gram = Kernel(options.kernel, sigma2, options.degree)(centred, centred)
        progress(0.2)
        weights = kdda(gram, labels, options.features, options.eta)
        if not weights.size:
            return None
        features = gram @ weights
        del gram
        scale = np.sqrt(features.var(axis=0).sum())
        centre = features.mean(axis=0) / scale
        arrays = {"faces": faces, "mean": mean, "sigma2": np.array(sigma2), "subjects": subjects}
        arrays |= {"weights": weights / scale, "centre": centre}
        if options.classifier in _MACHINES:
            arrays |= self._fit_svm(features / scale - centre, labels, lambda s: progress(0.3 + 0.7 * s))
        return self.load(arrays)

    def _fit_svm(self, features: Floats, labels: Ints, progress: Progress) -> dict[str, NDArray[Any]]:
        gram = Kernel("rbf", self.options.svm_width)(features, features)
        cost = self.options.c or default_cost(gram)
        machine = _MACHINES[self.options.classifier].fit(gram, labels, cost, progress)
        arrays = {f"svm_{name}": array for name, array in vars(machine).items()}
        return arrays | {"features": features.astype(np.float32), "c": np.array(cost)}

    def load(self, arrays: Arrays) -> Model:
        return KddaModel(self, self.options, arrays)


def _check_limits(faces: int, people: int) -> None:
    if faces > MAX_FACES or people > MAX_PEOPLE:
        raise InvalidError(
            "gallery_too_large",
            f"kdda-svm trains on at most {MAX_FACES:,} faces of {MAX_PEOPLE:,} people, and this gallery has "
            f"{faces:,} of {people:,}. Use the volterra engine for it.",
        )
