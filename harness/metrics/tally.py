"""A run's Results, streamed, become its Measurements."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from heapq import nlargest

from harness.core.result import Result
from harness.metrics.intervals import Estimate, wilson
from harness.metrics.measures import Measure, measure_of
from harness.metrics.metric import LEFT_OUT, Cluster, Metric, Observation, with_repeat
from harness.metrics.overlap import LabelOverlap


@dataclass(frozen=True)
class Measurement:
    """What one metric came to, with its 95% interval. No data is None, and so is a bound that is lacking."""

    metric: Metric
    value: float | None
    n: int
    missing: int
    low: float | None
    high: float | None
    approximate: bool
    """Whether the interval is of a kind that can cover less than it claims."""
    met: bool | None
    """None without a target, or without data."""
    is_share: bool
    unreliable: bool = False
    """Whether these are too few cases for the interval to be trusted."""
    worst: tuple[str, ...] = ()
    """The ids of the cases that hurt it most, the worst first."""
    apart: LabelOverlap | None = None
    """Where its answers and labels never meet. It then has no value, as 0% would blame the agent."""


class Tally:
    """The repeats of a case must be added one after another."""

    def __init__(self, metrics: Sequence[Metric], most_worst: int = 0) -> None:
        self._columns = [_Column(metric, most_worst) for metric in metrics]
        self._case_id: str | None = None
        self.seen: list[Observation] = []
        """What each metric kept of the last row."""

    def add(self, result: Result) -> None:
        is_repeat, self._case_id = result.case.id == self._case_id, result.case.id
        self.seen = [column.measure.observe(result) for column in self._columns]
        for column, seen in zip(self._columns, self.seen, strict=True):
            column.overlap.add(result)
            column.add(seen, self._case_id, is_repeat)

    def measurements(self) -> list[Measurement]:
        return [column.measurement() for column in self._columns]


class _Column:
    """Cases that look alike to a metric are only counted, so a rate's memory does not grow.

    They hurt it alike too, so of each kind only the first few are kept by name.
    """

    def __init__(self, metric: Metric, most_worst: int) -> None:
        self.measure, self._most_worst = measure_of(metric), most_worst
        self.overlap = LabelOverlap(metric)
        self._earlier: Counter[Observation] = Counter()
        self._ids: list[str] = []
        self._named: list[Cluster] = []
        self._latest, self._latest_id = LEFT_OUT, ""

    def add(self, observation: Observation, case_id: str, is_repeat: bool) -> None:
        if is_repeat:
            self._latest = with_repeat(self._latest, observation)
            return
        latest = self._latest
        times = self._earlier[latest] = self._earlier[latest] + 1
        if times <= self._most_worst and latest.units:
            self._ids.append(self._latest_id)
            self._named.append(latest.units)
        self._latest, self._latest_id = observation, case_id

    def measurement(self) -> Measurement:
        metric, cases = self.measure.metric, [*self._earlier.elements(), self._latest]
        measure = measure_of(metric, all(case.is_yes_no for case in cases))
        apart = self.overlap if self.overlap.never_meets else None
        value, low, high = Estimate() if apart else measure.estimate([case.units for case in cases])
        return Measurement(
            metric=metric,
            value=value,
            n=sum(case.n for case in cases),
            missing=sum(case.missing for case in cases),
            low=low,
            high=high,
            approximate=measure.is_approximate,
            met=None if metric.target is None or value is None else metric.target.is_met_by(value),
            is_share=metric.is_share or (value is not None and measure.is_rate),
            unreliable=value is not None and sum(bool(case.units) for case in cases) < measure.fewest_cases,
            worst=self._worst(measure) if self._most_worst and value is not None else (),
            apart=apart,
        )

    def _worst(self, measure: Measure) -> tuple[str, ...]:
        ids, clusters = self._ids, self._named
        if self._latest.units:
            ids, clusters = [*ids, self._latest_id], [*clusters, self._latest.units]
        unnamed = [c.units for c, n in self._earlier.items() if c.units for _ in range(n - self._most_worst)]
        losses = measure.losses([*clusters, *unnamed])
        places = nlargest(self._most_worst, range(len(ids)), key=losses.__getitem__)
        return tuple(ids[place] for place in places if losses[place] > 0)


@dataclass(frozen=True)
class Repeats:
    k: int
    n: int
    """The cases whose k repeats were all measured. Both rates are over these."""
    missing: int
    pass_at_k: Estimate
    """Passed at least once."""
    pass_all_k: Estimate
    """Passed every time: pass^k."""
    flaky: tuple[str, ...]
    """The ids of the cases that both passed and failed."""


class RepeatTally:
    """The repeats of a case must be added one after another."""

    def __init__(self, k: int) -> None:
        self._k = k
        self._cases: Counter[tuple[int, int]] = Counter()
        self._flaky: dict[str, None] = {}
        self._case_id: str | None = None
        self._passes = self._failures = 0

    def add(self, result: Result) -> None:
        if result.case.id == self._case_id:
            self._cases[self._passes, self._failures] -= 1
        else:
            self._case_id, self._passes, self._failures = result.case.id, 0, 0
        self._passes += result.status == "passed"
        self._failures += result.status == "failed"
        self._cases[self._passes, self._failures] += 1
        if self._passes and self._failures:
            self._flaky[result.case.id] = None

    def repeats(self) -> Repeats:
        k = self._k
        n = sum(self._cases[passes, k - passes] for passes in range(k + 1))
        return Repeats(
            k=k,
            n=n,
            missing=self._cases.total() - n,
            pass_at_k=wilson((n - self._cases[0, k]) / n, n) if n else Estimate(),
            pass_all_k=wilson(self._cases[k, 0] / n, n) if n else Estimate(),
            flaky=tuple(self._flaky),
        )
