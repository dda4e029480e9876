"""The paper's parameter selection (section 4.1)."""

from collections.abc import Callable
from typing import Any

from pydantic import ValidationError

from volterrafaces.core.types import Progress
from volterrafaces.engines.base import Engine, TrainingSet
from volterrafaces.engines.folds import split
from volterrafaces.engines.papers.paper_options import PaperOptions
from volterrafaces.engines.sampling import draw_sample

FOLDS = 5
# Selection looks at a sample, so that its cost stops growing with the gallery.
_MAX_FACES = 600
_MAX_FACES_EACH = 10
# With fewer held-out faces than this, one lucky face would decide.
_MIN_PROBES = 20
# The size that the paper found best everywhere: above it, a tie is no reason to stop.
_USUAL_PATCH = 8


def folds(engine: Engine, data: TrainingSet) -> list[tuple[TrainingSet, TrainingSet]]:
    """The fitted and the held-out faces of each fold, or no folds if there is too little to tell."""
    sample = draw_sample(engine, data, _MAX_FACES, _MAX_FACES_EACH)
    found = [fold for fold in split(sample, FOLDS) if fold.members.any()]
    if (sample.distinct_counts() > 1).sum() < 3 or sum(fold.members.sum() for fold in found) < _MIN_PROBES:
        return []
    return [(sample[fold.fitted], sample[fold.members]) for fold in found]


def select(start: PaperOptions, errors: Callable[[PaperOptions], int], progress: Progress) -> PaperOptions:
    """Down the quad-tree of patch sizes until `errors` stops falling; then overlap, kernel size and order."""
    plain = {"patch_size": start.size, "overlap": False, "stride": None, "kernel_size": 3, "order": 1}
    best = start.model_copy(update=plain)
    fewest = errors(best)

    def adopt(ties: bool = False, **change: Any) -> bool:
        nonlocal best, fewest
        try:
            candidate = PaperOptions.model_validate(best.model_dump() | change)
        except ValidationError:
            return False
        count = errors(candidate)
        if better := count < fewest or (ties and count == fewest):
            best, fewest = candidate, count
        return better

    while adopt(best.patch_size >= 2 * _USUAL_PATCH, patch_size=best.patch_size // 2):
        progress(0.4 * (1 - best.patch_size / start.size))
    for step, (name, value) in enumerate([("overlap", True), ("kernel_size", 5), ("order", 2)]):
        progress(0.4 + 0.2 * step)
        adopt(False, **{name: value})
    return best
