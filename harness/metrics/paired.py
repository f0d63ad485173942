"""Two runs' Results, streamed case by case, become the changes between them."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from harness.core.result import Result
from harness.metrics.intervals import Z, sign_test
from harness.metrics.measures import measure_of
from harness.metrics.metric import LEFT_OUT, Both, Metric, Observation, with_repeat

LEVEL = 0.05


@dataclass(frozen=True)
class Change:
    """One metric, over the cases that both runs measured. What cannot be had is None."""

    metric: Metric
    a: float | None
    b: float | None
    delta: float | None
    """B less A. `low` and `high` are its 95% interval."""
    low: float | None
    high: float | None
    p: float | None
    """Two-sided, with no allowance for the plan's other metrics."""
    n: int
    """Cases."""
    approximate: bool
    detectable: float | None
    """About the smallest change that these cases would show four times in five."""
    is_share: bool


@dataclass(frozen=True)
class Regression:
    p: float
    """One-sided, and allowing for the number of metrics."""
    is_significant: bool
    metrics: tuple[str, ...]
    """The names of those at fault, the clearest first."""


@dataclass(frozen=True)
class RowTest:
    """B's cases against A's, by score."""

    wins: int
    losses: int
    ties: int
    p: float
    detectable: float | None
    """About the smallest lead, as a share of the cases, that they would show four times in five."""


FEWEST_CASES = 6
"""With fewer, even a change in every case has a two-sided p above 5%."""
ERRORS_TO_DETECT = Z + 0.8416
"""The standard errors by which a change is found four times in five."""


class Discordance(NamedTuple):
    wins: int
    losses: int
    n: int

    @classmethod
    def of(cls, cases: Sequence[Both]) -> "Discordance | None":
        """None unless each case that has units has just one in each run."""
        rows = [(a, b) for a, b in cases if a or b]
        if any(len(a) != 1 or len(b) != 1 for a, b in rows):
            return None
        return cls(sum(b > a for a, b in rows), sum(b < a for a, b in rows), len(rows))

    @property
    def p(self) -> float:
        return sign_test(self.wins, self.losses)

    @property
    def bounds(self) -> tuple[float, float]:
        """Bonett and Price: Wald's interval, with one more win and one more loss."""
        n = self.n + 2
        centre = (self.wins - self.losses) / n
        margin = Z * math.sqrt(((self.wins + self.losses + 2) / n - centre**2) / n)
        return max(-1.0, centre - margin), min(1.0, centre + margin)

    @property
    def detectable(self) -> float | None:
        if self.n < FEWEST_CASES:
            return None
        return min(1.0, detectable_in_steps(2 * min(self.wins, self.losses) / self.n**2, 1 / self.n))


def detectable_in_steps(variance: float, step: float) -> float:
    """For a measure that moves by whole rows, where a change brings a variance of its own: change × step."""
    half = ERRORS_TO_DETECT**2 * step / 2
    return half + math.sqrt(half * half + ERRORS_TO_DETECT**2 * variance)


if TYPE_CHECKING:
    from harness.metrics.resampling import Contrast

_SAME_SCORE = 1e-9


class PairedTally:
    """Tests take as many repeats of a case from one run as from the other.

    Three tries show a rare failure more often than one does, which would count against the run that had them.
    """

    def __init__(self, metrics: Sequence[Metric]) -> None:
        self._ids: list[str] = []
        self._columns = [_Column(metric) for metric in metrics]
        self._outcomes: Counter[int] = Counter()
        self._contrasts: list[Contrast] | None = None

    def add(self, a: Sequence[Result], b: Sequence[Result]) -> None:
        """All the repeats of one shared case, in each run."""
        if not (a and b):
            return
        a, b = (sorted(side, key=lambda result: result.repeat) for side in (a, b))
        self._ids.append(a[0].case.id)
        self._contrasts = None
        for column in self._columns:
            column.add(a, b)
        if gains := [y - x for x, y in zip(_scores(a), _scores(b), strict=False)]:
            gain = fmean(gains)
            self._outcomes[(gain > _SAME_SCORE) - (gain < -_SAME_SCORE)] += 1

    def changes(self) -> list[Change]:
        return [contrast.change() for contrast in self._contrasted()]

    def regression_test(self) -> Regression:
        from harness.metrics.resampling import regression

        def is_gated(metric: Metric) -> bool:
            return metric.is_higher_better is not None and not metric.is_expense

        return regression([each for each in self._contrasted() if is_gated(each.measure.metric)])

    def row_test(self) -> RowTest:
        rows = Discordance(self._outcomes[1], self._outcomes[-1], self._outcomes.total())
        return RowTest(rows.wins, rows.losses, self._outcomes[0], rows.p, rows.detectable)

    def _contrasted(self) -> "list[Contrast]":
        if self._contrasts is None:
            by_id = sorted(range(len(self._ids)), key=self._ids.__getitem__)
            self._contrasts = [column.contrast(by_id) for column in self._columns]
        return self._contrasts


class _Column:
    """Cases that look alike to a metric share one object."""

    def __init__(self, metric: Metric) -> None:
        self._measure = measure_of(metric)
        self._kinds: dict[Both, Both] = {}
        self._whole: list[Both] = []
        self._matched: list[Both] = []
        self._n = 0
        self._is_yes_no = True

    def add(self, a: Sequence[Result], b: Sequence[Result]) -> None:
        xs, ys = self._observed(a), self._observed(b)
        repeats = min(len(xs), len(ys))
        matched = self._both(xs[:repeats], ys[:repeats])
        self._matched.append(matched)
        self._whole.append(self._both(xs, ys) if repeats and len(xs) != len(ys) else matched)
        self._n += repeats > 0

    def contrast(self, order: Sequence[int]) -> "Contrast":
        from harness.metrics.resampling import Contrast

        measure = measure_of(self._measure.metric, self._is_yes_no)
        return Contrast(measure, [self._whole[i] for i in order], [self._matched[i] for i in order], self._n)

    def _observed(self, results: Sequence[Result]) -> list[Observation]:
        return [each for each in map(self._measure.observe, results) if each.is_observed]

    def _both(self, xs: Sequence[Observation], ys: Sequence[Observation]) -> Both:
        a, b = reduce(with_repeat, xs, LEFT_OUT), reduce(with_repeat, ys, LEFT_OUT)
        self._is_yes_no &= a.is_yes_no and b.is_yes_no
        both = a.units, b.units
        return self._kinds.setdefault(both, both)


def _scores(results: Sequence[Result]) -> list[float]:
    return [result.score for result in results if result.is_measured and result.score is not None]
