"""Each measure over many resamples at once. A resample is a row that counts each distinct unit."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.metrics.classes import SHARE_OF_GIVEN
from harness.metrics.method import CORRELATIONS, Method

Array = NDArray[Any]
Statistic = Callable[[Array], Array]
"""Gives each row's value, or NaN."""

_NO_VARIANCE = 1e-26


def statistic(method: Method, units: Sequence[Any]) -> Statistic:
    metric = method.metric
    if metric.is_macro:
        return partial(_Classes(units).macro, SHARE_OF_GIVEN[metric.measure])
    if metric.measure == "kappa":
        return _Classes(units).kappa
    values = np.array(units, dtype=float)
    if metric.measure in CORRELATIONS:
        points = _Points(values)
        return {"pearson": points.pearson, "spearman": points.spearman, "kendall": points.kendall}[
            metric.measure
        ]
    if metric.percent is not None:
        return partial(_percentile, values, np.argsort(values), metric.percent / 100)
    return partial({"f1": _f1, "rmse": _root_mean}.get(metric.measure, _mean), values)


def by_group(weights: Array, groups: Array, size: int) -> Array:
    """Each row's sum in each of `size` groups."""
    places = groups + size * np.arange(len(weights))[:, None]
    return np.bincount(places.ravel(), weights.ravel(), size * len(weights)).reshape(len(weights), size)


def _dot(a: Array, b: Array) -> Array:
    return np.asarray(np.einsum("...i,...i->...", a, b))


def _mean(values: Array, counts: Array) -> Array:
    return np.asarray(_dot(counts, values) / counts.sum(1))


def _root_mean(squares: Array, counts: Array) -> Array:
    return np.asarray(np.sqrt(_mean(squares, counts)))


def _f1(hits: Array, counts: Array) -> Array:
    overlap = _mean(hits, counts)
    return np.asarray(2 * overlap / (1 + overlap))


def _percentile(values: Array, order: Array, share: float, counts: Array) -> Array:
    so_far = counts[:, order].cumsum(1)
    place = share * (so_far[:, -1:] - 1)
    below, above = (values[order][(so_far > rank).argmax(1)] for rank in (np.floor(place), np.ceil(place)))
    return np.where(so_far[:, -1] > 0, below + (above - below) * (place[:, 0] % 1), np.nan)


class _Classes:
    def __init__(self, cells: Sequence[tuple[Hashable, Hashable]]) -> None:
        codes: dict[Hashable, int] = {None: 0}
        self._given, self._right = np.array(
            [[codes.setdefault(name, len(codes)) for name in cell] for cell in cells]
        ).T
        self._hit = np.where(self._given == self._right, self._given, 0)
        self._size = len(codes)

    def kappa(self, counts: Array) -> Array:
        given, right, hits = self._totals(counts)
        total = counts.sum(1)
        chance = _dot(given, right) / total**2
        return np.asarray(np.maximum(-1, (hits.sum(1) / total - chance) / (1 - chance)))

    def macro(self, share: float, counts: Array) -> Array:
        given, right, hits = self._totals(counts)
        sizes = share * given + (1 - share) * right
        return np.asarray((hits / np.where(sizes, sizes, 1)).sum(1) / (given + right > 0).sum(1))

    def _totals(self, counts: Array) -> list[Array]:
        return [by_group(counts, side, self._size)[:, 1:] for side in (self._given, self._right, self._hit)]


class _Points:
    def __init__(self, points: Array) -> None:
        self._axes = [(axis - axis.mean()) / (np.ptp(axis) or 1) for axis in points.T]
        self._levels = [np.unique(axis, return_inverse=True)[1] for axis in points.T]

    def pearson(self, counts: Array) -> Array:
        return _correlation(counts, self._axes)

    def spearman(self, counts: Array) -> Array:
        ties = zip(self._ties(counts), self._levels, strict=True)
        return _correlation(counts, [(tied.cumsum(1) - tied / 2)[:, levels] for tied, levels in ties])

    def kendall(self, counts: Array) -> Array:
        pairs = counts.sum(1) ** 2 / 2
        tied_x, tied_y = (_dot(tied, tied) / 2 for tied in self._ties(counts))
        untied = pairs - tied_x - tied_y + _dot(counts, counts) / 2
        return np.asarray(
            (untied - 2 * self._discordant(counts)) / np.sqrt((pairs - tied_x) * (pairs - tied_y))
        )

    def _ties(self, counts: Array) -> list[Array]:
        return [by_group(counts, levels, levels.max() + 1) for levels in self._levels]

    def _discordant(self, counts: Array) -> Array:
        """In order of x, each pair is counted at the highest bit in which its levels of y differ."""
        total = np.zeros(len(counts))
        for high, low, start, end in self._splits:
            so_far = np.zeros((len(counts), len(high) + 1))
            np.cumsum(counts.take(high, 1), 1, out=so_far[:, 1:])
            total += _dot(counts.take(low, 1), so_far.take(end, 1) - so_far.take(start, 1))
        return total

    @cached_property
    def _splits(self) -> list[tuple[Array, Array, Array, Array]]:
        """For each bit: the points with it, those without, and the run of the first that precedes each."""
        xs, ys = self._levels
        splits = []
        for bit in range(int(ys.max()).bit_length()):
            order = np.lexsort((ys, xs, ys >> bit + 1))
            block, is_high = ys[order] >> bit + 1, (ys[order] >> bit) % 2 == 1
            start = np.searchsorted(block[is_high], block[~is_high])
            splits.append((order[is_high], order[~is_high], start, is_high.cumsum()[~is_high]))
        return splits


def _correlation(counts: Array, axes: Sequence[Array]) -> Array:
    x, y = (axis - _mean(axis, counts)[:, None] for axis in axes)
    xx, yy, xy = (_mean(product, counts) for product in (x * x, y * y, x * y))
    return np.where(np.minimum(xx, yy) > _NO_VARIANCE, xy / np.sqrt(xx * yy), np.nan)
