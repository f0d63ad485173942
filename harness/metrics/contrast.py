"""One metric in two runs, and the permutation tests by case."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from harness.metrics.method import Method
from harness.metrics.observation import Both
from harness.metrics.paired import LEVEL, Change, Discordance, Regression
from harness.metrics.paired_intervals import Uncertainty, from_each_run, from_jackknife
from harness.metrics.resampling import Resampler, Swaps
from harness.metrics.weighted import Array

_ROUNDING = 1e-9
"""In standard deviations: statistics this close are tied."""


class Contrast:
    """`whole` has every repeat; `matched`, which is tested, has as many from one run as from the other."""

    def __init__(self, method: Method, whole: Sequence[Both], matched: Sequence[Both], n: int) -> None:
        self.method, self._whole, self._matched, self._n = method, whole, matched, n
        self.a, self.b = (method.estimate([case[side] for case in whole]) for side in (0, 1))
        a, b = self.a.value, self.b.value
        self.delta = None if a is None or b is None else b - a
        self._standardised: dict[bytes, Array] = {}

    def change(self) -> Change:
        low, high, detectable = self.uncertainty()
        return Change(
            metric=self.method.metric,
            a=self.a.value,
            b=self.b.value,
            delta=self.delta,
            low=low,
            high=high,
            p=None if self.delta is None else self._p(),
            n=self._n,
            approximate=self.method.is_approximate,
            detectable=detectable,
        )

    def uncertainty(self) -> Uncertainty:
        if self.delta is None:
            return Uncertainty()
        if self.method.is_rate and (rows := Discordance.of(self._whole)):
            return Uncertainty(*rows.bounds, rows.detectable)
        if self.method.metric.percent is not None:
            return from_each_run(self.a, self.b)
        resampler = self._resampler if self._whole == self._matched else Resampler(self.method, self._whole)
        return from_jackknife(self.method, self._whole, self.delta, resampler.jackknife_variance())

    @cached_property
    def differing(self) -> Array:
        """The cases that a swap would alter."""
        may_differ = self.delta is not None and any(a != b for a, b in self._matched)
        return self._resampler.differing if may_differ else np.empty(0, int)

    def standardised(self, swaps: Swaps) -> Array:
        """The change under each row of swaps, in its own standard deviations."""
        key = swaps.cases.tobytes()
        if key not in self._standardised:
            deltas = self._resampler.swapped(swaps)
            largest = np.abs(deltas).max()
            is_rounding = largest <= 1e-13 * max(abs(self.a.value or 0), abs(self.b.value or 0))
            self._standardised[key] = deltas * 0 if is_rounding else deltas / np.sqrt(np.mean(deltas**2))
        return self._standardised[key]

    @cached_property
    def _resampler(self) -> Resampler:
        return Resampler(self.method, self._matched)

    def _p(self) -> float:
        if self.method.is_rate and (rows := Discordance.of(self._matched)):
            return rows.p
        if not len(self.differing):
            return 1.0
        sizes = np.abs(self.standardised(Swaps(self.differing)))
        return _share_reaching(sizes, sizes[0])


def regression(directed: Sequence[tuple[Contrast, bool]]) -> Regression:
    """Westfall and Young's max-T: each fall is held against the worst fall of any metric under swaps."""
    directed = [(each, is_higher_better) for each, is_higher_better in directed if len(each.differing)]
    if not directed:
        return Regression(1.0, False, ())
    swaps = Swaps(np.unique(np.concatenate([each.differing for each, _ in directed])))
    worst, seen = np.full(len(swaps), -np.inf), []
    for contrast, is_higher_better in directed:
        worse = -1 if is_higher_better else 1
        falls = worse * contrast.standardised(swaps)
        worst = np.maximum(worst, falls)
        if worse * (contrast.delta or 0) > 0:
            seen.append((falls[0], contrast.method.metric.name))
    tested = [(_share_reaching(worst, fall), name) for fall, name in sorted(seen, key=lambda each: -each[0])]
    at_fault = tuple(name for p, name in tested if p <= LEVEL)
    return Regression(tested[0][0] if tested else 1.0, bool(at_fault), at_fault)


def _share_reaching(statistics: Array, seen: float) -> float:
    return float(np.mean(statistics >= seen - _ROUNDING))
