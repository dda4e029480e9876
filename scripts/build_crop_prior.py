"""Learn the perceptron that tells a face crop from other small images, for detection/crops.npz."""

import argparse
import string
from pathlib import Path

import cv2
import numpy as np
from face_priors.examples import Example, degraded, hard_light, scatter
from sklearn.neural_network import MLPClassifier

from volterrafaces.detection.crops import WEIGHTS_FILE, crop_features
from volterrafaces.detection.faces import central_face
from volterrafaces.detection.landmarks import CANONICAL, similarity
from volterrafaces.imaging.decode import open_photo
from volterrafaces.imaging.resample import to_grey, warp

SIDE = 32
OTHER, TIGHT, LOOSE = range(3)
# The mean side of a view, in sides of the face. Past the last, it is a snapshot and no crop.
SPANS = {TIGHT: (0.62, 1.08), LOOSE: (1.12, 1.6), OTHER: (2.0, 2.7)}
_GRID = (np.arange(SIDE) + 0.5) / SIDE
_WHERE = _GRID + 1j * _GRID[:, None]


def face_view(example, kind, rng):
    side, corner = similarity(example.points)
    span = rng.uniform(*SPANS[kind])
    across, tallness = span * np.exp(1j * rng.normal(0, 0.07)), rng.uniform(0.97, 1.14)
    across, down = across / tallness, across * 1j * tallness
    origin = 0.5 + 0.53j + scatter(rng, 0.055) - (across + down) / 2
    view = warp(example.grey, corner + side * origin, side * across / SIDE, side * down / SIDE, SIDE, SIDE)
    return in_any_light(view, origin + across * _WHERE.real + down * _WHERE.imag, rng)


def scene_view(grey, rng):
    span = min(grey.shape) * np.exp(rng.uniform(-2.5, 0))
    origin = complex(rng.uniform(0, grey.shape[1] - span), rng.uniform(0, grey.shape[0] - span))
    view = warp(grey, origin, span / SIDE, span / SIDE * 1j, SIDE, SIDE)
    return np.rot90(view, rng.choice(4, p=(0.7, 0.1, 0.1, 0.1)))


def logo(rng):
    """A few flat shapes and letters, often symmetric, as a face is."""
    canvas = np.full((96, 96), rng.choice([0, 255, rng.integers(256)]), np.uint8)
    for _ in range(rng.integers(1, 6)):
        level, stroke = int(rng.integers(256)), int(rng.choice([-1, -1, 2, 5, 9]))
        points = rng.integers(8, 88, (4, 2), np.int32)
        centre = (48, 48) if rng.random() < 0.5 else points[0].tolist()
        match rng.integers(4):
            case 0:
                cv2.ellipse(canvas, centre, (points[1] // 2).tolist(), 0, 0, 360, level, stroke)
            case 1:
                cv2.rectangle(canvas, points[0].tolist(), points[1].tolist(), level, stroke)
            case 2:
                cv2.fillPoly(canvas, [points], level)
            case 3:
                text = "".join(rng.choice(list(string.ascii_letters), rng.integers(1, 5)))
                at = (int(points[0, 0]) // 3, 45 + int(points[0, 1]) // 3)
                cv2.putText(canvas, text, at, 0, rng.uniform(0.8, 3), level, abs(stroke))
    if rng.random() < 0.4:
        canvas[:, 48:] = canvas[:, 47::-1]
    return cv2.resize(canvas, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def in_any_light(view, where, rng):
    """`where` is each pixel's place in the canonical face. Light may leave most of the face black."""
    levels = view.astype(np.float32) / 255
    if rng.random() < 0.5:
        light = hard_light(where, rng) ** rng.uniform(1, 2.5)
        levels = levels * light / light.max()
    return degraded(levels, SIDE, rng)[:, :: rng.choice([1, -1])]


def other_view(examples, scenes, rng):
    draw = rng.random()
    if draw < 0.1:
        return face_view(examples[rng.integers(len(examples))], OTHER, rng)
    view = logo(rng) if draw < 0.3 else scene_view(scenes[rng.integers(len(scenes))], rng)
    # Some get a face's shading, so that shading alone proves nothing.
    return in_any_light(view, _WHERE, rng) if rng.random() < 0.4 else np.ascontiguousarray(view)


def labelled(folder):
    for path in sorted(folder.rglob("*.jpg")):
        if (face := central_face(path.read_bytes())) and face.alignment:
            side, corner = complex(*face.alignment[:2]), complex(*face.alignment[2:])
            yield Example(to_grey(face.pixels), corner + side * CANONICAL, [])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="JPEGs with a face in the middle")
    parser.add_argument("scenes", type=Path, help="JPEGs with no face; every second one is left for testing")
    arguments = parser.parse_args()
    rng, examples = np.random.default_rng(0), list(labelled(arguments.photos))
    scenes = [to_grey(open_photo(path).pixels()) for path in sorted(arguments.scenes.glob("*.jpg"))[::2]]
    views = [(face_view(each, kind, rng), kind) for each in examples for kind in [TIGHT] * 22 + [LOOSE] * 12]
    views += [(other_view(examples, scenes, rng), OTHER) for _ in range(len(views) * 3 // 2)]
    features = np.array([crop_features(np.ascontiguousarray(view)) for view, _ in views])
    mean = features.mean(axis=0)
    model = MLPClassifier((96,), alpha=0.08, batch_size=256, max_iter=12, random_state=0)
    model.fit(features - mean, [kind for _, kind in views])
    (first, second), (first_bias, second_bias) = model.coefs_, model.intercepts_
    first = first.astype(np.float16)
    np.savez_compressed(
        WEIGHTS_FILE,
        first=first,
        first_bias=first_bias - mean @ first,
        second=second,
        second_bias=second_bias,
    )


if __name__ == "__main__":
    main()
