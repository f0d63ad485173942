"""Holds an answer's values against their ground truth, as the plan's measures ask."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

from harness.checks.syntax import CASE_NAMES
from harness.core.labels import as_meant, dig_loosely, in_words_of, relabelled, typed_number, yes_or_no
from harness.core.result import Answer, Finding, Pair, Verdict
from harness.core.text import typed_list
from harness.core.values import (
    Field,
    as_boolean,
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


@dataclass(frozen=True)
class LabelReadings:
    """How each truth is read. Shapes decides it once for a run."""

    sets: frozenset[Field] = frozenset()
    booleans: frozenset[Field] = frozenset()
    """Whose labels include words such as 是 and 否 that stand for true and false."""
    numbers: frozenset[Field] = frozenset()
    """Whose labels include texts such as 1,200 that stand for numbers."""
    exact: frozenset[Field] = frozenset()
    """Whose name some case spells as the plan does, so that another spelling is another label."""

    def __or__(self, other: "LabelReadings") -> "LabelReadings":
        return LabelReadings(**{name: truths | getattr(other, name) for name, truths in vars(self).items()})


class Pairing:
    def __init__(self, plan: Plan, readings: LabelReadings | None = None) -> None:
        """Without `readings`, no value is split into a set, and a word is a boolean only against one."""
        self._readings = readings
        self._meanings = plan.prompt.meanings
        self._is_text = plan.settings.output.format == "text"
        self._has_one_truth = (
            len({truth for _, truth in plan.comparisons if truth.root == "ground_truth"}) == 1
        )
        self._named_words = {m.truth: m.positive for m in plan.metrics if yes_or_no(m.positive) is not None}
        self.numeric_truths = {truth for _, truth in _numeric(plan)}
        self.exact = set(readings.exact if readings else ())
        """The truths that some case has under the very name that the plan gives."""

    def value(self, field: Field, roots: Roots) -> Any:
        if field.root not in CASE_NAMES:
            root = roots[field.root]
            return root if field.root == "output" and self._is_text else dig(root, field.keys)
        root = (relabelled(roots, self._meanings) if self._meanings else roots)[field.root]
        if field.root == "ground_truth" and self._has_one_truth and not isinstance(root, dict):
            value = root  # a bare `ground_truth` column
        elif (value := dig(root, field.keys)) is not None:
            self.exact.add(field)
        elif field not in self.exact:
            value = dig_loosely(root, field.keys)
        return self._as_number(field, value) if field.paired_by is None else value

    def _as_number(self, field: Field, value: Any) -> Any:
        number = typed_number(value) if field in self.numeric_truths and field.root in CASE_NAMES else None
        return value if number is None else number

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
            value = self._as_number(field, dig(element, field.element_keys))
            yield None if name is None else label(name), value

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
        if self._readings is None or truth in self.numeric_truths:
            return Pair(actual, expected, element)
        lone = actual[0] if is_label_set(actual) and len(actual) == 1 else actual
        if truth not in self._readings.sets:
            actual = actual if isinstance(expected, list) else lone
            given, meant = self._as_meant(truth, actual, expected, self._readings)
            if given is actual and meant is expected:
                return Pair(_in_order(actual), _in_order(expected), element)
            return Pair(_in_order(given), meant, element, as_written=(expected, actual))
        # An answer that repeats the cell word for word is right, however the cell is split.
        written = (expected, actual)
        is_typed = isinstance(lone, str) and (self._is_text or same(lone, expected))
        if is_typed and not (isinstance(expected, list) and labels(expected) == labels(lone)):
            actual = typed_list(lone)
        wanted = typed_list(expected) if isinstance(expected, str) else _listed(expected)
        return Pair(_listed(actual), wanted, element, as_written=written)

    def _as_meant(self, truth: Field, actual: Any, expected: Any, readings: LabelReadings) -> tuple[Any, Any]:
        """Where a label in people's words meets its answer, or the lack of one."""
        if (meaning := yes_or_no(expected)) is None:
            if truth in readings.numbers and (number := typed_number(expected)) is not None:
                return number if same(actual, expected) else actual, number
            return actual, as_meant(expected, actual)
        if truth in self._named_words:  # the plan counts the class 是, so the answer is put in those words
            said = as_boolean(actual)
            return actual if said is None else in_words_of(expected, said), expected
        if truth not in readings.booleans:
            return actual, as_meant(expected, actual)
        # An answer in the label's own words is no less right for it.
        echoed = (said for said in (True, False) if same(actual, in_words_of(expected, said)))
        return next(echoed, actual), meaning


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
    credits: list[tuple[str, float]] = field(default_factory=list)


class Comparer:
    def __init__(self, plan: Plan, readings: LabelReadings) -> None:
        self._pairing = Pairing(plan, readings)
        self._ways = {key: _failing_ways(ways) for key, ways in plan.comparisons.items()}
        self._numeric = {measured for measured, _ in _numeric(plan)}
        self._numeric |= {key[0] for key, ways in plan.comparisons.items() if ("score", ()) in ways}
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
        compared.credits.append((measured.name() or measured.root, fmean(is_right)))


def _is_unjudged(read: Field, roots: Roots) -> bool:
    verdict = roots["verdict"]
    return read.root == "verdict" and (verdict is None or value_at(verdict, read.keys) is ABSENT)


def _failing_ways(ways: set[Way]) -> list[Way]:
    """A class that differs is also an exact value that differs, and counts once."""
    skipped = ("number", "score", "exact") if ("class", ()) in ways else ("number", "score")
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
