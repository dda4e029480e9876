"""The measurements that only the report needs: strangers, responses and KDDA's parameters."""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from scipy.ndimage import correlate

from volterrafaces.core.types import Floats, Ints
from volterrafaces.engines.base import Engine, Model
from volterrafaces.engines.papers.kdda import KddaEngine
from volterrafaces.engines.papers.paper import PaperModel
from volterrafaces.engines.registry import configure
from volterrafaces.evaluation.protocol import Experiment
from volterrafaces.imaging.render import render
from volterrafaces.imaging.types import FaceImage
from volterrafaces.recognizer import Recognizer

RATE = 0.01
# Each point of these studies is a training of its own.
SPLITS = 3
SWEEP_PROBES = 500


@dataclass(frozen=True)
class OpenSet:
    """Each probe's score less its threshold, so 0 or more passes. A misnamed member has -inf."""

    members: Floats
    strangers: Floats

    def at(self, offset: float) -> tuple[float, float]:
        """The shares of strangers named and of members rightly named, were the threshold `offset` higher."""
        return float(np.mean(self.strangers >= offset)), float(np.mean(self.members >= offset))


def open_set(experiment: Experiment, engine: Engine, train_per_person: int | None) -> OpenSet | None:
    """Train as the service does on half of the people, with the others as strangers."""
    rng = np.random.default_rng(experiment.protocol.seed)
    labels, members, strangers = experiment.labels, [], []
    for split in islice(experiment.splits(train_per_person), SPLITS):
        people = rng.permutation(np.unique(labels[split.gallery]))
        enrolled = people[: -(-len(people) // 2)]
        gallery = split.gallery[np.isin(labels[split.gallery], enrolled)]
        store = experiment.enrolled(engine, gallery)
        store.train(RATE)
        faces, truth = experiment.identify(Recognizer.over(store, RATE), split.probes), labels[split.probes]
        margins = np.array([face.score - face.threshold for face in faces])
        first = np.array([int(face.candidates[0].subject) for face in faces])
        known = np.isin(truth, enrolled)
        members.append(np.where(first == truth, margins, -np.inf)[known])
        strangers.append(margins[~known])
    found = OpenSet(np.concatenate(members), np.concatenate(strangers))
    return found if found.members.size and found.strangers.size else None


def volterraface(model: Model, face: FaceImage) -> Floats:
    """A face in the range space. Other models than the paper's show their first kernels' linear part."""
    if isinstance(model, PaperModel):
        return model.volterrafaces(model.engine.prepare([face]))[0]
    kernels = model.kernel_pictures()
    assert kernels is not None
    size = int(model.describe().get("size", 32))
    image, result = render(face, size) / 255, np.zeros((size, size))
    rows, columns = (np.arange(size) * count // size for count in kernels.shape[:2])
    for row, column in np.ndindex(kernels.shape[:2]):
        cell = np.ix_(rows == row, columns == column)
        response = correlate(image, kernels[row, column, 0])[cell]
        result[cell] = response / max(float(np.linalg.norm(response)), 1e-9)
    return result


def sweep(
    experiment: Experiment,
    engine: KddaEngine,
    train_per_person: int | None,
    option: str,
    values: Floats | Ints,
) -> list[float]:
    """The error at each value of one option, with the others as given."""
    protocol = experiment.protocol
    probes = min(protocol.max_probes or SWEEP_PROBES, SWEEP_PROBES)
    quick = experiment.under(
        replace(protocol, splits=min(protocol.splits, SPLITS), max_probes=probes, scores=False)
    )
    options = engine.options.model_dump() | ({"sigma2": None} if option == "kernel_width" else {})
    engines = (configure(KddaEngine, options | {option: value}, engine.framing) for value in values.tolist())
    return [quick.run(each, train_per_person).error for each in engines]
