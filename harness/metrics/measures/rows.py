"""What needs no ground truth: a row's format and outcome, its rules, rubrics and verdict, its expense."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from harness.core.language import msg
from harness.core.result import Grade, Result
from harness.core.values import Field, as_boolean, as_number, dig
from harness.metrics.intervals import Estimate, bounded_mean, interpolated, percentile, rate, unbounded_mean
from harness.metrics.measures import Array, Average, Statistic
from harness.metrics.metric import LEFT_OUT, Cluster, Observation, Signature, of_values


class FormatCompliance(Average):
    name = "format_compliance"
    description = "The share of answers that parse as they stand."
    signature = Signature(level="L1", is_rate=True)

    def of_row(self, result: Result) -> Observation:
        return LEFT_OUT if result.is_well_formed is None else of_values([result.is_well_formed])


class FieldCompleteness(Average):
    name = "field_completeness"
    description = "The share that have every required field."
    signature = Signature(level="L1", is_rate=True)

    def of_row(self, result: Result) -> Observation:
        return LEFT_OUT if result.is_complete is None else of_values([result.is_complete])


class _Named(Average):
    """Of a rule, a rubric, a verdict's field, or the row's own score, latency or cost."""

    is_higher_better: ClassVar[bool | None] = None

    def of_row(self, result: Result) -> Observation:
        metric = self.metric
        if metric.field and metric.field.is_of_verdict(result.skipped):
            return LEFT_OUT
        if metric.field:
            return of_values([self._of_value(value) for value in _verdict_values(metric.field, result)])
        if grade := result.grades.get(metric.subject or ""):
            return of_values([self._of_grade(grade)])
        if metric.quantity == "score":
            return of_values([result.score])
        return of_values([getattr(result.answer, metric.quantity, None)]) if metric.quantity else LEFT_OUT

    def _of_value(self, value: Any) -> float | None:
        yes = as_boolean(value)
        return as_number(value) if yes is None else yes

    def _of_grade(self, grade: Grade) -> float | None:
        return self._of_value(grade.value)


class Rate(_Named):
    name = "rate"
    description = (
        "The share of rows that pass a rule, rubric or checklist, or in which a verdict's field is true."
    )
    signature = Signature(level="L3", required=("name",), is_rate=True)

    def _of_value(self, value: Any) -> bool | None:
        return as_boolean(value)

    def _of_grade(self, grade: Grade) -> bool | None:
        return as_boolean(grade.value) if grade.passed is None else grade.passed


class Mean(_Named):
    name = "mean"
    description = "The mean of a checklist, a numeric Check, a verdict's field, `score`, `latency` or `cost`."
    signature = Signature(level="L3", required=("name",))

    @property
    def is_rate(self) -> bool:
        return self.is_yes_no

    @property
    def is_approximate(self) -> bool:
        return not self.value_range

    def interval(self, clusters: Sequence[Cluster]) -> Estimate:
        if self.is_rate:
            return rate(clusters)
        if self.metric.scale:
            return bounded_mean(clusters, self.metric.scale)
        estimate = unbounded_mean(clusters)
        return estimate.through(lambda number: max(0.0, number)) if self.metric.is_expense else estimate


class Judge(Mean):
    name = "judge"
    description = "A rubric's mean level. Its target is on the rubric's scale."
    signature = Signature(level="L2", required=("name",), needs_rubric=True)
    is_higher_better = True


class Percentile(_Named):
    name = "percentile"
    description = "A percentile of the same, as in `percentile(latency, 95)`."
    signature = Signature(level="L3", required=("name", "percent"))
    is_smooth = False

    @classmethod
    def parse(cls, arguments: Mapping[str, str]) -> dict[str, Any]:
        percent = as_number(arguments["percent"].rstrip("%％"))
        if percent is None or not 1 <= percent <= 100:
            raise ValueError(msg("a percentile is a number from 1 to 100, as in percentile(latency, 95)."))
        return {"percent": percent}

    @property
    def _share(self) -> float:
        return (self.metric.percent or 0) / 100

    def interval(self, clusters: Sequence[Cluster]) -> Estimate:
        return percentile(clusters, self._share)

    def statistic(self, units: Sequence[Any]) -> Statistic:
        import numpy as np

        values = np.array(units, dtype=float)
        order = np.argsort(values)

        def of_resamples(counts: Array) -> Array:
            so_far = counts[:, order].cumsum(1)
            n = so_far[:, -1]
            found = interpolated(
                lambda rank: values[order][(so_far > rank[:, None]).argmax(1)], n, self._share
            )
            return np.where(n > 0, found, np.nan)

        return of_resamples

    def faultless_units(self, best: float, classes: Counter[str]) -> Counter[Any]:
        return Counter([best])


class PassRate(Average):
    name = "pass_rate"
    description = "The share of measured rows that passed."
    signature = Signature(level="L3", is_rate=True)

    def of_row(self, result: Result) -> Observation:
        return of_values([result.status == "passed" if result.is_measured else None])


def _verdict_values(field: Field, result: Result) -> list[Any]:
    found = dig(result.verdict and result.verdict.fields, field.keys)
    if not isinstance(found, list):
        return [found if field.paired_by is None else None]
    inner = [dig(element, field.element_keys) for element in found]
    return [value for each in inner for value in (each if isinstance(each, list) else [each])]
