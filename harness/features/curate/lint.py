"""Holds a dataset to its plan's requirements, and says what else weakens it."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal

from pydantic import BaseModel

from harness.core.case import Case, roots_of
from harness.core.errors import Fault, Faults, suggestion
from harness.core.labels import as_meant
from harness.core.language import msg
from harness.core.text import fold
from harness.core.values import Field, label, labels
from harness.dataset.cases import DatasetSource, read_cases
from harness.dataset.grid import MOST_CLASSES
from harness.features.curate.duplicates import DuplicateFinder, NearDuplicates
from harness.features.curate.labels import (
    NamedBy,
    Truth,
    given_in_latest_run,
    named_in_plan,
    named_in_prompt,
    truths_of,
)
from harness.metrics.measures import Measure, measure_of
from harness.metrics.metric import Bound, Cluster, Metric
from harness.plan.plan import Plan
from harness.plan.requirements import Requirement
from harness.scoring.ground_truth import Pairing, counts_positives

_MOST_TRIED = 5_000


class TargetCheck(BaseModel, frozen=True):
    name: str
    measure: str
    target: str
    n: int
    """The cases that the measure would rest on."""
    best_bound: float | None = None
    """The far end of a faultless agent's 95% interval."""
    can_show: bool | None = None
    """None where the count cannot tell: for a target of 100%, or an interval that rests on the errors."""
    cases_needed: int | None = None
    """The least `n` that could, where this one cannot."""


def check_target(metric: Metric, target: Bound, truth: Truth | None, cases: int) -> TargetCheck:
    faultless = _Faultless(measure_of(metric), target, truth)
    n = _counted(metric, truth, cases)
    check = TargetCheck(name=metric.name, measure=metric.text, target=target.text, n=n)
    if not faultless.can_tell:
        return check if n else check.model_copy(update={"can_show": False})
    can_show = faultless.shows(min(n, _MOST_TRIED)) or (n > _MOST_TRIED and faultless.shows(n))
    needed = None if can_show else bisect_left(range(_MOST_TRIED), True, key=faultless.shows)
    return check.model_copy(
        update={
            "best_bound": None if metric.percent else faultless.bound(n),
            "can_show": can_show,
            "cases_needed": needed if needed and n < needed < _MOST_TRIED else None,
        }
    )


def _counted(metric: Metric, truth: Truth | None, cases: int) -> int:
    if truth is None:
        return cases
    if metric.positive is not None:
        return truth.classes[metric.positive]
    is_yes_no = counts_positives(metric) and set(truth.classes) <= {"true", "false"}
    return truth.classes["true"] if is_yes_no else truth.labelled


class _Faultless:
    def __init__(self, measure: Measure, target: Bound, truth: Truth | None) -> None:
        self._measure, self._target = measure, target
        classes = truth.classes if truth and truth.classes else Counter(["true", "false"])
        self._is_floor = target.sign.startswith(">")
        least, most = measure.value_range or (0, 1)
        self._best = most if self._is_floor else least
        self._units = measure.faultless_units(self._best, classes)

    @property
    def can_tell(self) -> bool:
        metric = self._measure.metric
        has_room = self._target.sign != "=" and self._target.limit != self._best
        return metric.percent < 100 if metric.percent else bool(self._units and has_room)

    def bound(self, n: int) -> float | None:
        estimate = self._measure.estimate(self._clusters(n))
        return estimate.low if self._is_floor else estimate.high

    def shows(self, n: int) -> bool:
        bound = self.bound(n)
        # A percentile's bound is one of the values, so all that the count decides is whether there is one.
        return bound is not None and (bool(self._measure.metric.percent) or self._target.is_met_by(bound))

    def _clusters(self, n: int) -> list[Cluster]:
        sizes = {unit: round(n * count / self._units.total()) for unit, count in self._units.items()}
        return [(unit,) for unit, size in sizes.items() for _ in range(size)]


_MOST_NAMES = 200


class Required(BaseModel, frozen=True):
    cases: str
    """As the plan words it."""
    at_least: int
    found: int
    met: bool
    where: str


class Balance(BaseModel, frozen=True):
    field: str
    kind: Literal["classes", "bands"]
    labelled: int
    counts: dict[str, int]


class Unlabelled(BaseModel, frozen=True):
    field: str
    ids: tuple[str, ...]


class UncoveredClass(BaseModel, frozen=True):
    field: str
    name: str
    named_by: tuple[NamedBy, ...]


class Linted(BaseModel, frozen=True):
    ok: bool
    """Whether every requirement is met. The other findings are advice."""
    dataset: str
    cases: int
    requirements: tuple[Required, ...]
    balance: tuple[Balance, ...]
    tags: dict[str, int]
    near_duplicates: tuple[NearDuplicates, ...]
    missing_labels: tuple[Unlabelled, ...]
    unconfirmed_labels: tuple[Unlabelled, ...]
    uncovered_classes: tuple[UncoveredClass, ...]
    targets: tuple[TargetCheck, ...]
    warnings: tuple[Fault, ...]

    @property
    def exit_code(self) -> int:
        return 0 if self.ok else 1


