"""Correlations of a number with its truth, with intervals on Fisher's z."""

import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from statistics import fmean
from typing import Any

from harness.metrics.intervals import Estimate, Z, effective_cases, gamma_bounds, pooled
from harness.metrics.measures import Array, Measure, Statistic, by_group, counted, dot, weighted_mean
from harness.metrics.metric import Cluster, Signature

Point = tuple[float, float]
"""(actual, expected)."""

_NO_VARIANCE = 1e-26
_ROUNDING = 1e-14


class _Correlation(Measure):
    signature = Signature.comparing("number")
    scale = (-1, 1)

    @classmethod
    @abstractmethod
    def coefficients(cls, points: "_Points", counts: Array) -> Array: ...

    @classmethod
    @abstractmethod
    def gaps(cls, points: "_Points", counts: Array, end: float) -> Array:
        """Each point's part in the gap between the coefficient and `end`, which is 1 or -1."""

    @abstractmethod
    def _around(self, r: float, clusters: Sequence[Cluster], n: float) -> Estimate: ...

    @classmethod
    def of_points(cls, units: Sequence[Point]) -> float | None:
        """None where either side never varies."""
        if any(len(set(side)) == 1 for side in zip(*units, strict=True)):
            return None
        distinct, counts = counted(units)
        r = float(cls.coefficients(_Points(distinct), counts)[0])
        return 0.0 if abs(r) < _ROUNDING else r  # or no correlation would be shown as 1e-17

    def unit(self, actual: float, expected: float) -> Point:
        return float(actual), float(expected)

    def interval(self, clusters: Sequence[Cluster]) -> Estimate:
        r = self.of_points(pooled(clusters))
        return Estimate() if r is None else self._around(r, clusters, effective_cases(clusters))

    def statistic(self, units: Sequence[Any]) -> Statistic:
        return partial(self.coefficients, _Points(units))

    def leverage(self, runs: Sequence[Sequence[Cluster]]) -> float:
        return 1

    def losses(self, clusters: Sequence[Cluster]) -> list[float]:
        if self.of_points(pooled(clusters)) is None:
            return [0.0] * len(clusters)
        return [round(math.fsum(cluster), 14) for cluster in self._gaps_by_case(clusters, 1)]

    def _gaps_by_case(self, clusters: Sequence[Cluster], end: float) -> list[Cluster]:
        distinct, counts = counted(pooled(clusters))
        gap_of = dict(zip(distinct, self.gaps(_Points(distinct), counts, end).ravel().tolist(), strict=True))
        return [tuple(gap_of[point] for point in cluster) for cluster in clusters]

    def _allowing_for_outliers(self, fisher: Estimate, clusters: Sequence[Cluster], n: float) -> Estimate:
        """Fisher's z fails where a few wild cases make most of the gap to ±1, so bound that gap as MAE is.

        The case that may have gone unseen is a random answer.
        """
        if n <= 4:
            return fisher
        r = fisher.value or 0.0
        end = math.copysign(1, r)
        gaps = self._gaps_by_case(clusters, end)
        mean = fmean(pooled(gaps))
        variance = math.fsum(math.fsum(gap - mean for gap in cluster) ** 2 for cluster in gaps)
        bounds = [max(-1.0, 1 - gap) * end for gap in gamma_bounds(1 - abs(r), variance, 1 / n)]
        bounds += [bound for bound in fisher if bound is not None]
        return Estimate(r, min(bounds), max(bounds))


class Pearson(_Correlation):
    name = "pearson"
    description = "Linear correlation with the truth."

    @property
    def is_approximate(self) -> bool:
        return True

    @classmethod
    def coefficients(cls, points: "_Points", counts: Array) -> Array:
        import numpy as np

        x, y = cls._centred(points, counts)
        xx, yy, xy = (weighted_mean(product, counts) for product in (x * x, y * y, x * y))
        return np.where(np.minimum(xx, yy) > _NO_VARIANCE, xy / np.sqrt(xx * yy), np.nan)

    @classmethod
    def gaps(cls, points: "_Points", counts: Array, end: float) -> Any:
        x, y = (axis / dot(counts, axis * axis) ** 0.5 for axis in cls._centred(points, counts))
        return (x - end * y) ** 2 / 2

    @classmethod
    def _centred(cls, points: "_Points", counts: Array) -> list[Array]:
        return [axis - weighted_mean(axis, counts)[:, None] for axis in cls._axes(points, counts)]

    @staticmethod
    def _axes(points: "_Points", counts: Array) -> list[Array]:
        return points.axes

    def _around(self, r: float, clusters: Sequence[Cluster], n: float) -> Estimate:
        return self._allowing_for_outliers(_fisher(r, 1, n - 3), clusters, n)


