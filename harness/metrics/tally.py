"""A run's Results, streamed, become its Measurements."""

from collections import Counter

from harness.core.result import Result
from harness.metrics.measurement import Measurement
from harness.metrics.method import Method
from harness.metrics.observation import LEFT_OUT, Observation, with_repeat
from harness.metrics.observe import observe
from harness.plan.measures import Metric
from harness.plan.plan import Plan


class Tally:
    """The repeats of a case must be added one after another."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._columns = [_Column(metric) for metric in plan.metrics]
        self._case_id: str | None = None

    def add(self, result: Result) -> None:
        is_repeat, self._case_id = result.case.id == self._case_id, result.case.id
        for column in self._columns:
            column.add(observe(self._plan, column.metric, result), is_repeat)

    def measurements(self) -> list[Measurement]:
        return [_measured(self._plan, column.metric, column.cases()) for column in self._columns]


class _Column:
    """Cases that look alike to a metric are only counted, so a rate's memory does not grow."""

    def __init__(self, metric: Metric) -> None:
        self.metric = metric
        self._earlier: Counter[Observation] = Counter()
        self._latest = LEFT_OUT

    def add(self, observation: Observation, is_repeat: bool) -> None:
        if is_repeat:
            self._latest = with_repeat(self._latest, observation)
        else:
            self._earlier[self._latest] += 1
            self._latest = observation

    def cases(self) -> list[Observation]:
        return [*self._earlier.elements(), self._latest]


def _measured(plan: Plan, metric: Metric, cases: list[Observation]) -> Measurement:
    method = Method.of(plan, metric, is_yes_no=all(case.is_yes_no for case in cases))
    value, low, high = method.estimate([case.units for case in cases])
    return Measurement(
        metric=metric,
        value=value,
        n=sum(case.n for case in cases),
        missing=sum(case.missing for case in cases),
        low=low,
        high=high,
        approximate=method.is_approximate,
        met=None if metric.target is None else value is not None and metric.target.is_met_by(value),
    )
