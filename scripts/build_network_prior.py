"""Make app/volterrafaces/engines/priors/network.npz, from a folder of photos for each person.

It holds the mean of the network's embeddings, and their covariances within and between people.
"""

import argparse
from pathlib import Path

import numpy as np

from volterrafaces.core.subspace import measure
from volterrafaces.engines.hybrid.metric import PRIOR_FILE
from volterrafaces.engines.hybrid.network import load_network
from volterrafaces.evaluation.data import load
from volterrafaces.server.config import Settings

# With fewer people than dimensions, the covariance would give away their embeddings.
FEWEST_PEOPLE = 250


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    folder = parser.parse_args().photos
    network = load_network(Settings().models_path)
    samples = load(folder, "photos").samples
    people, labels = np.unique([sample.person for sample in samples], return_inverse=True)
    if len(people) < FEWEST_PEOPLE:
        parser.error(f"found {len(people)} people; it takes {FEWEST_PEOPLE}")
    spread = measure(np.array([network.embed(sample.face) for sample in samples]), labels)
    np.savez_compressed(PRIOR_FILE, **vars(spread))


if __name__ == "__main__":
    main()
