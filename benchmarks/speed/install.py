"""What a plain install takes on the disk, and to import."""

import subprocess
import sys
import tomllib
from importlib.metadata import distribution
from pathlib import Path
from statistics import median

from packaging.requirements import Requirement

from benchmarks.speed.measuring import duration
from scripts.harness.tables import markdown_table

_LARGEST = 8
_IMPORTS = ("from volterrafaces import Client", "from volterrafaces import Recognizer")


def _needed(requirements, extras=()):
    """The names of the distributions that they bring in."""
    for each in map(Requirement, requirements):
        if not each.marker or any(each.marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            found = distribution(each.name)
            yield found.name
            yield from _needed(found.requires or (), each.extras)


def _megabytes(name):
    paths = (file.locate() for file in distribution(name).files)
    return sum(path.stat().st_size for path in paths if path.exists()) / 1e6


def _cpu_seconds(statement):
    script = f"{statement}; import time; print(time.process_time())"
    return median(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(5))


def run():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    sizes = {name: _megabytes(name) for name in set(_needed(project["dependencies"]))}
    largest = ", ".join(
        f"{name} {sizes[name]:.0f}" for name in sorted(sizes, key=sizes.get, reverse=True)[:_LARGEST]
    )
    rows = [[f"`{statement}`", duration(_cpu_seconds(statement))] for statement in _IMPORTS]
    return (
        f"{len(sizes)} packages take {sum(sizes.values()):.0f} MB. The largest, in MB: {largest}.\n\n"
        + markdown_table(["A new Python process", "CPU time"], rows)
    )
