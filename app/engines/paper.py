"""`volterra-paper`: Volterrafaces as published, with one kernel and one hard vote a patch."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.core.design import responses
from app.core.kernels import learn_kernels
from app.core.ordering import in_order
from app.core.types import Bytes, Floats, Ints, Map, Progress, no_progress
from app.core.voting import hard_votes, nearest_patches, tally, unit_length
from app.engines import paper_selection
from app.engines.base import Arrays, Engine, Enrolled, Model, PatchVotes, TrainingSet
from app.engines.paper_options import PaperOptions
from app.imaging.render import render
from app.imaging.types import FaceImage

# What selection may change, so what a model must carry. A stride of 0 stands for None.
_SELECTED = ("patch_size", "overlap", "stride", "kernel_size", "order")


def _images(prepared: Bytes, size: int) -> Floats:
    """Black is kept above zero: a response of no length would be nearer to everyone than their own."""
    return (prepared.reshape(-1, size, size) + np.float32(1)) / 256


def _shapes(patches: Floats) -> Floats:
    """Responses without their mean, which is much the same for everyone."""
    return unit_length(patches - patches.mean(axis=-1, keepdims=True))


class PaperModel(Model):
    """The votes order the subjects. The score is how alike the patches are, which needs no rival."""

    keeps_order = True

    def __init__(self, engine: Engine, settings: PaperOptions, kernels: Floats) -> None:
        self.engine = engine
        self.settings = settings
        self._layout = settings.layout
        self._kernels = kernels

    def encode(self, prepared: Bytes) -> NDArray[Any]:
        found = responses(_images(prepared, self.settings.size), self._kernels, self._layout)[..., 0]
        if self.settings.response == "root":
            found = np.copysign(np.sqrt(np.abs(found)), found)
        return found if self.settings.response == "raw" else unit_length(found)

    def project(self, prepared: Bytes) -> Bytes:
        largest = np.finfo(np.float16).max
        stored = self.encode(prepared).clip(-largest, largest).astype(np.float16)
        return stored.reshape(len(stored), stored.shape[1] * stored.shape[2]).view(np.uint8)

    def _gallery(self, enrolled: Enrolled) -> Floats:
        stored = enrolled.vectors[enrolled.rows].view(np.float16)
        return stored.reshape(len(stored), len(self._kernels), self._layout.side**2).astype(np.float32)

    def distances(self, probes: Floats, gallery: Floats, starts: Ints) -> Floats:
        """From each patch of the probes (m, p, d) to each subject's nearest patch or centroid: (m, p, s)."""
        if self.settings.classifier == "centroid":
            gallery = np.add.reduceat(gallery, starts[:-1]) / np.diff(starts)[:, None, None]
            starts = np.arange(len(starts))
        return nearest_patches(probes, gallery, starts)

    def _compare(self, probes: Floats, enrolled: Enrolled) -> tuple[Floats, Floats]:
        """The scores (m, s), and the distances (m, p, s) that the patches voted on."""
        gallery = self._gallery(enrolled)
        scores = 1 - nearest_patches(_shapes(probes), _shapes(gallery), enrolled.starts).mean(axis=1) / 2
        distances = self.distances(probes, gallery, enrolled.starts)
        # Negative ids are calibration's yardsticks: they get their similarity, and are no rivals.
        rivals = enrolled.subjects >= 0
        if rivals.any():
            distances[..., ~rivals] = np.inf
            scores[:, rivals] = in_order(scores[:, rivals], tally(distances)[:, rivals])
        return scores, distances

    def score(self, probes: NDArray[Any], enrolled: Enrolled) -> Floats:
        return self._compare(probes, enrolled)[0]

    def vote(self, probe: NDArray[Any], enrolled: Enrolled) -> tuple[Floats, PatchVotes]:
        scores, distances = self._compare(probe[None], enrolled)
        return scores[0], PatchVotes(self._layout.grid.boxes(), hard_votes(distances)[0])

    def patch_votes(self, probe: NDArray[Any], enrolled: Enrolled) -> PatchVotes:
        return self.vote(probe, enrolled)[1]

    def volterrafaces(self, prepared: Bytes) -> Floats:
        """Faces in the range space, (n, h, w): the patches' responses, averaged where they overlap."""
        size, side = self.settings.size, self._layout.side
        total, counts = np.zeros((len(prepared), size, size)), np.zeros((size, size))
        corners = self._layout.grid.corners() + (self.settings.patch_size - side) // 2
        for (top, left), patch in zip(corners, _shapes(self.encode(prepared)).swapaxes(0, 1), strict=True):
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


class PaperEngine(Engine):
    name = "volterra-paper"
    options_type = PaperOptions
    pipeline = 1
    options: PaperOptions

    @property
    def preparation(self) -> str:
        return f"plain-{self.options.size}"

    def prepare(self, face: FaceImage) -> Bytes:
        return render(face, self.options.size).ravel()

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
            _images(data.prepared, settings.size), data.subjects, settings.layout, map=map
        )
        return PaperModel(self, settings, kernels.astype(np.float32))

    def _errors(
        self, settings: PaperOptions, data: TrainingSet, folds: list[tuple[Ints, Ints]], map: Map
    ) -> int:
        wrong = 0
        for kept, held in folds:
            kept = kept[np.argsort(data.subjects[kept], kind="stable")]
            model = self._learn(settings, TrainingSet(data.prepared[kept], data.subjects[kept]), map)
            subjects, starts = np.unique(data.subjects[kept], return_index=True)
            probes, gallery = model.encode(data.prepared[held]), model.encode(data.prepared[kept])
            votes = tally(model.distances(probes, gallery, np.append(starts, len(kept))))
            wrong += int((subjects[votes.argmax(axis=1)] != data.subjects[held]).sum())
        return wrong

    def load(self, arrays: Arrays) -> Model:
        chosen = dict(zip(_SELECTED, arrays["settings"].tolist(), strict=True))
        settings = self.options.model_dump() | chosen | {"stride": chosen["stride"] or None}
        return PaperModel(self, PaperOptions.model_validate(settings), arrays["kernels"])


def _can_learn(data: TrainingSet) -> bool:
    """Eq. 10 needs two people to tell apart, and two different faces of one person."""
    _, first, labels = np.unique(data.subjects, return_index=True, return_inverse=True)
    return len(first) > 1 and bool((data.prepared != data.prepared[first[labels]]).any())
