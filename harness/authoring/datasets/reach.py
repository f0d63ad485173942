"""Whether a dataset is large enough to show a target: would a faultless agent's whole interval meet it?"""

from bisect import bisect_left
from collections import Counter

from pydantic import BaseModel

from harness.authoring.datasets.truths import Truth
from harness.evaluator.pairing import counts_positives
from harness.metrics.method import Method
from harness.metrics.observation import Cluster
from harness.plan.bounds import Bound
from harness.plan.measures import Metric
from harness.plan.plan import Plan

_MOST_TRIED = 5_000


class Reach(BaseModel, frozen=True):
    name: str
    measure: str
    target: str
    n: int
    """The cases that the measure would rest on."""
    best_bound: float | None = None
    """The far end of a faultless agent's 95% interval."""
    can_show: bool | None = None
    """None where the count cannot tell: for a target of 100%, or an interval that rests on the errors."""
    cases_needed: int | None = None
    """The least `n` that could, where this one cannot."""


def reach_of(plan: Plan, metric: Metric, target: Bound, truth: Truth | None, cases: int) -> Reach:
    faultless = _Faultless(Method.of(plan, metric, is_yes_no=False), target, truth)
    n = _counted(metric, truth, cases)
    reach = Reach(name=metric.name, measure=metric.text, target=target.text, n=n)
    if not faultless.can_tell:
        return reach if n else reach.model_copy(update={"can_show": False})
    can_show = faultless.shows(min(n, _MOST_TRIED)) or (n > _MOST_TRIED and faultless.shows(n))
    needed = None if can_show else bisect_left(range(_MOST_TRIED), True, key=faultless.shows)
    return reach.model_copy(
        update={
            "best_bound": None if metric.percent else faultless.bound(n),
            "can_show": can_show,
            "cases_needed": needed if needed and n < needed < _MOST_TRIED else None,
        }
    )


def _counted(metric: Metric, truth: Truth | None, cases: int) -> int:
    if truth is None:
        return cases
    if metric.positive is not None:
        return truth.classes[metric.positive]
    is_yes_no = counts_positives(metric) and set(truth.classes) <= {"true", "false"}
    return truth.classes["true"] if is_yes_no else truth.labelled


class _Faultless:
    def __init__(self, method: Method, target: Bound, truth: Truth | None) -> None:
        self._method, self._target = method, target
        self._classes = truth.classes if truth and truth.classes else Counter(["true", "false"])
        self._is_floor = target.sign.startswith(">")
        least, most = method.scale or (0, 1)
        self._best = most if self._is_floor else least

    @property
    def can_tell(self) -> bool:
        metric = self._method.metric
        is_bounded = metric.signature.is_rate or self._method.scale or metric.measure == "kappa"
        has_room = self._target.sign != "=" and self._target.limit != self._best
        return metric.percent < 100 if metric.percent else bool(is_bounded and has_room)

    def bound(self, n: int) -> float | None:
        estimate = self._method.estimate(self._clusters(n))
        return estimate.low if self._is_floor else estimate.high

    def shows(self, n: int) -> bool:
        bound = self.bound(n)
        # A percentile's bound is one of the values, so all that the count decides is whether there is one.
        return bound is not None and (bool(self._method.metric.percent) or self._target.is_met_by(bound))

    def _clusters(self, n: int) -> list[Cluster]:
        metric = self._method.metric
        if not (metric.is_macro or metric.measure == "kappa"):
            return [(self._best,)] * n
        sizes = {name: round(n * count / self._classes.total()) for name, count in self._classes.items()}
        return [((name, name),) for name, size in sizes.items() for _ in range(size)]
