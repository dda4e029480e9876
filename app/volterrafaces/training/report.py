"""What a training measured on held-out faces. It holds nothing about any one person."""

import math
from typing import Any, Self

from pydantic import BaseModel, Field

_Z = 1.959964


class Estimate(BaseModel):
    """A share, 0 to 1, with its 95% interval and the number of held-out faces behind it."""

    value: float
    low: float
    high: float
    samples: int

    @classmethod
    def of(cls, count: int, samples: int) -> Self:
        """With Wilson's interval."""
        share, pull = count / samples, _Z**2 / samples
        middle = (share + pull / 2) / (1 + pull)
        reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
        return cls(
            value=share,
            low=max(min(middle - reach, share), 0),
            high=min(max(middle + reach, share), 1),
            samples=samples,
        )


class RankPoint(BaseModel):
    """The share of enrolled people's faces whose subject is among the first `rank` candidates."""

    rank: int
    found: float


class TradeOffPoint(BaseModel):
    """What held-out faces gave at the threshold for the false-match rate `rate`."""

    rate: float
    threshold: float
    named: float | None
    false_matches: float | None


class ScoreHistogram(BaseModel):
    """Counts of first candidates' scores between `edges`, for enrolled people and for strangers."""

    edges: list[float]
    enrolled: list[int]
    strangers: list[int]


class Report(BaseModel):
    """A figure is null, and a curve empty, where the gallery is too small to measure it. `notes` says why."""

    verdict: str = Field(default="", description="What the figures mean, in plain words.")
    advice: str | None = Field(default=None, description="What to do next, if anything.")
    engine: str
    learned: bool = Field(description="False when the built-in starter model answers.")
    subjects: int
    faces: int
    settings: dict[str, Any]
    target_false_match_rate: float = Field(description="The rate in force, which the figures follow.")
    threshold: float
    error: Estimate | None = Field(None, description="Enrolled people whose first candidate is wrong.")
    named: Estimate | None = Field(None, description="Enrolled people given a match with the right subject.")
    false_match_rate: Estimate | None = Field(None, description="Strangers given a match with anyone.")
    cmc: list[RankPoint] = []
    trade_off: list[TradeOffPoint] = []
    histogram: ScoreHistogram | None = None
    notes: list[str] = []
