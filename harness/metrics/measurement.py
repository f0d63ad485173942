from dataclasses import dataclass

from harness.plan.measures import Metric


@dataclass(frozen=True)
class Measurement:
    """What one metric came to, with its 95% interval. No data is None, and so is a bound that is lacking."""

    metric: Metric
    value: float | None
    n: int
    missing: int
    low: float | None
    high: float | None
    approximate: bool
    """Whether the interval is of a kind that can cover less than it claims."""
    met: bool | None
    """None without a target."""
