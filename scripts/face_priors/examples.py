"""Model-labelled example faces, and the distortions that stretch a few of them over many conditions."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import dlib
import numpy as np

from volterrafaces.detection.builtin.hog import Detection, scan
from volterrafaces.detection.landmarks import CANONICAL, Points, similarity
from volterrafaces.imaging.decode import open_photo
from volterrafaces.imaging.resample import to_grey, warp
from volterrafaces.imaging.types import Pixels

# dlib lists the image's right eye first, each eye from its outer corner.
LEFT_TO_RIGHT = [2, 3, 1, 0, 4]
MIRRORED = [3, 2, 1, 0, 4]


@dataclass(frozen=True)
class Example:
    """A photo's central face. `boxes` has anything face-like, the central face first."""

    grey: Pixels
    points: Points
    boxes: list[Detection]

    def mirrored(self) -> "Example":
        width = self.grey.shape[1]
        boxes = [replace(box, centre=width - box.centre.conjugate()) for box in self.boxes]
        return Example(self.grey[:, ::-1].copy(), width - self.points.conj()[MIRRORED], boxes)


def label_photos(folder: Path, predictor_file: Path, rng: np.random.Generator) -> list[Example]:
    """Each photo and its mirror image, labelled by dlib's detector and 5-point predictor."""
    predictor = dlib.shape_predictor(str(predictor_file))
    examples = []
    for path in sorted(folder.rglob("*.jpg")):
        grey = to_grey(open_photo(path.read_bytes()).pixels())
        middle = complex(*grey.shape[::-1]) / 2
        boxes = sorted(scan(grey, middle, 2.2 * middle, 32, -0.5), key=lambda box: abs(box.centre - middle))
        if not boxes or abs(boxes[0].centre - middle) > boxes[0].size / 3:
            continue
        unlabelled = Example(grey, CANONICAL, boxes)
        flipped = unlabelled.mirrored()
        from_mirror = Example(flipped.grey, _predict(predictor, flipped, rng), boxes).mirrored().points
        example = Example(grey, (_predict(predictor, unlabelled, rng) + from_mirror) / 2, boxes)
        examples += [example, example.mirrored()]
    return examples


def _predict(predictor: dlib.shape_predictor, example: Example, rng: np.random.Generator) -> Points:
    """The median over jittered boxes, which is steadier than any one prediction."""
    centre, size = example.boxes[0].centre, example.boxes[0].size
    guesses = []
    for _ in range(5):
        at, half = centre + size * scatter(rng, 0.03), size * rng.uniform(0.47, 0.53)
        box = dlib.rectangle(
            *(round(v) for v in (at.real - half, at.imag - half, at.real + half, at.imag + half))
        )
        guesses.append([(part.x + 0.5, part.y + 0.5) for part in predictor(example.grey, box).parts()])
    return (np.median(guesses, axis=0) @ [1, 1j])[LEFT_TO_RIGHT]


def scatter(rng: np.random.Generator, deviation: float) -> complex:
    return complex(*rng.normal(0, deviation, 2))


def distorted_view(
    example: Example, centre: complex, span: complex, side: int, rng: np.random.Generator
) -> tuple[Pixels, Points]:
    """A square view whose top edge is the vector `span`, in random conditions, and the landmarks in it."""
    stretch = np.exp(rng.normal(0, 0.04))
    across, down = span / side * stretch, span / side * (1j + rng.normal(0, 0.03)) / stretch
    origin = centre - (across + down) * side / 2
    offsets = example.points - origin
    basis = [[across.real, down.real], [across.imag, down.imag]]
    points = [1, 1j] @ np.linalg.solve(basis, [offsets.real, offsets.imag])
    view = warp(example.grey, origin, across, down, side, side)
    face, corner = similarity(points)
    grid = np.arange(side, dtype=np.float32) + 0.5
    where = ((grid + 1j * grid[:, None] - corner) / face).astype(np.complex64)
    if rng.random() < 0.2:
        view = _cropped(view, corner + face * (0.5 + 0.5j), abs(face), rng)
    levels = view.astype(np.float32) / 255
    if rng.random() < 0.4:
        levels = levels * hard_light(where, rng)
    if rng.random() < 0.15:
        levels[abs(where - complex(*rng.uniform(0, 1, 2))) < rng.uniform(0.08, 0.22)] = rng.random()
    return degraded(levels, abs(face), rng), points


def degraded(levels: np.ndarray, face: float, rng: np.random.Generator) -> Pixels:
    """Levels 0..1 as a worse camera would give them, for a face of `face` pixels."""
    if rng.random() < 0.3:
        levels = cv2.GaussianBlur(levels, (0, 0), face * rng.uniform(0.008, 0.03))
    elif rng.random() < 0.3:
        levels = (2 * levels - cv2.GaussianBlur(levels, (0, 0), 1.5)).clip(0)
    levels = levels ** float(np.exp(rng.normal(0, 0.3))) * min(float(np.exp(rng.normal(0, 0.4))), 1.5)
    noise = rng.standard_normal(levels.shape, np.float32) * rng.exponential(1.5)
    return (levels * 255 + noise).clip(0, 255).astype(np.uint8)


def _cropped(view: Pixels, centre: complex, face: float, rng: np.random.Generator) -> Pixels:
    """The view as it would be if the photo ended close to the face."""
    left, top, right, bottom = face * rng.uniform(0.42, 0.9, 4)
    steps = np.arange(len(view))
    rows = steps.clip(int(centre.imag - top), int(centre.imag + bottom)).clip(0, len(view) - 1)
    cols = steps.clip(int(centre.real - left), int(centre.real + right)).clip(0, len(view) - 1)
    return view[rows][:, cols]


def hard_light(where: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The shading of a schematic head under one lamp, at the canonical positions `where`."""
    x, y = where.real, where.imag

    def bump(u: float, v: float, width: float, height: float) -> np.ndarray:
        return np.exp(-(((x - u) / width) ** 2) - ((y - v) / height) ** 2)

    relief = (
        rng.uniform(0.4, 0.7) * bump(0.5, 0.5, 0.55, 0.9)
        + rng.uniform(0.05, 0.14) * bump(0.5, 0.57, 0.08, 0.15)
        - rng.uniform(0.02, 0.07) * (bump(0.32, 0.36, 0.12, 0.08) + bump(0.68, 0.36, 0.12, 0.08))
    )
    slope_y, slope_x = np.gradient(relief, float(abs(where[0, 1] - where[0, 0])))
    azimuth, elevation = rng.uniform(-1.6, 1.6), rng.normal(0, 0.4)
    facing = float(np.cos(azimuth)) - slope_x * float(np.sin(azimuth)) + slope_y * elevation
    ambient = rng.uniform(0.04, 0.4)
    shading = ambient + 1.2 * (facing / np.sqrt(1 + slope_x**2 + slope_y**2)).clip(0)
    return shading.astype(np.float32)
