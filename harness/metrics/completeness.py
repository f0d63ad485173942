"""Whether enough of a run was measured for its outcome to stand."""

import math
from collections.abc import Mapping

from harness.core.result import Status
from harness.plan.plan import Plan


def has_too_many_unmeasured(plan: Plan, unmeasured: int, total: int) -> bool:
    allowed = plan.settings.max_unmeasured * total
    return unmeasured > allowed and not math.isclose(unmeasured, allowed)


def is_incomplete(plan: Plan, rows: Mapping[Status, int]) -> bool:
    unmeasured = rows.get("agent_error", 0) + rows.get("evaluator_error", 0)
    return bool(rows.get("pending")) or has_too_many_unmeasured(plan, unmeasured, sum(rows.values()))
