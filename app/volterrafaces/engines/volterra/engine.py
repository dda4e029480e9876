"""`volterra`'s options, and the steps of its training."""

from dataclasses import replace
from itertools import product
from typing import Literal

from pydantic import Field

from volterrafaces.core.types import Bytes, Map, Progress, no_progress
from volterrafaces.engines.base import Arrays, Engine, Model, Options, TrainingSet
from volterrafaces.engines.features import Feature, Prepared
from volterrafaces.engines.sampling import Sample, draw_sample
from volterrafaces.engines.volterra.fitting import learn
from volterrafaces.engines.volterra.geometry import GEOMETRIES
from volterrafaces.engines.volterra.model import PRIOR_WEIGHTS, Setting, VolterraModel
from volterrafaces.engines.volterra.prior import load_prior
from volterrafaces.engines.volterra.selection import select

MAX_FACES = 3000
# Past this, one person would drown the rest.
_MOST_EACH = 64
# With fewer people than this, a model would learn little but how to tell them from each other.
_MIN_SUBJECTS = 3
# Faces past each person's first. They alone show how a face varies.
_MIN_REPEATS = 3


class VolterraOptions(Options):
    """Each option that is left out is selected by cross-validation."""

    prior: Literal["light", "heavy"] | None = Field(
        None, description="How much the built-in statistics count beside the gallery's own."
    )
    emphasis: Literal["even", "coarse", "fine"] | None = Field(
        None, description="Which patch sizes count most: coarse suits varied poses, fine a fixed camera."
    )
    mirror: bool | None = Field(None, description="Whether a mirror image counts as the same face.")


class VolterraEngine(Engine):
    name = "volterra"
    options_type = VolterraOptions
    options: VolterraOptions
    pipeline = 3

    @property
    def features(self) -> tuple[Feature, ...]:
        return (GEOMETRIES[self.framing].pixels,)

    def pictures(self, prepared: Prepared) -> Bytes:
        return next(GEOMETRIES[self.framing].images(prepared))

    def starter(self) -> VolterraModel:
        return VolterraModel(self, load_prior(self.framing), replace(self._settings()[0], prior="only"))

    def fit(
        self, data: TrainingSet, map: Map = map, progress: Progress = no_progress
    ) -> VolterraModel | None:
        sample = self.sample(data)
        if sample is None:
            return None
        return self._fitted(sample, select(self, sample, self._settings(), map, progress), map)

    def refit(self, like: Model, data: TrainingSet, map: Map = map) -> VolterraModel | None:
        sample = self.sample(data)
        if sample is None or not isinstance(like, VolterraModel) or like.setting.prior == "only":
            return None
        return self._fitted(sample, like.setting, map)

    def load(self, arrays: Arrays) -> VolterraModel:
        return VolterraModel.load(self, arrays)

    def _settings(self) -> list[Setting]:
        """The settings that the options leave open. The first is for a gallery too small to tell."""
        priors = ["heavy", "light"] if self.framing == "photos" else ["light", "heavy"]
        choices = product(
            [self.options.prior] if self.options.prior else priors,
            [self.options.emphasis] if self.options.emphasis else GEOMETRIES[self.framing].emphases,
            [True, False] if self.options.mirror is None else [self.options.mirror],
        )
        return [Setting(*choice) for choice in choices]

    def sample(self, data: TrainingSet) -> Sample | None:
        """The faces that it learns from, or None if they are too few."""
        sample = draw_sample(self, data, MAX_FACES, _MOST_EACH).informative()
        people = len(sample.counts)
        return sample if people >= _MIN_SUBJECTS and len(sample.subjects) - people >= _MIN_REPEATS else None

    def _fitted(self, sample: Sample, setting: Setting, map: Map) -> VolterraModel:
        return VolterraModel(self, learn(sample, self.framing, PRIOR_WEIGHTS[setting.prior], map), setting)