class Spearman(Pearson):
    name = "spearman"
    description = "Rank correlation with the truth."
    is_approximate = False

    @staticmethod
    def _axes(points: "_Points", counts: Array) -> list[Array]:
        ties = zip(points.ties(counts), points.levels, strict=True)
        return [(tied.cumsum(1) - tied / 2)[:, levels] for tied, levels in ties]

    def _around(self, r: float, clusters: Sequence[Cluster], n: float) -> Estimate:
        return self._allowing_for_outliers(_fisher(r, 1 + r * r / 2, n - 3), clusters, n)  # Bonett and Wright


class Kendall(_Correlation):
    name = "kendall"
    description = "Rank correlation by pairs (tau-b)."

    @classmethod
    def coefficients(cls, points: "_Points", counts: Array) -> Any:
        pairs = counts.sum(1) ** 2 / 2
        tied_x, tied_y = (dot(tied, tied) / 2 for tied in points.ties(counts))
        untied = pairs - tied_x - tied_y + dot(counts, counts) / 2
        discordant = sum(dot(counts.take(low, 1), above) for low, above in points.above_left(counts))
        return (untied - 2 * discordant) / ((pairs - tied_x) * (pairs - tied_y)) ** 0.5

    @classmethod
    def gaps(cls, points: "_Points", counts: Array, end: float) -> Any:
        """A point's gap counts its discordant pairs, and those that only one side ties."""
        import numpy as np

        balances = np.zeros_like(counts)
        for turn in ((1, 1), (-1, -1), (1, -1), (-1, 1)):  # each brings another quadrant to the upper left
            for low, above in _Points(np.transpose(points.levels) * turn).above_left(counts):
                balances[:, low] -= math.prod(turn) * above
        ties = zip(points.ties(counts), points.levels, strict=True)
        untied_x, untied_y = (counts.sum() - tied[:, levels] for tied, levels in ties)
        all_x, all_y = dot(counts, untied_x), dot(counts, untied_y)
        return untied_x / all_x + untied_y / all_y - 2 * end * balances / np.sqrt(all_x * all_y)

    def _around(self, r: float, clusters: Sequence[Cluster], n: float) -> Estimate:
        xs, ys = zip(*pooled(clusters), strict=True)
        fieller = _fisher(r, 0.437 * _tie_factor(xs) * _tie_factor(ys), n - 4)
        return self._allowing_for_outliers(fieller, clusters, n)


class _Points:
    """Distinct points, of which each resample holds some number."""

    def __init__(self, points: "Sequence[Point] | Array") -> None:
        import numpy as np

        sides = np.array(points, dtype=float).T
        self.axes = [(side - side.mean()) / (np.ptp(side) or 1) for side in sides]
        self.levels = [np.unique(side, return_inverse=True)[1] for side in sides]

    def ties(self, counts: Array) -> list[Array]:
        return [by_group(counts, levels, levels.max() + 1) for levels in self.levels]

    def above_left(self, counts: Array) -> Iterator[tuple[Array, Array]]:
        """Some points, and how many others have a smaller x and a larger y. A point's counts add up.

        In order of x, each pair is counted at the highest bit in which its levels of y differ.
        """
        import numpy as np

        for high, low, start, end in self._splits:
            so_far = np.zeros((len(counts), len(high) + 1))
            np.cumsum(counts.take(high, 1), 1, out=so_far[:, 1:])
            yield low, so_far.take(end, 1) - so_far.take(start, 1)

    @cached_property
    def _splits(self) -> list[tuple[Array, Array, Array, Array]]:
        """For each bit: the points with it, those without, and the run of the first that precedes each."""
        import numpy as np

        xs, ys = self.levels
        splits = []
        for bit in range(int(ys.max()).bit_length()):
            order = np.lexsort((ys, xs, ys >> bit + 1))
            block, is_high = ys[order] >> bit + 1, (ys[order] >> bit) % 2 == 1
            start = np.searchsorted(block[is_high], block[~is_high])
            splits.append((order[is_high], order[~is_high], start, is_high.cumsum()[~is_high]))
        return splits


def _fisher(r: float, variance: float, freedom: float) -> Estimate:
    if abs(r) > 1 - 1e-12:  # z is infinite, so there is no bound on the side that matters
        return Estimate(1.0, None, 1.0) if r > 0 else Estimate(-1.0, -1.0, None)
    if freedom <= 0:
        return Estimate(r)
    z, margin = math.atanh(r), Z * math.sqrt(variance / freedom)
    return Estimate(r, math.tanh(z - margin), math.tanh(z + margin))


def _tie_factor(values: Sequence[float]) -> float:
    """How much ties widen the variance of tau-b: by half for a side that is evenly 0 or 1."""
    shares = [times / len(values) for times in Counter(values).values()]
    return (1 - sum(share**3 for share in shares)) / (1 - sum(share**2 for share in shares))
