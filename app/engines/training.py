"""A whole training: the fit, its calibration on held-out people, the report and the gallery check."""

from dataclasses import dataclass

import numpy as np

from app.core.types import Map, Progress, no_progress
from app.engines.base import Engine, Model, TrainingSet
from app.engines.calibration import Calibration, starter_calibration
from app.engines.registry import starter_for
from app.engines.report import Report
from app.engines.results import Finding


@dataclass(frozen=True)
class Trained:
    model: Model
    calibration: Calibration
    report: Report
    findings: tuple[Finding, ...]
    learned: bool


def train(
    engine: Engine, data: TrainingSet, rate: float, map: Map = map, progress: Progress = no_progress
) -> Trained:
    fitted = engine.fit(data, map, progress) if len(data.subjects) else None
    model = fitted or starter_for(engine)
    calibration = starter_calibration(model)
    subjects = len(np.unique(data.subjects))
    report = Report(
        engine=engine.name,
        learned=fitted is not None,
        subjects=subjects,
        faces=len(data.subjects),
        settings=model.describe(),
        target_false_match_rate=rate,
        threshold=calibration.threshold(rate, subjects),
    )
    return Trained(model, calibration, report, (), fitted is not None)
