"""Holds the evaluator's verdicts against people's labels."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import fmean
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from harness.core.errors import Fault
from harness.core.result import Result
from harness.core.text import digest
from harness.core.values import dig
from harness.features.calibrate.labels import LEAST_SHARE, Labels, answer_hash, stored_labels
from harness.metrics.agreement import (
    confusion,
    corrected_mean,
    mean_bias,
    spearman,
    weighted_kappa,
)
from harness.metrics.intervals import Estimate, bounded_mean, rate
from harness.plan.judges import Judge
from harness.plan.plan import Plan
from harness.plan.prompts import EvaluatorPrompt
from harness.store.results import Results, stored_plan
from harness.store.store import Store
from harness.verdicts.judgement import by_member, levels_of

_MOST_DISAGREEMENTS = 10
_QUARTERS = (0, 0.25, 0.5, 0.75, 1)


class Interval(BaseModel, frozen=True):
    value: float
    low: float
    high: float


class Confusion(BaseModel, frozen=True):
    levels: tuple[int | float, ...]
    """A checklist's are quarters. A value between two levels counts under the nearer."""
    counts: tuple[tuple[int, ...], ...]
    """A row for each of the people's levels, and a column for each of the evaluator's."""


class Disagreement(BaseModel, frozen=True):
    id: str
    repeat: int
    human: int | float
    evaluator: int | float
    reason: str


class Agreement(BaseModel, frozen=True):
    """Of one rule, rubric or checklist. A rule that is kept counts as 1, and one that is broken as 0."""

    n: int
    """The rows that have both a label and a verdict."""
    agreement: float
    agreement_low: float | None
    agreement_high: float | None
    kappa: float | None
    """With quadratic weights."""
    spearman: float | None
    bias: float
    """The evaluator's score less the person's, on average. Above 0 is lenient."""
    evaluator_mean: float
    """Over the whole run."""
    labels_alone: Interval | None
    corrected: Interval | None
    """None with fewer than three labelled cases. It holds only for a random sample."""
    evaluator_rate: float | None = None
    """Of a rubric or checklist with a Pass: the share of the run's rows that reach it."""
    corrected_rate: Interval | None = None
    """The share that would reach it by people's labels."""
    confusion: Confusion
    disagreements: tuple[Disagreement, ...]
    members: tuple["Member", ...] = Field((), exclude_if=lambda members: not members)
    """A panel's, the closest to people first."""


class Member(BaseModel, frozen=True):
    name: str
    n: int
    agreement: float
    kappa: float | None
    spearman: float | None
    bias: float


class Calibration(BaseModel, frozen=True):
    """What `harness calibrate` finds, and `--json` prints."""

    format: Literal[1] = 1
    folder: str
    checks: dict[str, Agreement]
    sheet: str | None = None
    """The workbook that was written to be labelled."""
    sampled: tuple[str, ...] = ()
    """The ids in it."""
    changed_labels: int = 0
    """Earlier labels that the file replaced with another value."""
    warnings: tuple[Fault, ...] = ()


class Labelled(NamedTuple):
    """A verdict beside a person's label."""

    result: Result
    name: str
    is_share: bool
    human: float
    stated: float
    value: float
    """Weighted by probability, where the run's metrics are."""

    @property
    def agrees(self) -> bool:
        """A panel's mean goes to the nearer level."""
        return abs(self.human - self.stated) < (LEAST_SHARE if self.is_share else 0.5)

    @property
    def disagreement(self) -> Disagreement:
        fields = self.result.verdict.fields if self.result.verdict else {}
        reason = dig(fields, ("explanations", self.name)) or fields.get("reason")
        return Disagreement(
            id=self.result.case.id,
            repeat=self.result.repeat,
            human=self.human,
            evaluator=self.stated,
            reason=reason if isinstance(reason, str) else "",
        )


def beside_labels(result: Result, labels: Labels, prompt: EvaluatorPrompt) -> Iterator[Labelled]:
    """Each part of the row's verdict that has a label for this very answer."""
    for name, level in levels_of(result.verdict, prompt.scales).items():
        label, (low, high) = labels.get((result.case.id, result.repeat, name)), prompt.scales[name]
        if label and label.answer_hash == answer_hash(result) and low <= label.level <= high:
            is_share = any(each.name == name for each in prompt.checklists)
            yield Labelled(result, name, is_share, label.level, level, _value(result, name, level))


def _value(result: Result, name: str, stated: float) -> float:
    return result.verdict.expected.get(name, stated) if result.verdict else stated


def calibrated(store: Store, plan: Plan) -> dict[str, Agreement]:
    """For each check that has a label on a judged answer."""
    if not (labels := stored_labels(store)):
        return {}
    own, scales = stored_plan(store), plan.prompt.scales
    values = {name: Counter[float]() for name in scales}
    labelled = {name: list[Labelled]() for name in scales}
    passes = {name: Counter[tuple[bool, bool]]() for name in scales}
    for result in Results(store, own, None if plan.source == own.source else plan):
        levels = levels_of(result.verdict, scales)
        for name in scales:
            if (grade := result.grades.get(name)) and grade.passed is not None:
                passes[name][name in levels, grade.passed] += 1
        for name, level in levels.items():
            values[name][_value(result, name, level)] += 1
        for row in beside_labels(result, labels, plan.prompt):
            labelled[row.name].append(row)
    return {
        name: _agreement(name, rows, values[name], plan, own).model_copy(
            update=_rates(name, rows, passes[name], plan, own.settings.repeats)
        )
        for name, rows in labelled.items()
        if rows
    }


