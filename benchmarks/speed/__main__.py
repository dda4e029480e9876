"""Regenerate the tables of docs/performance.md: `make speed`."""

import os
from contextlib import closing
from importlib import import_module
from pathlib import Path

import typer

from scripts.harness.tables import DOCS, markdown_table, replace_section

SECTIONS = ("crops", "photos", "scale", "load", "interfaces", "limits")


def main(peers_python: Path, only: list[str] = SECTIONS, save: bool = True):
    # One thread for every side. The libraries read this as they load, so they are imported after it.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    from benchmarks.speed.measuring import Peers

    with closing(Peers(peers_python)) as peers:
        for section in only:
            text, targets = import_module(f"benchmarks.speed.{section}").run(peers)
            if targets:
                text += "\n\n" + markdown_table(["", "Measured", "Target", "Met"], targets)
            print(text, end="\n\n", flush=True)
            if save:
                replace_section(DOCS / "performance.md", section, text)


typer.run(main)
