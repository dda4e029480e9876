"""Learn the trees of the built-in detector, by real AdaBoost with rounds of hard negatives."""

from collections.abc import Sequence

import cv2
import numpy as np
from face_priors.examples import Example, degraded, distorted_view, scatter
from numba import njit

from volterrafaces.detection.builtin.hog import Detection
from volterrafaces.detection.builtin.proposals import (
    BOX_CENTRE,
    CELL,
    DEPTH,
    FACE,
    WINDOW,
    Cascade,
    channels,
    pyramid,
    score_windows,
)
from volterrafaces.detection.landmarks import CANONICAL, similarity
from volterrafaces.imaging.resample import resize, turned
from volterrafaces.imaging.types import Pixels

TREES_BY_ROUND = (16, 64, 192, 384)
VIEWS_PER_FACE = 12
NEGATIVES_PER_PHOTO = 12
FEATURES_PER_SPLIT = 160
LEARNING_RATE = 0.5
# The share of held-out, distorted views that the floors let through. A real face has many windows.
VIEWS_KEPT = 0.93

_MARGIN = 3  # cells around a window, which its contrast depends on
_NODES = 2**DEPTH - 1


def learn_cascade(examples: Sequence[Example], rng: np.random.Generator) -> dict[str, np.ndarray]:
    # The photos are in order of person, so the floors come from people that the trees have not seen.
    cut = len(examples) * 9 // 10
    positives, held_out = _positives(examples[:cut], rng), _positives(examples[cut:], rng)
    negatives = np.empty((0, positives.shape[1]), np.uint8)
    cascade = None
    for trees in TREES_BY_ROUND:
        mined = [window for example in examples for window in _negatives(example, cascade, rng)]
        negatives = np.concatenate([negatives, mined])
        cascade = _with_floors(_boost(positives, negatives, trees, rng), held_out)
        print(f"cascade: {trees} trees from {len(positives)} faces and {len(negatives)} other windows")
    return cascade._asdict()


def _positives(examples: Sequence[Example], rng: np.random.Generator) -> Pixels:
    # Bystanders have no landmarks, but they bring the turned and half-hidden faces that the subjects lack.
    bystanders = [
        Example(example.grey, box.centre + box.size * (CANONICAL - BOX_CENTRE), [box])
        for example in examples
        for box in example.boxes[1:]
        if box.score > 0
    ]
    faces = [*examples, *bystanders, *bystanders]
    return np.array([_face_window(face, rng) for face in faces for _ in range(VIEWS_PER_FACE)])


def _face_window(example: Example, rng: np.random.Generator) -> Pixels:
    face, corner = similarity(example.points)
    size = np.sqrt(abs(face) * example.boxes[0].size)
    centre = (corner + face * BOX_CENTRE + example.boxes[0].centre) / 2
    centre += size * (complex(*rng.uniform(-0.5, 0.5, 2)) * CELL / FACE + scatter(rng, 0.005))
    side = (WINDOW + 2 * _MARGIN) * CELL
    span = size * side / FACE * np.exp(complex(rng.uniform(-0.1, 0.1), rng.normal(0, 0.2)))
    view = distorted_view(example, centre, span, 2 * side, rng)[0]
    # The pyramid's levels range from averaged to merely interpolated.
    between = rng.integers(side, 2 * side)
    view = cv2.resize(resize(view, between, between), (side, side), interpolation=cv2.INTER_LINEAR)
    return channels(view)[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN].ravel()


def _negatives(example: Example, cascade: Cascade | None, rng: np.random.Generator) -> list[Pixels]:
    """Windows without an upright face that the cascade so far lets through."""
    grey = degraded(example.grey.astype(np.float32) / 255, 50, rng)
    found = []
    # Turned and inverted copies stand in for the scenes that news photos lack.
    turn = int(rng.choice([90, 180, 270]))
    for scene, faces in (
        (grey, example.boxes),
        (turned(grey, turn), []),
        (255 - turned(grey, 360 - turn), []),
    ):
        for level in pyramid(scene, rng.uniform(24, 30)):
            rows, cols = (n - WINDOW + 1 for n in level.cells.shape[:2])
            passed = score_windows(level.cells, cascade) > -np.inf if cascade else np.ones((rows, cols))
            for at in rng.permutation(np.flatnonzero(passed))[:3]:
                row, col = divmod(int(at), cols)
                if not any(_is_near(level.box(row, col, 0), face) for face in faces):
                    found.append(level.cells[row : row + WINDOW, col : col + WINDOW])
    return [found[index].flatten() for index in rng.permutation(len(found))[:NEGATIVES_PER_PHOTO]]


