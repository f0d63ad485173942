"""Statistics that hold although the data decided when to stop."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist

from harness.core.result import Result
from harness.metrics.intervals import Estimate, Z
from harness.metrics.measures import measure_of
from harness.metrics.metric import Metric, Scale
from harness.metrics.paired import LEVEL, Change, PairedTally, Regression, RowTest
from harness.metrics.tally import Measurement, Tally

_STAKES = (0.03, 0.06, 0.12, 0.25, 0.5, 0.7, 0.9)
_MIXING = 1 / 6
"""It makes the widened intervals narrowest at about 50 cases."""
_ANY = (-math.inf, math.inf)


def draw(case_id: str) -> str:
    """Its place in the random order. By its id alone, so that every run draws the cases alike."""
    return hashlib.sha256(f"draw {case_id}".encode(errors="replace")).hexdigest()[:16]


class Bet:
    """That the mean of some values between -1 and 1 is above 0 (Waudby-Smith and Ramdas).

    A unit of wealth is split over several stakes. If the mean is 0 or less, the chance that it ever grows
    to 1/a is at most a (Ville's inequality), however often one looks.
    """

    def __init__(self) -> None:
        self._parts = [1 / len(_STAKES)] * len(_STAKES)
        self.wealth = 1.0

    def add(self, value: float) -> None:
        self._parts = [part * (1 + stake * value) for part, stake in zip(self._parts, _STAKES, strict=True)]
        self.wealth = sum(self._parts)


def widened(value: float | None, drawn: Estimate, n: int, scale: Scale) -> tuple[float | None, float | None]:
    """The interval of the drawn cases, with Robbins's normal mixture boundary in place of 1.96.

    It is stretched to hold `value`, which also counts the cases that ran because they are critical.
    """
    if value is None or drawn.value is None:
        return None, None
    middle, spread = drawn.value, max(n, 1) * _MIXING
    factor = math.sqrt((1 + 1 / spread) * math.log((1 + spread) / LEVEL**2)) / Z
    low, high = (None if end is None else middle + (end - middle) * factor for end in drawn[1:])
    return (
        None if low is None else min(value, max(scale[0], low)),
        None if high is None else max(value, min(scale[1], high)),
    )


def anytime_p(p: float, n: int) -> float:
    """A two-sided p of `n` cases, by the same boundary."""
    if p <= 0:
        return 0.0
    z, spread = NormalDist().inv_cdf(min(p, 1) / 2), n * _MIXING
    return min(1.0, math.sqrt(1 + spread) * math.exp(-z * z * spread / (2 + 2 * spread)))


class StoppedTally(Tally):
    """Of a run that stopped drawing cases after `last_draw`."""

    def __init__(self, metrics: Sequence[Metric], most_worst: int, last_draw: str) -> None:
        super().__init__(metrics, most_worst)
        self._drawn, self._last_draw = Tally(metrics), last_draw

    def add(self, result: Result) -> None:
        super().add(result)
        if draw(result.case.id) <= self._last_draw:
            self._drawn.add(result)

    def measurements(self) -> list[Measurement]:
        return list(map(_after_stop, super().measurements(), self._drawn.measurements()))


def _after_stop(whole: Measurement, drawn: Measurement) -> Measurement:
    metric = whole.metric
    is_size = metric.is_expense or metric.signature.comparison == "number"
    scale = measure_of(metric).value_range or ((0, math.inf) if is_size or whole.is_share else _ANY)
    low, high = widened(whole.value, Estimate(drawn.value, drawn.low, drawn.high), drawn.n, scale)
    return replace(whole, low=low, high=high, approximate=True)


class StoppedPairs(PairedTally):
    """Over the cases that were drawn before either run stopped."""

    def __init__(self, metrics: Sequence[Metric], last_draw: str) -> None:
        super().__init__(metrics)
        self._last_draw = last_draw

    def takes(self, repeats: Sequence[Result]) -> bool:
        return bool(repeats) and draw(repeats[0].case.id) <= self._last_draw

    def changes(self) -> list[Change]:
        return list(map(_change_after_stop, super().changes()))

    def row_test(self) -> RowTest:
        test = super().row_test()
        return replace(test, p=anytime_p(test.p, test.wins + test.losses + test.ties))

    def regression_test(self) -> Regression:
        test, rows = super().regression_test(), super().row_test()
        sides = 1 if test.is_significant and not test.metrics else 2  # the rows' own p has two already
        p = anytime_p(sides * test.p, rows.wins + rows.losses + rows.ties)
        return replace(test, p=p, is_significant=test.is_significant and p < LEVEL)


def _change_after_stop(change: Change) -> Change:
    least, most = measure_of(change.metric).value_range or _ANY
    estimate = Estimate(change.delta, change.low, change.high)
    low, high = widened(change.delta, estimate, change.n, (least - most, most - least))
    p = None if change.p is None else anytime_p(change.p, change.n)
    return replace(change, low=low, high=high, p=p, approximate=True, detectable=None)
