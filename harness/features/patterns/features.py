"""What each row is like, in a few bytes a value. No text is kept but short labels."""

from array import array
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from harness.core.result import Result
from harness.core.values import Keys, as_number, is_label_set, label

ANSWER_ROOTS = ("output", "text")
COMPARED = "compared"
"""The root of each value that is held against a truth. It is never offered, but shows what mirrors it."""

_MOST_PATHS_A_ROOT = 40
_MOST_LABELS = 100
_LONGEST_LABEL = 40
_DEEPEST = 5
_ID_KEYS = ("sample_id", "id")


def row_numbers() -> "array[int]":
    return array("I")


@dataclass
class Quantity:
    rows: "array[int]" = field(default_factory=row_numbers)
    values: "array[float]" = field(default_factory=lambda: array("d"))

    def add(self, row: int, value: float) -> None:
        self.rows.append(row)
        self.values.append(value)


@dataclass
class Feature:
    """The values at one path, each with the rows that have it."""

    present: "array[int]" = field(default_factory=row_numbers)
    numbers: Quantity = field(default_factory=Quantity)
    lengths: Quantity = field(default_factory=Quantity)
    labels: "dict[str, array[int]]" = field(default_factory=dict)
    members: "dict[str, array[int]]" = field(default_factory=dict)

    def add(self, row: int, value: Any) -> None:
        self.present.append(row)
        if (number := as_number(value)) is not None:
            self.numbers.add(row, number)
        elif isinstance(value, list | tuple):
            self.lengths.add(row, len(value))
            if is_label_set(elements := list(value[:_MOST_LABELS])):
                for member in dict.fromkeys(map(label, elements)):
                    _post(self.members, member, row)
        elif isinstance(value, str):
            self.lengths.add(row, len(value))
            if len(value) <= _LONGEST_LABEL:
                _post(self.labels, label(value), row)
        elif isinstance(value, bool):
            _post(self.labels, "true" if value else "false", row)


def _post(rows_by_label: "dict[str, array[int]]", name: str, row: int) -> None:
    if name in rows_by_label:
        rows_by_label[name].append(row)
    elif len(rows_by_label) < _MOST_LABELS and len(name) <= _LONGEST_LABEL:
        rows_by_label[name] = array("I", [row])


class Features:
    def __init__(self) -> None:
        self.by_path: dict[Keys, Feature] = {}
        self._paths_by_root: Counter[str] = Counter()

    def add(self, row: int, result: Result) -> None:
        case, answer = result.case, result.answer
        self._walk(row, ("tags",), case.tags)
        for root, values in (("input", case.input), ("metadata", case.metadata)):
            for key, value in values.items():
                if key not in _ID_KEYS and key not in case.recorded:
                    self._walk(row, (root, key), value)
        if answer and isinstance(answer.output, dict | list):
            self._walk(row, ("output",), answer.output)
        elif answer:
            self._walk(row, ("text",), answer.text)
        for (compared, _), pairs in result.pairs.items():
            if pairs and compared.paired_by is None:
                self._walk(row, (COMPARED, compared.list_name), pairs[0].actual)

    def _walk(self, row: int, path: Keys, value: Any) -> None:
        if isinstance(value, dict):
            for key, inner in value.items() if len(path) < _DEEPEST else ():
                self._walk(row, (*path, key), inner)
        elif value is not None and (feature := self.by_path.get(path) or self._opened(path)):
            feature.add(row, value)

    def _opened(self, path: Keys) -> Feature | None:
        if self._paths_by_root[path[0]] == _MOST_PATHS_A_ROOT:
            return None
        self._paths_by_root[path[0]] += 1
        return self.by_path.setdefault(path, Feature())