def _is_near(window: Detection, face: Detection) -> bool:
    return abs(window.centre - face.centre) < 0.3 * face.size and 0.6 < window.size / face.size < 1.7


def _boost(positives: Pixels, negatives: Pixels, trees: int, rng: np.random.Generator) -> Cascade:
    columns = np.ascontiguousarray(np.concatenate([positives, negatives]).T)
    is_face = (np.arange(columns.shape[1]) < len(positives)).astype(np.uint8)
    balance = np.where(is_face, 1 / len(positives), 1 / len(negatives))
    sums = np.zeros(len(is_face))
    features, splits = np.zeros((trees, _NODES), np.int32), np.zeros((trees, _NODES), np.uint8)
    leaves = np.zeros((trees, _NODES + 1), np.float32)
    for tree in range(trees):
        # The cap keeps a wrong label from taking over.
        weights = balance * np.exp(np.minimum(np.where(is_face, -sums, sums), 2))
        weights /= weights.sum()
        heavy = weights > 0.05 / len(weights)
        at = np.zeros(len(is_face), np.int64)
        # Every window pays for the first trees, so they get the pick of all features.
        tried = len(columns) if tree < 12 else FEATURES_PER_SPLIT
        for node in range(_NODES):
            here = at == node
            members, choices = np.flatnonzero(here & heavy), rng.permutation(len(columns))[:tried]
            feature, split = _best_split(columns, choices, members, is_face[members], weights[members])
            features[tree, node], splits[tree, node] = feature, split
            at[here] = 2 * node + 1 + (columns[feature, here] > split)
        mass = np.bincount(2 * (at - _NODES) + is_face, weights, 2 * (_NODES + 1)) + 1e-3
        leaves[tree] = LEARNING_RATE * np.log(mass[1::2] / mass[::2]) / 2
        sums += leaves[tree, at - _NODES]
    return Cascade(features, splits, leaves, np.full(trees, -np.inf, np.float32))


@njit(fastmath=True)
def _best_split(
    columns: Pixels, choices: np.ndarray, members: np.ndarray, is_face: Pixels, weights: np.ndarray
) -> tuple[int, int]:
    """The feature and level that minimise Schapire and Singer's Z."""
    best, best_feature, best_level = np.inf, 0, 0
    faces = (weights * is_face).sum()
    others = weights.sum() - faces
    for feature in choices:
        mass, column = np.zeros((256, 2)), columns[feature]
        for index, member in enumerate(members):
            mass[column[member], is_face[index]] += weights[index]
        left_others = left_faces = 0.0
        for level in range(255):
            left_others += mass[level, 0]
            left_faces += mass[level, 1]
            z = np.sqrt(left_others * left_faces) + np.sqrt(
                abs((others - left_others) * (faces - left_faces))
            )
            if z < best:
                best, best_feature, best_level = z, feature, level
    return best_feature, best_level


def _with_floors(cascade: Cascade, faces: Pixels) -> Cascade:
    """Floors that give up the weakest of the held-out faces, a few at each tree and more at the first."""
    trees = np.arange(len(cascade.leaves))
    node = np.zeros((len(faces), len(trees)), np.int64)
    for _ in range(DEPTH):
        values = np.take_along_axis(faces, cascade.features[trees, node], axis=1)
        node = 2 * node + 1 + (values > cascade.splits[trees, node])
    traces = cascade.leaves[trees, node - _NODES].cumsum(axis=1)
    survivors = len(faces) * (1 - (1 - VIEWS_KEPT) * np.sqrt((trees + 1) / len(trees)))
    floors = np.empty(len(trees), np.float32)
    for tree in trees:
        floors[tree] = np.sort(traces[:, tree])[max(len(traces) - int(survivors[tree]), 0)] - 1e-4
        traces = traces[traces[:, tree] >= floors[tree]]
    return cascade._replace(floors=floors)
