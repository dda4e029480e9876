"""The hybrid engine's options, and the steps of its training."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np
from pydantic import Field

from volterrafaces.core.types import Bytes, Map, Progress, no_progress
from volterrafaces.engines.base import Arrays, Engine, Model, TrainingSet
from volterrafaces.engines.features import Feature, Prepared
from volterrafaces.engines.hybrid.embedding import Adaptation, embedding_feature
from volterrafaces.engines.hybrid.model import HybridModel
from volterrafaces.engines.hybrid.selection import WEIGHTS, select_mix
from volterrafaces.engines.sampling import Sample
from volterrafaces.engines.volterra.engine import VolterraEngine, VolterraOptions
from volterrafaces.engines.volterra.model import VolterraModel

# Until a gallery shows otherwise. The patches are worth more on crops, and once they have learned.
_STARTER_WEIGHT = {"photos": 0.85, "crops": 0.75}
_FITTED_WEIGHT = {"photos": 0.8, "crops": 0.5}


class HybridOptions(VolterraOptions):
    """Each option that is left out is selected by cross-validation."""

    weight: float | None = Field(
        None, ge=0, le=1, description="The network's share of the score. The patches have the rest."
    )


class HybridEngine(Engine):
    name = "hybrid"
    options_type = HybridOptions
    options: HybridOptions
    # It holds a model of `volterra`, so it follows that engine's version.
    pipeline = 200 + VolterraEngine.pipeline
    needs_networks = True
    default_rate = 0.001

    @cached_property
    def patches(self) -> VolterraEngine:
        return VolterraEngine(VolterraOptions(**self.options.model_dump(exclude={"weight"})), self.framing)

    def without_networks(self) -> VolterraEngine:
        return self.patches

    @property
    def features(self) -> tuple[Feature, ...]:
        return (*self.patches.features, embedding_feature(self.models_dir))

    def pictures(self, prepared: Prepared) -> Bytes:
        return self.patches.pictures(prepared)

    def starter(self) -> HybridModel:
        return self._joined(self.patches.starter(), _STARTER_WEIGHT)

    def fit(self, data: TrainingSet, map: Map = map, progress: Progress = no_progress) -> HybridModel | None:
        patches = self.patches.fit(data, map, lambda share: progress(share / 2))
        if patches is None:
            return None
        sample = self.patches.sample(data)
        assert sample is not None
        model = replace(self._joined(patches, _FITTED_WEIGHT), adaptation=self._adaptation(sample))
        weights = WEIGHTS if self.options.weight is None else ()
        return select_mix(model, sample, weights, map, lambda share: progress((1 + share) / 2))

    def refit(self, like: Model, data: TrainingSet, map: Map = map) -> HybridModel | None:
        if not isinstance(like, HybridModel):
            return None
        patches = self.patches.refit(like.patches, data, map) or self.patches.starter()
        sample = self.patches.sample(data) if like.adaptation else None
        return replace(like, patches=patches, adaptation=self._adaptation(sample) if sample else None)

    def load(self, arrays: Arrays) -> HybridModel:
        patches = VolterraModel.load(self.patches, arrays)
        adaptation = Adaptation(arrays["centre"], arrays["whitening"]) if "centre" in arrays else None
        return HybridModel(self, patches, arrays["weight"].item(), adaptation, arrays["held_out"].item())

    def _joined(self, patches: VolterraModel, usual: Mapping[str, float]) -> HybridModel:
        weight = self.options.weight
        return HybridModel(self, patches, usual[self.framing] if weight is None else weight)

    def _adaptation(self, sample: Sample) -> Adaptation:
        embeddings = sample.prepared[embedding_feature(self.models_dir).key]
        return Adaptation.learn(embeddings.astype(np.float32), sample.labels)
