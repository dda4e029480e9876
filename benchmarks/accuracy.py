"""Regenerate the tables of results/papers.md: python -m benchmarks.accuracy [--only SECTION ...]"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from benchmarks.published import LINEAR, PIE_BASELINES, QUADRATIC
from scripts.harness.data import SHARED_DATA
from scripts.harness.tables import RESULTS, markdown_table, replace_section
from volterrafaces.engines.registry import configure
from volterrafaces.evaluation.baselines import BASELINES
from volterrafaces.evaluation.data import Dataset, load
from volterrafaces.evaluation.methods import method_class
from volterrafaces.evaluation.protocol import Experiment, Protocol, Result

YALE_A, YALE_B, PIE = LINEAR
LOSSLESS, LOSSY = "PIE, 10 people, lossless", "PIE, 10 people, JPEG"
FILES = {
    YALE_A: "Yale_64x64.mat",
    YALE_B: "YaleB_32x32.mat",
    PIE: "PIE_32x32_from_jpeg.mat",
    LOSSLESS: "PIE_32x32_first10_lossless.mat",
    "ORL": "orl",
}
# The settings under the paper's Table 2. Its quadratic kernels are all 3x3.
SETTINGS: dict[str, dict[str, Any]] = {
    YALE_A: {"size": 64, "kernel_size": 5, "overlap": True},
    YALE_B: {},
    PIE: {"kernel_size": 5, "overlap": True},
}
# The default engine's smallest errors need many probes to show at all.
DEFAULT_PROBES = {PIE: 2500}
OTHER_PROBES = {YALE_B: 500, PIE: 200, LOSSLESS: 200, LOSSY: 200}
FLOOR = 0.05


class Bench:
    """Runs cells, and reads and prepares each data set once."""

    def __init__(self, folder: Path, splits: int) -> None:
        self._folder, self._splits = folder, splits
        self._experiments: dict[str, Experiment] = {}

    def _load(self, name: str) -> Dataset:
        if name != LOSSY:
            return load(self._folder / FILES[name])
        return Dataset(self._load(PIE).samples[: len(self._load(LOSSLESS).samples)], "crops", {})

    def run(self, name: str, engine: str, size: int, caps: dict[str, int], /, **options: Any) -> Result:
        if name not in self._experiments:
            self._experiments[name] = Experiment(self._load(name), Protocol())
        experiment = self._experiments[name].under(
            Protocol(self._splits, max_probes=caps.get(name), scores=False)
        )
        result = experiment.run(configure(method_class(engine), options, "crops"), size)
        print(
            f"{time.process_time():5.0f} s  {name}, {engine} {options}, {size}: {cell(result)}",
            file=sys.stderr,
        )
        return result


def cell(result: Result) -> str:
    return f"{result.error:.2f} ± {result.standard_error:.2f}"


def printed(errors: dict[int, float]) -> list[str]:
    return [f"{error:.2f}" for error in errors.values()]


def default_engine(bench: Bench) -> str:
    tables, ratios, worse = [], [], []
    for name, paper in LINEAR.items():
        results = [bench.run(name, "volterra", size, DEFAULT_PROBES) for size in paper]
        for result, (size, theirs) in zip(results, paper.items(), strict=True):
            ratios.append(max(result.error, FLOOR) / theirs)
            if result.error - theirs > (result.standard_error or 0):
                worse.append(f"{name} at {size}")
        rows = [
            ["Paper, linear", *printed(paper)],
            ["`volterra`", *map(cell, results)],
            ["Ratio", *(f"{ratio:.2f}" for ratio in ratios[-len(paper) :])],
        ]
        tables.append(markdown_table([name, *paper], rows))
    verdict = (
        f"Over the {len(ratios)} cells, the geometric mean of our error over the paper's is "
        f"**{statistics.geometric_mean(ratios):.2f}**, with each of ours floored at {FLOOR}%. "
        f"Cells worse than the paper's by more than our standard error: {', '.join(worse) or 'none'}."
    )
    return "\n\n".join([verdict, *tables])


def paper_engine(name: str, bench: Bench) -> str:
    rows = []
    for label, paper, options in [
        ("linear", LINEAR[name], SETTINGS[name]),
        ("quadratic", QUADRATIC[name], SETTINGS[name] | {"order": 2, "kernel_size": 3}),
    ]:
        results = [bench.run(name, "volterra-paper", size, OTHER_PROBES, **options) for size in paper]
        rows += [[f"Paper, {label}", *printed(paper)], [f"Ours, {label}", *map(cell, results)]]
    return markdown_table([name, *LINEAR[name]], rows)


def ablation(bench: Bench) -> str:
    """What the paper leaves open or we lack, one change at a time, at 5 images a person."""
    changes: dict[str, dict[str, Any]] = {
        "The paper's setting, with our defaults": {},
        "`response=raw` (the text taken literally)": {"response": "raw"},
        "`response=unit`": {"response": "unit"},
        "`standardise=true`": {"standardise": True},
        "`border=patch`": {"border": "patch"},
        "`stride=2`": {"stride": 2},
        "`patch_size=4`": {"patch_size": 4},
    }

    def measured(name: str, options: dict[str, Any]) -> str:
        return cell(bench.run(name, "volterra-paper", 5, OTHER_PROBES, **options))

    rows = [["Paper", *(f"{LINEAR[name][5]:.2f}" for name in SETTINGS)]]
    for label, change in changes.items():
        rows.append([label, *(measured(name, settings | change) for name, settings in SETTINGS.items())])
    sizes = (2, 5, 10)
    copies = [
        [name, *(cell(bench.run(name, "volterra-paper", n, OTHER_PROBES, **SETTINGS[PIE])) for n in sizes)]
        for name in (LOSSLESS, LOSSY)
    ]
    return "\n\n".join(
        [markdown_table(["Linear, 5 a person", *SETTINGS], rows), markdown_table(["Linear", *sizes], copies)]
    )


def kdda_and_baselines(name: str, sizes: tuple[int, ...], bench: Bench) -> str:
    methods: list[tuple[str, dict[str, Any]]] = [
        ("kdda-svm", {}),
        ("kdda-svm", {"classifier": "pairwise"}),
        ("kdda-svm", {"classifier": "nearest"}),
        ("kdda-svm", {"kernel": "polynomial"}),
        *((name, {}) for name in BASELINES),
    ]
    rows = []
    for engine, options in methods:
        label = ", ".join([f"`{engine}`", *(f"`{key}={value}`" for key, value in options.items())])
        rows.append([label, *(cell(bench.run(name, engine, n, OTHER_PROBES, **options)) for n in sizes)])
        if name == PIE and engine in PIE_BASELINES:
            rows.append([f"Paper, {engine.capitalize()}", *printed(PIE_BASELINES[engine])])
    return markdown_table([name, *sizes], rows)


SECTIONS: dict[str, Callable[[Bench], str]] = {
    "default": default_engine,
    "paper-yale-b": partial(paper_engine, YALE_B),
    "paper-yale-a": partial(paper_engine, YALE_A),
    "paper-pie": partial(paper_engine, PIE),
    "ablation": ablation,
    "kdda-orl": partial(kdda_and_baselines, "ORL", (2, 3, 5, 7)),
    "kdda-pie": partial(kdda_and_baselines, PIE, (5, 10, 20)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SHARED_DATA / "crops")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--smoke", action="store_true", help="run 2 splits, and print without saving")
    arguments = parser.parse_args()
    if missing := [name for name in FILES.values() if not (arguments.data / name).exists()]:
        parser.error(f"{arguments.data} lacks {', '.join(missing)}")
    bench = Bench(arguments.data, 2 if arguments.smoke else 10)
    # The matrices are small: more threads only spin.
    with threadpool_limits(1):
        for name in arguments.only:
            print(text := SECTIONS[name](bench), flush=True)
            if not arguments.smoke:
                replace_section(RESULTS / "papers.md", name, text)


if __name__ == "__main__":
    main()
