"""The features of any number of people, for `hybrid`. They serve to measure time and memory, not accuracy."""

import numpy as np

from scripts.harness.networks import network_files
from scripts.harness.people import photos
from volterrafaces import Recognizer
from volterrafaces.engines.features import record_type
from volterrafaces.engines.hybrid.embedding import DIMENSIONS

FACES_EACH = 5
_PARENTS = 40
# As with SFace on LFW, two of a person's embeddings then have a cosine of 0.67, and each a length of 12.
_NOISE, _SCALE = 0.7, 0.87


class Crowd:
    """A person looks like a blend of three of LFW's, and has a random direction as their embedding."""

    def __init__(self, people):
        recognizer = Recognizer("hybrid", models_dir=network_files())
        self.engine, self._rng = recognizer.store.engine, np.random.default_rng(0)
        self.grey, self.sface = self.engine.features
        parents = list(photos("lfw").values())[-_PARENTS:]
        self._shots = np.array(
            [
                [self.grey.of(recognizer.detect(image)[0].image) for image in images[: FACES_EACH + 1]]
                for images in parents
            ],
            np.float32,
        )
        self._parents = self._rng.integers(_PARENTS, size=(people, 3))
        self._weights = self._rng.dirichlet([2, 2, 2], people).astype(np.float32)
        self._directions = self._rng.standard_normal((people, DIMENSIONS), np.float32)

    def embeddings(self, people, noise=_NOISE):
        """A new one for each of `people` (n,). `noise` may be (n, 1)."""
        noises = self._rng.standard_normal((len(people), DIMENSIONS), np.float32)
        return (_SCALE * (self._directions[people] + noise * noises)).astype(np.float16)

    def faces(self, people, shots):
        """The features (n,) of each of `people` in the shot of that number. No gallery holds `FACES_EACH`."""
        prepared = np.zeros(len(people), record_type(self.engine.features))
        blended = self._shots[self._parents[people], np.reshape(shots, (-1, 1))]
        prepared[self.grey.key] = np.einsum("np,npd->nd", self._weights[people], blended)
        prepared[self.sface.key] = self.embeddings(people)
        return prepared


def enrolled_shots(people):
    """The person and the shot of each face that these people have in a gallery."""
    return np.repeat(people, FACES_EACH), np.tile(np.arange(FACES_EACH), len(people))
