"""Two runs' Results, streamed case by case, become the changes between them."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from harness.core.result import Result
from harness.metrics.intervals import Z, sign_test
from harness.metrics.measures import measure_of
from harness.metrics.metric import Both, Cluster, Metric, Observation, Signature

if TYPE_CHECKING:
    from harness.metrics.resampling import Contrast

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
    """One-sided, and allowing for the number of metrics. The rows' own, if they alone are at fault."""
    is_significant: bool
    metrics: tuple[str, ...]
    """The names of those at fault, the clearest first. Empty where only the rows' scores fell."""


@dataclass(frozen=True)
class RowTest:
    """B's cases against A's, by score."""

    wins: int
    losses: int
    ties: int
    p: float
    detectable: float | None
    """About the smallest lead, as a share of the cases, that they would show four times in five."""
    lead: float
    """Above 0 where B is ahead, and below where A is."""
    is_uneven: bool
    """Whether a case has more repeats in one run. Then `p` and `lead` go by how far the scores differ.

    Three tries show a rare failure more often than one does, so the run that had them loses more cases.
    """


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


class Repeated(NamedTuple):
    """One case, to one metric: the units of each repeat that was observed in A, and in B."""

    a: tuple[Cluster, ...]
    b: tuple[Cluster, ...]
    weights: tuple[int, int] = (1, 1)
    """They make the case count alike in both runs, whichever has more repeats."""

    @property
    def pooled(self) -> Both:
        return tuple(chain(*self.a)), tuple(chain(*self.b))

    @property
    def is_uneven(self) -> bool:
        return len(self.a) != len(self.b)


_SAME_SCORE = 1e-9
_SCORE = Metric(
    name="",
    text="mean(score)",
    where="",
    measure="mean",
    signature=Signature(level="L3"),
    quantity="score",
    scale=(0, 1),
    is_higher_better=True,
)
_LEFT_OUT = Repeated((), ())
_OUTCOMES = {sign: Repeated(((sign < 0,),), ((sign > 0,),)) for sign in (-1, 0, 1)}
"""A loss, a tie and a win as yes/no rows, of which McNemar's test is the sign test."""


def gain(a: Sequence[Result], b: Sequence[Result]) -> float | None:
    """B's mean score on one case less A's. None unless both measured it."""
    before, after = ([r.score for r in side if r.is_measured and r.score is not None] for side in (a, b))
    return fmean(after) - fmean(before) if before and after else None


class PairedTally:
    """Every repeat counts, and the case is the unit."""

    def __init__(self, metrics: Sequence[Metric]) -> None:
        self._ids: list[str] = []
        self._columns = [_Column(metric) for metric in (*metrics, _SCORE)]
        self._outcomes: list[int | None] = []
        self._contrasts: list[Contrast] | None = None

    def add(self, a: Sequence[Result], b: Sequence[Result]) -> None:
        """All the repeats of one shared case, in each run."""
        if not (b and self.takes(a)):
            return
        self._ids.append(a[0].case.id)
        self._contrasts = None
        for column in self._columns:
            column.add(a, b)
        self._outcomes.append(self.outcome(a, b))

    def takes(self, repeats: Sequence[Result]) -> bool:
        return bool(repeats)

    def outcome(self, a: Sequence[Result], b: Sequence[Result]) -> int | None:
        """1, 0 or -1 for B's win, a tie or B's loss. None where the case does not count."""
        gained = gain(a, b) if self.takes(a) else None
        return None if gained is None else (gained > _SAME_SCORE) - (gained < -_SAME_SCORE)

    def changes(self) -> list[Change]:
        return [contrast.change() for contrast in self._contrasted()[:-1]]

    def regression_test(self) -> Regression:
        from harness.metrics.resampling import regression

        def is_gated(metric: Metric) -> bool:
            return metric.is_higher_better is not None and not metric.is_expense

        *metrics, rows = self._contrasted()
        return regression([each for each in metrics if is_gated(each.measure.metric)], rows)

    def row_test(self) -> RowTest:
        times, rows = Counter(self._outcomes), self._contrasted()[-1]
        wins, losses, ties = times[1], times[-1], times[0]
        detectable = Discordance(wins, losses, wins + losses + ties).detectable
        return RowTest(wins, losses, ties, rows.p, detectable, rows.delta or 0, rows.is_uneven)

    def _contrasted(self) -> "list[Contrast]":
        """One for each metric, then the rows'."""
        from harness.metrics.resampling import Contrast

        if self._contrasts is None:
            by_id = sorted(range(len(self._ids)), key=self._ids.__getitem__)
            *metrics, rows = (column.contrast(by_id) for column in self._columns)
            if not rows.is_uneven:
                outcomes = (self._outcomes[i] for i in by_id)
                cases = [_LEFT_OUT if outcome is None else _OUTCOMES[outcome] for outcome in outcomes]
                rows = Contrast(measure_of(_SCORE, is_yes_no=True), cases)
            self._contrasts = [*metrics, rows]
        return self._contrasts


class _Column:
    """Cases that look alike to a metric share one object."""

    def __init__(self, metric: Metric) -> None:
        self._measure = measure_of(metric)
        self._kinds: dict[Repeated, Repeated] = {}
        self._cases: list[Repeated] = []
        self._is_yes_no = True

    def add(self, a: Sequence[Result], b: Sequence[Result]) -> None:
        xs, ys, case = self._observed(a), self._observed(b), _LEFT_OUT
        if xs and ys:
            self._is_yes_no &= all(each.is_yes_no for each in (*xs, *ys))
            common = math.lcm(len(a), len(b))
            weights = common // len(a), common // len(b)
            case = Repeated(tuple(x.units for x in xs), tuple(y.units for y in ys), weights)
        self._cases.append(self._kinds.setdefault(case, case))

    def contrast(self, order: Sequence[int]) -> "Contrast":
        from harness.metrics.resampling import Contrast

        return Contrast(measure_of(self._measure.metric, self._is_yes_no), [self._cases[i] for i in order])

    def _observed(self, results: Sequence[Result]) -> list[Observation]:
        return [each for each in map(self._measure.observe, results) if each.is_observed]
