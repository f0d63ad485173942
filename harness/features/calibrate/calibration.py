"""Holds the evaluator's verdicts against people's labels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, groupby
from statistics import fmean
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from harness.core.errors import Fault
from harness.core.result import Result
from harness.core.text import shown
from harness.core.values import dig
from harness.features.calibrate.reviews import LEAST_SHARE, Consensus, Labels
from harness.metrics.agreement import (
    confusion,
    corrected_mean,
    krippendorff_alpha,
    mean_bias,
    spearman,
    weighted_kappa,
)
from harness.metrics.intervals import Estimate, bounded_mean, rate
from harness.plan.judges import Judge
from harness.plan.plan import Plan
from harness.plan.prompts import EvaluatorPrompt
from harness.report.summary import People
from harness.store.results import Results, stored_plan
from harness.store.store import Store, StoredCase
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
    counts: tuple[tuple[int | float, ...], ...]
    """A row for each of the people's levels, and a column for each of the evaluator's.

    An unsettled row is shared among its reviewers' levels.
    """


class Disagreement(BaseModel, frozen=True):
    id: str
    repeat: int
    human: int | float
    evaluator: int | float
    reason: str


class Doubtful(BaseModel, frozen=True):
    """The rows that were labelled in the second queue alone. No other figure counts them."""

    n: int
    agreement: float


class Agreement(BaseModel, frozen=True):
    """Of one rule, rubric or checklist. A rule that is kept counts as 1, and one that is broken as 0."""

    n: int
    """The rows of the sample that have both a label and a verdict."""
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
    people: People | None = Field(None, exclude_if=lambda people: people is None)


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
    reviewers: tuple[str, ...] = ()
    doubtful: dict[str, Doubtful] = Field(default={}, exclude_if=lambda doubtful: not doubtful)
    sheet: str | None = None
    """The workbook that was written to be labelled."""
    sampled: tuple[str, ...] = ()
    """The ids in it."""
    changed_labels: int = 0
    """Earlier labels that the file replaced with another value."""
    warnings: tuple[Fault, ...] = ()


class Labelled(NamedTuple):
    """A verdict beside people's labels."""

    result: Result
    name: str
    is_share: bool
    people: Consensus
    stated: float
    value: float
    """Weighted by probability, where the run's metrics are."""

    @property
    def human(self) -> float:
        return self.people.level

    def is_same(self, one: float, other: float) -> bool:
        """A panel's mean goes to the nearer level."""
        return abs(one - other) < (LEAST_SHARE if self.is_share else 0.5)

    @property
    def agrees(self) -> float:
        """1 or 0, but for an unsettled row: the share of its reviewers whose label is the evaluator's."""
        return fmean(self.is_same(vote, self.stated) for vote in self.people.votes)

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
    said = labels.of(result)
    for name, level in levels_of(result.verdict, prompt.scales).items():
        people, (low, high) = said.get(name), prompt.scales[name]
        if people and all(low <= each <= high for each in (*people.given.values(), *people.votes)):
            is_share = any(each.name == name for each in prompt.checklists)
            yield Labelled(result, name, is_share, people, level, _value(result, name, level))


def labelled_rows(store: Store, results: Results, labels: Labels, prompt: EvaluatorPrompt) -> list[Labelled]:
    """From either queue, in the run's order. It reads no other cases."""
    cases: list[StoredCase] = sorted(filter(None, map(store.case, labels.ids)), key=lambda c: c.position)
    return [row for case in cases for r in results.of(case) for row in beside_labels(r, labels, prompt)]


def _value(result: Result, name: str, stated: float) -> float:
    return result.verdict.expected.get(name, stated) if result.verdict else stated


class RunVerdicts:
    """Of the whole run, by check. With the labelled rows, it is all that the figures need."""

    def __init__(self, plan: Plan) -> None:
        self._scales = plan.prompt.scales
        self.values = {name: Counter[float]() for name in self._scales}
        self.passes = {name: Counter[tuple[bool, bool]]() for name in self._scales}

    def add(self, result: Result) -> None:
        levels = levels_of(result.verdict, self._scales)
        for name in self._scales:
            if (grade := result.grades.get(name)) and grade.passed is not None:
                self.passes[name][name in levels, grade.passed] += 1
        for name, level in levels.items():
            self.values[name][_value(result, name, level)] += 1


