"""The default engine."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.core.design import KernelShape, Layout, responses
from app.core.kernels import discriminants, learn_kernels
from app.core.patches import PatchGrid
from app.core.types import Bytes, Floats, Map, Progress, no_progress
from app.core.voting import nearest_patches, unit_length
from app.engines.base import Arrays, Engine, Enrolled, Model, Options, PatchVotes, TrainingSet
from app.imaging.render import render
from app.imaging.types import FaceImage

LAYOUT = Layout(PatchGrid(32, 32, 8, 4), KernelShape(5, 1, centred=True))


class VolterraOptions(Options):
    """The default engine tunes itself."""


def _images(prepared: Bytes) -> Floats:
    return np.sqrt(prepared.reshape(-1, 32, 32) / np.float32(255))


def _features(prepared: Bytes, kernels: Floats) -> Floats:
    found = responses(_images(prepared), kernels, LAYOUT).reshape(len(prepared), 49, 256)
    return unit_length(np.sign(found) * np.sqrt(np.abs(found)))


class VolterraModel(Model):
    def __init__(self, engine: Engine, arrays: Arrays) -> None:
        self.engine = engine
        self._arrays = dict(arrays)

    def encode(self, prepared: Bytes) -> NDArray[Any]:
        centred = _features(prepared, self._arrays["kernels"]) - self._arrays["mean"]
        return unit_length((centred.swapaxes(0, 1) @ self._arrays["bases"]).swapaxes(0, 1))

    def project(self, prepared: Bytes) -> Bytes:
        return np.rint(self.encode(prepared) * 127).astype(np.int8).reshape(-1, 49 * 32).view(np.uint8)

    def _votes(self, probes: NDArray[Any], enrolled: Enrolled) -> Floats:
        gallery = enrolled.vectors[enrolled.rows].view(np.int8).reshape(-1, 49, 32) / np.float32(127)
        return np.clip(1 - nearest_patches(probes, gallery, enrolled.starts) / 2, 0, 1) ** 3

    def score(self, probes: NDArray[Any], enrolled: Enrolled) -> Floats:
        return self._votes(probes, enrolled).mean(axis=1)

    def patch_votes(self, probe: NDArray[Any], enrolled: Enrolled) -> PatchVotes:
        return PatchVotes(LAYOUT.grid.boxes(), self._votes(probe[None], enrolled)[0])

    def arrays(self) -> Arrays:
        return self._arrays


@cache
def _starter() -> Arrays:
    y, x = np.mgrid[-2:3, -2:3]
    masks = np.stack([x, y, x * x - 1.0, y * y - 1.0]) * np.exp(-(x * x + y * y) / 2)
    basis = np.linalg.qr(np.random.default_rng(0).normal(size=(256, 32)))[0]
    return {
        "kernels": np.tile(masks.reshape(4, 25).T, (49, 1, 1)).astype(np.float32),
        "mean": np.zeros((49, 256), np.float32),
        "bases": np.tile(basis, (49, 1, 1)).astype(np.float32),
    }


class VolterraEngine(Engine):
    name = "volterra"
    options_type = VolterraOptions
    pipeline = 1

    @property
    def preparation(self) -> str:
        return "grey-32"

    def prepare(self, face: FaceImage) -> Bytes:
        return render(face, 32).ravel()

    def starter(self) -> Model:
        return self.load(_starter())

    def fit(self, data: TrainingSet, map: Map = map, progress: Progress = no_progress) -> Model | None:
        _, labels, counts = np.unique(data.subjects, return_inverse=True, return_counts=True)
        if (counts > 1).sum() < 3:
            return None
        kernels = learn_kernels(_images(data.prepared), labels, LAYOUT, 4, 1e-3, map).astype(np.float32)
        features = _features(data.prepared, kernels)
        mean, bases = features.mean(axis=0), []
        members = (labels == np.arange(len(counts))[:, None]) / counts[:, None]
        for patch, centred in enumerate((features - mean).swapaxes(0, 1)):
            residuals = centred - (members @ centred)[labels]
            basis = discriminants(centred.T @ centred, residuals.T @ residuals, 32, 0.3)
            bases.append(basis.astype(np.float32))
            progress(patch / 49)
        return self.load({"kernels": kernels, "mean": mean, "bases": np.stack(bases)})

    def load(self, arrays: Arrays) -> Model:
        return VolterraModel(self, arrays)
