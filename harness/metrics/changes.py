"""What a paired comparison of run B with run A finds."""

from dataclasses import dataclass

from harness.plan.measures import Metric

LEVEL = 0.05


@dataclass(frozen=True)
class Change:
    """One metric, over the cases that both runs measured. What cannot be had is None."""

    metric: Metric
    a: float | None
    b: float | None
    delta: float | None
    """B less A. `low` and `high` are its 95% interval."""
    low: float | None
    high: float | None
    p: float | None
    """Two-sided, with no allowance for the plan's other metrics."""
    n: int
    """Cases."""
    approximate: bool
    detectable: float | None
    """About the smallest change that these cases would show four times in five."""


@dataclass(frozen=True)
class Regression:
    p: float
    """One-sided, and allowing for the number of metrics."""
    is_significant: bool
    metrics: tuple[str, ...]
    """The names of those at fault, the clearest first."""


@dataclass(frozen=True)
class RowTest:
    """B's cases against A's, by score."""

    wins: int
    losses: int
    ties: int
    p: float
    detectable: float | None
    """About the smallest lead, as a share of the cases, that they would show four times in five."""
