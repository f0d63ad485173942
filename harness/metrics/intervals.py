"""95% intervals for rates, means and percentiles that hold at 20 cases."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from harness.metrics.distributions import TAIL, Z, binomial_at_most, gamma_quantile, t_critical
from harness.metrics.observation import Cluster

Scale = tuple[float, float]


class Estimate(NamedTuple):
    value: float | None = None
    low: float | None = None
    high: float | None = None

    def through(self, rising: Callable[[float], float]) -> "Estimate":
        return Estimate(*(None if number is None else rising(number) for number in self))


def pooled(clusters: Sequence[Cluster]) -> list[Any]:
    return [unit for cluster in clusters for unit in cluster]


def effective_cases(clusters: Sequence[Cluster]) -> float:
    """Kish's effective size, for the worst case: that the units of a case all stand or fall together."""
    return sum(map(len, clusters)) ** 2 / sum(len(cluster) ** 2 for cluster in clusters)


def wilson(share: float, n: float) -> Estimate:
    pull = Z * Z / n
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull)
    return Estimate(share, centre - reach if share > 0 else 0.0, centre + reach if share < 1 else 1.0)


def rate(clusters: Sequence[Cluster]) -> Estimate:
    return wilson(_mean(clusters), effective_cases(clusters))


def unbounded_mean(clusters: Sequence[Cluster]) -> Estimate:
    """Student's t on the cases. Values that never vary say nothing of how far they could."""
    value, n = _mean(clusters), effective_cases(clusters)
    if n < 2 or len({math.fsum(cluster) / len(cluster) for cluster in clusters}) == 1:
        return Estimate(value)
    spread = math.hypot(*(math.fsum(cluster) - value * len(cluster) for cluster in clusters))
    reach = t_critical(n - 1) * spread / sum(map(len, clusters)) * math.sqrt(n / (n - 1))
    return Estimate(value, value - reach, value + reach)


def bounded_mean(clusters: Sequence[Cluster], scale: Scale) -> Estimate:
    """Student's t with one more case at each end of the scale, so that twenty 5s do not prove a 5."""
    value, (least, most) = _mean(clusters), scale
    size = round(sum(map(len, clusters)) / effective_cases(clusters))
    _, low, high = unbounded_mean([*clusters, (least,) * size, (most,) * size])
    if low is None or high is None:
        return Estimate(value)
    return Estimate(value, min(value, max(least, low)), max(value, min(most, high)))


def mean_error(clusters: Sequence[Cluster]) -> Estimate:
    """Fay and Feuer's gamma interval. Its upper bound allows for one more case as bad as the worst."""
    totals = [math.fsum(cluster) for cluster in clusters]
    worst = max(totals)
    if worst == 0:
        return Estimate(0.0, 0.0, None)
    total = math.fsum(each / worst for each in totals)
    squares = math.fsum((each / worst) ** 2 for each in totals)
    unit = worst / sum(map(len, clusters))
    low, high = gamma_bounds(total, squares, 1)
    return Estimate(_mean(clusters), low * unit, high * unit)


def gamma_bounds(total: float, variance: float, one_more: float) -> tuple[float, float]:
    """For a sum of losses. The upper bound allows for one more loss, of a size that is given."""

    def bound(share: float, mean: float, variance: float) -> float:
        if variance <= mean * mean * 1e-9:
            return mean
        return gamma_quantile(share, mean * mean / variance) * variance / mean

    return bound(TAIL, total, variance) if total else 0, bound(
        1 - TAIL, total + one_more, variance + one_more**2
    )


def percentile(clusters: Sequence[Cluster], share: float) -> Estimate:
    """Interpolated as numpy and Excel do it, between two order statistics that hold for any distribution."""
    values = sorted(map(float, pooled(clusters)))
    place = share * (len(values) - 1)
    below, above = values[math.floor(place)], values[math.ceil(place)]
    value = below + (above - below) * (place % 1)
    n = math.floor(effective_cases(clusters))
    low_rank, high_rank = (
        bisect_left(range(n + 1), tail, key=lambda k: binomial_at_most(k, n, share))
        for tail in (TAIL, 1 - TAIL)
    )
    low = min(value, values[(low_rank - 1) * len(values) // n]) if low_rank else None
    high = max(value, values[math.ceil((high_rank + 1) * len(values) / n) - 1]) if high_rank < n else None
    return Estimate(value, low, high)


def _mean(clusters: Sequence[Cluster]) -> float:
    return math.fsum(pooled(clusters)) / sum(map(len, clusters))
