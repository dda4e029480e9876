"""The measurements that only the report needs: responses and KDDA's parameters."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import correlate

from volterrafaces.core.types import Floats, Ints
from volterrafaces.engines.base import Model
from volterrafaces.engines.papers.kdda import KddaEngine
from volterrafaces.engines.papers.paper import PaperModel
from volterrafaces.engines.registry import configure
from volterrafaces.evaluation.protocol import Experiment
from volterrafaces.imaging.render import render
from volterrafaces.imaging.types import FaceImage

# Each point of these studies is a training of its own.
SPLITS = 3
SWEEP_PROBES = 500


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