def lint_dataset(plan: Plan, source: DatasetSource, faults: Faults) -> Linted:
    counts = _Counts(plan, source)
    duplicates = DuplicateFinder(plan.settings.dataset.images if plan.settings.dataset else ())
    for case in read_cases(source, faults):
        if not case.is_retired:
            counts.add(case)
            duplicates.add(case)
    near_duplicates = tuple(duplicates.groups())
    faults.raise_errors()
    required = tuple(counts.required(faults))
    truths: dict[Field | None, Truth] = {truth.field: truth for truth in counts.truths}
    return Linted(
        ok=all(each.met for each in required),
        dataset=source.label,
        cases=counts.cases,
        requirements=required,
        balance=tuple(_balance(counts.truths)),
        tags=dict(counts.tags.most_common(_MOST_NAMES)),
        near_duplicates=near_duplicates,
        missing_labels=_by_field(counts.missing),
        unconfirmed_labels=_by_field(counts.unconfirmed),
        uncovered_classes=tuple(_uncovered(plan, [truth for truth in counts.truths if truth.has_classes])),
        targets=tuple(
            check_target(metric, metric.target, truths.get(metric.truth), counts.cases)
            for metric in plan.metrics
            if metric.target
        ),
        warnings=tuple(faults.warnings),
    )


class _Counts:
    def __init__(self, plan: Plan, source: DatasetSource) -> None:
        self._pairing = Pairing(plan)
        self._found = dict.fromkeys(plan.requirements, 0)
        self._seen: dict[Requirement, set[str]] = {requirement: set() for requirement in plan.requirements}
        self.truths = truths_of(plan, source)
        self.cases = 0
        self.tags = Counter[str]()
        self.missing: dict[str, list[str]] = {}
        self.unconfirmed: dict[str, list[str]] = {}

    def add(self, case: Case) -> None:
        self.cases += 1
        self.tags.update(case.tags)
        for truth in self.truths:
            truth.add(values := self._pairing.values(truth.field, roots_of(case)))
            if None in values:
                self.missing.setdefault(truth.name, []).append(case.id)
        for name in case.unconfirmed_labels:
            self.unconfirmed.setdefault(name, []).append(case.id)
        for requirement in self._found:
            self._found[requirement] += self._matches(requirement, case)

    def _matches(self, requirement: Requirement, case: Case) -> bool:
        if requirement.tag is not None:
            return fold(requirement.tag) in map(fold, case.tags)
        if requirement.field is None:
            return True
        values = self._pairing.values(requirement.field, roots_of(case))
        truth = next((truth for truth in self.truths if truth.field == requirement.field), None)
        held = truth.classes_in(values) if truth else {name for value in values for name in labels(value)}
        if len(self._seen[requirement]) < _MOST_NAMES:
            self._seen[requirement] |= held
        wanted = truth.class_of(requirement.value) if truth else label(requirement.value)
        return any(label(as_meant(name, wanted)) == wanted for name in held)

    def required(self, faults: Faults) -> Iterator[Required]:
        for each, found in self._found.items():
            least = -(-each.least * self.cases // 100) if each.is_percent else each.least
            if least and not found:
                faults.warn(each.where, self._why_none(each))
            yield Required(cases=each.text, at_least=least, found=found, met=found >= least, where=each.where)

    def _why_none(self, requirement: Requirement) -> str:
        if requirement.field is None:
            return msg(
                'no case has the tag "{tag}".{advice}',
                requirement.tag,
                suggestion(requirement.tag or "", self.tags),
            )
        if seen := sorted(self._seen[requirement]):
            return msg(
                'no case has the class "{value}".{advice}',
                requirement.value,
                suggestion(requirement.value, seen),
            )
        name = requirement.field.name()
        return msg(
            "no case has {name}.{advice}",
            name,
            suggestion(name, (truth.field.name() for truth in self.truths)),
        )


def _by_field(ids: dict[str, list[str]]) -> tuple[Unlabelled, ...]:
    return tuple(Unlabelled(field=name, ids=tuple(listed)) for name, listed in ids.items())


def _balance(truths: Iterable[Truth]) -> Iterator[Balance]:
    for truth in truths:
        if truth.has_classes:
            counts = dict(truth.classes.most_common())
            yield Balance(field=truth.name, kind="classes", labelled=truth.labelled, counts=counts)
        if truth.edges:
            counts = {name: truth.bands[name] for name in truth.band_names}
            yield Balance(field=truth.name, kind="bands", labelled=truth.labelled, counts=counts)


def _uncovered(plan: Plan, truths: list[Truth]) -> Iterator[UncoveredClass]:
    given = given_in_latest_run(plan, truths)
    for truth in truths:
        named: dict[NamedBy, list[str]] = {
            "plan": named_in_plan(plan, truth),
            "prompt": named_in_prompt(plan, truth),
            "run": [name for name, _ in given[truth.name].most_common() if name],
        }
        names = dict.fromkeys(name for each in named.values() for name in each if name not in truth.classes)
        for name in list(names)[:MOST_CLASSES]:
            named_by = tuple(place for place, each in named.items() if name in each)
            yield UncoveredClass(field=truth.name, name=name, named_by=named_by)
