"""A report's figures and curves, from a training's trials."""

from typing import Any

import numpy as np
from scipy.stats import binomtest

from volterrafaces.gallery.calibration import Calibration, public_score
from volterrafaces.gallery.ranking import judge
from volterrafaces.training.report import Estimate, RankPoint, ScoreHistogram, TradeOffPoint
from volterrafaces.training.trials import Trial

_FEWEST_MEMBERS, _FEWEST_STRANGERS, _FEWEST_STRANGE_PEOPLE = 10, 50, 5
_RATES = (0.0001, 0.0003, 0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
_RANKS = 10


def measure(
    members: list[Trial], strangers: list[Trial], calibration: Calibration, rate: float
) -> dict[str, Any]:
    """The fields of a `Report` that these trials can fill, with notes on those that they cannot."""
    members = [trial for trial in members if trial.subjects > 1]
    has_members = len(members) >= _FEWEST_MEMBERS
    people = len({trial.subject for trial in strangers})
    has_strangers = len(strangers) >= _FEWEST_STRANGERS and people >= _FEWEST_STRANGE_PEOPLE
    right = [trial for trial in members if trial.is_right]
    fields: dict[str, Any] = {"notes": []}
    if has_members:
        fields["error"] = _estimate(len(members) - len(right), len(members))
        fields["named"] = _estimate(_matches(right, calibration, rate), len(members))
        fields["cmc"] = _cmc(members)
    else:
        fields["notes"].append(
            "The gallery is too small to measure the error or the share named. That takes at least "
            f"{_FEWEST_MEMBERS} held-out faces, of several people with two or more different photos each."
        )
    if has_strangers:
        fields["false_match_rate"] = _estimate(_matches(strangers, calibration, rate), len(strangers))
        if len(strangers) * rate < 1:
            fields["notes"].append(
                f"{len(strangers)} held-out faces are too few to confirm a rate of {100 * rate:g}%."
            )
    else:
        fields["notes"].append(
            "The gallery is too small to measure the false-match rate. That takes at least "
            f"{_FEWEST_STRANGERS} faces of {_FEWEST_STRANGE_PEOPLE} people. Until then, the threshold rests "
            "on cautious built-in assumptions."
        )
    if has_members and has_strangers:
        fields["histogram"] = _histogram(members, strangers, calibration, rate)
        fields["trade_off"] = [
            TradeOffPoint(
                rate=each,
                threshold=calibration.threshold(each),
                named=_matches(right, calibration, each) / len(members),
                false_matches=_matches(strangers, calibration, each) / len(strangers),
            )
            for each in sorted({*_RATES, rate})
        ]
    return fields


def _matches(trials: list[Trial], calibration: Calibration, rate: float) -> int:
    return sum(
        judge(trial.ranking, calibration, trial.subjects, rate).decision == "match" for trial in trials
    )


def _estimate(count: int, samples: int) -> Estimate:
    interval = binomtest(count, samples).proportion_ci(method="wilson")
    return Estimate(value=count / samples, low=interval.low, high=interval.high, samples=samples)


def _cmc(members: list[Trial]) -> list[RankPoint]:
    places = np.array([trial.ranking.subjects.index(trial.subject) for trial in members])
    ranks = range(1, min(_RANKS, max(trial.subjects for trial in members)) + 1)
    return [RankPoint(rank=rank, found=(places < rank).mean()) for rank in ranks]


def _histogram(
    members: list[Trial], strangers: list[Trial], calibration: Calibration, rate: float
) -> ScoreHistogram:
    edges = np.linspace(0, 1, 41)

    def counts(trials: list[Trial]) -> list[int]:
        gaps = (judge(trial.ranking, calibration, trial.subjects, rate).gap for trial in trials)
        return np.histogram([public_score(gap) for gap in gaps], edges)[0].tolist()

    return ScoreHistogram(edges=edges.tolist(), enrolled=counts(members), strangers=counts(strangers))
