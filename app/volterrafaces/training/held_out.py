"""A calibration from held-out strangers, shrunk towards the cohort's where they are few."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from volterrafaces.core.gaps import NORMAL_GAPS, baseline, fit_tail, typical_gap, usual_decay
from volterrafaces.gallery.calibration import Calibration
from volterrafaces.gallery.results import Finding
from volterrafaces.imaging.types import Framing
from volterrafaces.training.trials import Trial

# The cohort's calibration counts for as much as this many independent strangers.
_ASSUMED_STRANGERS = 12
# The usual decay of a tail counts as this many of its observations.
_ASSUMED_EXCESSES = 100
# With a steeper decay, the loosest rate would need no gap at all.
_STEEPEST = 0.25
# How far under the rate to aim, in factors of e. A model of crops owes most to the gallery, so the whole
# gallery's tells strangers apart better than a fold's does, and that is a margin already.
_CAUTION = {"photos": 0.6, "crops": 0.0}
_PAIR_CAUTION = 0.6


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


def fit_calibration(
    assumed: Calibration, strangers: list[Trial], pairs: list[float], framing: Framing
) -> Calibration:
    strangers = list({trial.original: trial for trial in strangers if trial.ranking.rivals()}.values())
    if len(strangers) < 2:
        return assumed
    # One person's faces are far from independent.
    counts = np.unique([trial.subject for trial in strangers], return_counts=True)[1]
    independent = float(np.sqrt(counts).sum())
    trust = independent**2 / (independent**2 + _ASSUMED_STRANGERS**2)
    # A tail takes more people to measure than a level does.
    tail_trust = independent / (independent + _ASSUMED_STRANGERS * 1.5)
    # Few people show few look-alikes.
    doubt = 1 / math.sqrt(independent)

    subjects = round(np.mean([trial.subjects for trial in strangers]))
    floor = trust * _typical_rivals(strangers, subjects) + (1 - trust) * assumed.floor
    gaps = [trial.ranking.evidence[0] - baseline(trial.ranking.rivals(), floor) for trial in strangers]
    gap, decay = fit_tail(np.array(gaps), usual_decay(subjects), _ASSUMED_EXCESSES)
    unit = _shrink(max(gap + (_CAUTION[framing] + doubt) * decay, 0), assumed.unit(subjects), tail_trust)

    level = assumed.level
    if pairs:
        high, rise = fit_tail(np.array(pairs))
        level = _shrink(high + (_PAIR_CAUTION + doubt) * rise, level, trust)
    return replace(
        assumed,
        level=level,
        floor=floor,
        spread=unit / typical_gap(subjects),
        decay=min(max(decay / unit, assumed.decay), _STEEPEST),
        subjects=max(subjects, assumed.subjects),
    )


def _typical_rivals(strangers: list[Trial], subjects: int) -> float:
    if subjects >= min(NORMAL_GAPS):
        return float(np.median([baseline(trial.ranking.rivals(), -math.inf) for trial in strangers]))
    # Where the rivals would stand in the smallest gallery that `typical_gap` describes.
    return float(np.quantile([value for trial in strangers for value in trial.ranking.evidence], 0.7))


def _shrink(measured: float, assumed: float, trust: float) -> float:
    """A measurement that calls for more caution gets the benefit of the doubt."""
    weight = math.sqrt(trust) if measured > assumed else trust
    return weight * measured + (1 - weight) * assumed
