"""The report's plots. They hold no names, which go in the page as text."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from volterrafaces.core.types import Floats, Ints
from volterrafaces.evaluation.door import Attempt
from volterrafaces.evaluation.figures import Evaluation

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_MARKERS = "os^Dv*"


def _figure() -> Figure:
    return Figure(figsize=(5.2, 3.6), dpi=150, layout="constrained")


def _axes(x: str, y: str) -> tuple[Figure, Axes]:
    figure = _figure()
    axes = figure.add_subplot(xlabel=x, ylabel=y)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return figure, axes


def error_by_size(evaluations: Sequence[Evaluation]) -> Figure:
    figure, axes = _axes("Training images a person", "Error (%)")
    by_engine = defaultdict(list)
    for each in sorted(evaluations, key=lambda each: each.result.train_per_person or 0):
        by_engine[each.engine.name].append(each.result)
    for (engine, results), colour in zip(by_engine.items(), cycle(COLOURS)):
        sizes = [result.train_per_person or 0 for result in results]
        errors, spreads = [r.error for r in results], [r.deviation or 0 for r in results]
        axes.errorbar(sizes, errors, spreads, marker="o", capsize=3, color=colour, label=engine)
        axes.set_xticks(sizes, [str(size or "all") for size in sizes])
    axes.set_ylim(bottom=0)
    axes.legend()
    return figure


def cmc(evaluations: Sequence[Evaluation]) -> Figure:
    figure, axes = _axes("Rank", "Right person within the rank (%)")
    for each in evaluations:
        curve = 100 * np.mean([outcome.cmc() for outcome in each.result.outcomes], axis=0)
        label = f"{each.engine.name}, {each.result.train_per_person or 'all'} images each"
        axes.plot(np.arange(len(curve)) + 1, curve, marker=".", label=label)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(loc="lower right")
    return figure


def _named_up_to(attempt: Attempt) -> float:
    """The highest threshold that names this stranger, or names this member rightly."""
    answer = attempt.answer
    if answer is None or (attempt.is_member and attempt.first != attempt.person):
        return -np.inf
    is_barred = answer.score >= answer.threshold and answer.decision != "match"
    return -np.inf if is_barred else answer.score


def trade_off(evaluations: Sequence[Evaluation]) -> Figure:
    """Each evaluation needs members and strangers."""
    figure, axes = _axes("Strangers named (%)", "Members rightly named (%)")
    for each, colour in zip(evaluations, cycle(COLOURS)):
        members, strangers = (
            np.array([_named_up_to(attempt) for attempt in each.door.attempts if attempt.is_member == kind])
            for kind in (True, False)
        )
        # Just above a stranger's score is where the most members are named for that many false matches.
        levels = np.quantile(
            strangers.clip(min=0), np.append(1, 1 - np.geomspace(1e-4, 1, 200)), method="higher"
        )
        x, y = (100 * (scores > levels[:, None]).mean(axis=1) for scores in (strangers, members))
        axes.plot(x, y, color=colour, drawstyle="steps-post", label=each.engine.name)
        assert each.overall.strangers_named and each.overall.named
        axes.plot(
            each.overall.strangers_named.percent, each.overall.named.percent, "o", color=colour, clip_on=False
        )
    axes.set_xscale("symlog", linthresh=0.1)
    axes.set_xticks([0, 0.1, 0.3, 1, 3, 10, 30, 100], ["0", "0.1", "0.3", "1", "3", "10", "30", "100"])
    axes.set(xlim=(0, 100), ylim=(0, 102))
    axes.legend(loc="lower right")
    return figure


def kernels(pictures: Floats) -> Figure:
    """Each patch's first kernel in its place, from pictures (rows, columns, k, b, b)."""
    first = pictures[:, :, 0]
    first = first / np.maximum(np.abs(first).max(axis=(2, 3), keepdims=True), 1e-12)
    spaced = np.pad(first, ((0, 0), (0, 0), (0, 1), (0, 1)), constant_values=np.nan)
    mosaic = spaced.swapaxes(1, 2).reshape(spaced.shape[0] * spaced.shape[2], -1)[:-1, :-1]
    figure = _figure()
    axes = figure.add_subplot()
    shown = axes.imshow(mosaic, cmap="coolwarm", vmin=-1, vmax=1, interpolation="nearest")
    figure.colorbar(shown, label="Weight, as a share of the kernel's largest")
    axes.set_axis_off()
    return figure


def responses(faces: list[Floats]) -> Figure:
    """Two faces of each person, one above the other."""
    figure = _figure()
    grid = figure.subplots(2, len(faces) // 2, squeeze=False)
    for axes, face in zip(grid.T.ravel(), faces, strict=True):
        limit = float(np.quantile(np.abs(face), 0.99)) or 1
        axes.imshow(face, cmap="gray", vmin=-limit, vmax=limit, interpolation="nearest")
        axes.set_axis_off()
    return figure


def first_features(features: Floats, people: Ints, trained: Ints) -> Figure:
    """Features (n, M) of faces whose `people` count from 0. `trained` lists the training faces' rows."""
    figure, axes = _axes("First feature", "Second feature" if features.shape[1] > 1 else "Person")
    points = features[:, :2] if features.shape[1] > 1 else np.column_stack([features, people + 1])
    solid = np.isin(np.arange(len(people)), trained)
    for person in np.unique(people).tolist():
        colour, marker, own = COLOURS[person], _MARKERS[person], people == person
        axes.scatter(*points[own & ~solid].T, marker=marker, edgecolors=colour, facecolors="none")
        axes.scatter(*points[own & solid].T, marker=marker, color=colour, label=str(person + 1))
    figure.legend(title="Person", loc="outside right upper")
    return figure


def error_by_option(label: str, values: Floats | Ints, errors: list[float], log: bool) -> Figure:
    figure, axes = _axes(label, "Error (%)")
    axes.plot(values, errors, marker="o", color=COLOURS[0])
    if log:
        axes.set_xscale("log")
        axes.minorticks_off()
    axes.set_xticks(values, [f"{value:g}" for value in values])
    axes.set_ylim(0, 1.1 * max(errors) or 1)
    return figure
