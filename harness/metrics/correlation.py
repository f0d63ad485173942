"""Correlations of (actual, expected) numbers, with intervals on Fisher's z."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from statistics import fmean

from harness.metrics.distributions import Z
from harness.metrics.intervals import Estimate, effective_cases, pooled
from harness.metrics.observation import Cluster


def correlation(clusters: Sequence[Cluster], measure: str) -> Estimate:
    xs, ys = zip(*pooled(clusters), strict=True)
    if len(set(xs)) == 1 or len(set(ys)) == 1:
        return Estimate()
    n = effective_cases(clusters)
    if measure == "pearson":
        return _fisher(_pearson(xs, ys), 1, n - 3)
    if measure == "spearman":
        rho = _pearson(_ranks(xs), _ranks(ys))
        return _fisher(rho, 1 + rho * rho / 2, n - 3)  # Bonett and Wright
    return _fisher(_kendall(xs, ys), 0.437 * _tie_factor(xs) * _tie_factor(ys), n - 4)  # Fieller


def _fisher(r: float, variance: float, freedom: float) -> Estimate:
    if abs(r) > 1 - 1e-12:  # z is infinite, so there is no bound on the side that matters
        return Estimate(1.0, None, 1.0) if r > 0 else Estimate(-1.0, -1.0, None)
    if freedom <= 0:
        return Estimate(r)
    z, reach = math.atanh(r), Z * math.sqrt(variance / freedom)
    return Estimate(r, math.tanh(z - reach), math.tanh(z + reach))


def _pearson(xs: Sequence[float], ys: Sequence[float]) -> float:
    return math.fsum(x * y for x, y in zip(_standardised(xs), _standardised(ys), strict=True))


def _standardised(values: Sequence[float]) -> list[float]:
    mean = fmean(values)
    length = math.hypot(*(value - mean for value in values))
    return [(value - mean) / length for value in values]


def _ranks(values: Sequence[float]) -> list[float]:
    rank_of, below = {}, 0
    for value, times in sorted(Counter(values).items()):
        rank_of[value] = below + times / 2
        below += times
    return [rank_of[value] for value in values]


def _kendall(xs: Sequence[float], ys: Sequence[float]) -> float:
    """Tau-b, by Knight's method."""
    points = sorted(zip(xs, ys, strict=True))
    pairs, tied_x, tied_y = math.comb(len(points), 2), _tied_pairs(xs), _tied_pairs(ys)
    untied = pairs - tied_x - tied_y + _tied_pairs(points)
    discordant = _inversions([y for _, y in points])
    return (untied - 2 * discordant) / math.sqrt((pairs - tied_x) * (pairs - tied_y))


def _tied_pairs(values: Iterable[Hashable]) -> int:
    return sum(math.comb(times, 2) for times in Counter(values).values())


def _inversions(values: Sequence[float]) -> int:
    """Counted in a Fenwick tree, whose places run from the largest value down."""
    place_of = {value: place for place, value in enumerate(sorted(set(values), reverse=True), 1)}
    tree, inversions = [0] * (len(place_of) + 1), 0
    for value in values:
        place = place_of[value] - 1
        while place:
            inversions += tree[place]
            place &= place - 1
        place = place_of[value]
        while place < len(tree):
            tree[place] += 1
            place += place & -place
    return inversions


def _tie_factor(values: Sequence[float]) -> float:
    """How much ties widen the variance of tau-b: by half for a side that is evenly 0 or 1."""
    shares = [times / len(values) for times in Counter(values).values()]
    return (1 - sum(share**3 for share in shares)) / (1 - sum(share**2 for share in shares))
