"""Which class was given for which, and how levels, numbers and scores are spread."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from harness.core.labels import in_words_of, yes_or_no
from harness.core.result import Pair
from harness.core.text import shorten
from harness.core.values import as_number, band, label, same
from harness.report.blocks import (
    MARKDOWN,
    PAGE,
    TONES,
    WORKBOOK,
    Bar,
    Block,
    Cell,
    Group,
    Table,
    Text,
    columns,
    count_cell,
    share_cell,
)
from harness.report.filters import Filter, Menu
from harness.report.row import Row, comparison_name, shown_name
from harness.report.section import Report, Section
from harness.report.words import Words

_MOST_CLASSES = 20
_MOST_STRAY_CLASSES = 3
_MOST_CELLS = 2_000
_LONGEST_CLASS = 60
_WIDEST_CARD, _LONGEST_HEADER = 6, 28
_MOST_BARS = 10
_MOST_LEVELS = 11
_SCORE_EDGES = (0.2, 0.4, 0.6, 0.8, 1)
_ARROW = " → "

Bars = dict[str, list[int]]
"""By name, the places of the rows in each."""


class Confusions(Section):
    def start(self) -> None:
        self._matrices = [
            (key, _Matrix(comparison_name(self.plan, *key), edges, self.words))
            for key, ways in self.plan.comparisons.items()
            for way, edges in sorted(ways)
            if way in ("class", "band")
        ]

    def add(self, row: Row) -> None:
        for key, matrix in self._matrices if row.is_answered else ():
            for pair in row.result.pairs.get(key, ()):
                if not pair.is_extra and not isinstance(pair.expected, list | dict):
                    matrix.add(pair, row.place)

    def filters(self) -> Iterator[Filter]:
        return (matrix.filter(shown_name(self.plan, *key)) for key, matrix in self._matrices)

    def blocks(self, report: Report) -> Iterator[Block]:
        words, cards = self.words, []
        for key, matrix in self._matrices:
            if table := matrix.table():
                name = shown_name(self.plan, *key)
                units = {"items": key[0].paired_by is not None, "repeats": self.plan.settings.repeats > 1}
                said = words.sentences(words(f"page.counts_{unit}") for unit, holds in units.items() if holds)
                blocks = [table, Text(said, "remark", shown_in=PAGE)]
                classes = table.header[1:]
                is_wide = len(classes) > _WIDEST_CARD or len("".join(classes)) > _LONGEST_HEADER
                cards.append(Group(name, blocks, "wide" if is_wide else ""))
                yield Group(words.labelled(words("heading.confusion"), name), [table], shown_in=WORKBOOK)
        yield Group(words("heading.confusions"), cards, shown_in=~WORKBOOK)


def own_words(pair: Pair) -> dict[str, str]:
    """The sheet's words for true and false, where it has others."""
    if not (
        pair.as_written and isinstance(pair.expected, bool) and yes_or_no(pair.as_written[0]) is not None
    ):
        return {}
    return {label(meaning): label(in_words_of(pair.as_written[0], meaning)) for meaning in (True, False)}


