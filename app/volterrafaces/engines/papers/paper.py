"""`volterra-paper`: Volterrafaces as published, with one kernel and one hard vote a patch."""

from functools import partial
from typing import Any

import numpy as np

from volterrafaces.core.design import responses
from volterrafaces.core.kernels import learn_kernels
from volterrafaces.core.neighbours import nearest_distances
from volterrafaces.core.types import Bytes, Floats, Ints, Map, Progress, no_progress
from volterrafaces.core.voting import hard_votes, tally, unit_length
from volterrafaces.engines.base import Arrays, Enrolled, Model, PatchVotes, TrainingSet
from volterrafaces.engines.papers import paper_selection
from volterrafaces.engines.papers.paper_options import PaperOptions
from volterrafaces.engines.papers.published import LIKENESS_PIPELINE, PublishedEngine, PublishedModel

# What selection may change, so what a model must carry. A stride of 0 stands for None.
_SELECTED = ("patch_size", "overlap", "stride", "kernel_size", "order")


def _images(pixels: Bytes, size: int) -> Floats:
    """Black is kept above zero: a response of no length would be nearer to everyone than their own."""
    return (pixels.reshape(-1, size, size) + np.float32(1)) / 256


class PaperModel(PublishedModel):
    def __init__(self, engine: PublishedEngine, settings: PaperOptions, kernels: Floats) -> None:
        self.settings = settings
        self._layout = settings.layout
        self._boxes = self._layout.grid.boxes()
        self._kernels = kernels
        super().__init__(engine, (len(kernels), self._layout.side**2))

    def features(self, prepared: Bytes) -> Floats:
        images = _images(self.engine.pixels(prepared), self.settings.size)
        found = responses(images, self._kernels, self._layout)[..., 0]
        if self.settings.response == "root":
            found = np.copysign(np.sqrt(np.abs(found)), found)
        return found if self.settings.response == "raw" else unit_length(found)

    def order(self, features: Floats, stored: Floats, enrolled: Enrolled) -> tuple[Ints, PatchVotes]:
        rows, starts = enrolled.rows, enrolled.starts
        if self.settings.classifier == "centroid":
            stored = np.stack(
                [stored[own, : features.size].mean(axis=0) for own in np.split(rows, starts[1:-1])]
            )
            rows, starts = np.arange(len(stored)), np.arange(len(starts))
        distances = nearest_distances(features, stored, rows, starts)[None]
        # Where the run-off is tied too, and among those with no vote, the nearer subject comes first.
        order = np.lexsort((distances[0].sum(axis=0), -tally(distances)[0]))
        return order, PatchVotes(self._boxes, hard_votes(distances)[0])

    def volterrafaces(self, prepared: Bytes) -> Floats:
        """Faces in the range space, (n, h, w): the patches' responses, averaged where they overlap."""
        size, side = self.settings.size, self._layout.side
        total, counts = np.zeros((len(prepared), size, size)), np.zeros((size, size))
        corners = self._layout.grid.corners() + (self.settings.patch_size - side) // 2
        found = self.features(prepared)
        patches = unit_length(found - found.mean(axis=-1, keepdims=True))
        for (top, left), patch in zip(corners, patches.swapaxes(0, 1), strict=True):
            total[:, top : top + side, left : left + side] += patch.reshape(-1, side, side)
            counts[top : top + side, left : left + side] += 1
        return total / np.maximum(counts, 1)

    def kernel_pictures(self) -> Floats:
        masks = self._layout.kernel.first_order(self._kernels)
        return masks.reshape(*self._layout.grid.shape, *masks.shape[1:])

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
        if not _can_learn(data):
            return None
        if settings.select and (folds := paper_selection.folds(data.subjects)):
            errors = partial(self._errors, data=data, folds=folds, map=map)
            settings = paper_selection.select(settings, errors, lambda share: progress(0.9 * share))
        model = self._learn(settings, data, map)
        progress(1)
        return model

    def refit(self, like: Model, data: TrainingSet, map: Map = map) -> Model | None:
        settings = like.settings if isinstance(like, PaperModel) else self.options
        return self._learn(settings, data, map) if _can_learn(data) else None

    def _learn(self, settings: PaperOptions, data: TrainingSet, map: Map) -> PaperModel:
        kernels = learn_kernels(
            _images(self.pixels(data.prepared), settings.size), data.subjects, settings.layout, map=map
        )
        return PaperModel(self, settings, kernels.astype(np.float32))

    def _errors(
        self, settings: PaperOptions, data: TrainingSet, folds: list[tuple[Ints, Ints]], map: Map
    ) -> int:
        wrong = 0
        for kept, held in folds:
            known = TrainingSet(data.prepared[kept], data.subjects[kept])
            first = self._learn(settings, known, map).classify(known, data.prepared[held])[:, 0]
            wrong += int((first != data.subjects[held]).sum())
        return wrong

    def load(self, arrays: Arrays) -> Model:
        chosen = dict(zip(_SELECTED, arrays["settings"].tolist(), strict=True))
        settings = self.options.model_dump() | chosen | {"stride": chosen["stride"] or None}
        return PaperModel(self, PaperOptions.model_validate(settings), arrays["kernels"])


def _can_learn(data: TrainingSet) -> bool:
    """Eq. 10 needs two people to tell apart, and two different faces of one person."""
    _, first, labels = np.unique(data.subjects, return_index=True, return_inverse=True)
    return len(first) > 1 and bool((data.prepared != data.prepared[first[labels]]).any())
