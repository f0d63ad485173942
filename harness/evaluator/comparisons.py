"""Holds a row to the plan's measures: the fields that they need, and the values that differ."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from harness.core.fields import Field
from harness.core.result import Finding, Pair
from harness.core.values import as_number, band, distinct, is_label_set, labels, same
from harness.evaluator.pairing import Pairing, Roots
from harness.evaluator.verdict_shape import ABSENT, value_at
from harness.plan.measures import Comparison
from harness.plan.plan import Plan

Way = tuple[Comparison, tuple[float, ...]]


@dataclass
class Compared:
    pairs: dict[tuple[Field, Field], list[Pair]] = field(default_factory=dict)
    missing: dict[str, Field] = field(default_factory=dict)
    """By the name that a report gives it."""
    findings: list[Finding] = field(default_factory=list)
    credits: list[float] = field(default_factory=list)


class Comparer:
    def __init__(self, plan: Plan) -> None:
        self._pairing = Pairing(plan)
        self._ways = {key: _failing_ways(ways) for key, ways in plan.comparisons.items()}
        self._numeric = {
            measured
            for (measured, _), ways in plan.comparisons.items()
            if any(way in ("number", "band") for way, _ in ways)
        }
        read = [measured for measured, _ in plan.comparisons if measured.root == "output"]
        self._required = distinct([*plan.required, *read]) if plan.has_answers else ()

    def compare(self, roots: Roots) -> Compared:
        compared = Compared()
        for required in self._required:
            compared.missing |= dict.fromkeys(self._absent(required, roots), required)
        for (measured, truth), ways in self._ways.items():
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