class _Matrix:
    def __init__(self, field: str, edges: Sequence[float], words: Words) -> None:
        self._name = ".".join(["cell", field, *map(label, edges)])
        self._edges, self._words = edges, words
        self._bands = band_names(edges, words) if edges else []
        self._other, self._absent = words("classes.other"), words("absent")
        self._expected: set[str] = set()
        self._own_words: dict[str, str] = {}
        self._cells: dict[tuple[str, str | None], array[int]] = defaultdict(lambda: array("I"))

    def add(self, pair: Pair, place: int) -> None:
        expected = self._class(pair.expected)
        if expected is None or len(self._expected) > _MOST_CLASSES:
            return
        self._expected.add(expected)
        if pair.as_written and not self._own_words:
            self._own_words = own_words(pair)
        actual = expected if same(pair.actual, pair.expected) else self._class(pair.actual)
        is_stray = (
            actual is not None and actual not in self._expected and (expected, actual) not in self._cells
        )
        column = self._other if is_stray and len(self._cells) > _MOST_CELLS else actual
        self._cells[expected, column].append(place)

    def _class(self, value: object) -> str | None:
        if not self._edges:
            return None if value is None else label(value)
        number = as_number(value)
        return None if number is None else self._bands[band(number, self._edges)]

    @cached_property
    def _shown(self) -> dict[tuple[str, str], list[int]]:
        """Empty where there is nothing to count, or too many classes to read."""
        cells: dict[tuple[str, str], list[int]] = defaultdict(list)
        for (expected, actual), places in self._cells.items() if len(self._expected) <= _MOST_CLASSES else ():
            column = self._absent if actual is None else actual if actual in self._classes else self._other
            cells[expected, column] += places
        return dict(cells)

    def filter(self, title: str) -> Filter:
        places = {_ARROW.join(cell): places for cell, places in self._shown.items()}
        labels = {
            _ARROW.join((expected, actual)): self._words(
                "page.cell", expected=self._named(expected), actual=self._named(actual)
            )
            for expected, actual in self._shown
        }
        return Filter(self._name, title, places, labels=labels, counts="items")

    def table(self) -> Table | None:
        if not self._shown:
            return None
        used = {column for _, column in self._shown} - set(self._classes)
        columns = [*self._classes, *(name for name in (self._other, self._absent) if name in used)]
        rows = [
            [Cell(self._named(expected)), *(self._count(expected, actual) for actual in columns)]
            for expected in self._classes
        ]
        return Table([self._words("column.expected_by_actual"), *map(self._named, columns)], rows, "matrix")

    def _named(self, name: str) -> str:
        return _short(self._own_words.get(name, name))

    def _count(self, expected: str, actual: str) -> Cell:
        n = len(self._shown.get((expected, actual), ()))
        cell = count_cell(n, {self._name: _ARROW.join((expected, actual))})
        return replace(cell, tone=TONES[actual == expected]) if n else cell

    @cached_property
    def _classes(self) -> list[str]:
        strays: Counter[str] = Counter()
        for (_, actual), places in self._cells.items():
            if actual is not None and actual not in self._expected and actual != self._other:
                strays[actual] += len(places)
        named = [*self._expected, *dict(strays.most_common(_MOST_STRAY_CLASSES))]
        return self._bands or sorted(named, key=_order)


def _short(name: str) -> str:
    return shorten(name, _LONGEST_CLASS) or '""'


def _order(name: str) -> tuple[bool, bool, float, str]:
    number = as_number(name)
    return name != "true", number is None, number or 0, name


def band_names(edges: Sequence[float], words: Words) -> list[str]:
    names = [label(edge) for edge in edges]
    between = (words("classes.between", low=low, high=high) for low, high in pairwise(names))
    return [words("classes.below", high=names[0]), *between, words("classes.from", low=names[-1])]


class _Spread:
    """A rubric's levels, a field's numbers or the rows' scores. The bars are known only at the end."""

    def __init__(self, name: str, title: str, words: Words) -> None:
        self.name, self.title, self._words = name, title, words
        self.values, self._places = array("d"), array("I")

    def add(self, value: float, place: int) -> None:
        self.values.append(value)
        self._places.append(place)

    def by_level(self, levels: Sequence[float]) -> Bars:
        if len(levels) > _MOST_LEVELS:
            return self.binned(round_edges(levels[0], levels[-1]))
        bars: dict[float, list[int]] = {level: [] for level in sorted({*levels, *self.values})}
        for value, place in zip(self.values, self._places, strict=True):
            bars[value].append(place)
        return {label(level): places for level, places in bars.items()}

    def binned(self, edges: Sequence[float]) -> Bars:
        bars: list[list[int]] = [[] for _ in range(len(edges) + 1)]
        for value, place in zip(self.values, self._places, strict=True):
            bars[band(value, edges)].append(place)
        return dict(zip(band_names(edges, self._words), bars, strict=True))


