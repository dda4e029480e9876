"""What a training measured on held-out faces. It holds nothing about any one person."""

from typing import Any

from pydantic import BaseModel, Field


class Estimate(BaseModel):
    """A share, 0 to 1, with its 95% interval and the number of held-out faces behind it."""

    value: float
    low: float
    high: float
    samples: int


class RankPoint(BaseModel):
    """The share of enrolled people's faces whose subject is among the first `rank` candidates."""

    rank: int
    found: float


class TradeOffPoint(BaseModel):
    """What held-out faces gave at the threshold for the false-match rate `rate`."""

    rate: float
    threshold: float
    named: float
    false_matches: float


class ScoreHistogram(BaseModel):
    """Counts of first candidates' scores between `edges`, for enrolled people and for strangers."""

    edges: list[float]
    enrolled: list[int]
    strangers: list[int]


class Report(BaseModel):
    """A figure is null, and a curve empty, where the gallery is too small to measure it. `notes` says why."""

    engine: str
    learned: bool = Field(description="False when the built-in starter model answers.")
    subjects: int
    faces: int
    settings: dict[str, Any]
    target_false_match_rate: float
    threshold: float = Field(description="For the target rate and the gallery as it was trained.")
    error: Estimate | None = Field(None, description="Enrolled people whose first candidate is wrong.")
    named: Estimate | None = Field(None, description="Enrolled people given a match with the right subject.")
    false_match_rate: Estimate | None = Field(None, description="Strangers given a match with anyone.")
    cmc: list[RankPoint] = []
    trade_off: list[TradeOffPoint] = []
    histogram: ScoreHistogram | None = None
    notes: list[str] = []
    advice: str | None = None
