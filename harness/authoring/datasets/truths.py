"""The ground truth that a plan's measures read, and what the cases hold of it."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

from harness.authoring.datasets.columns import MOST_CLASSES
from harness.core.case import Case
from harness.core.fields import Field
from harness.core.text import typed_list
from harness.core.values import as_number, band, label, labels
from harness.evaluator.pairing import Pairing, counts_positives
from harness.plan.measures import Metric
from harness.plan.plan import Plan

_MOST_COUNTED = 1_000
_EXAMPLES = 3


def roots_of(case: Case) -> dict[str, Any]:
    return {"input": case.input, "ground_truth": case.ground_truth, "metadata": case.metadata}


def values_of(pairing: Pairing, place: Field, roots: Mapping[str, Any]) -> list[Any]:
    """One value, or one for each element of a list. None where there is none."""
    if place.paired_by is None or pairing.value(place, roots) is None:
        return [pairing.value(place, roots)]
    return [value for _, value in pairing.elements(place, roots)]


@dataclasses.dataclass
class Truth:
    field: Field
    metrics: list[Metric]
    labelled: int = 0
    classes: Counter[str] = dataclasses.field(default_factory=Counter)
    """The number of cases that have each."""
    bands: Counter[str] = dataclasses.field(default_factory=Counter)
    has_sets: bool = False
    examples: list[Any] = dataclasses.field(default_factory=list)

    @property
    def name(self) -> str:
        return self.field.name().removeprefix("ground_truth.")

    @property
    def comparisons(self) -> set[str | None]:
        return {metric.signature.comparison for metric in self.metrics}

    @property
    def is_quantity(self) -> bool:
        return bool(self.comparisons & {"number", "band"})

    @property
    def has_classes(self) -> bool:
        """An exact match may be of classes too, if a few values come again and again."""
        is_few = len(self.classes) <= min(MOST_CLASSES, self.classes.total() / 3)
        return "class" in self.comparisons or (not self.is_quantity and bool(self.classes) and is_few)

    @property
    def edges(self) -> tuple[float, ...]:
        return next((metric.edges for metric in self.metrics if metric.edges), ())

    @property
    def band_names(self) -> list[str]:
        if not (edges := list(map(label, self.edges))):
            return []
        return [f"< {edges[0]}", *(f"{low} to < {high}" for low, high in pairwise(edges)), f">= {edges[-1]}"]

    def add(self, values: Iterable[Any]) -> None:
        if not (values := [value for value in values if value is not None]):
            return
        self.labelled += 1
        self.has_sets |= any(isinstance(value, list) for value in values)
        for name in sorted(self.classes_in(values)):
            if name in self.classes or len(self.classes) < _MOST_COUNTED:
                self.classes[name] += 1
        if self.edges:
            numbers = (number for number in map(as_number, values) if number is not None)
            self.bands.update({self.band_names[band(number, self.edges)] for number in numbers})
        if len(self.examples) < _EXAMPLES and values[0] not in self.examples:
            self.examples.append(values[0])

    def classes_in(self, values: Iterable[Any]) -> set[str]:
        is_pooled = any(map(counts_positives, self.metrics))
        sets = (typed_list(value) if is_pooled and isinstance(value, str) else value for value in values)
        return {name for value in sets for name in labels(value)}


def add_labels(truths: Iterable[Truth], pairing: Pairing, case: Case) -> None:
    """A blank label is none."""
    for truth in truths:
        truth.add(value for value in values_of(pairing, truth.field, roots_of(case)) if value != "")


def truths_of(plan: Plan) -> list[Truth]:
    truths: dict[Field, Truth] = {}
    for metric in plan.metrics:
        if metric.truth and metric.truth.root != "verdict":
            truths.setdefault(metric.truth, Truth(metric.truth, [])).metrics.append(metric)
    return list(truths.values())
