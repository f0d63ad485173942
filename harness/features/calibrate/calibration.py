"""Holds the evaluator's verdicts against people's labels."""

import heapq
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

from pydantic import BaseModel

from harness.core.errors import Fault
from harness.core.result import Result
from harness.core.text import digest
from harness.core.values import dig
from harness.features.calibrate.labels import answer_hash, stored_labels
from harness.metrics.agreement import (
    confusion,
    corrected_mean,
    exact_agreement,
    mean_bias,
    spearman,
    weighted_kappa,
)
from harness.metrics.intervals import Estimate, bounded_mean
from harness.plan.plan import Plan
from harness.store.results import Results, stored_plan
from harness.store.store import Store
from harness.verdicts.judgement import levels_of, scales_of

_MOST_DISAGREEMENTS = 10


class Interval(BaseModel, frozen=True):
    value: float
    low: float
    high: float


class Confusion(BaseModel, frozen=True):
    levels: tuple[int, ...]
    counts: tuple[tuple[int, ...], ...]
    """A row for each of the people's levels, and a column for each of the evaluator's."""


class Disagreement(BaseModel, frozen=True):
    id: str
    repeat: int
    human: int
    evaluator: int
    reason: str


class Agreement(BaseModel, frozen=True):
    """Of one rule or rubric. A rule that is kept counts as 1, and one that is broken as 0."""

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
    confusion: Confusion
    disagreements: tuple[Disagreement, ...]


class Calibration(BaseModel, frozen=True):
    """What `harness calibrate` finds, and `--json` prints."""

    format: Literal[1] = 1
    folder: str
    checks: dict[str, Agreement]
    sheet: str | None = None
    """The workbook that was written to be labelled."""
    sampled: tuple[str, ...] = ()
    """The ids in it."""
    warnings: tuple[Fault, ...] = ()


@dataclass
class _Gathered:
    verdicts: Counter[int] = field(default_factory=Counter)
    labelled: list[Disagreement] = field(default_factory=list)


def calibrated(store: Store, plan: Plan) -> dict[str, Agreement]:
    """For each check that has a label on a judged answer."""
    if not (labels := stored_labels(store)):
        return {}
    own, scales = stored_plan(store), scales_of(plan.prompt)
    gathered = {name: _Gathered() for name in scales}
    for result in Results(store, own, None if plan.source == own.source else plan):
        for name, level in levels_of(result.verdict, scales).items():
            gathered[name].verdicts[level] += 1
            label = labels.get((result.case.id, result.repeat, name))
            low, high = scales[name]
            if label and label.answer_hash == answer_hash(result) and low <= label.level <= high:
                gathered[name].labelled.append(_beside(result, name, label.level, level))
    repeats = own.settings.repeats
    return {name: _agreement(each, scales[name], repeats) for name, each in gathered.items() if each.labelled}


def _beside(result: Result, name: str, human: int, evaluator: int) -> Disagreement:
    fields = result.verdict.fields if result.verdict else {}
    reason = dig(fields, ("explanations", name)) or fields.get("reason")
    reason = reason if isinstance(reason, str) else ""
    return Disagreement(
        id=result.case.id, repeat=result.repeat, human=human, evaluator=evaluator, reason=reason
    )


def _agreement(gathered: _Gathered, scale: tuple[int, int], repeats: int) -> Agreement:
    by_case: dict[str, list[tuple[int, int]]] = {}
    for row in gathered.labelled:
        by_case.setdefault(row.id, []).append((row.human, row.evaluator))
    pairs = [pair for case in by_case.values() for pair in case]
    # The repeats of a case are not separate draws.
    means = [(fmean(h for h, _ in case), fmean(e for _, e in case)) for case in by_case.values()]
    verdicts, exact = gathered.verdicts, exact_agreement(list(by_case.values()))
    levels = tuple(range(scale[0], scale[1] + 1))
    differing = [row for row in gathered.labelled if row.human != row.evaluator]
    differing.sort(key=lambda row: -abs(row.human - row.evaluator))
    return Agreement(
        n=len(pairs),
        agreement=exact.value or 0.0,
        agreement_low=exact.low,
        agreement_high=exact.high,
        kappa=weighted_kappa(pairs),
        spearman=spearman(pairs),
        bias=mean_bias(pairs),
        evaluator_mean=fmean(verdicts, verdicts.values()),
        labels_alone=_interval(bounded_mean([(human,) for human, _ in means], scale)),
        corrected=_interval(corrected_mean(means, verdicts, scale, repeats)),
        confusion=Confusion(levels=levels, counts=confusion(pairs, levels)),
        disagreements=tuple(differing[:_MOST_DISAGREEMENTS]),
    )


def _interval(estimate: Estimate) -> Interval | None:
    return None if None in estimate else Interval(**estimate._asdict())


def drawn_rows(store: Store, plan: Plan, size: int) -> list[Result]:
    """In an order that only the ids decide, so the top of a half-done sheet is a random sample too."""
    return heapq.nsmallest(size, _unlabelled(store, plan), key=_lot)


def _unlabelled(store: Store, plan: Plan) -> Iterator[Result]:
    """One judged repeat of each case that lacks a label."""
    results, scales, labels = Results(store, plan), scales_of(plan.prompt), stored_labels(store)
    for stored in store.cases():
        judged = [result for result in results.of(stored) if levels_of(result.verdict, scales)]
        is_done = all(any((r.case.id, r.repeat, name) in labels for r in judged) for name in scales)
        if judged and not is_done:
            yield judged[0]


def _lot(result: Result) -> str:
    return digest(f"label {result.case.id}")
