"""A calibration from held-out strangers, shrunk towards the cohort's where they are few."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from app.core.gaps import baseline, fit_tail, typical_gap
from app.engines.calibration import Calibration
from app.engines.results import Finding
from app.engines.trials import Trial

# The cohort's calibration counts as this many independent strangers.
_PRIOR_STRANGERS = 8
# The usual decay of the tail counts as this many of its observations.
_PRIOR_EXCESSES = 40


def true_strangers(strangers: list[Trial], findings: list[Finding]) -> list[Trial]:
    """The trials without the subjects who, by a sure finding, hold faces of the stranger after all."""
    related, misplaced = defaultdict(set), set()
    for finding in findings:
        if finding.other_subject is not None and finding.strength >= 0.5:
            related[finding.other_subject].add(finding.subject)
            if finding.row is None:
                related[finding.subject].add(finding.other_subject)
            misplaced.add(finding.row)
    trials = (
        replace(trial, ranking=trial.ranking.without(related[trial.subject]))
        if related[trial.subject]
        else trial
        for trial in strangers
        if trial.row not in misplaced
    )
    return [trial for trial in trials if len(trial.ranking.subjects) > 1]


def fit_calibration(prior: Calibration, strangers: list[Trial], pairs: list[float]) -> Calibration:
    strangers = list({trial.shot: trial for trial in strangers}.values())
    if len(strangers) < 2:
        return prior
    # One person's faces are far from independent.
    independent = float(
        np.sqrt(np.unique([trial.subject for trial in strangers], return_counts=True)[1]).sum()
    )
    weight = independent / (independent + _PRIOR_STRANGERS)
    # Aim a little under the rate: by about the estimate's own error.
    margin = 1.02 + 0.4 / math.sqrt(independent)
    level = prior.level
    if pairs:
        middle, high = np.quantile(pairs, (0.5, 0.95)).tolist()
        measured = middle + margin * 1.55 * (high - middle)
        level = _shrink(measured, level, independent**2 / (independent**2 + _PRIOR_STRANGERS**2))
    gaps = np.array([_gap(trial) / typical_gap(trial.subjects) for trial in strangers])
    usual = float(np.quantile(gaps, 0.85)) * prior.decay / (1 - 2.7 * prior.decay)
    spread, decay = fit_tail(gaps, usual, _PRIOR_EXCESSES)
    if spread <= 0:
        return prior
    return replace(
        prior,
        level=level,
        spread=_shrink(margin * spread, prior.spread, weight),
        decay=max(min(decay / spread, 0.22), prior.decay),
        subjects=max(max(trial.subjects for trial in strangers), prior.subjects),
    )


def _gap(trial: Trial) -> float:
    return trial.ranking.evidence[0] - baseline(trial.ranking.rivals(), -math.inf)


def _shrink(measured: float, assumed: float, weight: float) -> float:
    """A measurement that calls for more caution is taken as it is."""
    return max(measured, weight * measured + (1 - weight) * assumed)
