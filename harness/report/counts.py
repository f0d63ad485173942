"""What is counted as the rows pass, for the whole run and for each tag."""

from array import array
from collections import Counter
from statistics import fmean, median

from harness.core.result import Finding, Result
from harness.core.values import distinct
from harness.metrics.intervals import Estimate, rate
from harness.metrics.tally import Tally
from harness.plan.plan import Plan
from harness.report.summary import RowCounts

MOST_TAGS = 50

_UNMEASURED_KINDS = ("agent_failed", "evaluator_failed", "unreadable", "token_cap")
_WRAPPED = ("fenced", "untidy", "thinking")


def is_about_the_answer(finding: Finding) -> bool:
    return finding.kind not in _UNMEASURED_KINDS


class Group:
    """The figures of a set of rows."""

    def __init__(self, plan: Plan) -> None:
        self.tally = Tally(plan.metrics)
        self.errors: Counter[str] = Counter()
        self.unmeasured: Counter[str] = Counter()
        self._statuses: Counter[str] = Counter()

    def add(self, result: Result) -> None:
        self.tally.add(result)
        self._statuses[result.status] += 1
        if result.findings:
            self.errors.update(distinct(f.code for f in result.findings if is_about_the_answer(f)))
            self.unmeasured.update(distinct(f.code for f in result.findings if not is_about_the_answer(f)))

    @property
    def rows(self) -> RowCounts:
        return RowCounts(total=self._statuses.total(), **self._statuses)


class PassRate:
    """The repeats of a case are a cluster, and must be added one after another."""

    def __init__(self) -> None:
        self._earlier: Counter[tuple[bool, ...]] = Counter()
        self._latest: tuple[bool, ...] = ()

    def add(self, result: Result) -> None:
        if result.repeat == 0:
            self._earlier[self._latest] += 1
            self._latest = ()
        if result.is_measured:
            self._latest += (result.status == "passed",)

    def estimate(self) -> Estimate:
        cases = [case for case in (*self._earlier.elements(), self._latest) if case]
        return rate(cases) if cases else Estimate()


class Tags:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.groups: dict[str, Group] = {}
        self.has_more = False

    def add(self, result: Result) -> None:
        for tag in distinct(result.case.tags):
            if tag not in self.groups:
                if len(self.groups) >= MOST_TAGS:
                    self.has_more = True
                    continue
                self.groups[tag] = Group(self._plan)
            self.groups[tag].add(result)


class Replies:
    """How the answers and verdicts came."""

    def __init__(self) -> None:
        self.readings: Counter[str] = Counter()
        self.untidy = self.fenced = 0
        self._latencies = array("d")

    def add(self, result: Result) -> None:
        if result.verdict:
            self.readings[result.verdict.reading] += 1
        if not (answer := result.answer) or result.status in ("agent_error", "pending"):
            return
        if answer.format_fault in _WRAPPED and answer.output is not None:
            self.untidy += 1
            self.fenced += answer.format_fault == "fenced"
        if answer.latency is not None:
            self._latencies.append(answer.latency)

    @property
    def mean_latency(self) -> float | None:
        return fmean(self._latencies) if self._latencies else None

    @property
    def median_latency(self) -> float | None:
        return median(self._latencies) if self._latencies else None
