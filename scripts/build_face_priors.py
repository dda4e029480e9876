"""Learn the landmark regressor and the face-proposal cascade that ship in app/volterrafaces/detection."""

import argparse
from pathlib import Path

import numpy as np
from face_priors.cascade import learn_cascade
from face_priors.descent import learn_descent
from face_priors.examples import label_photos

from volterrafaces.detection.builtin.proposals import CASCADE_FILE
from volterrafaces.detection.landmarks import WEIGHTS_FILE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "photos", type=Path, help="a folder of JPEGs for each person, with the face in the middle"
    )
    parser.add_argument("predictor", type=Path, help="dlib's shape_predictor_5_face_landmarks.dat")
    parser.add_argument("--output", type=Path, default=WEIGHTS_FILE.parent, help="the folder to write to")
    arguments = parser.parse_args()
    examples = label_photos(arguments.photos, arguments.predictor, np.random.default_rng(0))
    if not examples:
        parser.error(f"no JPEG with a central face under {arguments.photos}")
    np.savez_compressed(
        arguments.output / WEIGHTS_FILE.name, **learn_descent(examples, np.random.default_rng(1))
    )
    np.savez_compressed(
        arguments.output / CASCADE_FILE.name, **learn_cascade(examples, np.random.default_rng(2))
    )


if __name__ == "__main__":
    main()
