"""The hybrid engine's options, and the steps of its training."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from pydantic import Field

from volterrafaces.core.types import Bytes, Map, Progress, no_progress
from volterrafaces.engines.base import Arrays, Engine, Model, TrainingSet
from volterrafaces.engines.hybrid.files import SHA256, checked_path
from volterrafaces.engines.hybrid.metric import EMBEDDING_BYTES, Metric, pack, unpack
from volterrafaces.engines.hybrid.model import HybridModel
from volterrafaces.engines.hybrid.network import load_network
from volterrafaces.engines.hybrid.selection import select_weight
from volterrafaces.engines.volterra.engine import VolterraEngine, VolterraOptions
from volterrafaces.engines.volterra.geometry import GEOMETRIES
from volterrafaces.engines.volterra.sampling import draw_sample
from volterrafaces.gallery.calibration import starter_calibration
from volterrafaces.imaging.types import FaceImage

# Until a gallery shows otherwise. Crops are often small and grey, which the network was not made for.
_USUAL_WEIGHT = {"photos": 0.75, "crops": 0.6}


class HybridOptions(VolterraOptions):
    """Each option that is left out is selected by cross-validation."""

    weight: float | None = Field(
        None, ge=0, le=1, description="The network's share of the score. The patches have the rest."
    )


class HybridEngine(Engine):
    name = "hybrid"
    options_type = HybridOptions
    options: HybridOptions
    # It reads the default engine's arrays too, so it follows that engine's version.
    pipeline = 100 + VolterraEngine.pipeline

    @cached_property
    def patches(self) -> VolterraEngine:
        return VolterraEngine(self.options, self.framing)

    def check_ready(self) -> None:
        for name in SHA256:
            checked_path(self.models_dir, name)

    @property
    def preparation(self) -> str:
        return f"{self.patches.preparation}+resnet"

    def prepare(self, face: FaceImage) -> Bytes:
        return np.append(self.patches.prepare(face), pack(load_network(self.models_dir).embed(face)))

    def starter(self) -> HybridModel:
        return self._joined(self.patches.starter(), Metric.starter())

    def fit(self, data: TrainingSet, map: Map = map, progress: Progress = no_progress) -> HybridModel | None:
        patches = self.patches.fit(_pictures(data), map, lambda share: progress(share / 2))
        if patches is None:
            return None
        model = self._joined(patches, self._metric(data))
        if self.options.weight is not None:
            return model
        return select_weight(model, data, map, lambda share: progress((1 + share) / 2))

    def refit(self, like: Model, data: TrainingSet, map: Map = map) -> HybridModel | None:
        if not isinstance(like, HybridModel):
            return None
        patches = self.patches.refit(like.patches, _pictures(data), map)
        return replace(like, patches=patches, metric=self._metric(data)) if patches else None

    def load(self, arrays: Arrays) -> HybridModel:
        return HybridModel.load(self, arrays)

    def _joined(self, patches: Model, metric: Metric) -> HybridModel:
        weight = _USUAL_WEIGHT[self.framing] if self.options.weight is None else self.options.weight
        return HybridModel(self, patches, starter_calibration(patches), metric, weight)

    def _metric(self, data: TrainingSet) -> Metric:
        """From the faces that the patches learn from, which leave out blanks, repeats and bursts."""
        sample = draw_sample(data, GEOMETRIES[self.framing].scales[0].side)
        return Metric.learn(unpack(sample.prepared), sample.subjects)


def _pictures(data: TrainingSet) -> TrainingSet:
    return TrainingSet(data.prepared[:, :-EMBEDDING_BYTES], data.subjects)
