"""Build the default engine's priors: python scripts/build_starter.py ../shared/data/photos/lfw-priors

For each framing it writes the starter model and the statistics behind it. They are averages over the whole
folder: no one image or person is kept.
"""

import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from volterrafaces.core.kernels import discriminants
from volterrafaces.core.subspace import basis, factor, measure
from volterrafaces.core.types import Bytes, Floats, Ints
from volterrafaces.detection.faces import central_face
from volterrafaces.engines.base import Arrays
from volterrafaces.engines.features import Prepared
from volterrafaces.engines.registry import create_engine
from volterrafaces.engines.volterra.fitting import (
    KERNEL,
    KERNEL_RIDGE,
    RIDGE,
    all_features,
    tile_masks,
    tile_scatters,
)
from volterrafaces.engines.volterra.geometry import GEOMETRIES, Geometry, half_labels
from volterrafaces.engines.volterra.prior import prior_file
from volterrafaces.imaging.render import render
from volterrafaces.imaging.types import FaceImage, Framing

SIDE = 96
LAMPS = 2
JITTER = 0.005
# The covariance within subjects ships with one direction for this many features, to keep the files small.
FEATURES_PER_FACTOR = 4


def read_faces(folder: Path) -> tuple[list[FaceImage], Ints]:
    faces, labels = [], []
    for path in sorted(folder.glob("*/*.jpg")):
        if face := central_face(path.read_bytes()):
            faces.append(face)
            labels.append(path.parent.name)
    return faces, np.unique(labels, return_inverse=True)[1]


def relit(pixels: Bytes, random: np.random.Generator, zoom: float) -> Bytes:
    """The face under a random lamp, by shading a generic head: an oval with a nose and eye sockets."""
    y, x = (np.mgrid[:SIDE, :SIDE] + 0.5 - SIDE / 2) / SIDE * zoom

    def bump(across: float, down: float, width: float, height: float) -> Floats:
        width, height = np.array([width, height]) * random.uniform(0.8, 1.25, 2)
        return np.exp(-(((abs(x) - across) / width) ** 2) - ((y - down) / height) ** 2)

    depth = (
        -1.1 * x**2
        - 2 * x**4
        - 0.3 * y**2
        + 0.07 * bump(0, 0.02, 0.06, 0.14)
        + 0.08 * bump(0, 0.11, 0.08, 0.055)
    )
    depth += 0.025 * bump(0, 0.31, 0.14, 0.06) - 0.05 * bump(0.18, -0.14, 0.13, 0.07)
    turn, tilt = random.uniform(-1.4, 1.4), random.normal(-0.15, 0.45)
    lamp = np.array([np.sin(turn) * np.cos(tilt), np.sin(tilt), np.cos(turn) * np.cos(tilt)])
    down, across = np.gradient(depth, zoom / SIDE)
    shading = np.maximum(lamp[2] - lamp[0] * across - lamp[1] * down, 0) / np.sqrt(1 + across**2 + down**2)
    # A point lies in shadow if the head rises above its ray to the lamp.
    for distance in np.arange(0.02, 0.3, 0.02):
        places = (np.stack([x, y], axis=-1) + distance * lamp[:2]) / zoom * SIDE + (SIDE - 1) / 2
        ahead = cv2.remap(
            depth, places.astype(np.float32), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        shading *= ahead < depth + distance * lamp[2] + 0.005
    share = random.uniform(0.5, 0.97)
    light = 1 - share + share * cv2.GaussianBlur(shading, (0, 0), 1)
    return np.clip(pixels * light + random.normal(0, 1, pixels.shape), 0, 255).astype(np.uint8)


def cropped(face: FaceImage, random: np.random.Generator, zoom: float, drop: float) -> Bytes:
    """The face framed as a user might: `drop` lower, and a little off in place, size and angle."""
    assert face.alignment
    side, origin = complex(*face.alignment[:2]), complex(*face.alignment[2:])
    centre = origin + side * (complex(0.5, 0.5 + drop) + complex(*random.normal(0, JITTER, 2)))
    side *= 1 + complex(*random.normal(0, 2 * JITTER, 2))
    origin = centre - side * (0.5 + 0.5j)
    return render(replace(face, alignment=(side.real, side.imag, origin.real, origin.imag)), SIDE, zoom=zoom)


def as_crops(faces: list[FaceImage], labels: Ints) -> tuple[list[FaceImage], Ints]:
    """Each face as a crop, and again under other lamps. Each person gets a framing of their own."""
    random, crops = np.random.default_rng(0), []
    zooms, drops = random.uniform(0.7, 1.15, labels.max() + 1), random.uniform(-0.06, 0.08, labels.max() + 1)
    for face, zoom, drop in zip(faces, zooms[labels], drops[labels], strict=True):
        crops.append(cropped(face, random, zoom, drop))
        crops += [relit(cropped(face, random, zoom, drop), random, zoom) for _ in range(LAMPS)]
    return [FaceImage(crop) for crop in crops], np.repeat(labels, LAMPS + 1)


def kernel_arrays(geometry: Geometry, prepared: Prepared, labels: Ints) -> Arrays:
    """Each scale's scatters and masks. All tiles are turned to one reference, so neighbours pool alike."""
    arrays = {}
    for i, (scale, halves) in enumerate(zip(geometry.scales, geometry.halves(prepared), strict=True)):
        pairs = np.stack([tile_scatters(tile, half_labels(labels)) for tile in scale.layout.windows(halves)])
        within, between = pairs.mean(axis=0)
        reference = KERNEL.first_order(discriminants(between, within, scale.kernels, KERNEL_RIDGE))
        masks = np.stack([tile_masks(pair, reference) for pair in pairs])
        arrays[f"scatters{i}"] = pairs.astype(np.float32)
        arrays[f"masks{i}"] = masks.reshape(*scale.layout.grid.shape, *masks.shape[1:])
    return arrays


def patch_arrays(features: Floats, labels: Ints) -> Arrays:
    """The fields of one `PatchPrior`."""
    spread = measure(features, labels)
    bases = basis(spread, RIDGE)
    rows, rest = factor(spread.within, len(spread.mean) // FEATURES_PER_FACTOR)
    steps = np.abs(rows).max(axis=1) / 127 + 1e-12
    return {
        "means": spread.mean,
        "bases": bases.astype(np.float16),
        "separations": np.einsum("kd,kd->k", bases @ spread.between, bases),
        "factors": np.rint(rows / steps[:, None]).astype(np.int8),
        "steps": steps,
        "rest": np.array(rest, np.float32),
    }


def build(faces: list[FaceImage], labels: Ints, framing: Framing) -> Arrays:
    geometry = GEOMETRIES[framing]
    if framing == "crops":
        faces, labels = as_crops(faces, labels)
    prepared = create_engine("volterra", {}, framing).prepare(faces)
    arrays = dict(kernel_arrays(geometry, prepared, labels))
    masks = [arrays[f"masks{i}"] for i in range(len(geometry.scales))]
    for level, features in enumerate(all_features(geometry, prepared, masks)):
        patches = [patch_arrays(own, half_labels(labels)) for own in features]
        arrays |= {f"{name}{level}": np.stack([patch[name] for patch in patches]) for name in patches[0]}
    return arrays


def main(folder: Path) -> None:
    faces, labels = read_faces(folder)
    for framing in GEOMETRIES:
        np.savez_compressed(prior_file(framing), allow_pickle=False, **build(faces, labels, framing))
        print(f"{prior_file(framing).name}: {len(faces)} faces of {labels.max() + 1} people")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
