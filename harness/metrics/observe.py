"""Reads a metric's units from a Result."""

from typing import Any

from harness.core.result import Grade, Result
from harness.core.values import Field, as_boolean, as_number, dig
from harness.metrics.against_truth import observe_pairs
from harness.metrics.metric import Metric
from harness.metrics.observation import LACKING, LEFT_OUT, Observation, of_values
from harness.plan.plan import Plan


def observe(plan: Plan, metric: Metric, result: Result) -> Observation:
    if result.status in ("agent_error", "pending"):
        return LEFT_OUT
    if metric.field and metric.truth:
        pairs = result.pairs.get((metric.field, metric.truth))
        return LACKING if pairs is None else observe_pairs(metric, pairs)
    if metric.field:
        read = as_boolean if metric.measure == "rate" else _quantity
        return of_values([read(value) for value in _verdict_values(metric.field, result)])
    if metric.subject is None:
        return _of_row(metric.measure, result)
    if mark := result.grades.get(metric.subject):
        return of_values([_passed(mark) if metric.measure == "rate" else _quantity(mark.value)])
    if quantity := row_quantity(plan, metric):
        return of_values([result.score if quantity == "score" else getattr(result.answer, quantity, None)])
    return LEFT_OUT


def row_quantity(plan: Plan, metric: Metric) -> str | None:
    """`score`, `latency` or `cost`, unless a rule or rubric has taken that name."""
    prompt = plan.prompt
    is_mark = any(rule.name == metric.subject for rule in prompt.rules) or any(
        rubric.name == metric.subject for rubric in prompt.rubrics
    )
    return None if is_mark else metric.subject


def _of_row(measure: str, result: Result) -> Observation:
    if measure == "pass_rate":
        return of_values([result.status == "passed" if result.is_measured else None])
    holds = result.is_well_formed if measure == "format_compliance" else result.is_complete
    return LEFT_OUT if holds is None else of_values([holds])


def _verdict_values(field: Field, result: Result) -> list[Any]:
    found = dig(result.verdict and result.verdict.fields, field.keys)
    if not isinstance(found, list):
        return [found if field.paired_by is None else None]
    inner = [dig(element, field.element_keys) for element in found]
    return [value for each in inner for value in (each if isinstance(each, list) else [each])]


def _passed(mark: Grade) -> bool | None:
    return as_boolean(mark.value) if mark.passed is None else mark.passed


def _quantity(value: Any) -> float | None:
    yes = as_boolean(value)
    return as_number(value) if yes is None else yes
