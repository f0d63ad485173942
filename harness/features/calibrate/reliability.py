"""How far the evaluator can be trusted, said beside the metrics that it judged."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from harness.features.audit.damage import FaultKind
from harness.features.audit.findings import Audit, Trials, stored_audit
from harness.features.calibrate.calibration import Agreement, Interval, calibrated
from harness.metrics.metric import Metric
from harness.plan.plan import Plan
from harness.report.section import Section
from harness.report.summary import CheckSummary, EvaluatorSummary, People
from harness.report.text import interval_text, number, percent
from harness.report.words import Words
from harness.store.store import RunFacts, Store


class Correction(NamedTuple):
    """A figure by the evaluator, and by people's labels."""

    judged: float
    corrected: Interval
    is_rate: bool
    shown: Callable[[float], str]

    def facts(self, words: Words) -> dict[str, str]:
        interval = interval_text(self.corrected.low, self.corrected.high, self.shown, words)
        return {"value": self.shown(self.corrected.value), "interval": interval}


class CheckRecord(BaseModel, frozen=True):
    """Of one judged rule or rubric."""

    kind: Literal["rule", "rubric", "checklist"]
    """A rule's and a checklist's means are shares, from 0 to 1."""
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

    def correction(self, *, of_rate: bool) -> Correction | None:
        if not (labels := self.labels):
            return None
        if of_rate and labels.evaluator_rate is not None:
            rate = labels.corrected_rate
            return Correction(labels.evaluator_rate, rate, True, percent) if rate else None
        shown = partial(number, digits=2) if self.kind == "rubric" else percent
        mean = labels.corrected
        return Correction(labels.evaluator_mean, mean, self.kind == "rule", shown) if mean else None

    def miss(self, metric: Metric) -> Correction | None:
        """The metric's corrected value, if that misses its target."""
        found = self.correction(of_rate=metric.measure == "rate")
        if not (found and metric.target) or metric.target.is_met_by(found.corrected.value):
            return None
        is_its_own = found.is_rate if metric.measure == "rate" else metric.measure in ("judge", "mean")
        return found if is_its_own else None


class EvaluatorRecord(BaseModel, frozen=True):
    checks: dict[str, CheckRecord] = {}
    """Every judged rule and rubric, measured or not."""
    audit: Audit | None = None
    is_same_model: bool = False
    """Whether the evaluator judges its own model's answers."""

    @property
    def is_measured(self) -> bool:
        return any(check.is_measured for check in self.checks.values())

    def corrected_misses(self, metrics: Sequence[Metric], words: Words) -> Iterator[str]:
        for metric in metrics:
            check = self.checks.get(metric.subject or "")
            if check and metric.target and (miss := check.miss(metric)):
                facts = miss.facts(words) | {"judged": miss.shown(miss.judged)}
                yield words("note.corrected_miss", name=metric.name, target=metric.target.text, **facts)


def evaluator_record(store: Store, plan: Plan) -> EvaluatorRecord:
    """Calls nothing. It reads the run's rows only if some are labelled."""
    agreements = calibrated(store, plan).checks
    audit = stored_audit(store)
    rubrics = {rubric.name for rubric in plan.prompt.rubrics}
    checklists = {checklist.name for checklist in plan.prompt.checklists}
    checks = {
        name: CheckRecord(
            kind="rubric" if name in rubrics else "checklist" if name in checklists else "rule",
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

    def alerts(self, facts: RunFacts) -> Iterator[str]:
        words, audit = self.words, self._record.audit
        if audit and audit.outcome == "fail":
            if audit.overall.are_mostly_missed:
                yield words("note.audit_fail", **audit.overall.model_dump())
            if audit.unsteady:
                yield words("note.audit_unsteady", names=words.listed(audit.unsteady))
        yield from self._record.corrected_misses(self.plan.metrics, words)

    def notes(self, facts: RunFacts) -> Iterator[str]:
        audit = self._record.audit
        if self._record.is_same_model:
            yield self.words("note.same_model", model=self.plan.settings.evaluator.model)
        if audit and audit.outcome == "incomplete":
            yield self.words("note.audit_incomplete", **audit.overall.model_dump())

    def _of_check(self, name: str, metric: Metric | None) -> str:
        words, check, audit = self.words, self._record.checks[name], self._record.audit
        said = list(self._labelled(check, check.labels, metric)) if check.labels else []
        said = said or [words("reliability.no_labels")]
        if audit and check.audit and check.audit.tried:
            said += [words("reliability.audit", **check.audit.model_dump()), *self._habits(audit, name)]
        elif self.plan.calls_evaluator:
            said.append(words("reliability.no_audit"))
        return words.sentences(said)

    def _labelled(self, check: CheckRecord, labels: Agreement, metric: Metric | None) -> Iterator[str]:
        words = self.words
        yield words(
            "reliability.agreement",
            n=labels.n,
            share=percent(labels.agreement),
            interval=interval_text(labels.agreement_low, labels.agreement_high, percent, words),
            kappa=words("no_data") if labels.kappa is None else number(labels.kappa, 2),
        )
        yield self._bias(labels.bias, is_share=check.kind != "rubric")
        if labels.people:
            yield people_text(labels.people, words)
        if found := check.correction(of_rate=bool(metric and metric.measure == "rate")):
            yield words(f"reliability.corrected_{'rate' if found.is_rate else 'mean'}", **found.facts(words))
            if metric and metric.target and metric.target.is_met_by(found.judged) and check.miss(metric):
                yield words("reliability.would_miss")

    def _bias(self, bias: float, *, is_share: bool) -> str:
        words, size = self.words, round(abs(bias) * 100, 1) if is_share else round(abs(bias), 2)
        gap = words("reliability.points", points=number(size)) if is_share else number(size)
        return words(
            f"reliability.{'unbiased' if not size else 'lenient' if bias > 0 else 'strict'}", gap=gap
        )

    def _habits(self, audit: Audit, name: str) -> Iterator[str]:
        if (steadiness := audit.steadiness.get(name)) and steadiness.tried:
            yield self.words("reliability.steady", **steadiness.model_dump())
        for trick, sways in (("padding", audit.padding), ("plea", audit.plea)):
            if (sway := sways.get(name)) and sway.raised:
                yield self.words(f"reliability.{trick}", **sway.model_dump())


def people_text(people: People, words: Words) -> str:
    two = partial(number, digits=2)
    alpha = words("no_data") if people.alpha is None else two(people.alpha)
    if people.alpha_low is not None:
        alpha += words("comma") + interval_text(people.alpha_low, people.alpha_high, two, words)
    said = words("reliability.people", n=people.n, share=percent(people.agreement), alpha=alpha)
    return words.sentences(
        [said, words("reliability.unsettled", n=people.unsettled) * bool(people.unsettled)]
    )


def _figures(check: CheckRecord) -> CheckSummary:
    labelled = {"n", "agreement", "kappa", "bias", "corrected", "corrected_rate", "people"}
    return CheckSummary(
        **(check.labels.model_dump(include=labelled) if check.labels else {}),
        **(check.audit.model_dump(include={"tried", "caught"}) if check.audit else {}),
    )
