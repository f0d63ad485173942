"""95% intervals that hold at 20 cases, and the distributions that they need, so that SciPy is not needed."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

from harness.metrics.metric import Cluster, Scale

TAIL = 0.025
Z = 1.959963984540054
_PRECISION = 1e-14


def binomial_at_most(k: int, n: int, chance: float) -> float:
    if k < 0 or k >= n:
        return float(k >= n)
    return _beta_share(1 - chance, n - k, k + 1)


def sign_test(wins: int, losses: int) -> float:
    """Exact and two-sided. On discordant yes/no rows this is McNemar's test."""
    if abs(wins - losses) <= 1:
        return 1.0
    n, fewer = wins + losses, min(wins, losses)
    if n <= 200:  # in whole numbers, so that 0.25 is not shown as 0.2500000000000002
        return 2 * sum(math.comb(n, k) for k in range(fewer + 1)) / (1 << n)
    return 2 * binomial_at_most(fewer, n, 0.5)


@lru_cache(maxsize=256)
def t_critical(freedom: float) -> float:
    """Student's t with TAIL above it, for one degree of freedom or more."""
    return solve(
        lambda t: 1 - _beta_share(freedom / (freedom + t * t), freedom / 2, 0.5) / 2, 1 - TAIL, 1.9, 13
    )


def gamma_quantile(share: float, shape: float) -> float:
    """At scale 1, for a share that is no further out than TAIL."""
    margin = 3 * math.sqrt(shape) + 3
    return solve(lambda x: _gamma_share(x, shape), share, max(0, shape - margin), shape + margin)


def solve(rising: Callable[[float], float], goal: float, low: float, high: float) -> float:
    for _ in range(42):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(middle) < goal else (low, middle)
    return (low + high) / 2


def _gamma_share(x: float, shape: float) -> float:
    term = total = 1.0
    divisor = shape
    while term > total * _PRECISION:
        divisor += 1
        term *= x / divisor
        total += term
    return total * math.exp(shape * math.log(x) - x - math.lgamma(shape + 1))


def _beta_share(x: float, a: float, b: float) -> float:
    """The regularised incomplete beta function."""
    if not 0 < x < 1:
        return float(x >= 1)
    return _beta_tail(x, a, b) if x < (a + 1) / (a + b + 2) else 1 - _beta_tail(1 - x, b, a)


def _beta_tail(x: float, a: float, b: float) -> float:
    """By Lentz's continued fraction, which converges quickly below the distribution's middle."""
    fraction, c, d = 1.0, 1.0, 0.0
    for step in count(1):
        m = step // 2
        numerator = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
        term = numerator * x / ((a + step - 1) * (a + step))
        c, d = 1 + term / c, 1 / (1 + term * d)
        fraction *= c * d
        if abs(c * d - 1) < _PRECISION:
            break
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta) / (a * fraction)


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
    margin = math.sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull)
    return Estimate(share, centre - margin if share > 0 else 0.0, centre + margin if share < 1 else 1.0)


def rate(clusters: Sequence[Cluster]) -> Estimate:
    return wilson(_mean(clusters), effective_cases(clusters))


def unbounded_mean(clusters: Sequence[Cluster]) -> Estimate:
    """Student's t on the cases. Values that never vary say nothing of how far they could."""
    value, n = _mean(clusters), effective_cases(clusters)
    if n < 2 or len({math.fsum(cluster) / len(cluster) for cluster in clusters}) == 1:
        return Estimate(value)
    spread = math.hypot(*(math.fsum(cluster) - value * len(cluster) for cluster in clusters))
    margin = t_critical(n - 1) * spread / sum(map(len, clusters)) * math.sqrt(n / (n - 1))
    return Estimate(value, value - margin, value + margin)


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
    """Between two order statistics that hold for any distribution."""
    values = sorted(map(float, pooled(clusters)))
    value = interpolated(lambda rank: values[int(rank)], len(values), share)
    n = math.floor(effective_cases(clusters))
    low_rank, high_rank = (
        bisect_left(range(n + 1), tail, key=lambda k: binomial_at_most(k, n, share))
        for tail in (TAIL, 1 - TAIL)
    )
    low = min(value, values[(low_rank - 1) * len(values) // n]) if low_rank else None
    high = max(value, values[math.ceil((high_rank + 1) * len(values) / n) - 1]) if high_rank < n else None
    return Estimate(value, low, high)


def interpolated(at_rank: Callable[[Any], Any], n: Any, share: float) -> Any:
    """A percentile as numpy and Excel have it. `n` is one sample's size, or an array of sizes."""
    place = share * (n - 1)
    below, above = at_rank(place // 1), at_rank(-(-place // 1))
    return below + (above - below) * (place % 1)


def _mean(clusters: Sequence[Cluster]) -> float:
    return math.fsum(pooled(clusters)) / sum(map(len, clusters))
