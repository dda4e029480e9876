"""A report's figures and curves, from a training's trials."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from volterrafaces.core.types import Floats
from volterrafaces.gallery.calibration import Calibration
from volterrafaces.gallery.ranking import scale_of
from volterrafaces.gallery.scores import score_of
from volterrafaces.training.report import Estimate, RankPoint, ScoreHistogram, TradeOffPoint
from volterrafaces.training.trials import Trial

_FEWEST_MEMBERS, _FEWEST_STRANGERS, _FEWEST_STRANGE_PEOPLE = 10, 50, 5
_RATES = (0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
_RANKS = 10


def measure(
    members: list[Trial], strangers: list[Trial], calibration: Calibration, rate: float
) -> dict[str, Any]:
    """The fields of a `Report` that these trials can fill, with notes on those that they cannot."""
    members = [trial for trial in members if trial.subjects > 1]
    has_members = len(members) >= _FEWEST_MEMBERS
    people = len({trial.subject for trial in strangers})
    has_strangers = len(strangers) >= _FEWEST_STRANGERS and people >= _FEWEST_STRANGE_PEOPLE
    (own, own_clear), (other, other_clear) = _scores(members, calibration), _scores(strangers, calibration)
    right = np.array([trial.is_right for trial in members], bool)

    def named(rate: float) -> int:
        return int(np.sum(own[own_clear & right] >= score_of(rate)))

    def false_matches(rate: float) -> int:
        return int(np.sum(other[other_clear] >= score_of(rate)))

    fields: dict[str, Any] = {"notes": []}
    if has_members:
        fields["error"] = Estimate.of(int(np.sum(~right)), len(members))
        fields["named"] = Estimate.of(named(rate), len(members))
        fields["cmc"] = _cmc(members)
    else:
        fields["notes"].append(
            "The gallery is too small to measure the error or the share named. That takes at least "
            f"{_FEWEST_MEMBERS} held-out faces, of several people with two or more different photos each."
        )
    if has_strangers:
        fields["false_match_rate"] = Estimate.of(false_matches(rate), len(strangers))
    else:
        fields["notes"].append(
            "The gallery is too small to measure the false-match rate. That takes at least "
            f"{_FEWEST_STRANGERS} faces of {_FEWEST_STRANGE_PEOPLE} people."
        )
    if has_members or has_strangers:
        fields["trade_off"] = [
            TradeOffPoint(
                rate=each,
                threshold=score_of(each),
                named=named(each) / len(members) if has_members else None,
                false_matches=false_matches(each) / len(strangers) if has_strangers else None,
            )
            for each in sorted({*_RATES, rate})
        ]
    if has_members and has_strangers:
        edges = np.linspace(0, 1, 41)
        enrolled, unknown = (np.histogram(scores, edges)[0].tolist() for scores in (own, other))
        fields["histogram"] = ScoreHistogram(edges=edges.tolist(), enrolled=enrolled, strangers=unknown)
    return fields


def _scores(trials: list[Trial], calibration: Calibration) -> tuple[Floats, NDArray[np.bool_]]:
    """Each first candidate's score, and whether it has no close rival."""
    scales = [scale_of(trial.ranking, calibration, trial.subjects) for trial in trials]
    scores = [scale.score(trial.ranking.evidence[0]) for scale, trial in zip(scales, trials, strict=True)]
    return np.array(scores), np.array([not scale.close for scale in scales], bool)


def _cmc(members: list[Trial]) -> list[RankPoint]:
    places = np.array([trial.ranking.subjects.index(trial.subject) for trial in members])
    ranks = range(1, min(_RANKS, max(trial.subjects for trial in members)) + 1)
    return [RankPoint(rank=rank, found=(places < rank).mean()) for rank in ranks]
