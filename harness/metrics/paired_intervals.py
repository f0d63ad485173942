"""The 95% interval of a change, and how large a change the cases could have shown."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from harness.metrics.classes import chance_agreement
from harness.metrics.intervals import Estimate, Z, effective_cases, pooled, t_critical
from harness.metrics.method import CORRELATIONS, Method
from harness.metrics.observation import Both, Cluster
from harness.metrics.paired import ERRORS_TO_DETECT, FEWEST_CASES, detectable_in_steps
from harness.metrics.resampling import JACKKNIFE_GROUPS


class Uncertainty(NamedTuple):
    low: float | None = None
    high: float | None = None
    detectable: float | None = None


def from_jackknife(method: Method, cases: Sequence[Both], delta: float, variance: float) -> Uncertainty:
    """Student's t, widened as if one more case had got better and one worse, as Bonett and Price do.

    Without them, two runs that happen to agree on twenty cases would be proved equal.
    """
    sides = [[cluster for cluster in side if cluster] for side in zip(*cases, strict=True)]
    n = min(map(effective_cases, sides))
    step = _span(method, sides) / (n + 2)
    if n < 2 or math.isnan(variance) or not (step or math.sqrt(variance) > abs(delta) * 1e-9):
        return Uncertainty()
    reach = math.hypot(t_critical(min(n, JACKKNIFE_GROUPS) - 1) * math.sqrt(variance), Z * step, Z * step)
    moves_by_rows = method.is_rate or method.metric.signature.comparison == "class"
    detectable = detectable_in_steps(variance, step) if moves_by_rows else reach * ERRORS_TO_DETECT / Z
    most = _largest_change(method)
    return Uncertainty(
        max(-most, delta - reach),
        min(most, delta + reach),
        min(most, detectable) if n >= FEWEST_CASES else None,
    )


def from_each_run(a: Estimate, b: Estimate) -> Uncertainty:
    """Squares and adds the runs' own intervals, for a percentile, on which the jackknife fails."""
    if a.value is None or b.value is None:
        return Uncertainty()
    down = None if b.low is None or a.high is None else math.hypot(b.value - b.low, a.high - a.value)
    up = None if b.high is None or a.low is None else math.hypot(b.high - b.value, a.value - a.low)
    delta = b.value - a.value
    return Uncertainty(
        None if down is None else delta - down,
        None if up is None else delta + up,
        max(down, up) * ERRORS_TO_DETECT / Z if down and up else None,
    )


def _span(method: Method, sides: Sequence[Sequence[Cluster]]) -> float:
    """How far one case can move the measure, times the number of cases. 0 where nothing bounds it."""
    measure = method.metric.measure
    if measure == "kappa":
        return 1 / (1 - fmean(map(chance_agreement, sides)))
    if measure == "mae":
        return float(max(max(pooled(side)) for side in sides))
    if measure in CORRELATIONS:
        return 1
    most = _largest_change(method)
    return most if math.isfinite(most) else 0


def _largest_change(method: Method) -> float:
    if method.is_rate or method.metric.measure in ("precision", "recall", "f1"):
        return 1.0
    if method.metric.measure in ("kappa", *CORRELATIONS):
        return 2.0
    return method.scale[1] - method.scale[0] if method.scale else math.inf
