"""Make the synthetic faces that ship with the priors, from a folder of photos for each person.

Each face is a draw from the Gaussian with the mean and covariance of all the aligned photos: a random
blend of every photo, in which none has more than a small part.
"""

import argparse
from pathlib import Path

import numpy as np

from volterrafaces.detection.faces import central_face
from volterrafaces.engines.volterra.flaws import COHORT_FILE, ZOOM
from volterrafaces.imaging.render import render

FACES = 12
FEWEST_PHOTOS = 640
SIDE = 84


def aligned_faces(folder: Path) -> np.ndarray:
    crops = []
    for path in sorted(folder.rglob("*.jpg")):
        if face := central_face(path.read_bytes()):
            crops.append(render(face, SIDE, zoom=ZOOM))
    return np.array(crops)


def draw_faces(crops: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    # Brightness is nearer to Gaussian after a square root.
    roots = np.sqrt(crops.astype(np.float64))
    mean = roots.mean(axis=0)
    weights = rng.normal(size=(FACES, len(crops))) / np.sqrt(len(crops))
    drawn = mean + np.tensordot(weights, roots - mean, 1)
    return np.rint(np.clip(drawn, 0, np.sqrt(255)) ** 2).astype(np.uint8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="JPEGs with the face in the middle, searched recursively")
    crops = aligned_faces(parser.parse_args().photos)
    if len(crops) < FEWEST_PHOTOS:
        parser.error(
            f"found {len(crops)} faces; with fewer than {FEWEST_PHOTOS}, a blend could resemble one person"
        )
    np.savez_compressed(COHORT_FILE, faces=draw_faces(crops, np.random.default_rng(0)))


if __name__ == "__main__":
    main()
