"""Regenerate the tables of benchmarks/results/speed.md: `make speed`, or `ARGS="crops scale"` for some."""

import os
import time
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from scripts.harness.tables import replace_section

PARTS = ("photos", "enrollment", "cores", "crops", "scale", "million", "features", "install")
RESULTS = Path(__file__).parents[1] / "results" / "speed.md"


def main(parts: Annotated[list[str] | None, typer.Argument()] = None, save: bool = True):
    # One thread for every side. The libraries read this as they load, so they are imported after it.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    import cv2

    cv2.setNumThreads(1)
    for part in parts or PARTS:
        started, text = time.monotonic(), import_module(f"benchmarks.speed.{part}").run()
        print(f"{part}, {time.monotonic() - started:.0f} s\n\n{text}\n", flush=True)
        if save:
            replace_section(RESULTS, part, text)


if __name__ == "__main__":
    typer.run(main)
