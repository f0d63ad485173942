"""Which way is better."""

from harness.metrics.metric import Bound, Metric
from harness.plan.plan import Plan


def is_higher_better(metric: Metric, plan: Plan | None = None) -> bool | None:
    """None where nothing says, as for a mean length. The plan adds what its rubrics and rules say."""
    if metric.measure not in ("rate", "mean", "percentile"):
        return metric.measure not in ("mae", "rmse")
    if (wanted := _wants_higher(metric.target)) is not None:
        return wanted
    if metric.subject is None:  # a verdict's field could as well be `toxic` as `helpful`
        return None
    if metric.measure == "rate":
        return True
    if plan and any(rubric.name == metric.subject for rubric in plan.prompt.rubrics):
        return True
    for rule in plan.prompt.rules if plan else ():
        if rule.name == metric.subject:
            return True if rule.gives_credit or not rule.check else _wants_higher(rule.bound)
    return {"score": True, "latency": False, "cost": False}.get(metric.subject)


def _wants_higher(bound: Bound | None) -> bool | None:
    if bound is None:
        return None
    if bound.sign == "=":
        return {0.0: False, 1.0: True}.get(bound.limit)
    return bound.sign.startswith(">")
