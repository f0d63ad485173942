"""Correlations of (actual, expected) numbers, with intervals on Fisher's z."""

import math
from collections import Counter
from collections.abc import Sequence
from operator import add, sub
from statistics import fmean

from harness.metrics.intervals import Estimate, Z, effective_cases, gamma_bounds, pooled
from harness.metrics.observation import Cluster


def correlation(clusters: Sequence[Cluster], measure: str) -> Estimate:
    xs, ys = zip(*pooled(clusters), strict=True)
    if len(set(xs)) == 1 or len(set(ys)) == 1:
        return Estimate()
    n = effective_cases(clusters)
    if measure == "pearson":
        return _fisher(_pearson(xs, ys), 1, n - 3)
    if measure == "spearman":
        r, losses = _spearman(xs, ys)
        estimate = _fisher(r, 1 + r * r / 2, n - 3)  # Bonett and Wright
    else:
        r, losses = _kendall(xs, ys)
        estimate = _fisher(r, 0.437 * _tie_factor(xs) * _tie_factor(ys), n - 4)  # Fieller
    return _allowing_for_outliers(estimate, clusters, losses) if n > 4 else estimate


def _allowing_for_outliers(
    fisher: Estimate, clusters: Sequence[Cluster], losses: Sequence[float]
) -> Estimate:
    """Fisher's z fails where a few wild cases make most of the gap to ±1, so bound that gap as MAE is.

    `losses` says by how much each unit widens the gap. The case that may have gone unseen is a random answer.
    """
    r, mean, units = fisher.value or 0.0, fmean(losses), iter(losses)
    variance = math.fsum(math.fsum(next(units) - mean for _ in cluster) ** 2 for cluster in clusters)
    gaps = gamma_bounds(1 - abs(r), variance, 1 / effective_cases(clusters))
    bounds = [max(-1.0, 1 - gap) * math.copysign(1, r) for gap in gaps]
    bounds += [bound for bound in fisher if bound is not None]
    return Estimate(r, min(bounds), max(bounds))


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


def _spearman(xs: Sequence[float], ys: Sequence[float]) -> tuple[float, list[float]]:
    points = list(zip(_standardised(_ranks(xs)), _standardised(_ranks(ys)), strict=True))
    rho = math.fsum(x * y for x, y in points)
    return rho, [(x - math.copysign(1, rho) * y) ** 2 / 2 for x, y in points]


def _ranks(values: Sequence[float]) -> list[float]:
    rank_of, below = {}, 0
    for value, times in sorted(Counter(values).items()):
        rank_of[value] = below + times / 2
        below += times
    return [rank_of[value] for value in values]


def _kendall(xs: Sequence[float], ys: Sequence[float]) -> tuple[float, list[float]]:
    """Tau-b. A point's loss counts its discordant pairs, and those that only one side ties."""
    balances = list(map(sub, _discordant(xs, [-y for y in ys]), _discordant(xs, ys)))
    untied_x, untied_y = _untied(xs), _untied(ys)
    all_x, all_y = sum(untied_x), sum(untied_y)
    scale = math.sqrt(all_x * all_y)
    tau = sum(balances) / scale
    points = zip(untied_x, untied_y, balances, strict=True)
    return tau, [x / all_x + y / all_y - math.copysign(2, tau) * balance / scale for x, y, balance in points]


def _discordant(xs: Sequence[float], ys: Sequence[float]) -> list[int]:
    """For each point, the others that x and y put in opposite orders."""
    order = sorted(range(len(xs)), key=lambda i: (xs[i], ys[i]))
    before = _larger_before([ys[i] for i in order])
    after = _larger_before([-ys[i] for i in reversed(order)])[::-1]
    return [count for _, count in sorted(zip(order, map(add, before, after), strict=True))]


def _untied(values: Sequence[float]) -> list[int]:
    times = Counter(values)
    return [len(values) - times[value] for value in values]


def _larger_before(values: Sequence[float]) -> list[int]:
    """Counted in a Fenwick tree, whose places run from the largest value down."""
    place_of = {value: place for place, value in enumerate(sorted(set(values), reverse=True), 1)}
    tree, counts = [0] * (len(place_of) + 1), [0] * len(values)
    for i, value in enumerate(values):
        place = place_of[value] - 1
        while place:
            counts[i] += tree[place]
            place &= place - 1
        place = place_of[value]
        while place < len(tree):
            tree[place] += 1
            place += place & -place
    return counts


def _tie_factor(values: Sequence[float]) -> float:
    """How much ties widen the variance of tau-b: by half for a side that is evenly 0 or 1."""
    shares = [times / len(values) for times in Counter(values).values()]
    return (1 - sum(share**3 for share in shares)) / (1 - sum(share**2 for share in shares))
