"""Two runs' Results, streamed case by case, become the changes between them."""

from collections import Counter
from collections.abc import Sequence
from functools import reduce
from statistics import fmean
from typing import TYPE_CHECKING

from harness.core.result import Result
from harness.metrics.changes import Change, Regression, RowTest
from harness.metrics.direction import is_higher_better
from harness.metrics.discordance import Discordance
from harness.metrics.method import Method
from harness.metrics.observation import LEFT_OUT, Both, Observation, with_repeat
from harness.metrics.observe import observe
from harness.plan.measures import Metric
from harness.plan.plan import Plan

if TYPE_CHECKING:
    from harness.metrics.contrast import Contrast

__all__ = ["Change", "PairedTally", "Regression", "RowTest", "is_higher_better"]

_SAME_SCORE = 1e-9


class PairedTally:
    """Tests take as many repeats of a case from one run as from the other.

    Three tries show a rare failure more often than one does, which would count against the run that had them.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._ids: list[str] = []
        self._columns = [_Column(plan, metric) for metric in plan.metrics]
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
        from harness.metrics.contrast import regression

        directed = [(each, is_higher_better(each.method.metric, self._plan)) for each in self._contrasted()]
        return regression(
            [(each, way) for each, way in directed if way is not None and not each.method.is_expense]
        )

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

    def __init__(self, plan: Plan, metric: Metric) -> None:
        self._plan, self._metric = plan, metric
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
        from harness.metrics.contrast import Contrast

        method = Method.of(self._plan, self._metric, is_yes_no=self._is_yes_no)
        return Contrast(method, [self._whole[i] for i in order], [self._matched[i] for i in order], self._n)

    def _observed(self, results: Sequence[Result]) -> list[Observation]:
        observations = (observe(self._plan, self._metric, result) for result in results)
        return [each for each in observations if each.is_observed]

    def _both(self, xs: Sequence[Observation], ys: Sequence[Observation]) -> Both:
        a, b = reduce(with_repeat, xs, LEFT_OUT), reduce(with_repeat, ys, LEFT_OUT)
        self._is_yes_no &= a.is_yes_no and b.is_yes_no
        both = a.units, b.units
        return self._kinds.setdefault(both, both)


def _scores(results: Sequence[Result]) -> list[float]:
    return [result.score for result in results if result.is_measured and result.score is not None]
