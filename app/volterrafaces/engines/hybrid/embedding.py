"""SFace's embedding as a feature of a face, its likeness to each subject, and its adaptation to a gallery."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from volterrafaces.core.subspace import measure
from volterrafaces.core.types import Floats, Ints
from volterrafaces.core.voting import unit_length
from volterrafaces.engines.features import Feature
from volterrafaces.engines.hybrid.chip import chip_of
from volterrafaces.engines.hybrid.flaws import shared_flaw
from volterrafaces.imaging.types import FaceImage
from volterrafaces.networks.loading import find_networks

DIMENSIONS = 128
# People's worth of doubt in the gallery's mean, which keeps a few from being centred on each other.
_MEAN_SUBJECTS = 4
# The network was trained for plain cosines, so they are only bent a little.
_RIDGE = 2.0


def embedding_feature(models_dir: Path | None) -> Feature:
    """It is not normalised: its length falls with the face's quality, and is 0 until it has been made."""
    return Feature("sface", 1, np.dtype(("<f2", DIMENSIONS)), partial(_embed, models_dir), detail=88)


def _embed(models_dir: Path | None, face: FaceImage) -> Floats | None:
    networks = find_networks(models_dir)
    return networks.sface.embed(chip_of(face, networks.yunet)) if networks else None


def cosines(probes: Floats, faces: Floats, starts: Ints) -> Floats:
    """Each probe's cosine to each subject's mean, less the flaw that they share, (m, s).

    Subject j owns faces[starts[j]:starts[j + 1]].
    """
    probes, means = unit_length(probes), unit_length(np.add.reduceat(unit_length(faces), starts[:-1]))
    return probes @ means.T - shared_flaw(probes, means)


@dataclass(frozen=True)
class Adaptation:
    """Takes out what all of a gallery's faces share, such as a camera, and damps how one person's vary."""

    centre: Floats
    whitening: Floats

    @classmethod
    def learn(cls, embeddings: Floats, labels: Ints) -> Self:
        """From embeddings (n, 128) with labels 0, 1, ..."""
        spread, subjects = measure(unit_length(embeddings), labels), int(labels.max()) + 1
        within = spread.within / max(np.trace(spread.within) / DIMENSIONS, 1e-12)
        values, vectors = np.linalg.eigh(within + _RIDGE * np.eye(DIMENSIONS))
        centre = spread.mean * subjects / (subjects + _MEAN_SUBJECTS)
        return cls(centre.astype(np.float32), (vectors / np.sqrt(values) @ vectors.T).astype(np.float32))

    def __call__(self, embeddings: Floats) -> Floats:
        """A face that is not embedded yet stays at zero."""
        return (
            (unit_length(embeddings) - self.centre) @ self.whitening * embeddings.any(axis=1, keepdims=True)
        )
