"""What only the page offers: rows by the rule that they fail, and by a field's expected and actual value."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from harness.core.result import Pair
from harness.core.text import shorten
from harness.core.values import as_number, band, is_label_set, label, labels, same
from harness.report.blocks import PAGE, Bar, Block, Cell, Group, Table, count_cell
from harness.report.filters import Filter, Places
from harness.report.row import Row, comparison_name, shown_name
from harness.report.section import Report, Section
from harness.report.sections.breakdowns import band_names, own_words
from harness.report.words import Words

_MOST_VALUES = 1_000
_LONGEST_VALUE = 120
_GRADED = ("rule", "rubric", "checklist")


class BrokenRules(Section):
    """A rule can fail more rows than have its code, and this says why."""

    part = "problems"
    shown_in = PAGE

    def start(self) -> None:
        self._failed = Places()
        self._uncoded: Counter[tuple[str, str]] = Counter()

    def add(self, row: Row) -> None:
        result = row.result
        for name, grade in result.grades.items():
            if grade.passed is False:
                self._failed.add(name, row.place)
                if not any(f.facts.get(key) == name for f in result.findings for key in _GRADED):
                    self._uncoded[name, "passed" if result.status == "passed" else "other"] += 1

    def filters(self) -> Iterator[Filter]:
        yield Filter("rule", self.words("page.fails"), self._failed, menu="main")

    def blocks(self, report: Report) -> Iterator[Block]:
        words, bars = self.words, []
        codes = {rule.name: rule.error for rule in self.plan.prompt.rules}
        for name, n in self._failed.counts.most_common():
            code = codes.get(name, "LOW_SCORE")
            uncoded = {why: self._uncoded[name, why] for why in ("other", "passed")}
            said = [words(f"page.uncoded_{why}", n=k, code=code) for why, k in uncoded.items() if k]
            bar = Cell(chart=Bar(n / report.summary.rows.total, "bad"))
            bars.append((Cell(name, details=[code, *said]), bar, count_cell(n, {"rule": name})))
        yield Group(words("page.by_rule"), [Table((), bars, "bars")])


class _Values:
    def __init__(self, edges: Sequence[float], words: Words) -> None:
        self._edges, self._absent = edges, words("absent")
        self.bands = band_names(edges, words) if edges else []
        self.names = {each: each for each in self.bands}
        self.expected, self.actual = Places(_MOST_VALUES), Places(_MOST_VALUES)
        self._of_plain = lru_cache(_MOST_VALUES, typed=True)(self._names)

    def add(self, pair: Pair, place: int) -> None:
        if pair.as_written and not self.names:
            self.names = own_words(pair)
        expected, actual = self._known(pair.expected), self._known(pair.actual)
        for name in expected:
            self.expected.add(name, place)
        for name in expected if actual == expected or same(pair.actual, pair.expected) else actual:
            self.actual.add(name, place)

    def _known(self, value: Any) -> Sequence[str]:
        is_short = isinstance(value, int | float) or (isinstance(value, str) and len(value) <= _LONGEST_VALUE)
        return self._of_plain(value) if is_short else self._names(value)

    def _names(self, value: Any) -> Sequence[str]:
        """A set of labels goes by each of them."""
        if value is None:
            return (self._absent,)
        if self._edges and (number := as_number(value)) is not None:
            return (self.bands[band(number, self._edges)],)
        given = (sorted(labels(value)) or ["[]"]) if is_label_set(value) else (label(value),)
        return [shorten(name, _LONGEST_VALUE) or '""' for name in given]


class FieldValues(Section):
    """A row with a list goes by each of its items."""

    shown_in = PAGE

    def start(self) -> None:
        self._fields = {
            key: _Values(max(edges for _, edges in ways), self.words)
            for key, ways in self.plan.comparisons.items()
        }

    def add(self, row: Row) -> None:
        for key, values in self._fields.items() if row.is_answered else ():
            for pair in row.result.pairs.get(key, ()):
                values.add(pair, row.place)

    def filters(self) -> Iterator[Filter]:
        for key, values in self._fields.items():
            name = comparison_name(self.plan, *key)
            for side, places in (("expected", values.expected), ("actual", values.actual)):
                title = self.words(f"column.{side}_field", field=shown_name(self.plan, *key))
                yield Filter(f"{side}.{name}", title, places, labels=values.names, menu="more")
