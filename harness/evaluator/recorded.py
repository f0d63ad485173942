"""Answers and verdicts that a dataset already holds."""

from harness.core.calls import Failure, Reply
from harness.core.case import Case
from harness.plan.checks.engine import Computed, compute
from harness.plan.plan import Plan, Role


def recorded_outcome(plan: Plan, role: Role, case: Case) -> Reply | Failure | None:
    """None where the plan records nothing for this role."""
    if not (recorded := plan.connection(role).recorded):
        return None
    if check := plan.recorded_ok.get(role):
        outcome = compute(check, {"metadata": case.metadata})
        if not (isinstance(outcome, Computed) and outcome.value):
            return Failure(
                code="CALL_FAILED", message=f"the recorded call failed: `{check.text}` is not true."
            )
    if not (text := case.recorded.get(recorded.column, "")).strip():
        return Failure(code="CALL_FAILED", message=f'the column "{recorded.column}" is blank.')
    return Reply(text=text)