class Distributions(Section):
    def start(self) -> None:
        plan, words = self.plan, self.words
        self._scores = _Spread("row_score", words("row_score"), words)
        self._levels = {r.name: _Spread(f"level.{r.name}", r.name, words) for r in plan.prompt.rubrics}
        numeric = [key for key, ways in plan.comparisons.items() if ("number", ()) in ways]
        names = {key: key[0].name() or key[0].root for key in {key[0]: key for key in numeric}.values()}
        self._numbers = {
            key: _Spread(f"number.{name}", plan.names.in_finding(name), words) for key, name in names.items()
        }

    def add(self, row: Row) -> None:
        if not row.is_answered:
            return
        result = row.result
        if result.score is not None:
            self._scores.add(round(result.score, 9), row.place)
        for name, levels in self._levels.items():
            if (grade := result.grades.get(name)) and grade.value is not None and result.verdict:
                nearer = math.ceil(result.verdict.fields[name] - 0.5)  # it may be a mean of levels
                levels.add(nearer, row.place)
        for key, numbers in self._numbers.items():
            for pair in result.pairs.get(key, ()):
                if (number := as_number(pair.actual)) is not None:
                    numbers.add(number, row.place)

    @cached_property
    def _bars(self) -> dict[_Spread, Bars]:
        bars = {
            levels: levels.by_level(range(rubric.scale[0], rubric.scale[1] + 1))
            for rubric in self.plan.prompt.rubrics
            if (levels := self._levels[rubric.name]).values
        }
        bars |= {
            each: each.by_level(sorted(set(each.values))) for each in self._numbers.values() if each.values
        }
        if self._scores.values:
            *partial, whole = self._scores.binned(_SCORE_EDGES).items()
            bars[self._scores] = dict(partial) | {"1": whole[1]}
        return bars

    def filters(self) -> Iterator[Filter]:
        for spread, bars in self._bars.items():
            menu: Menu = "" if spread in self._numbers.values() else "more"
            yield Filter(
                spread.name, spread.title, bars, labels={b: b for b in bars}, counts="items", menu=menu
            )

    def blocks(self, report: Report) -> Iterator[Block]:
        drawn = [block for spread, bars in self._bars.items() for block in self._drawn(spread, bars)]
        yield Group(self.words("heading.distributions"), drawn)

    def _drawn(self, spread: _Spread, places: Bars) -> Iterator[Block]:
        name, counts = spread.title, {bar: len(each) for bar, each in places.items()}
        words, total, most = self.words, sum(counts.values()), max(counts.values())
        yield Table([name, *counts], [[words("column.count"), *counts.values()]], shown_in=MARKDOWN)
        rows = [(level, n, share_cell(n, total, words)) for level, n in counts.items()]
        yield Table([name, *columns(words, "count", "share")], rows, shown_in=WORKBOOK)
        bars = [
            (bar, Cell(chart=Bar(n / most)), count_cell(n, {spread.name: bar})) for bar, n in counts.items()
        ]
        of_items = any(key[0].paired_by is not None and each is spread for key, each in self._numbers.items())
        blocks = [Table((), bars, "bars"), Text(words("page.counts_items") if of_items else "", "remark")]
        yield Group(f"{name} · {words('page.distribution')}", blocks, shown_in=PAGE)


def round_edges(low: float, high: float, most: int = _MOST_BARS) -> list[float]:
    least_step = max((high - low) / most, 1e-300)
    power = 10.0 ** math.floor(math.log10(least_step))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= least_step)
    steps = range(math.floor(low / step) + 1, math.ceil(high / step))
    return sorted({float(f"{step * index:.12g}") for index in steps}) or [high]
