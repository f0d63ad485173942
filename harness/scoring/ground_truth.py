"""Holds an answer's values against their ground truth, as the plan's measures ask."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

from harness.core.result import Answer, Finding, Pair, Verdict
from harness.core.text import typed_list
from harness.core.values import (
    Field,
    as_number,
    band,
    dig,
    distinct,
    is_label_set,
    label,
    labels,
    same,
    split_path,
)
from harness.metrics.metric import Comparison, Metric
from harness.plan.plan import Plan
from harness.verdicts.shape import ABSENT, value_at

Roots = Mapping[str, Any]
"""A row's output, verdict, ground_truth, input and metadata."""


def given_in(answer: Answer | None, verdict: Verdict | None) -> dict[str, Any]:
    return {"output": answer and answer.output, "verdict": verdict and verdict.fields}


def counts_positives(metric: Metric) -> bool:
    """Precision, recall or F1 with no class named, which is over booleans or over label sets."""
    return "positive" in metric.signature.optional and metric.positive is None and not metric.is_macro


class Pairing:
    def __init__(self, plan: Plan, sets: frozenset[Field] | None = None) -> None:
        """`sets` are the truths that hold sets of labels. Without it, values stay as they are written."""
        self._sets = sets
        self._is_text = plan.settings.output.format == "text"
        self._has_one_truth = (
            len({truth for _, truth in plan.comparisons if truth.root == "ground_truth"}) == 1
        )
        self.numeric_truths = {truth for _, truth in _numeric(plan)}

    def value(self, field: Field, roots: Roots) -> Any:
        root = roots[field.root]
        if field.root == "output" and self._is_text:
            return root
        if field.root == "ground_truth" and self._has_one_truth and not isinstance(root, dict):
            return root  # a bare `ground_truth` column
        return dig(root, field.keys)

    def values(self, field: Field, roots: Roots) -> list[Any]:
        """One value, or one for each element of a list. None where there is none."""
        if (value := self.value(field, roots)) is None or field.paired_by is None:
            return [value]
        return [inner for _, inner in self.elements(field, roots)]

    def elements(self, field: Field, roots: Roots) -> Iterator[tuple[str | None, Any]]:
        """Each element's name, if it has one, and its value."""
        listed = self.value(field, roots)
        for position, element in enumerate(listed if isinstance(listed, list) else ()):
            name = dig(element, split_path(field.paired_by)) if field.paired_by else position
            yield None if name is None else label(name), dig(element, field.element_keys)

    def pairs(self, field: Field, truth: Field, roots: Roots) -> list[Pair]:
        expected = self.value(truth, roots)
        if expected is None:
            return []
        if field.paired_by is None:
            return [self._pair(truth, self.value(field, roots), expected)]
        wanted = dict(self.elements(truth, roots))
        given: dict[str | None, Any] = {}
        extras = []
        for name, actual in _repeats_sorted(list(self.elements(field, roots))):
            if name in wanted and name not in given:
                given[name] = actual
            else:
                extras.append(replace(self._pair(truth, actual, None, name or "?"), is_extra=True))
        labelled = {name: value for name, value in wanted.items() if value is not None}
        return [self._pair(truth, given.get(name), value, name) for name, value in labelled.items()] + extras

    def _pair(self, truth: Field, actual: Any, expected: Any, element: str | None = None) -> Pair:
        if self._sets is None or truth in self.numeric_truths:
            return Pair(actual, expected, element)
        lone = actual[0] if is_label_set(actual) and len(actual) == 1 else actual
        if truth not in self._sets:
            actual = actual if isinstance(expected, list) else lone
            return Pair(_in_order(actual), _in_order(expected), element)
        # An answer that repeats the cell word for word is right, however the cell is split.
        written = (expected, actual)
        is_typed = isinstance(lone, str) and (self._is_text or same(lone, expected))
        if is_typed and not (isinstance(expected, list) and labels(expected) == labels(lone)):
            actual = typed_list(lone)
        wanted = typed_list(expected) if isinstance(expected, str) else _listed(expected)
        return Pair(_listed(actual), wanted, element, as_written=written)


def _listed(value: Any) -> list[Any] | None:
    return value if value is None or isinstance(value, list) else [value]


def _in_order(value: Any) -> Any:
    """In a Pair, a list of plain values would be a set."""
    return tuple(value) if is_label_set(value) else value


def _numeric(plan: Plan) -> list[tuple[Field, Field]]:
    return [
        key for key, ways in plan.comparisons.items() if any(way in ("number", "band") for way, _ in ways)
    ]


