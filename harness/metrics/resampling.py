"""One metric in two runs: swaps cases between them, or leaves cases out of both, and measures again."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from harness.metrics.intervals import Estimate, Z, effective_cases, sign_test, t_critical
from harness.metrics.measures import Array, Measure, by_group, measure_of
from harness.metrics.metric import Both
from harness.metrics.paired import (
    ERRORS_TO_DETECT,
    FEWEST_CASES,
    LEVEL,
    Change,
    Discordance,
    Regression,
    Repeated,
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
            shape = _draws(cases), len(cases) // 8 + 1
            self._bits = np.random.default_rng(SEED).integers(256, size=shape, dtype=np.uint8)
            self._bits[0] = 0

    def __len__(self) -> int:
        return len(self._bits)

    def __getitem__(self, rows: slice) -> Array:
        return np.unpackbits(self._bits[rows], axis=1, bitorder="little")


class Shuffles(Swaps):
    """Bits that say which single repeats change runs, when each case's are dealt out anew.

    A swap takes a case's gain to be as likely as its loss. Between one repeat and three it is not: a rare
    failure gives many small losses and a few large gains.
    """

    def __init__(self, cases: Sequence[Repeated], dealt: Array) -> None:
        blocks = []
        for place in dealt.tolist():  # seeded by the case, so that every metric sees the same deal
            case, rng = cases[place], np.random.default_rng((SEED, place))
            is_b = np.arange(len(case.a) + len(case.b)) >= len(case.a)
            blocks.append(rng.permuted(np.tile(is_b, (_draws(dealt), 1)), axis=1) != is_b)
        bits = np.hstack(blocks)
        bits[0] = False
        self.cases, self._bits = np.arange(bits.shape[1]), np.packbits(bits, axis=1, bitorder="little")


def _draws(cases: Array) -> int:
    return 4000 if len(cases) <= 2000 else 1000


class Resampler:
    """Holds an entry for each distinct unit of each case, with how often each run has it."""

    def __init__(self, measure: Measure, cases: Sequence[Both], movable: float = math.inf) -> None:
        """Only the first `movable` cases ever change runs."""
        codes: dict[Any, int] = {}
        entries = []
        for case, (a, b) in enumerate(cases):
            in_a, in_b = Counter(a), Counter(b)
            entries += [(case, codes.setdefault(u, len(codes)), in_a[u], in_b[u]) for u in in_a | in_b]
        self._case, self._unit, self._in_a, self._in_b = np.array(entries).T
        self._a, self._b = (np.bincount(self._unit, times) for times in (self._in_a, self._in_b))
        self._statistic = measure.statistic(list(codes))
        self._differs = (self._in_a != self._in_b) & (self._case < movable)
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


def _on_one_scale(measure: Measure, cases: Sequence[Repeated]) -> Sequence[Repeated]:
    """Scores out of 1, swapped with scores out of 100, would hide any change in their order."""
    of_a = measure.rescaling(unit for case in cases for units in case.a for unit in units)
    of_b = measure.rescaling(unit for case in cases for units in case.b for unit in units)
    if not (of_a and of_b):
        return cases
    return [
        Repeated(tuple(tuple(map(of_a, u)) for u in a), tuple(tuple(map(of_b, u)) for u in b), weights)
        for a, b, weights in cases
    ]


class Contrast:
    """One metric in two runs. With uneven repeats, a change must stand out among swaps and shuffles alike."""

    def __init__(self, measure: Measure, cases: Sequence[Repeated]) -> None:
        self.measure = measure
        self._cases = cases = _on_one_scale(measure, cases)
        self._pooled = list(map(cache(lambda case: case.pooled), cases))
        self.a, self.b = (measure.estimate([case[side] for case in self._pooled]) for side in (0, 1))
        a, b = self.a.value, self.b.value
        self.delta = None if a is None or b is None else b - a
        if measure.is_best_at_zero and a is not None and b is not None:
            # No swap alters a + b, so the one-sided test may take its side from it.
            self.measure = measure_of(measure.metric.model_copy(update={"is_higher_better": a + b < 0}))
        self._n = sum(bool(case.a) for case in cases)
        self.is_uneven = any(case.is_uneven for case in cases)
        self._rows = Discordance.of(self._pooled) if measure.is_rate and not self.is_uneven else None
        self._changes: dict[tuple[bytes, bool], Array] = {}

    def change(self) -> Change:
        low, high, detectable = self.uncertainty()
        return Change(
            metric=self.measure.metric,
            a=self.a.value,
            b=self.b.value,
            delta=self.delta,
            low=low,
            high=high,
            p=None if self.delta is None else self.p,
            n=self._n,
            approximate=self.measure.is_approximate,
            detectable=detectable,
            is_share=self.measure.metric.is_share or (bool(self._n) and self.measure.is_rate),
        )

    def uncertainty(self) -> Uncertainty:
        if self.delta is None:
            return Uncertainty()
        if self._rows:
            return Uncertainty(*self._rows.bounds, self._rows.detectable)
        if not self.measure.is_smooth:
            return from_each_run(self.a, self.b)
        return from_jackknife(self.measure, self._pooled, self.delta, self._resampler.jackknife_variance())

    @cached_property
    def p(self) -> float:
        if self._rows:
            return self._rows.p
        if not len(self.differing):
            return 1.0
        sizes = (np.abs(self.standardised(self.differing, shuffled)) for shuffled in {False, self.is_uneven})
        return max(_share_reaching(each, each[0]) for each in sizes)

    @cached_property
    def differing(self) -> Array:
        """The cases that a swap would alter."""
        may_differ = self.delta is not None and any(a != b for a, b in self._pooled)
        return self._resampler.differing if may_differ else np.empty(0, int)

    def standardised(self, cases: Array, shuffled: bool) -> Array:
        """The change under each swap or shuffle of these cases, in its own standard deviations."""
        deltas = self._resampled(cases, shuffled)
        is_rounding = np.abs(deltas).max() <= 1e-13 * max(abs(self.a.value or 0), abs(self.b.value or 0))
        return deltas * 0 if is_rounding else deltas / np.sqrt(np.mean(deltas**2))

    def falls(self, cases: Array, shuffled: bool) -> Array:
        return (-1 if self.measure.metric.is_higher_better else 1) * self.standardised(cases, shuffled)

    def significant_falls(self, cases: Array, shuffled: bool) -> Array:
        """Whether each swap or shuffle would have been a fall with a `p` below the level."""
        if rows := self._rows:
            moved = rows.wins + rows.losses
            too_many_wins = bisect_left(range(moved // 2), LEVEL, key=lambda w: sign_test(w, moved - w))
            return self._resampled(cases, shuffled) * rows.n < 2 * too_many_wins - moved - 0.5
        falls = self.falls(cases, shuffled)
        return 1 - np.searchsorted(np.sort(np.abs(falls)), falls - _ROUNDING) / len(falls) < LEVEL

    def _resampled(self, cases: Array, shuffled: bool) -> Array:
        if (key := (cases.tobytes(), shuffled)) not in self._changes:
            self._changes[key] = self._shuffled(cases) if shuffled else self._resampler.swapped(Swaps(cases))
        return self._changes[key]

    def _shuffled(self, cases: Array) -> Array:
        repeats: list[Both] = []
        for case in map(self._cases.__getitem__, cases.tolist()):
            repeats += [*((units, ()) for units in case.a), *(((), units) for units in case.b)]
        shuffles, dealt = Shuffles(self._cases, cases), set(cases.tolist())
        rest = [both for place, both in enumerate(self._pooled) if place not in dealt]
        return Resampler(self.measure, [*repeats, *rest], movable=len(repeats)).swapped(shuffles)

    @cached_property
    def _resampler(self) -> Resampler:
        weighted = zip(self._pooled, (case.weights for case in self._cases), strict=True)
        return Resampler(self.measure, [(a * of_a, b * of_b) for (a, b), (of_a, of_b) in weighted])


def regression(metrics: Sequence[Contrast], rows: Contrast) -> Regression:
    """Westfall and Young's max-T: each fall is held against the worst fall of any metric under swaps.

    A significant loss by rows is a regression too, so the metrics get what that test leaves of the level.
    """
    metrics = [each for each in metrics if len(each.differing)]
    has_lost_rows = rows.p < LEVEL and (rows.delta or 0) < 0
    fallen = [
        each for each in metrics if each.delta and (each.delta < 0) == each.measure.metric.is_higher_better
    ]
    p, with_rows, sizes = (np.zeros(len(fallen)) for _ in range(3))
    compared = [*metrics, rows]
    for shuffled in sorted({False, any(each.is_uneven for each in compared)}) if fallen else ():
        cases = np.unique(np.concatenate([each.differing for each in compared]))
        worst = np.max([each.falls(cases, shuffled) for each in metrics], axis=0)
        sizes = np.array([each.falls(cases, shuffled)[0] for each in fallen])
        p = np.maximum(p, [_share_reaching(worst, size) for size in sizes])
        if len(rows.differing) and not has_lost_rows:
            worst[rows.significant_falls(cases, shuffled)] = np.inf
        with_rows = np.maximum(with_rows, [_share_reaching(worst, size) for size in sizes])
    clearest_first = np.argsort(-sizes, kind="stable").tolist()
    at_fault = tuple(fallen[i].measure.metric.name for i in clearest_first if with_rows[i] <= LEVEL)
    if has_lost_rows and not at_fault:
        return Regression(rows.p, True, ())
    return Regression(float(p.min(initial=1)), bool(at_fault), at_fault)


def _share_reaching(statistics: Array, seen: float) -> float:
    return float(np.mean(statistics >= seen - _ROUNDING))
