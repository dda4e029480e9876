"""A whole training: the fit, its calibration on held-out people, the report and the gallery check."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from volterrafaces.core.types import Map, Progress, no_progress
from volterrafaces.engines.base import Engine, Model, TrainingSet
from volterrafaces.engines.folds import split
from volterrafaces.engines.registry import starter_for
from volterrafaces.engines.sampling import Sample, draw_sample
from volterrafaces.gallery.calibration import Calibration
from volterrafaces.gallery.results import Finding
from volterrafaces.gallery.scores import score_of
from volterrafaces.gallery.shipped import starter_calibration
from volterrafaces.training.gallery_check import check_gallery, strongest
from volterrafaces.training.held_out import refined, true_strangers
from volterrafaces.training.measures import measure
from volterrafaces.training.report import Report
from volterrafaces.training.trials import Task, Trial, Trials, refit, run_trials
from volterrafaces.training.verdict import at_rate

# How many faces are tested. A model without a sketch scores each against all the others.
_SAMPLE, _SAMPLE_WITHOUT_SKETCH = 6000, 1200
# The most faces tested of one subject, in a gallery of many subjects and in one of few.
_EACH_OF_MANY, _EACH_OF_FEW = 40, 250
_FOLDS = 4
# A fit with less error than this cannot be much worse than the starter.
_NEGLIGIBLE_ERROR = 0.02

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Trained:
    """`learned` is False when `model` is the starter."""

    model: Model
    calibration: Calibration
    report: Report
    findings: tuple[Finding, ...]
    learned: bool


def train(
    engine: Engine, data: TrainingSet, rate: float, map: Map = map, progress: Progress = no_progress
) -> Trained:
    """Fit and calibrate. With too little to learn from, or nothing, the result is the starter."""
    fitted = engine.fit(data, map, lambda share: progress(0.4 * share)) if len(data.subjects) else None
    model, notes, trials = fitted or starter_for(engine), [], Trials()
    if fitted is None:
        notes.append("There is too little to learn from, so the built-in starter model answers.")
    shipped = starter_calibration(model)
    subjects = len(np.unique(data.subjects))
    # A starter that stands in for another engine is not what its report is about.
    if subjects and model.engine.name == engine.name:
        has_sketch = model.sketch(model.project(data.prepared[:1])) is not None
        limit = _SAMPLE if has_sketch else _SAMPLE_WITHOUT_SKETCH
        sample = draw_sample(engine, data, limit, min(max(_EACH_OF_MANY, limit // subjects), _EACH_OF_FEW))
        if len(sample.rows) < len(data.subjects):
            notes.append(f"The figures and the gallery check cover a sample of {len(sample.rows)} faces.")
        tester = _Tester(sample, map, progress)
        trials = tester.test(model, shipped, refitting=fitted is not None)
        if fitted and (starter := engine.starter()) and tester.is_better(starter, trials.members):
            notes.append("The built-in starter model did clearly better on held-out faces, so it stays.")
            fitted, model, shipped = None, starter, starter_calibration(starter)
            trials = tester.test(model, shipped, refitting=False)
    calibration, strangers, findings = _calibrate(shipped, trials)
    figures = measure(trials.members, strangers, calibration, rate)
    report = Report(
        engine=engine.name,
        learned=fitted is not None,
        subjects=subjects,
        faces=len(data.subjects),
        settings=model.describe(),
        target_false_match_rate=rate,
        threshold=score_of(rate),
        **figures | {"notes": notes + figures["notes"]},
    )
    report = at_rate(report, rate, engine.framing)
    progress(1.0)
    return Trained(model, calibration, report, strongest(findings), fitted is not None)


class _Tester:
    """Runs the folds of one sample."""

    def __init__(self, sample: Sample, map: Map, progress: Progress) -> None:
        self._sample, self._folds = sample, split(sample, _FOLDS, strangers=True)
        self._map, self._progress = map, progress
        self._done = 0.4

    def test(self, model: Model, shipped: Calibration, refitting: bool, members_only: bool = False) -> Trials:
        arrays = model.arrays()
        tasks = [
            Task(model.engine, arrays, self._sample, fold, shipped, members_only) for fold in self._folds
        ]
        if refitting:
            refits = zip(tasks, self._run(refit, tasks), strict=True)
            tasks = [replace(task, model=found) for task, found in refits if found is not None]
        return sum(self._run(run_trials, tasks), Trials())

    def is_better(self, starter: Model, members: list[Trial]) -> bool:
        """Whether `starter` beats the fit on the same held-out faces, by a sign test at two deviations."""
        if sum(not trial.is_right for trial in members) < max(4, _NEGLIGIBLE_ERROR * len(members)):
            return False
        tested = self.test(starter, starter_calibration(starter), refitting=False, members_only=True)
        right = {trial.row: trial.is_right for trial in tested.members}
        gains = [right[trial.row] - trial.is_right for trial in members]
        return sum(gains) >= 2 * math.sqrt(max(sum(map(abs, gains)), 1))

    def _run(self, work: Callable[[Task], _Result], tasks: list[Task]) -> list[_Result]:
        results = []
        self._progress(self._done)
        for result in self._map(work, tasks):
            results.append(result)
            # The number of steps is not known beforehand, so each covers a share of what is left.
            self._done += 0.15 * (1 - self._done)
            self._progress(self._done)
        return results


def _calibrate(shipped: Calibration, trials: Trials) -> tuple[Calibration, list[Trial], list[Finding]]:
    """Wrong labels pass for false matches and blunt the check that finds them, so the two take turns."""
    calibration = refined(shipped, trials.strangers, trials.pairs)
    if calibration.crowd.spread > shipped.crowd.spread:
        calibration = shipped
    for _ in range(3):
        findings = check_gallery(trials.checks, calibration)
        strangers = true_strangers(trials.strangers, findings)
        calibration = refined(shipped, strangers, trials.pairs)
    return calibration, strangers, findings
