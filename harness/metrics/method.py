"""Which statistic and which interval a metric gets."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from harness.metrics import classes, intervals
from harness.metrics.correlation import correlation
from harness.metrics.intervals import Estimate, Scale
from harness.metrics.metric import Metric
from harness.metrics.observation import Cluster
from harness.metrics.observe import row_quantity
from harness.plan.plan import Plan

CORRELATIONS = ("pearson", "spearman", "kendall")


@dataclass(frozen=True)
class Method:
    metric: Metric
    is_rate: bool
    """Whether the value is the plain share of its units that are true."""
    scale: Scale | None
    is_expense: bool
    """Latency or cost."""

    @classmethod
    def of(cls, plan: Plan, metric: Metric, *, is_yes_no: bool) -> "Method":
        """Only its values tell whether a Check or a verdict's field is yes or no."""
        is_rate = is_yes_no and metric.measure in ("mean", "judge")
        is_rate |= metric.signature.is_rate and not metric.is_macro and metric.measure != "f1"
        return cls(metric, is_rate, _scale(plan, metric), row_quantity(plan, metric) in ("latency", "cost"))

    @property
    def is_approximate(self) -> bool:
        if self.metric.measure in ("mean", "judge"):
            return not (self.is_rate or self.scale)
        return self.metric.is_macro or self.metric.measure in ("rmse", "pearson")

    def estimate(self, clusters: Sequence[Cluster]) -> Estimate:
        clusters = [cluster for cluster in clusters if cluster]
        measure = self.metric.measure
        if not clusters:
            return Estimate()
        if self.is_rate:
            return intervals.rate(clusters)
        if self.metric.is_macro:
            return classes.macro(clusters, measure)
        if measure in CORRELATIONS:
            return correlation(clusters, measure)
        if self.metric.percent is not None:
            return intervals.percentile(clusters, self.metric.percent / 100)
        match measure:
            case "kappa":
                return classes.kappa(clusters)
            case "f1":
                return intervals.rate(clusters).through(lambda overlap: 2 * overlap / (1 + overlap))
            case "mae":
                return intervals.mean_error(clusters)
            case "rmse":
                return intervals.mean_error(clusters).through(math.sqrt)
        return self._mean(clusters)

    def _mean(self, clusters: Sequence[Cluster]) -> Estimate:
        if self.scale:
            return intervals.bounded_mean(clusters, self.scale)
        estimate = intervals.unbounded_mean(clusters)
        return estimate.through(lambda number: max(0.0, number)) if self.is_expense else estimate


def _scale(plan: Plan, metric: Metric) -> Scale | None:
    for rubric in plan.prompt.rubrics:
        if rubric.name == metric.subject:
            return rubric.scale
    gives_credit = any(rule.name == metric.subject and rule.gives_credit for rule in plan.prompt.rules)
    return (0, 1) if gives_credit or row_quantity(plan, metric) == "score" else None
