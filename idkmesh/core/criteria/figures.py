"""The figures that a claim reports, as JSON. None is undefined, or too large for a float."""

from typing import Literal, TypedDict


class IntervalFigures(TypedDict):
    """Both ends of the interval of a resampled expression, or of a paired difference."""

    of: str  # the expression, as it is written; or the two arms, as in "B - A"
    method: Literal["bootstrap", "Tango"]
    value: float | None  # on the outcomes as they were recorded
    level: float
    low: float | None
    high: float | None


class ArmSummary(TypedDict):
    """One arm's scores."""

    arm: str
    scored: int  # items that have a score
    correct: float | None
    accuracy: float | None
    stderr: float | None
    low: float | None  # the ends of the 95% Wilson interval
    high: float | None
    clusters: int | None  # the number of clusters behind stderr, low and high, if any are declared


class CostSummary(TypedDict):
    """One metric of one arm. The ratios are to the first arm's figures."""

    metric: str
    arm: str
    total: float | None
    total_ratio: float | None
    median: float | None
    median_ratio: float | None


class ValueSummary(TypedDict):
    """One declared number of one arm, over the outcomes that have it."""

    value: str  # its name
    arm: str
    outcomes: int
    mean: float | None
    least: float
    most: float


class Summary(TypedDict):
    """The scores and metrics of every arm."""

    n: int  # items
    arms: list[ArmSummary]
    costs: list[CostSummary]
