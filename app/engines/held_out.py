"""A calibration from held-out strangers, shrunk towards the cohort's where they are few."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from app.core.gaps import baseline, fit_tail, typical_gap
from app.engines.calibration import Calibration
from app.engines.results import Finding
from app.engines.trials import Trial

# The cohort's calibration counts for as much as this many independent strangers.
_PRIOR_STRANGERS = 12
# The usual decay of a tail counts as this many of its observations.
_PRIOR_EXCESSES = 40
# With a steeper decay, the loosest rate would need no gap at all.
_STEEPEST = 0.25


def true_strangers(strangers: list[Trial], findings: list[Finding]) -> list[Trial]:
    """The trials without the subjects who, by a sure finding, hold faces of the stranger after all."""
    related, misplaced = defaultdict(set), set()
    for finding in findings:
        if finding.other_subject is not None and finding.strength >= 0.5:
            related[finding.other_subject].add(finding.subject)
            if finding.row is None:
                related[finding.subject].add(finding.other_subject)
            misplaced.add(finding.row)
    return [
        replace(trial, ranking=trial.ranking.without(related[trial.subject]))
        if related[trial.subject]
        else trial
        for trial in strangers
        if trial.row not in misplaced and not related[trial.subject].issuperset(trial.ranking.subjects)
    ]


def fit_calibration(prior: Calibration, strangers: list[Trial], pairs: list[float]) -> Calibration:
    strangers = list({trial.shot: trial for trial in strangers if trial.ranking.rivals()}.values())
    if len(strangers) < 2:
        return prior
    # One person's faces are far from independent.
    counts = np.unique([trial.subject for trial in strangers], return_counts=True)[1]
    independent = float(np.sqrt(counts).sum())
    trust = independent**2 / (independent**2 + _PRIOR_STRANGERS**2)
    # Aim under the rate by about the estimate's own error, in factors of e.
    caution = 0.15 + 2.5 / math.sqrt(independent)

    rivals = [trial.ranking.rivals() for trial in strangers]
    floor = float(np.median([baseline(each, -math.inf) for each in rivals]))
    gaps = [trial.ranking.evidence[0] - baseline(each, floor) for trial, each in zip(strangers, rivals, strict=True)]
    gap, decay = fit_tail(np.array(gaps), _PRIOR_EXCESSES)
    subjects = round(np.mean([trial.subjects for trial in strangers]))
    assumed_gap = prior.unit(subjects) + prior.base([floor]) - floor
    unit = _shrink(gap + caution * decay, assumed_gap, trust)

    level = prior.level
    if pairs:
        high, rise = fit_tail(np.array(pairs), 0)
        level = _shrink(high + caution * rise, level, trust)
    return replace(
        prior,
        level=level,
        floor=floor,
        spread=unit / typical_gap(subjects),
        decay=min(max(decay / unit, prior.decay), _STEEPEST),
        subjects=subjects,
    )


def _shrink(measured: float, assumed: float, trust: float) -> float:
    """A measurement that calls for more caution is taken as it is."""
    return max(measured, trust * measured + (1 - trust) * assumed)
