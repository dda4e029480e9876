"""Clocks, the peers' process, and the wording of a figure."""

import pickle
import subprocess
import time
from pathlib import Path
from statistics import median

import numpy as np


class Peers:
    """`peers.py`, run by the Python of the peers' environment."""

    def __init__(self, python):
        script = Path(__file__).with_name("peers.py")
        self._process = subprocess.Popen(
            [python, "-P", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def __call__(self, name, *arguments):
        pickle.dump((name, arguments), self._process.stdin)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)

    def close(self):
        self._process.communicate()


def once(function, *arguments):
    """The result, and the seconds that it took."""
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def each(function, inputs):
    """Each input's result and seconds, after a warm-up."""
    function(inputs[0])
    return tuple(zip(*(once(function, item) for item in inputs), strict=True))


def typical(function, inputs):
    return median(each(function, inputs)[1])


def duration(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def error(answers, truth):
    return f"{100 * np.mean([answer != right for answer, right in zip(answers, truth, strict=True)]):.1f}%"


def times(ratio):
    return f"{ratio:.2g}x" if ratio < 10 else f"{ratio:.0f}x"


def at_least(work, ratio, target):
    """A row of the table of targets."""
    return [work, times(ratio), f"at least {target}x", "yes" if ratio >= target else "**no**"]


def at_most(work, value, target, unit="x"):
    return [work, f"{value:.3g}{unit}", f"at most {target}{unit}", "yes" if value <= target else "**no**"]
