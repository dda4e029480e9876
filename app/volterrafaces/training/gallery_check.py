"""The gallery check: what held-out scores say about the labels."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median, median_high
from typing import get_args

from volterrafaces.core.tails import deviate
from volterrafaces.gallery.calibration import Calibration
from volterrafaces.gallery.results import Finding, FindingKind
from volterrafaces.training.trials import Trial

MOST_OF_A_KIND = 200
# As standings, where 1 is a match: how far another subject must stand out, and lead the face's own subject.
_STANDS_OUT, _LEADS = 0.5, 0.5
_ENOUGH_PHOTOS = 10
# An outlier is as like its subject as this share of strangers are, or more, and this many deviates less like
# them than their faces usually are.
_ORDINARY, _APART = 0.01, 3.5


@dataclass(frozen=True)
class _Reading:
    """A face's standing for its own subject, if that has other photos, and for the two likeliest others.

    `likeness` is `own` as a deviate of the impostors' tail.
    """

    trial: Trial
    own: float | None
    others: dict[int, float]
    likeness: float | None


def check_gallery(checks: list[Trial], calibration: Calibration) -> list[Finding]:
    """All findings, strongest first. A strength of 0.5 or more is as sure as a match."""
    by_subject = defaultdict(list)
    for trial in checks:
        by_subject[trial.subject].append(_read(trial, calibration))
    suspects = [found for readings in by_subject.values() for found in _mislabelled(readings)]
    # A misplaced face makes its true subject resemble the one it is under; two swapped ones do so both ways.
    # Unlike the faces of one person under two names, they are nothing like the rest of their own subject.
    misplaced = {
        (finding.subject, finding.other_subject)
        for reading, finding in suspects
        if (reading.own or 0) < _STANDS_OUT
    }
    twins = [
        finding
        for finding in _same_people(by_subject)
        if not {(finding.subject, finding.other_subject), (finding.other_subject, finding.subject)}
        <= misplaced
    ]
    merged = {frozenset((finding.subject, finding.other_subject)) for finding in twins}
    wrong = [
        finding
        for _, finding in suspects
        if frozenset((finding.subject, finding.other_subject)) not in merged
    ]
    weak = [finding for subject, readings in by_subject.items() for finding in _weak(subject, readings)]
    explained = {finding.row for _, finding in suspects}
    odd = [
        found
        for readings in by_subject.values()
        for found in _outliers(readings)
        if found.row not in explained
    ]
    return sorted(wrong + twins + weak + odd, key=lambda finding: -finding.strength)


def strongest(findings: list[Finding]) -> tuple[Finding, ...]:
    kinds = ([finding for finding in findings if finding.kind == kind] for kind in get_args(FindingKind))
    return tuple(finding for found in kinds for finding in found[:MOST_OF_A_KIND])


def _strength(standing: float) -> float:
    return 0.5 + math.atan(2 * (standing - 1)) / math.pi


def _read(trial: Trial, calibration: Calibration) -> _Reading:
    others = trial.ranking.without({trial.subject})
    offset = calibration.offset(others.rivals(), trial.subjects - 1)
    evidence = dict(zip(trial.ranking.subjects, trial.ranking.evidence, strict=True))

    def standing(subject: int) -> float:
        return calibration.standing(evidence[subject] - offset, trial.subjects)

    likeliest = {subject: standing(subject) for subject in others.subjects[:2]}
    if trial.subject not in evidence:
        return _Reading(trial, None, likeliest, None)
    likeness = calibration.tail(others.rivals()).deviate(evidence[trial.subject] - offset)
    return _Reading(trial, standing(trial.subject), likeliest, likeness)


def _outliers(readings: list[_Reading]) -> Iterator[Finding]:
    """Faces that are no more like their subject than a stranger's, while the subject's others agree."""
    likenesses = {
        reading.trial.original: reading.likeness for reading in readings if reading.likeness is not None
    }
    if len(likenesses) < 3:
        return
    usual = median_high(likenesses.values())
    for reading in readings:
        if reading.likeness is not None and reading.likeness < min(deviate(_ORDINARY), usual - _APART):
            strength = _strength((usual - reading.likeness) / _APART)
            yield Finding("outlier", reading.trial.subject, strength, reading.trial.row)


def _mislabelled(readings: list[_Reading]) -> Iterator[tuple[_Reading, Finding]]:
    for reading in readings:
        if reading.own is not None and reading.others:
            other, standing = next(iter(reading.others.items()))
            if standing >= _STANDS_OUT and standing - reading.own >= _LEADS:
                trial = reading.trial
                yield reading, Finding("mislabelled", trial.subject, _strength(standing), trial.row, other)


def _same_people(by_subject: dict[int, list[_Reading]]) -> Iterator[Finding]:
    """Pairs of subjects where most faces of each would be a match for the other."""
    likeness = {
        (subject, other): median(reading.others.get(other, 0.0) for reading in readings)
        for subject, readings in by_subject.items()
        for other in {
            other for reading in readings for other, standing in reading.others.items() if standing >= 1
        }
    }
    for (subject, other), standing in likeness.items():
        if subject < other and (other, subject) in likeness:
            mutual = min(standing, likeness[other, subject])
            # Among many people with a face or two each, some look alike by chance.
            if mutual >= 0.8 + 0.8 / math.sqrt(len(by_subject[subject]) * len(by_subject[other])):
                yield Finding("same_person", subject, _strength(mutual), other_subject=other)


def _weak(subject: int, readings: list[_Reading]) -> Iterator[Finding]:
    """A subject with one photo, or with few of which most do not find the others."""
    own = [reading.own for reading in readings if reading.own is not None]
    if not own:
        yield Finding("needs_photos", subject, 1.0)
    elif len({reading.trial.original for reading in readings}) < _ENOUGH_PHOTOS and median(own) < _STANDS_OUT:
        yield Finding("needs_photos", subject, 1 - _strength(median(own)))
