"""Which class or band was given for which."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from harness.core.result import Pair, Result
from harness.core.text import shorten
from harness.core.values import as_number, band, label, same
from harness.plan.plan import Plan
from harness.report.model import Confusion
from harness.report.row import comparison_name
from harness.report.words import Words

_MOST_CLASSES = 20
_MOST_STRAY_CLASSES = 3
_MOST_CELLS = 2_000
_LONGEST_CLASS = 60


def band_names(edges: Sequence[float], words: Words) -> list[str]:
    names = [label(edge) for edge in edges]
    between = (words("classes.between", low=low, high=high) for low, high in pairwise(names))
    return [words("classes.below", high=names[0]), *between, words("classes.from", low=names[-1])]


class Confusions:
    def __init__(self, plan: Plan, words: Words) -> None:
        self._matrices = [
            (key, _Matrix(comparison_name(plan, *key), edges, words))
            for key, ways in plan.comparisons.items()
            for way, edges in sorted(ways)
            if way in ("class", "band")
        ]

    def add(self, result: Result) -> None:
        for key, matrix in self._matrices:
            for pair in result.pairs.get(key, ()):
                if not pair.is_extra and not isinstance(pair.expected, list | dict):
                    matrix.add(pair)

    def matrices(self) -> list[Confusion]:
        return [confusion for _, matrix in self._matrices if (confusion := matrix.confusion())]


class _Matrix:
    def __init__(self, name: str, edges: Sequence[float], words: Words) -> None:
        self._name, self._edges = name, edges
        self._bands = band_names(edges, words) if edges else []
        self._other, self._absent = words("classes.other"), words("absent")
        self._expected: set[str] = set()
        self._cells: Counter[tuple[str, str | None]] = Counter()

    def add(self, pair: Pair) -> None:
        expected = self._class(pair.expected)
        if expected is None or len(self._expected) > _MOST_CLASSES:
            return
        self._expected.add(expected)
        actual = expected if same(pair.actual, pair.expected) else self._class(pair.actual)
        is_stray = (
            actual is not None and actual not in self._expected and (expected, actual) not in self._cells
        )
        self._cells[expected, self._other if is_stray and len(self._cells) > _MOST_CELLS else actual] += 1

    def _class(self, value: object) -> str | None:
        if not self._edges:
            return None if value is None else label(value)
        number = as_number(value)
        return None if number is None else self._bands[band(number, self._edges)]

    def confusion(self) -> Confusion | None:
        """None where there is nothing to count, or too many classes to read."""
        if not 0 < len(self._expected) <= _MOST_CLASSES:
            return None
        classes = self._bands or self._classes()
        cells: Counter[tuple[str, str]] = Counter()
        for (expected, actual), count in self._cells.items():
            column = self._absent if actual is None else actual if actual in classes else self._other
            cells[expected, column] += count
        used = {column for _, column in cells} - set(classes)
        columns = [*classes, *(name for name in (self._other, self._absent) if name in used)]
        names = [shorten(name, _LONGEST_CLASS) or '""' for name in columns]
        counts = [[cells[expected, actual] for actual in columns] for expected in classes]
        return Confusion(self._name, names[: len(classes)], names, counts)

    def _classes(self) -> list[str]:
        strays: Counter[str] = Counter()
        for (_, actual), count in self._cells.items():
            if actual is not None and actual not in self._expected and actual != self._other:
                strays[actual] += count
        return sorted([*self._expected, *dict(strays.most_common(_MOST_STRAY_CLASSES))], key=_order)


def _order(name: str) -> tuple[bool, bool, float, str]:
    number = as_number(name)
    return name != "true", number is None, number or 0, name
