"""`volterra`'s fitted model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from volterrafaces.core.embedding import DIMENSIONS, UNIT, Codes, discount, embed, soft_votes
from volterrafaces.core.types import Bytes, Floats
from volterrafaces.engines.base import Arrays, Engine, Enrolled, Model, PatchVotes, Scores
from volterrafaces.engines.features import Prepared
from volterrafaces.engines.volterra.flaws import measure_flaws
from volterrafaces.engines.volterra.geometry import GEOMETRIES

# Faces encoded at a time, so that their features stay in the processor's cache.
BATCH = 16
# The starter has not seen how a user frames their crops, so their good patches have codes this much longer.
_UNKNOWN_FRAMING = 1.2
# The most votes held at a time.
_VOTES = 1 << 22
# How many images' worth of statistics the prior counts for, beside the gallery's own.
PRIOR_WEIGHTS = {"light": 0.3, "heavy": 800.0, "only": np.inf}


@dataclass(frozen=True)
class Setting:
    """What a training selects. `held_out` counts the faces that it was selected on, or is 0 if it was not."""

    prior: str
    emphasis: str
    mirror: bool
    held_out: int = 0


class VolterraModel(Model):
    """`learned` holds `masks<i>` for each scale, and `means<j>` and `bases<j>` for each level."""

    def __init__(self, engine: Engine, learned: Arrays, setting: Setting) -> None:
        self.engine = engine
        self.setting = setting
        self.geometry = GEOMETRIES[engine.framing]
        self.masks = _numbered(learned, "masks", len(self.geometry.scales))
        self.means = _numbered(learned, "means", len(self.geometry.levels))
        self.bases = _numbered(learned, "bases", len(self.geometry.levels))
        self._weights = self.geometry.weights(setting.emphasis)
        self._code_shape = (sum(self.geometry.counts), 2, DIMENSIONS)
        self.vector_bytes = len(self._weights) * DIMENSIONS
        self._sketch_gains = np.sqrt(self._weights[::2, None, None]) / UNIT

    @classmethod
    def load(cls, engine: Engine, arrays: Arrays) -> "VolterraModel":
        prior, emphasis, mirror, held_out = arrays["setting"].tolist()
        emphases = list(GEOMETRIES[engine.framing].emphases)
        return cls(
            engine, arrays, Setting(list(PRIOR_WEIGHTS)[prior], emphases[emphasis], bool(mirror), held_out)
        )

    def arrays(self) -> Arrays:
        chosen = self.setting
        prior, emphasis = (
            list(PRIOR_WEIGHTS).index(chosen.prior),
            list(self.geometry.emphases).index(chosen.emphasis),
        )
        return {
            "setting": np.array([prior, emphasis, chosen.mirror, chosen.held_out]),
            **{f"masks{i}": masks for i, masks in enumerate(self.masks)},
            **{f"means{i}": means for i, means in enumerate(self.means)},
            **{f"bases{i}": bases.astype(np.float16) for i, bases in enumerate(self.bases)},
        }

    def project(self, prepared: Prepared) -> Bytes:
        codes, lengths = self._embed(prepared)
        discount(codes, lengths, *self._flaws)
        return codes.reshape(len(codes), self.vector_bytes).view(np.uint8)

    def _embed(self, prepared: Prepared) -> tuple[Codes, Floats]:
        codes = np.empty((len(prepared), *self._code_shape), np.int8)
        lengths = np.empty(codes.shape[:3], np.float32)
        for start in range(0, len(prepared), BATCH):
            batch, first = slice(start, start + BATCH), 0
            levels = self.geometry.features(prepared[batch], self.masks)
            for features, means, bases in zip(levels, self.means, self.bases, strict=True):
                embed(features, means, bases, codes[batch], lengths[batch], first)
                first += len(features)
        return codes, lengths

    @cached_property
    def _flaws(self) -> tuple[Floats, Floats]:
        directions, usual = measure_flaws(self.geometry.pixels, self._embed)
        is_guess = self.engine.framing == "crops" and self.setting.prior == "only"
        return directions, usual * _UNKNOWN_FRAMING if is_guess else usual

    def score(self, probes: Bytes, enrolled: Enrolled, detailed: bool = False) -> Scores:
        if detailed:
            votes = self.votes(probes, enrolled)
            return Scores(votes @ self._weights, patches=PatchVotes(self.geometry.boxes, votes.mT))
        total = np.empty((len(probes), len(enrolled.subjects)), np.float32)
        step = max(_VOTES // max(len(enrolled.subjects) * len(self._weights), 1), 1)
        for start in range(0, len(probes), step):
            total[start : start + step] = self.votes(probes[start : start + step], enrolled) @ self._weights
        return Scores(total)

    def votes(self, probes: Bytes, enrolled: Enrolled) -> Floats:
        """Each half's vote for each patch, (m, s, 2 p)."""
        gallery = self._codes(enrolled.vectors)
        return soft_votes(self._codes(probes), gallery, enrolled.starts, self.setting.mirror)

    def sketch(self, vectors: Bytes) -> Floats:
        rows = self._codes(vectors) * self._sketch_gains
        if self.setting.mirror:
            return (rows[:, :, 0] + rows[:, :, 1]).reshape(len(rows), rows.shape[1] * DIMENSIONS)
        return rows.reshape(len(rows), self.vector_bytes)

    def kernel_pictures(self) -> Floats:
        left = self.masks[-1][:, : len(self.masks[-1]) // 2]
        return np.concatenate([left, left[:, ::-1, :, :, ::-1]], axis=1)

    def describe(self) -> dict[str, Any]:
        return {
            "prior": self.setting.prior,
            "emphasis": self.setting.emphasis,
            "mirror": self.setting.mirror,
            "selection": "cross-validation" if self.setting.held_out else "fixed",
            "held_out_faces": self.setting.held_out,
            "patches": len(self._weights),
            "kernels_per_tile": self.geometry.scales[0].kernels,
            "dimensions_per_patch": DIMENSIONS,
        }

    def _codes(self, vectors: Bytes) -> Codes:
        return np.ascontiguousarray(vectors).view(np.int8).reshape(len(vectors), *self._code_shape)


def _numbered(arrays: Arrays, name: str, count: int) -> list[Floats]:
    return [np.array(arrays[f"{name}{i}"], np.float32, order="C") for i in range(count)]