def calibrated(store: Store, plan: Plan) -> Calibration:
    """It reads the run's rows only if some are labelled."""
    if not (labels := Labels(store)):
        return Calibration(folder=shown(store.folder), checks={})
    own, verdicts = stored_plan(store), RunVerdicts(plan)
    results = Results(store, own, None if plan.source == own.source else plan)
    rows: list[Labelled] = []
    for result in results:
        verdicts.add(result)
        rows += beside_labels(result, labels, plan.prompt)
    return calibration_of(store, labels, rows, verdicts, plan, own)


def calibration_of(
    store: Store, labels: Labels, rows: list[Labelled], verdicts: RunVerdicts, plan: Plan, own: Plan
) -> Calibration:
    """`own` is the run's plan, which is scored under `plan`."""
    checks, doubtful = {}, {}
    for name in plan.prompt.scales:
        if drawn := [row for row in rows if row.name == name and row.people.drawn]:
            rates = _rates(name, drawn, verdicts.passes[name], plan, own.settings.repeats)
            checks[name] = _agreement(name, drawn, verdicts.values[name], plan, own).model_copy(update=rates)
        if others := [row.agrees for row in rows if row.name == name and not row.people.drawn]:
            doubtful[name] = Doubtful(n=len(others), agreement=fmean(others))
    return Calibration(
        folder=shown(store.folder), checks=checks, reviewers=labels.reviewers, doubtful=doubtful
    )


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
        (
            fmean(fmean(vote >= least for vote in row.people.votes) for row in case),
            fmean(row.stated >= least for row in case),
        )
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

    def cell(row: Labelled, vote: float) -> tuple[float, float]:
        """Halfway between two levels is no agreement with either."""
        human = min(levels, key=lambda level: abs(level - vote))
        nearest = min(levels, key=lambda level: (abs(level - row.stated), level == human))
        return human, human if row.is_same(vote, row.stated) else nearest

    by_case = _by_case(rows)
    means = [(fmean(r.human for r in case), fmean(r.value for r in case)) for case in by_case]
    exact = rate([tuple(row.agrees for row in case) for case in by_case])
    pairs = [(row.human, row.value) for row in rows]
    differing = [row for row in rows if row.agrees < 1]
    differing.sort(key=lambda row: -abs(row.human - row.stated))
    cells = [cell(row, vote) for row in rows for vote in row.people.votes]
    return Agreement(
        n=len(pairs),
        agreement=exact.value or 0.0,
        agreement_low=exact.low,
        agreement_high=exact.high,
        kappa=kappa_of(rows),
        spearman=spearman(pairs),
        bias=mean_bias(pairs),
        evaluator_mean=fmean(values, values.values()),
        labels_alone=_interval(bounded_mean([(human,) for human, _ in means], scale)),
        corrected=_interval(corrected_mean(means, values, scale, own.settings.repeats)),
        confusion=Confusion(levels=levels, counts=confusion(cells, levels, _shares(rows))),
        disagreements=tuple(row.disagreement for row in differing[:_MOST_DISAGREEMENTS]),
        members=_ranked(name, rows, own.judges) if own.settings.evaluator.panel else (),
        people=_people([row for row in rows if len(row.people.drawn) > 1]),
    )


def kappa_of(rows: Sequence[Labelled]) -> float | None:
    return weighted_kappa([(vote, row.value) for row in rows for vote in row.people.votes], _shares(rows))


def _shares(rows: Sequence[Labelled]) -> list[float]:
    """What each vote has of its row. A count stays a whole number where no row is shared."""
    sizes = [len(row.people.votes) for row in rows]
    return [1 / size if size > 1 else 1 for size in sizes for _ in range(size)]


def _people(rows: list[Labelled]) -> People | None:
    if not rows:
        return None
    # Rounded, as 67% and 2/3 are one label.
    cases = [[[round(level, 2) for level in row.people.drawn] for row in case] for case in _by_case(rows)]
    alpha = krippendorff_alpha(cases, step=_QUARTERS[1] if rows[0].is_share else 1)
    return People(
        n=len(rows),
        agreement=fmean(
            fmean(row.is_same(*two) for two in combinations(row.people.drawn, 2)) for row in rows
        ),
        alpha=alpha.value,
        alpha_low=alpha.low,
        alpha_high=alpha.high,
        unsettled=sum(len(row.people.votes) > 1 for row in rows),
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
            kappa=kappa_of(own),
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