def _rates(
    name: str, rows: list[Labelled], passes: Counter[tuple[bool, bool]], plan: Plan, repeats: int
) -> dict[str, Any]:
    """`passes` counts the run's rows by whether the evaluator judged them, and whether they passed."""
    bars: dict[str, float | None] = {each.name: each.pass_level for each in plan.prompt.rubrics}
    bars |= {each.name: each.pass_share for each in plan.prompt.checklists}
    verdicts = Counter[float]({0: passes[True, False], 1: passes[True, True]})
    if (bar := bars.get(name)) is None or not verdicts.total():
        return {}
    least = bar - 1e-9
    means = [
        (fmean(row.human >= least for row in case), fmean(row.stated >= least for row in case))
        for case in _by_case(rows)
    ]
    # Code fails a row that lacks the field with a checklist's items, whatever people would say.
    judged = verdicts.total() / passes.total()
    corrected = corrected_mean(means, verdicts, (0, 1), repeats).through(lambda share: share * judged)
    return {"evaluator_rate": verdicts[1] / passes.total(), "corrected_rate": _interval(corrected)}


def _by_case(rows: list[Labelled]) -> list[list[Labelled]]:
    """The repeats of a case are not separate draws."""
    return [list(case) for _, case in groupby(rows, lambda row: row.result.case.id)]


def _agreement(name: str, rows: list[Labelled], values: Counter[float], plan: Plan, own: Plan) -> Agreement:
    scale = plan.prompt.scales[name]
    levels = _QUARTERS if rows[0].is_share else tuple(range(scale[0], scale[1] + 1))

    def cell(row: Labelled) -> tuple[float, float]:
        """Halfway between two levels is no agreement with either."""
        human = min(levels, key=lambda level: abs(level - row.human))
        nearest = min(levels, key=lambda level: (abs(level - row.stated), level == human))
        return human, human if row.agrees else nearest

    by_case = _by_case(rows)
    means = [(fmean(r.human for r in case), fmean(r.value for r in case)) for case in by_case]
    exact = rate([tuple(row.agrees for row in case) for case in by_case])
    pairs = [(row.human, row.value) for row in rows]
    differing = [row for row in rows if not row.agrees]
    differing.sort(key=lambda row: -abs(row.human - row.stated))
    return Agreement(
        n=len(pairs),
        agreement=exact.value or 0.0,
        agreement_low=exact.low,
        agreement_high=exact.high,
        kappa=weighted_kappa(pairs),
        spearman=spearman(pairs),
        bias=mean_bias(pairs),
        evaluator_mean=fmean(values, values.values()),
        labels_alone=_interval(bounded_mean([(human,) for human, _ in means], scale)),
        corrected=_interval(corrected_mean(means, values, scale, own.settings.repeats)),
        confusion=Confusion(levels=levels, counts=confusion(list(map(cell, rows)), levels)),
        disagreements=tuple(row.disagreement for row in differing[:_MOST_DISAGREEMENTS]),
        members=_ranked(name, rows, own.judges) if own.settings.evaluator.panel else (),
    )


def _ranked(name: str, rows: list[Labelled], judges: Sequence[Judge]) -> tuple[Member, ...]:
    """By kappa, which counts a bias against a member as well as a wrong order."""
    seen: dict[str, list[Labelled]] = {}
    for row in rows:
        for member, verdict in by_member(row.result.verdicts, judges).items():
            if (level := verdict.stated(name)) is not None:
                seen.setdefault(member, []).append(
                    row._replace(stated=level, value=verdict.expected.get(name, level))
                )
    members = [
        Member(
            name=member,
            n=len(pairs := [(row.human, row.value) for row in own]),
            agreement=fmean(row.agrees for row in own),
            kappa=weighted_kappa(pairs),
            spearman=spearman(pairs),
            bias=mean_bias(pairs),
        )
        for member, own in seen.items()
    ]
    return tuple(
        sorted(members, key=lambda each: (-(1 if each.kappa is None else each.kappa), -each.agreement))
    )


def _interval(estimate: Estimate) -> Interval | None:
    return None if None in estimate else Interval(**estimate._asdict())


def drawn_rows(store: Store, plan: Plan, size: int) -> list[Result]:
    """In an order that only the ids decide, so the top of a half-done sheet is a random sample too."""
    return heapq.nsmallest(size, _unlabelled(store, plan), key=_lot)


def _unlabelled(store: Store, plan: Plan) -> Iterator[Result]:
    """One judged repeat of each case that lacks a label."""
    results, scales, labels = Results(store, plan), plan.prompt.scales, stored_labels(store)
    for stored in store.cases():
        judged = [result for result in results.of(stored) if levels_of(result.verdict, scales)]
        asked = {name for result in judged for name in levels_of(result.verdict, scales)}
        is_done = all(any((r.case.id, r.repeat, name) in labels for r in judged) for name in asked)
        if judged and not is_done:
            yield judged[0]


def _lot(result: Result) -> str:
    return digest(f"label {result.case.id}")
