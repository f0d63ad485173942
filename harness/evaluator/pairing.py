"""Sets an answer's values beside their ground truth."""

from collections.abc import Iterator, Mapping
from typing import Any

from harness.core.fields import Field, dig, split_path
from harness.core.result import Pair
from harness.core.text import typed_list
from harness.core.values import as_boolean, as_number, is_label_set, label
from harness.plan.measures import Metric
from harness.plan.plan import Plan

Roots = Mapping[str, Any]
"""A row's output, verdict, ground_truth, input and metadata."""


def counts_positives(metric: Metric) -> bool:
    """Precision, recall or F1 with no class named, which is over booleans or over label sets."""
    return "positive" in metric.signature.optional and metric.positive is None and not metric.is_macro


class Pairing:
    def __init__(self, plan: Plan) -> None:
        self._is_text = plan.settings.output.format == "text"
        self._has_one_truth = (
            len({truth for _, truth in plan.comparisons if truth.root == "ground_truth"}) == 1
        )
        self._pooled = {metric.truth for metric in plan.metrics if counts_positives(metric)}

    def value(self, field: Field, roots: Roots) -> Any:
        root = roots[field.root]
        if field.root == "output" and self._is_text:
            return root
        if field.root == "ground_truth" and self._has_one_truth and not isinstance(root, dict):
            return root  # a bare `ground_truth` column
        return dig(root, field.keys)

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
                extras.append(Pair(actual, None, name or "?", is_extra=True))
        labelled = {name: value for name, value in wanted.items() if value is not None}
        return [self._pair(truth, given.get(name), value, name) for name, value in labelled.items()] + extras

    def _pair(self, truth: Field, actual: Any, expected: Any, element: str | None = None) -> Pair:
        is_typed_set = truth in self._pooled and isinstance(expected, str) and as_boolean(expected) is None
        if truth in self._pooled and as_number(expected) is not None and not isinstance(expected, str):
            expected = [expected]  # a sheet makes a number of a lone label
        if is_typed_set or is_label_set(expected) or (is_label_set(actual) and isinstance(expected, str)):
            expected = typed_list(expected) if isinstance(expected, str) else expected
            if isinstance(actual, str):
                actual = typed_list(actual) if self._is_text else [actual]
        return Pair(actual, expected, element)


def _repeats_sorted(elements: list[tuple[str | None, Any]]) -> list[tuple[str | None, Any]]:
    """Which of two elements with one name is the extra one must not depend on their order."""
    has_repeats = len({name for name, _ in elements}) < len(elements)
    return sorted(elements, key=repr) if has_repeats else elements
