"""Whether enough of a run was measured for its outcome to stand."""

import math
from collections.abc import Mapping

from harness.core.result import Status
from harness.plan.plan import Plan
from harness.store.store import RunFacts


def has_too_many_unmeasured(plan: Plan, rows: Mapping[Status, int]) -> bool:
    unmeasured = rows.get("agent_error", 0) + rows.get("evaluator_error", 0)
    allowed = plan.settings.max_unmeasured * sum(rows.values())
    return unmeasured > allowed and not math.isclose(unmeasured, allowed)


def is_incomplete(plan: Plan, facts: RunFacts, rows: Mapping[Status, int]) -> bool:
    return bool(facts.stopped or rows.get("pending")) or has_too_many_unmeasured(plan, rows)
