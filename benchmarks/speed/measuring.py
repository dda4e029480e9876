"""Clocks, and the wording of a figure."""

import time
from collections import defaultdict
from statistics import mean


def once(function, *arguments, clock=time.perf_counter):
    """The result, and the seconds that it took."""
    start = clock()
    return function(*arguments), clock() - start


def in_turns(sides, inputs, turn, clock=time.perf_counter):
    """By side, each input's result and each one's seconds. Sides take turns, so they meet the same noise."""
    timed = defaultdict(list)
    for function in sides.values():
        function(inputs[0])
    for start in range(0, len(inputs), turn):
        for name, function in sides.items():
            timed[name] += [once(function, item, clock=clock) for item in inputs[start : start + turn]]
    return {name: tuple(zip(*pairs, strict=True)) for name, pairs in timed.items()}


def duration(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def error(answers, truth):
    return f"{mean(answer != right for answer, right in zip(answers, truth, strict=True)):.1%}"


def times(ratio):
    return f"{ratio:.2f}x"
