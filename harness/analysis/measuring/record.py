"""All that is known of a run's evaluator, for its reports."""

from typing import Literal

from pydantic import BaseModel

from harness.analysis.measuring.audit import NOTE, Audit, Trials
from harness.analysis.measuring.calibration import Agreement, calibrated
from harness.evaluator.damage import FaultKind
from harness.plan.plan import Plan
from harness.store.store import Store


class CheckRecord(BaseModel, frozen=True):
    """Of one judged rule or rubric."""

    kind: Literal["rule", "rubric"]
    """A rule's means are shares, from 0 to 1."""
    labels: Agreement | None = None
    """None until someone has labelled a row."""
    faults: dict[FaultKind, Trials] | None = None
    """None until the run is audited."""

    @property
    def audit(self) -> Trials | None:
        """Over all kinds of fault."""
        return None if self.faults is None else Trials.total(self.faults.values())

    @property
    def is_measured(self) -> bool:
        return bool(self.labels or (self.audit and self.audit.tried))


class EvaluatorRecord(BaseModel, frozen=True):
    checks: dict[str, CheckRecord] = {}
    """Every judged rule and rubric, measured or not."""
    audit: Audit | None = None
    is_same_model: bool = False
    """Whether the evaluator judges its own model's answers."""

    @property
    def is_measured(self) -> bool:
        return any(check.is_measured for check in self.checks.values())


def evaluator_record(store: Store, plan: Plan) -> EvaluatorRecord:
    """Calls nothing. It reads the run's rows only if some are labelled."""
    agreements = calibrated(store, plan)
    audit = Audit.model_validate(note) if (note := store.note(NOTE)) else None
    rubrics = {rubric.name for rubric in plan.prompt.rubrics}
    checks = {
        name: CheckRecord(
            kind="rubric" if name in rubrics else "rule",
            labels=agreements.get(name),
            faults=audit.faults_of(name) if audit else None,
        )
        for name in plan.prompt.judged_names
    }
    agent, evaluator = plan.settings.agent, plan.settings.evaluator
    is_same = plan.calls_evaluator and bool(agent.model) and agent.model_name == evaluator.model_name
    return EvaluatorRecord(checks=checks, audit=audit, is_same_model=is_same)
