"""How `volterra` divides a face of each framing into tiles and patches."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from volterrafaces.core.pooling import Level, Scale
from volterrafaces.core.types import Bytes, Floats, Ints
from volterrafaces.engines.features import Feature, Prepared
from volterrafaces.imaging.render import render
from volterrafaces.imaging.types import FaceImage, Framing


@dataclass(frozen=True)
class Geometry:
    """`emphases` gives, by name, the weight in the score of each level of each scale, in order."""

    scales: tuple[Scale, ...]
    emphases: dict[str, tuple[float, ...]]
    zoom: float = 1.0

    @cached_property
    def levels(self) -> list[Level]:
        return [level for scale in self.scales for level in scale.levels]

    @cached_property
    def counts(self) -> list[int]:
        """The patches of each level in one half."""
        return [len(level.grid) for level in self.levels]

    @cached_property
    def boxes(self) -> Floats:
        return np.concatenate([level.boxes() for level in self.levels]).reshape(-1, 4)

    def weights(self, emphasis: str) -> Floats:
        """The weight (2 p,) of each half's vote for each patch. They sum to 1."""
        weights = np.repeat(np.divide(self.emphases[emphasis], self.counts), 2 * np.array(self.counts))
        return (weights / weights.sum()).astype(np.float32)

    @cached_property
    def pixels(self) -> Feature:
        """The grey face at each scale, end to end."""
        name = f"grey-{'-'.join(str(scale.side) for scale in self.scales)}-zoom-{self.zoom}"
        sides = [scale.side for scale in self.scales]
        return Feature(
            name, 3, np.dtype((np.uint8, sum(side**2 for side in sides))), self._render, max(sides)
        )

    def _render(self, face: FaceImage) -> Bytes:
        return np.concatenate([render(face, scale.side, zoom=self.zoom).ravel() for scale in self.scales])

    def images(self, prepared: Prepared) -> Iterator[Bytes]:
        """The faces (n, side, side) at each scale."""
        pixels, start = prepared[self.pixels.key], 0
        for scale in self.scales:
            yield pixels[:, start : start + scale.side**2].reshape(-1, scale.side, scale.side)
            start += scale.side**2

    def halves(self, prepared: Prepared) -> Iterator[Floats]:
        for scale, images in zip(self.scales, self.images(prepared), strict=True):
            # A copy has one memory layout whatever the caller's, so the loops compile once.
            yield scale.halves(images.copy())

    def features(self, prepared: Prepared, masks: list[Floats]) -> list[Floats]:
        """Each level's features (p, 2 n, d) under each scale's masks."""
        parts = zip(self.scales, self.halves(prepared), masks, strict=True)
        return [level for scale, halves, own in parts for level in scale.features(halves, own)]


def half_labels(labels: Ints) -> Ints:
    """Labels for the halves of labelled faces. A person's left and right differ, so each is a class."""
    return (2 * labels[:, None] + np.arange(2)).ravel()


GEOMETRIES: dict[Framing, Geometry] = {
    "photos": Geometry(
        (Scale(64, 48, 16, 10, (Level(14, 5, 3), Level(16, 4, 3))),),
        {"even": (1, 1), "coarse": (3, 1), "fine": (1, 3)},
        zoom=1.08,
    ),
    # Crops are often tiny, and each user frames them differently, so they get a wider range of patches.
    "crops": Geometry(
        (
            Scale(32, 32, 8, 10, (Level(6, 6, 1), Level(8, 4, 2), Level(16, 4, 4))),
            Scale(64, 32, 16, 10, (Level(16, 4, 4),)),
        ),
        {"even": (1, 1, 1.5, 2), "coarse": (2, 2, 1, 1), "fine": (0.3, 0, 2, 2)},
    ),
}
