"""Learn the stages of volterrafaces.detection.landmarks."""

from collections.abc import Sequence

import numpy as np
from face_priors.examples import Example, distorted_view, scatter
from scipy.linalg import solve

from volterrafaces.detection.landmarks import (
    REACHES,
    VIEW_SIDE,
    Points,
    as_steps,
    describe,
    similarity,
    smoothed,
)
from volterrafaces.imaging.types import Pixels

VIEWS_PER_EXAMPLE = 10
RIDGE = 6e-4


def learn_descent(examples: Sequence[Example], rng: np.random.Generator) -> dict[str, np.ndarray]:
    views, labels = zip(*(_view(e, rng) for e in examples for _ in range(VIEWS_PER_EXAMPLE)), strict=True)
    targets = np.array(labels)
    start = targets.mean(axis=0)
    guesses = np.tile(start, (len(views), 1))
    stages = []
    for reach in REACHES:
        features = np.array([describe(smoothed(v), g, reach) for v, g in zip(views, guesses, strict=True)])
        sides = np.array([similarity(guess)[0] for guess in guesses])[:, None]
        stages.append(_regress(features, (targets - guesses) / sides))
        guesses = guesses + sides * as_steps(features @ stages[-1].astype(np.float32))
        print(f"landmarks: median error {np.median(abs((targets - guesses) / sides)):.4f} of the face")
    return {"start": start, "weights": np.array(stages)}


def _view(example: Example, rng: np.random.Generator) -> tuple[Pixels, Points]:
    centre, size = example.boxes[0].centre, example.boxes[0].size
    span = 2 * size * np.exp(complex(rng.normal(0, 0.1), rng.normal(0, 0.17)))
    return distorted_view(example, centre + size * scatter(rng, 0.045), span, VIEW_SIDE, rng)


def _regress(features: np.ndarray, steps: Points) -> np.ndarray:
    """Ridge regression in which the few guesses that are far off, or wrongly labelled, weigh less."""
    errors = abs(steps).mean(axis=1)
    trust = np.sqrt(np.minimum(1.5 * np.median(errors) / errors, 1)).astype(np.float32)[:, None]
    mean = features.mean(axis=0)
    mean[-1] = 0
    weighted = (features - mean) * trust
    gram = (weighted.T @ weighted).astype(np.float64) + RIDGE * len(features) * np.eye(len(mean))
    weights = solve(gram, weighted.T @ (steps.view(np.float64) * trust).astype(np.float32), assume_a="pos")
    weights[-1] -= mean @ weights
    return weights.astype(np.float16)
