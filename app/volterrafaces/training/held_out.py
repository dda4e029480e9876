"""Measuring a calibration on held-out strangers, and leaving the shipped one only on their evidence."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from volterrafaces.core.tails import Tail, deviate
from volterrafaces.gallery.calibration import RIVALS, Calibration, through, usual_level
from volterrafaces.gallery.results import Finding
from volterrafaces.training.trials import Trial

# A tail is measured at the levels that these shares of strangers reach. A few wrong labels move none.
_SHARES = np.array([0.01, 0.02, 0.035, 0.05, 0.075, 0.1])
# A measured spread may be too low by this share, over the root of the number of people.
_DOUBT = 1.5
_FEWEST_PEOPLE, _FEWEST_STRANGERS = 4, 20
# The best of fewer strangers than this fall well short of the tail, so they cannot show it to be narrower.
_ENOUGH_STRANGERS = 50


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


def refined(shipped: Calibration, strangers: list[Trial], pairs: Sequence[float]) -> Calibration:
    """The shipped calibration, but for what these strangers clearly contradict."""
    strangers = list({trial.original: trial for trial in strangers if trial.ranking.rivals()}.values())
    people = len({trial.subject for trial in strangers})
    if people < _FEWEST_PEOPLE or len(strangers) < _FEWEST_STRANGERS:
        return shipped
    # One person's faces are far from independent, so only people count.
    doubt = _DOUBT / math.sqrt(people)
    subjects = round(fmean(trial.subjects for trial in strangers))
    # The less a model is swayed by its gallery, the smaller the margin that it needs.
    margin = doubt * shipped.follow
    measured = measure_crowd(shipped, strangers)
    if len(strangers) < _ENOUGH_STRANGERS and measured.spread < shipped.crowd.spread:
        measured = through(usual_level(measured, subjects), shipped.crowd, subjects)
    crowd = _within(shipped.crowd, measured, doubt, margin, subjects)
    if not len(pairs):
        return replace(shipped, crowd=crowd)
    alone = _within(shipped.pairs, measure_pairs(shipped.pairs.bend, pairs), doubt, margin, 1)
    return replace(shipped, crowd=crowd, pairs=alone)


def measure_pairs(bend: float, evidence: Sequence[float]) -> Tail:
    """From the evidence between single faces of different people."""
    median, standard = float(np.median(evidence)), Tail(0, 1, bend)
    rises = np.quantile(evidence, 1 - _SHARES / 3) - median
    spread = rises.sum() / sum(standard.level(deviate(share / 3)) for share in _SHARES)
    return Tail(median, max(float(spread), 1e-4), bend)


def measure_crowd(like: Calibration, strangers: Sequence[Trial]) -> Tail:
    """The tail under which these strangers' rivals are usual, and as many are named as each rate allows."""
    subjects = round(fmean(trial.subjects for trial in strangers))
    rivals = [trial.ranking.rivals() for trial in strangers]
    usual = float(np.median([fmean(each[:RIVALS]) for each in rivals]))
    standard = Tail(0, 1, like.crowd.bend)
    # In spreads, from a usual rival to where these shares of strangers are named.
    leads = sum(standard.level(deviate(share / subjects)) for share in _SHARES)
    leads -= len(_SHARES) * usual_level(standard, subjects)
    tail = through(usual, like.crowd, subjects)
    # The offsets depend a little on the spread.
    for _ in range(2):
        offset = replace(like, crowd=tail).offset
        firsts = [
            trial.ranking.evidence[0] - offset(each, subjects)
            for trial, each in zip(strangers, rivals, strict=True)
        ]
        spread = float((np.quantile(firsts, 1 - _SHARES) - usual).sum() / leads)
        tail = through(usual, replace(tail, spread=max(spread, 1e-4)), subjects)
    return tail


def _within(shipped: Tail, measured: Tail, doubt: float, margin: float, subjects: int) -> Tail:
    """Less evidence is needed to tighten than to loosen, and either leaves a margin."""
    spread = min(shipped.spread, measured.spread * (1 + margin))
    if measured.spread > shipped.spread * (1 + doubt / 3):
        spread = measured.spread * (1 + margin / 2)
    usual = usual_level(measured, subjects)
    usual = float(np.clip(usual_level(shipped, subjects), usual, usual + margin**2 * measured.spread))
    return through(usual, replace(measured, spread=spread), subjects)
