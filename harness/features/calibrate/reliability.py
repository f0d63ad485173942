"""How far the evaluator can be trusted, said beside the metrics that it judged."""

from collections.abc import Callable, Iterator
from typing import Any, Literal

from pydantic import BaseModel

from harness.features.audit.damage import FaultKind
from harness.features.audit.findings import NOTE, Audit, Trials
from harness.features.calibrate.calibration import Agreement, calibrated
from harness.metrics.metric import Metric
from harness.plan.plan import Plan
from harness.report.section import Section
from harness.report.summary import CheckSummary, EvaluatorSummary
from harness.report.text import interval_text, number, percent
from harness.store.store import RunFacts, Store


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


class Reliability(Section):
    def start(self) -> None:
        self._record = evaluator_record(self.store, self.plan) if self.store else EvaluatorRecord()

    def summary(self, facts: RunFacts) -> dict[str, Any]:
        record = self._record
        known = EvaluatorSummary(
            is_measured=record.is_measured,
            is_same_model=record.is_same_model,
            audit=record.audit.outcome if record.audit else None,
            checks={name: _figures(check) for name, check in record.checks.items()},
        )
        return {"evaluator": known if self.plan.has_verdicts else None}

    def remarks(self, metric: Metric | None) -> Iterator[str]:
        words, record = self.words, self._record
        if metric:
            if metric.subject and metric.subject in record.checks and record.is_measured:
                yield self._of_check(metric.subject, metric)
            return
        if self.plan.prompt.judged_names and not record.is_measured:
            yield words("reliability.unmeasured" if self.plan.calls_evaluator else "reliability.unlabelled")
        in_metrics = {each.subject for each in self.plan.metrics}
        for name, check in record.checks.items():
            if check.is_measured and name not in in_metrics:
                yield words.labelled(name, self._of_check(name, None))

    def notes(self, facts: RunFacts) -> Iterator[str]:
        audit = self._record.audit
        if self._record.is_same_model:
            yield self.words("note.same_model", model=self.plan.settings.evaluator.model)
        if audit and audit.outcome != "pass":
            yield self.words(f"note.audit_{audit.outcome}", **audit.overall.model_dump())

    def _of_check(self, name: str, metric: Metric | None) -> str:
        words, check, audit = self.words, self._record.checks[name], self._record.audit
        said = list(self._labelled(check, check.labels, metric)) if check.labels else []
        said = said or [words("reliability.no_labels")]
        if audit and check.audit and check.audit.tried:
            said += [words("reliability.audit", **check.audit.model_dump()), *self._swayed(audit, name)]
        elif self.plan.calls_evaluator:
            said.append(words("reliability.no_audit"))
        return words.sentences(said)

    def _labelled(self, check: CheckRecord, labels: Agreement, metric: Metric | None) -> Iterator[str]:
        words = self.words
        shown: Callable[[float], str] = percent if check.kind == "rule" else lambda value: number(value, 2)
        yield words(
            "reliability.agreement",
            n=labels.n,
            share=percent(labels.agreement),
            interval=interval_text(labels.agreement_low, labels.agreement_high, percent, words),
            kappa=words("no_data") if labels.kappa is None else number(labels.kappa, 2),
        )
        if corrected := labels.corrected:
            interval = interval_text(corrected.low, corrected.high, shown, words)
            yield words(
                f"reliability.corrected_{check.kind}", value=shown(corrected.value), interval=interval
            )
            target = metric.target if metric and _is_the_mean(metric, check) else None
            if target and target.is_met_by(labels.evaluator_mean) and not target.is_met_by(corrected.value):
                yield words("reliability.would_miss")

    def _swayed(self, audit: Audit, name: str) -> Iterator[str]:
        for trick, sways in (("padding", audit.padding), ("plea", audit.plea)):
            if (sway := sways.get(name)) and sway.raised:
                yield self.words(f"reliability.{trick}", **sway.model_dump())


def _is_the_mean(metric: Metric, check: CheckRecord) -> bool:
    return metric.measure in ("judge", "mean") or (metric.measure, check.kind) == ("rate", "rule")


def _figures(check: CheckRecord) -> CheckSummary:
    labelled = {"n", "agreement", "kappa", "bias", "corrected"}
    return CheckSummary(
        **(check.labels.model_dump(include=labelled) if check.labels else {}),
        **(check.audit.model_dump(include={"tried", "caught"}) if check.audit else {}),
    )