def _repeats_sorted(elements: list[tuple[str | None, Any]]) -> list[tuple[str | None, Any]]:
    """Which of two elements with one name is the extra one must not depend on their order."""
    has_repeats = len({name for name, _ in elements}) < len(elements)
    return sorted(elements, key=repr) if has_repeats else elements


Way = tuple[Comparison, tuple[float, ...]]


@dataclass
class Compared:
    pairs: dict[tuple[Field, Field], list[Pair]] = field(default_factory=dict)
    missing: dict[str, Field] = field(default_factory=dict)
    """By the name that a report gives it."""
    findings: list[Finding] = field(default_factory=list)
    credits: list[float] = field(default_factory=list)


class Comparer:
    def __init__(self, plan: Plan, sets: frozenset[Field]) -> None:
        self._pairing = Pairing(plan, sets)
        self._ways = {key: _failing_ways(ways) for key, ways in plan.comparisons.items()}
        self._numeric = {measured for measured, _ in _numeric(plan)}
        read = [measured for measured, _ in plan.comparisons if measured.root == "output"]
        self._required = distinct([*plan.required, *read]) if plan.has_answers else ()

    def compare(self, roots: Roots, skipped: frozenset[str] = frozenset()) -> Compared:
        """`skipped` are the parts of the verdict that were not asked for."""
        compared = Compared()
        for required in self._required:
            compared.missing |= dict.fromkeys(self._absent(required, roots), required)
        for (measured, truth), ways in self._ways.items():
            if any(read.is_of_verdict(skipped) for read in (measured, truth) if skipped):
                compared.pairs[measured, truth] = []
                continue
            if _is_unjudged(measured, roots) or _is_unjudged(truth, roots):
                continue
            pairs = compared.pairs[measured, truth] = self._pairing.pairs(measured, truth, roots)
            for pair in pairs:
                if pair.is_extra:
                    name = f"{measured.list_name}[{pair.element}]"
                    compared.findings.append(Finding("WRONG_CHOICE", "extra_item", {"field": name}))
                elif self._lacks(measured, pair.actual):
                    compared.missing[measured.name(pair.element)] = measured
            for way in ways if pairs else ():
                self._hold(measured, pairs, way, compared)
        return compared

    def _lacks(self, measured: Field, value: Any) -> bool:
        return value is None or (measured in self._numeric and as_number(value) is None)

    def _absent(self, required: Field, roots: Roots) -> Iterator[str]:
        value = self._pairing.value(required, roots)
        if required.paired_by is None:
            if self._lacks(required, value):
                yield required.name()
        elif not isinstance(value, list):
            yield required.list_name
        else:
            for name, inner in self._pairing.elements(required, roots):
                if self._lacks(required, inner):
                    yield required.name(name or "?")

    def _hold(self, measured: Field, pairs: list[Pair], way: Way, compared: Compared) -> None:
        is_right = []
        for pair in pairs:
            is_given = not pair.is_extra and not self._lacks(measured, pair.actual)
            difference = _difference(measured.name(pair.element), pair, way) if is_given else None
            is_right.append(is_given and not difference)
            compared.findings += [difference] if difference else []
        compared.credits.append(fmean(is_right))


def _is_unjudged(read: Field, roots: Roots) -> bool:
    verdict = roots["verdict"]
    return read.root == "verdict" and (verdict is None or value_at(verdict, read.keys) is ABSENT)


def _failing_ways(ways: set[Way]) -> list[Way]:
    """A class that differs is also an exact value that differs, and counts once."""
    skipped = ("number", "exact") if ("class", ()) in ways else ("number",)
    return sorted(way for way in ways if way[0] not in skipped)


def _difference(name: str, pair: Pair, way: Way) -> Finding | None:
    comparison, edges = way
    code = "WRONG_CHOICE" if comparison == "class" else "WRONG_VALUE"
    facts = {"field": name, "actual": pair.actual, "expected": pair.expected}
    if comparison == "band":
        actual, expected = as_number(pair.actual), as_number(pair.expected)
        differs = actual is not None and expected is not None and band(actual, edges) != band(expected, edges)
        return Finding(code, "band", facts) if differs else None
    if is_label_set(pair.expected):
        given, wanted = labels(pair.actual), labels(pair.expected)
        facts = {"field": name, "missing": sorted(wanted - given), "extra": sorted(given - wanted)}
        return Finding(code, "labels", facts) if given != wanted else None
    return None if same(pair.actual, pair.expected) else Finding(code, "differs", facts)
