"""Holds a dataset to its plan's requirements, and says what else weakens it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal

from pydantic import BaseModel

from harness.authoring.datasets import agent_classes
from harness.authoring.datasets.agent_classes import Witness
from harness.authoring.datasets.columns import MOST_CLASSES
from harness.authoring.datasets.duplicates import NearDuplicates, Twins
from harness.authoring.datasets.reach import Reach, reach_of
from harness.authoring.datasets.truths import Truth, roots_of, truths_of, values_of
from harness.core.case import Case
from harness.core.errors import Fault, Faults, suggestion
from harness.core.fields import Field
from harness.core.text import fold, typed_list
from harness.core.values import label, labels
from harness.dataset.cases import DatasetSource, read_cases
from harness.evaluator.pairing import Pairing
from harness.plan.plan import Plan
from harness.plan.requirements import Requirement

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
    named_by: tuple[Witness, ...]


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
    targets: tuple[Reach, ...]
    warnings: tuple[Fault, ...]

    @property
    def exit_code(self) -> int:
        return 0 if self.ok else 1


def lint_dataset(plan: Plan, source: DatasetSource, faults: Faults) -> Linted:
    census = _Census(plan)
    twins = Twins(plan.settings.dataset.images if plan.settings.dataset else ())
    for case in read_cases(source, faults):
        if not case.is_retired:
            census.add(case)
            twins.add(case)
    near_duplicates = tuple(twins.groups())
    faults.raise_errors()
    required = tuple(census.required(faults))
    truths: dict[Field | None, Truth] = {truth.field: truth for truth in census.truths}
    return Linted(
        ok=all(each.met for each in required),
        dataset=source.label,
        cases=census.cases,
        requirements=required,
        balance=tuple(_balance(census.truths)),
        tags=dict(census.tags.most_common(_MOST_NAMES)),
        near_duplicates=near_duplicates,
        missing_labels=_by_field(census.missing),
        unconfirmed_labels=_by_field(census.unconfirmed),
        uncovered_classes=tuple(_uncovered(plan, [truth for truth in census.truths if truth.has_classes])),
        targets=tuple(
            reach_of(plan, metric, metric.target, truths.get(metric.truth), census.cases)
            for metric in plan.metrics
            if metric.target
        ),
        warnings=tuple(faults.warnings),
    )


class _Census:
    def __init__(self, plan: Plan) -> None:
        self._pairing = Pairing(plan)
        self._found = dict.fromkeys(plan.requirements, 0)
        self._seen: dict[Requirement, set[str]] = {requirement: set() for requirement in plan.requirements}
        self.truths = truths_of(plan)
        self.cases = 0
        self.tags = Counter[str]()
        self.missing: dict[str, list[str]] = {}
        self.unconfirmed: dict[str, list[str]] = {}

    def add(self, case: Case) -> None:
        self.cases += 1
        self.tags.update(case.tags)
        for truth in self.truths:
            truth.add(values := values_of(self._pairing, truth.field, roots_of(case)))
            if None in values:
                self.missing.setdefault(truth.name, []).append(case.id)
        for name in case.unconfirmed_labels:
            self.unconfirmed.setdefault(name, []).append(case.id)
        for requirement in self._found:
            self._found[requirement] += self._counts(requirement, case)

    def _counts(self, requirement: Requirement, case: Case) -> bool:
        if requirement.tag is not None:
            return fold(requirement.tag) in map(fold, case.tags)
        if requirement.field is None:
            return True
        values = values_of(self._pairing, requirement.field, roots_of(case))
        truth = next((truth for truth in self.truths if truth.field == requirement.field), None)
        held = truth.classes_in(values) if truth else {name for value in values for name in labels(value)}
        if truth and truth.has_sets:
            held |= {name for value in values if isinstance(value, str) for name in typed_list(value)}
        if len(self._seen[requirement]) < _MOST_NAMES:
            self._seen[requirement] |= held
        return label(requirement.value) in held

    def required(self, faults: Faults) -> Iterator[Required]:
        for each, found in self._found.items():
            least = -(-each.least * self.cases // 100) if each.is_percent else each.least
            if least and not found:
                faults.warn(each.where, self._why_none(each))
            yield Required(cases=each.text, at_least=least, found=found, met=found >= least, where=each.where)

    def _why_none(self, requirement: Requirement) -> str:
        if requirement.field is None:
            return f'no case has the tag "{requirement.tag}".{suggestion(requirement.tag or "", self.tags)}'
        if seen := sorted(self._seen[requirement]):
            return f'no case has the class "{requirement.value}".{suggestion(requirement.value, seen)}'
        name = requirement.field.name()
        return f"no case has {name}.{suggestion(name, (truth.field.name() for truth in self.truths))}"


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
    given = agent_classes.given_in_latest_run(plan, truths)
    for truth in truths:
        named: dict[Witness, list[str]] = {
            "plan": agent_classes.named_in_plan(plan, truth),
            "prompt": agent_classes.named_in_prompt(plan, truth),
            "run": [name for name, _ in given[truth.name].most_common() if name],
        }
        names = dict.fromkeys(name for each in named.values() for name in each if name not in truth.classes)
        for name in list(names)[:MOST_CLASSES]:
            named_by = tuple(witness for witness, each in named.items() if name in each)
            yield UncoveredClass(field=truth.name, name=name, named_by=named_by)
