"""`volterra-paper`: Volterrafaces as published, with one kernel and one hard vote a patch."""

from functools import partial
from typing import Any

import numpy as np

from volterrafaces.core.design import responses
from volterrafaces.core.kernels import learn_kernels
from volterrafaces.core.neighbours import nearest_distances
from volterrafaces.core.types import Bytes, Floats, Ints, Map, Progress, no_progress
from volterrafaces.core.voting import hard_votes, tally, unit_length
from volterrafaces.engines.base import Arrays, Model, PatchVotes, TrainingSet
from volterrafaces.engines.features import Prepared
from volterrafaces.engines.papers import paper_selection
from volterrafaces.engines.papers.paper_options import PaperOptions
from volterrafaces.engines.papers.published import LIKENESS_PIPELINE, PublishedEngine, PublishedModel

# What selection may change, so what a model must carry. A stride of 0 stands for None.
_SELECTED = ("patch_size", "overlap", "stride", "kernel_size", "order")


def _images(pictures: Bytes) -> Floats:
    """Black is kept above zero: a response of no length would be nearer to everyone than their own."""
    return (pictures + np.float32(1)) / 256


class PaperModel(PublishedModel):
    def __init__(self, engine: PublishedEngine, settings: PaperOptions, kernels: Floats) -> None:
        self.settings = settings
        self._tiling = settings.layout
        self._boxes = self._tiling.grid.boxes()
        self._kernels = kernels
        super().__init__(engine, (len(kernels), self._tiling.side**2))

    def transform(self, prepared: Prepared) -> Floats:
        images = _images(self.engine.pictures(prepared))
        found = responses(images, self._kernels, self._tiling)[..., 0]
        if self.settings.response == "root":
            found = np.copysign(np.sqrt(np.abs(found)), found)
        return found if self.settings.response == "raw" else unit_length(found)

    def order(self, probes: Floats, gallery: Floats, starts: Ints, subjects: Ints) -> tuple[Ints, PatchVotes]:
        if self.settings.classifier == "centroid":
            gallery = np.stack([own.mean(axis=0) for own in np.split(gallery, starts[1:-1])])
            starts = np.arange(len(starts))
        distances = nearest_distances(probes, gallery, starts)
        # Where the run-off is tied too, and among those with no vote, the nearer subject comes first.
        order = np.lexsort((distances.sum(axis=1), -tally(distances)))
        return order, PatchVotes(self._boxes, hard_votes(distances))

    def volterrafaces(self, prepared: Prepared) -> Floats:
        """Faces in the range space, (n, h, w): the patches' responses, averaged where they overlap."""
        size, side = self.settings.size, self._tiling.side
        total, counts = np.zeros((len(prepared), size, size)), np.zeros((size, size))
        corners = self._tiling.grid.corners() + (self.settings.patch_size - side) // 2
        found = self.transform(prepared)
        patches = unit_length(found - found.mean(axis=-1, keepdims=True))
        for (top, left), patch in zip(corners, patches.swapaxes(0, 1), strict=True):
            total[:, top : top + side, left : left + side] += patch.reshape(-1, side, side)
            counts[top : top + side, left : left + side] += 1
        return total / np.maximum(counts, 1)

    def kernel_pictures(self) -> Floats:
        masks = self._tiling.kernel.first_order(self._kernels)
        return masks.reshape(*self._tiling.grid.shape, *masks.shape[1:])

    def arrays(self) -> Arrays:
        chosen = [getattr(self.settings, name) or 0 for name in _SELECTED]
        return {"kernels": self._kernels, "settings": np.array(chosen, np.int64)}

    def describe(self) -> dict[str, Any]:
        return self.settings.model_dump(exclude_none=True)


class PaperEngine(PublishedEngine):
    name = "volterra-paper"
    options_type = PaperOptions
    pipeline = LIKENESS_PIPELINE + 1
    options: PaperOptions

    def fit(self, data: TrainingSet, map: Map = map, progress: Progress = no_progress) -> Model | None:
        settings = self.options
        if not self._can_learn(data):
            return None
        if settings.select and (folds := paper_selection.folds(self, data)):
            errors = partial(self._errors, folds=folds, map=map)
            settings = paper_selection.select(settings, errors, lambda share: progress(0.9 * share))
        model = self._learn(settings, data, map)
        progress(1)
        return model

    def refit(self, like: Model, data: TrainingSet, map: Map = map) -> Model | None:
        settings = like.settings if isinstance(like, PaperModel) else self.options
        return self._learn(settings, data, map) if self._can_learn(data) else None

    def _learn(self, settings: PaperOptions, data: TrainingSet, map: Map) -> PaperModel:
        kernels = learn_kernels(
            _images(self.pictures(data.prepared)), data.subjects, settings.layout, map=map
        )
        return PaperModel(self, settings, kernels.astype(np.float32))

    def _errors(self, settings: PaperOptions, folds: list[tuple[TrainingSet, TrainingSet]], map: Map) -> int:
        return sum(
            int((self._learn(settings, kept, map).classify(kept, held.prepared)[:, 0] != held.subjects).sum())
            for kept, held in folds
        )

    def load(self, arrays: Arrays) -> Model:
        chosen = dict(zip(_SELECTED, arrays["settings"].tolist(), strict=True))
        settings = self.options.model_dump() | chosen | {"stride": chosen["stride"] or None}
        return PaperModel(self, PaperOptions.model_validate(settings), arrays["kernels"])

    def _can_learn(self, data: TrainingSet) -> bool:
        """Eq. 10 needs two people to tell apart, and two different faces of one person."""
        _, first, labels = np.unique(data.subjects, return_index=True, return_inverse=True)
        pixels = self.pixels(data.prepared)
        return len(first) > 1 and bool((pixels != pixels[first[labels]]).any())
