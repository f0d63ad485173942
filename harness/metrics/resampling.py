"""One metric in two runs: swaps cases between them, or leaves cases out of both, and measures again."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from harness.metrics.intervals import Estimate, Z, effective_cases, t_critical
from harness.metrics.measures import Array, Measure, by_group
from harness.metrics.metric import Both
from harness.metrics.paired import (
    ERRORS_TO_DETECT,
    FEWEST_CASES,
    LEVEL,
    Change,
    Discordance,
    Regression,
    detectable_in_steps,
)

SEED = 0
JACKKNIFE_GROUPS = 200
_MOST_ENUMERATED = 12
_NUMBERS_AT_ONCE = 2**17
_ROUNDING = 1e-9
"""In standard deviations: statistics this close are tied."""


class Swaps:
    """Rows of bits that say which of `cases` change runs. The first row swaps none: it is what was seen."""

    def __init__(self, cases: Array) -> None:
        self.cases = cases
        if len(cases) <= _MOST_ENUMERATED:
            self._bits = np.arange(2 ** len(cases), dtype="<u2")[:, None].view(np.uint8)
        else:
            shape = 4000 if len(cases) <= 2000 else 1000, len(cases) // 8 + 1
            self._bits = np.random.default_rng(SEED).integers(256, size=shape, dtype=np.uint8)
            self._bits[0] = 0

    def __len__(self) -> int:
        return len(self._bits)

    def __getitem__(self, rows: slice) -> Array:
        return np.unpackbits(self._bits[rows], axis=1, bitorder="little")


class Resampler:
    """Holds an entry for each distinct unit of each case, with how often each run has it."""

    def __init__(self, measure: Measure, cases: Sequence[Both]) -> None:
        codes: dict[Any, int] = {}
        entries = []
        for case, (a, b) in enumerate(cases):
            in_a, in_b = Counter(a), Counter(b)
            entries += [(case, codes.setdefault(u, len(codes)), in_a[u], in_b[u]) for u in in_a | in_b]
        self._case, self._unit, self._in_a, self._in_b = np.array(entries).T
        self._a, self._b = (np.bincount(self._unit, times) for times in (self._in_a, self._in_b))
        self._statistic = measure.statistic(list(codes))
        self._differs = self._in_a != self._in_b
        self.differing = np.unique(self._case[self._differs])

    def swapped(self, swaps: Swaps) -> Array:
        """The change under each row of swaps; 0 where either run is left without a value."""
        columns = np.searchsorted(swaps.cases, self._case[self._differs])
        units, gains = self._unit[self._differs], (self._in_b - self._in_a)[self._differs].astype(float)

        def counts(rows: slice) -> tuple[Array, Array]:
            moved = by_group(swaps[rows].take(columns, 1) * gains, units, len(self._a))
            return self._a + moved, self._b - moved

        return np.nan_to_num(self._deltas(counts, len(swaps), len(swaps.cases) + len(units)))

    def jackknife_variance(self) -> float:
        """Of the change, leaving out one case at a time, or one of 200 groups. NaN if it hangs on one."""
        cases, place = np.unique(self._case, return_inverse=True)
        size = min(len(cases), JACKKNIFE_GROUPS)
        group = np.random.default_rng(SEED).permutation(len(cases))[place] % size

        def counts(rows: slice) -> tuple[Array, Array]:
            kept = group != np.arange(size)[rows, None]
            a, b = (by_group(kept * times, self._unit, len(self._a)) for times in (self._in_a, self._in_b))
            return a, b

        return float(self._deltas(counts, size, len(group)).var() * (size - 1))

    def _deltas(self, counts: Callable[[slice], tuple[Array, Array]], rows: int, width: int) -> Array:
        step = max(1, _NUMBERS_AT_ONCE // max(width, len(self._a)))
        batches = (counts(slice(start, start + step)) for start in range(0, rows, step))
        with np.errstate(all="ignore"):
            return np.concatenate([self._statistic(b) - self._statistic(a) for a, b in batches])


class Uncertainty(NamedTuple):
    low: float | None = None
    high: float | None = None
    detectable: float | None = None


def from_jackknife(measure: Measure, cases: Sequence[Both], delta: float, variance: float) -> Uncertainty:
    """Student's t, widened as if one more case had got better and one worse, as Bonett and Price do.

    Without them, two runs that happen to agree on twenty cases would be proved equal.
    """
    sides = [[cluster for cluster in side if cluster] for side in zip(*cases, strict=True)]
    n = min(map(effective_cases, sides))
    step = measure.leverage(sides) / (n + 2)
    if n < 2 or math.isnan(variance) or not (step or math.sqrt(variance) > abs(delta) * 1e-9):
        return Uncertainty()
    margin = math.hypot(t_critical(min(n, JACKKNIFE_GROUPS) - 1) * math.sqrt(variance), Z * step, Z * step)
    moves_by_rows = measure.is_rate or measure.signature.comparison == "class"
    detectable = detectable_in_steps(variance, step) if moves_by_rows else margin * ERRORS_TO_DETECT / Z
    most = float(measure.value_range[1] - measure.value_range[0]) if measure.value_range else math.inf
    return Uncertainty(
        max(-most, delta - margin),
        min(most, delta + margin),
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


class Contrast:
    """`whole` has every repeat; `matched`, which is tested, has as many from one run as from the other."""

    def __init__(self, measure: Measure, whole: Sequence[Both], matched: Sequence[Both], n: int) -> None:
        self.measure, self._whole, self._matched, self._n = measure, whole, matched, n
        self.a, self.b = (measure.estimate([case[side] for case in whole]) for side in (0, 1))
        a, b = self.a.value, self.b.value
        self.delta = None if a is None or b is None else b - a
        self._standardised: dict[bytes, Array] = {}

    def change(self) -> Change:
        low, high, detectable = self.uncertainty()
        return Change(
            metric=self.measure.metric,
            a=self.a.value,
            b=self.b.value,
            delta=self.delta,
            low=low,
            high=high,
            p=None if self.delta is None else self._p(),
            n=self._n,
            approximate=self.measure.is_approximate,
            detectable=detectable,
            is_share=self.measure.metric.is_share or (bool(self._n) and self.measure.is_rate),
        )

    def uncertainty(self) -> Uncertainty:
        if self.delta is None:
            return Uncertainty()
        if self.measure.is_rate and (rows := Discordance.of(self._whole)):
            return Uncertainty(*rows.bounds, rows.detectable)
        if not self.measure.is_smooth:
            return from_each_run(self.a, self.b)
        resampler = self._resampler if self._whole == self._matched else Resampler(self.measure, self._whole)
        return from_jackknife(self.measure, self._whole, self.delta, resampler.jackknife_variance())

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
        return Resampler(self.measure, self._matched)

    def _p(self) -> float:
        if self.measure.is_rate and (rows := Discordance.of(self._matched)):
            return rows.p
        if not len(self.differing):
            return 1.0
        sizes = np.abs(self.standardised(Swaps(self.differing)))
        return _share_reaching(sizes, sizes[0])


def regression(contrasts: Sequence[Contrast]) -> Regression:
    """Westfall and Young's max-T: each fall is held against the worst fall of any metric under swaps."""
    contrasts = [each for each in contrasts if len(each.differing)]
    if not contrasts:
        return Regression(1.0, False, ())
    swaps = Swaps(np.unique(np.concatenate([each.differing for each in contrasts])))
    worst, seen = np.full(len(swaps), -np.inf), []
    for contrast in contrasts:
        worse = -1 if contrast.measure.metric.is_higher_better else 1
        falls = worse * contrast.standardised(swaps)
        worst = np.maximum(worst, falls)
        if worse * (contrast.delta or 0) > 0:
            seen.append((falls[0], contrast.measure.metric.name))
    tested = [(_share_reaching(worst, fall), name) for fall, name in sorted(seen, key=lambda each: -each[0])]
    at_fault = tuple(name for p, name in tested if p <= LEVEL)
    return Regression(tested[0][0] if tested else 1.0, bool(at_fault), at_fault)


def _share_reaching(statistics: Array, seen: float) -> float:
    return float(np.mean(statistics >= seen - _ROUNDING))
