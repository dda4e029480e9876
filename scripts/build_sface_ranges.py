"""Measure the inputs of SFace's 1x1 convolutions, for networks/sface_ranges.npz."""

import argparse
from pathlib import Path

import numpy as np
from face_priors.examples import degraded, hard_light

from volterrafaces.detection.faces import central_face
from volterrafaces.engines.hybrid.chip import chip_of
from volterrafaces.imaging.render import render
from volterrafaces.imaging.types import FaceImage
from volterrafaces.networks.files import SFACE
from volterrafaces.networks.integers import RANGES_FILE, pointwise_layers
from volterrafaces.networks.loading import require_networks
from volterrafaces.networks.runtime import core, openvino, read_network, reading_pixels

# Room for inputs beyond those seen, since clipping one costs more than a coarser step.
ROOM = 1.05


def chips(photos, yunet, rng):
    """Each face as it is, and every third also as a small, harshly lit crop."""
    grid = (np.arange(32) + 0.5) / 32
    for number, path in enumerate(sorted(photos.rglob("*.jpg"))[::5]):
        if face := central_face(path.read_bytes()):
            yield chip_of(face, yunet)
            if number % 3 == 0:
                lit = render(face, 32, zoom=0.9) / 255 * hard_light(grid + 1j * grid[:, None], rng)
                yield chip_of(FaceImage(degraded(lit, 32, rng)), yunet)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="JPEGs with a face in the middle")
    parser.add_argument("models", type=Path, help="the folder with the networks' files")
    arguments = parser.parse_args()
    model = reading_pixels(read_network(arguments.models / SFACE.name))
    inputs = openvino().Model(
        [each.input_value(0) for each in pointwise_layers(model)], model.get_parameters()
    )
    run = core().compile_model(inputs, "CPU", {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1})
    seen = [
        [[summary(values, axis=(0, 2, 3)) for summary in (np.min, np.mean, np.max)] for values in layers]
        for chip in chips(
            arguments.photos, require_networks(arguments.models).yunet, np.random.default_rng(0)
        )
        for layers in [run(chip[None]).values()]
    ]
    ranges = []
    for layer in zip(*seen, strict=True):
        lows, means, highs = np.moveaxis(layer, 1, 0)
        low = ROOM * np.minimum(lows.min(axis=0), 0)
        ranges.append(np.array([low, means.mean(axis=0), np.maximum(ROOM * highs.max(axis=0), low + 1e-4)]))
    np.savez_compressed(RANGES_FILE, *ranges)


if __name__ == "__main__":
    main()
