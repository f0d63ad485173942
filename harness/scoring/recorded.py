"""Answers and verdicts that a dataset already holds."""

from functools import cached_property

from harness.agents.trace import traced
from harness.checks.engine import Computed, compute
from harness.checks.syntax import Check
from harness.core.calls import CallError, Failure, Reply
from harness.core.case import Case
from harness.core.language import msg
from harness.core.strict_json import to_json
from harness.core.text import shorten
from harness.core.values import dig, distinct
from harness.plan.plan import Plan, Role
from harness.plan.prompts import Schema
from harness.scoring.grades import platform_rules
from harness.verdicts.shape import Lengths, VerdictShape


class PlatformShape(VerdictShape):
    """The verdict of a platform that keeps the answers, and so must report L1 and the Checks too."""

    is_exported = True

    def __init__(
        self,
        plan: Plan,
        lengths: Lengths = (),
        skipped: frozenset[str] = frozenset(),
        *,
        explains: bool = False,
    ) -> None:
        super().__init__(plan, lengths, skipped)
        self._may_be_null = [name for name in self.judged if name in plan.prompt.whens]
        self._reported: dict[str, Schema] = {
            path[0]: {"type": ["boolean", "null"]} for path in plan.l1_paths.values() if len(path) == 1
        }
        for rule in platform_rules(plan.prompt):
            self._reported[rule.name] = {"type": ["boolean", "number", "null"]}
        self.scored = distinct([*self.scored, *((name,) for name in self._reported)])

    @cached_property
    def schema(self) -> Schema:
        schema = super().schema
        own = schema["properties"]
        nullable = {name: own[name] | {"type": [own[name]["type"], "null"]} for name in self._may_be_null}
        return schema | {"properties": self._reported | own | nullable}


def recorded_outcome(plan: Plan, role: Role, case: Case) -> Reply | Failure | None:
    """None where the plan records nothing for this role."""
    if not (recorded := plan.connection(role).recorded):
        return None
    if check := plan.recorded_ok.get(role):
        outcome = compute(check, {"metadata": case.metadata})
        if not (isinstance(outcome, Computed) and outcome.value):
            return Failure(code="CALL_FAILED", message=_why_not_ok(check, case))
    if not (text := case.recorded.get(recorded.column, "")).strip():
        return Failure(code="CALL_FAILED", message=msg('the column "{column}" is blank.', recorded.column))
    try:
        return traced(Reply(text=text)) if role == "agent" and plan.settings.agent.trace else Reply(text=text)
    except CallError as error:
        return error.failure


def _why_not_ok(check: Check, case: Case) -> str:
    cells = {".".join(keys): dig(case.metadata, keys) for _, *keys in check.paths if keys}
    held = [f"{name} is {'blank' if v is None else shorten(to_json(v), 120)}" for name, v in cells.items()]
    return f"{', '.join(held) or 'the row failed'} (ok: {check.text})."
