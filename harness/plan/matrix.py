"""`matrix:` makes several variants of one plan, and `rank_by` says what they are ranked by."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

from harness.core.errors import BadInput, Faults, suggestion
from harness.core.text import fold
from harness.core.values import split_path
from harness.metrics.metric import Metric
from harness.plan.metric_table import metric_of
from harness.plan.plan import Plan
from harness.plan.source import MATRIX, PlanSource

MOST_VARIANTS = 64
_SHARED = ("budget", "concurrency", "batch", "cluster", "language", "rank_by", MATRIX)
_PASS_RATE = {"en": "Pass rate", "zh": "通过率"}


def variants(source: PlanSource) -> list[PlanSource]:
    """Every combination. A key that is also overridden does not vary. Raises BadInput."""
    front = source.unexpanded()
    matrix = front.values.get(MATRIX) or {}
    if not isinstance(matrix, dict):
        raise BadInput.at(
            front.where(MATRIX), "matrix must be lines of `KEY: [VALUE, VALUE]`, indented below it."
        )
    lists = {
        key: values
        for key, values in _flat(matrix, "")
        if not any(f"{key}.".startswith(f"{given}.") for given in source.overrides)
    }
    for key, values in lists.items():
        where = front.where(MATRIX, *split_path(key))
        if key.partition(".")[0] in _SHARED:
            raise BadInput.at(where, "all variants share {key}. Set it outside the matrix.", key)
        if not (isinstance(values, list | tuple) and values):
            raise BadInput.at(
                where, "the matrix must list the values of {key}, as in `{key}: [one, two]`.", key
            )
    if (count := math.prod(map(len, lists.values()))) > MOST_VARIANTS:
        raise BadInput.at(
            front.where(MATRIX),
            "this makes {count} variants, and {most_variants} is the most. List fewer.",
            count,
            MOST_VARIANTS,
        )
    return [source.variant(dict(zip(lists, values, strict=True))) for values in product(*lists.values())]


def _flat(matrix: dict[Any, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    """Keys may be nested, as elsewhere in a plan."""
    for key, values in matrix.items():
        if isinstance(values, dict) and values:
            yield from _flat(values, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", values


def ranking_metric(plan: Plan, name: str | None = None) -> Metric:
    """By its name or its measure. Without one, the plan's `rank_by`. Raises BadInput."""
    where = "--rank-by" if name else plan.front.where("rank_by")
    pass_rate = metric_of("pass_rate()", _PASS_RATE[plan.language])
    if not (name := name or plan.settings.rank_by):
        return pass_rate
    known = [*plan.metrics, pass_rate]
    spellings = {fold(text): pass_rate for text in (*_PASS_RATE.values(), pass_rate.measure)}
    spellings |= {fold(each.text): each for each in known} | {fold(m.name): m for m in plan.metrics}
    if not (metric := spellings.get(fold(name))):
        advice = suggestion(name, (each.name for each in known))
        raise BadInput.at(where, 'there is no metric "{name}" to rank by.{advice}', name, advice)
    if metric.is_higher_better is None:
        raise BadInput.at(
            where,
            'nothing says whether more of "{name}" is better. Give it a target, such as <= 50.',
            metric.name,
        )
    return metric


def check_experiment(plan: Plan, faults: Faults) -> None:
    for key in ("batch", "cluster") if plan.source.varied else ():
        if getattr(plan.settings, key):
            faults.error(
                plan.front.where(key),
                "a matrix cannot use `{key}`, as its variants go through the cases in step in one process. "
                "Run each variant with --set, then: harness compare A B C",
                key,
            )
    agent = plan.settings.agent
    unused = ("agent.prompt", "agent") if "callable" in agent.kinds else ("agent.prompt",)
    for key in unused if "model" not in agent.kinds else ():
        if key in plan.source.varied:
            faults.warn(
                plan.front.where(*split_path(key)),
                "the matrix varies {key}, which this agent is never given, so a gap is not due to it.",
                key,
            )
    try:
        ranking_metric(plan)
    except BadInput as bad:
        faults.add(bad)
