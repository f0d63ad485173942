"""The figures by tag, which class was given for which, and how levels, numbers and scores are spread."""

import math
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from harness.core.result import Pair, Result
from harness.core.text import shorten
from harness.core.values import as_number, band, distinct, label, same
from harness.metrics.tally import Tally
from harness.plan.plan import Plan
from harness.report.blocks import (
    MARKDOWN,
    PAGE,
    TONES,
    WORKBOOK,
    Bar,
    Block,
    Cell,
    Group,
    Sheet,
    Table,
    Text,
    columns,
    share_cell,
)
from harness.report.row import Row, shown_name
from harness.report.section import Report, Section, tally_of
from harness.report.sections.metrics import FIGURE_COLUMNS, MetricLine, metric_lines
from harness.report.sections.problems import answer_codes
from harness.report.words import Words

_MOST_TAGS = 50
_MOST_CODES_OF_A_TAG = 5
_TAG_SHEET_WIDTHS = (24, 30, 12, 12, 12, 26, 12, 12)
_MOST_CLASSES = 20
_MOST_STRAY_CLASSES = 3
_MOST_CELLS = 2_000
_LONGEST_CLASS = 60
_WIDEST_CARD = 6
_MOST_BARS = 10
_MOST_LEVELS = 11
_SCORE_EDGES = (0.2, 0.4, 0.6, 0.8, 1)


class _Tag:
    def __init__(self, name: str, plan: Plan, words: Words, tally: Tally) -> None:
        self.cell = Cell(name, rows={"tag": name})
        self._plan, self._words, self._tally = plan, words, tally
        self.errors: Counter[str] = Counter()
        self.total = self.measured = self.failed = 0

    def add(self, result: Result) -> None:
        self._tally.add(result)
        self.total += 1
        self.measured += result.is_measured
        self.failed += result.status == "failed"
        if result.findings:
            self.errors.update(answer_codes(result))

    @cached_property
    def lines(self) -> list[MetricLine]:
        return metric_lines(self._plan, self._tally, self._words)


class Tags(Section):
    def start(self) -> None:
        self._tags: dict[str, _Tag] = {}
        self._has_more = False

    def add(self, row: Row) -> None:
        for name in distinct(row.result.case.tags):
            if name not in self._tags:
                if len(self._tags) >= _MOST_TAGS:
                    self._has_more = True
                    continue
                self._tags[name] = _Tag(
                    name, self.plan, self.words, tally_of(self.plan.metrics, self.early_stop)
                )
            self._tags[name].add(row.result)

    def blocks(self, report: Report) -> Iterator[Block]:
        if not (tags := list(self._tags.values())):
            return
        words, more = self.words, report.more("tags", _MOST_TAGS * self._has_more)
        header = [words("column.tag"), *(line.metric.name for line in tags[0].lines)]
        metrics = [
            Table(header, [[tag.cell, *map(self._counted, tag.lines)] for tag in tags], shown_in=MARKDOWN),
            Text(
                words.sentences([words("metric.tag_intervals", workbook=report.workbook), more]),
                shown_in=MARKDOWN,
            ),
            Table(
                header, [[tag.cell, *map(self._detailed, tag.lines)] for tag in tags], "by-tag", shown_in=PAGE
            ),
        ]
        yield Group(words("heading.metrics_by_tag"), metrics, "wide")
        failures = self._failures(sorted(tags, key=lambda tag: -tag.failed))
        yield Group(words("heading.failures_by_tag"), [*failures, Text(more, "remark", shown_in=PAGE)])
        rows = [[tag.cell, line.metric.name, *line.cells] for tag in tags for line in tag.lines]
        yield Sheet(
            words("sheet.tags"),
            Table(columns(words, "tag", "metric", *FIGURE_COLUMNS), rows),
            _TAG_SHEET_WIDTHS,
        )

    def _failures(self, tags: Sequence[_Tag]) -> Iterator[Table]:
        words, rows, bars = self.words, [], []
        for tag in tags:
            failed, measured = tag.failed, tag.measured
            codes = words.listed(
                (f"{code} {n:,}" for code, n in tag.errors.most_common()), _MOST_CODES_OF_A_TAG
            )
            rows.append((tag.cell, tag.total, measured, failed, share_cell(failed, measured, words), codes))
            count = Cell(words("share", part=failed, whole=measured), is_figure=True)
            bars.append((tag.cell, Cell(chart=Bar(failed / (measured or 1), "bad")), count))
        yield Table(
            columns(words, "tag", "rows", "measured", "failed", "share", "errors"), rows, shown_in=~PAGE
        )
        yield Table((), bars, "bars", shown_in=PAGE)

    def _counted(self, line: MetricLine) -> Cell:
        has_data = line.figures.value is not None
        text = self.words("metric.counted", value=line.value, n=line.figures.n) if has_data else line.value
        return Cell(text, is_figure=True)

    def _detailed(self, line: MetricLine) -> Cell:
        if line.figures.value is None:
            return Cell(is_figure=True, details=[line.value])
        return Cell(
            line.value,
            is_figure=True,
            details=[line.interval, f"{self.words('column.n')} {line.figures.n:,}"],
        )


class Confusions(Section):
    def start(self) -> None:
        self._matrices = [
            (key, _Matrix(edges, self.words))
            for key, ways in self.plan.comparisons.items()
            for way, edges in sorted(ways)
            if way in ("class", "band")
        ]

    def add(self, row: Row) -> None:
        for key, matrix in self._matrices if row.is_answered else ():
            for pair in row.result.pairs.get(key, ()):
                if not pair.is_extra and not isinstance(pair.expected, list | dict):
                    matrix.add(pair)

    def blocks(self, report: Report) -> Iterator[Block]:
        words, cards = self.words, []
        for key, matrix in self._matrices:
            if table := matrix.table():
                name = shown_name(self.plan, *key)
                cards.append(Group(name, [table], "wide" if len(table.header[1:]) > _WIDEST_CARD else ""))
                yield Group(words.labelled(words("heading.confusion"), name), [table], shown_in=WORKBOOK)
        yield Group(words("heading.confusions"), cards, shown_in=~WORKBOOK)


class _Matrix:
    def __init__(self, edges: Sequence[float], words: Words) -> None:
        self._edges, self._words = edges, words
        self._bands = _band_names(edges, words) if edges else []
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

    def table(self) -> Table | None:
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
        rows = [
            [Cell(name), *(_count(cells[expected, actual], actual == expected) for actual in columns)]
            for name, expected in zip(names, classes, strict=False)
        ]
        return Table([self._words("column.expected_by_actual"), *names], rows, "matrix")

    def _classes(self) -> list[str]:
        strays: Counter[str] = Counter()
        for (_, actual), count in self._cells.items():
            if actual is not None and actual not in self._expected and actual != self._other:
                strays[actual] += count
        return sorted([*self._expected, *dict(strays.most_common(_MOST_STRAY_CLASSES))], key=_order)


def _count(count: int, is_right: bool) -> Cell:
    return Cell(f"{count:,}", count, TONES[is_right] if count else None, is_figure=True)


def _order(name: str) -> tuple[bool, bool, float, str]:
    number = as_number(name)
    return name != "true", number is None, number or 0, name


def _band_names(edges: Sequence[float], words: Words) -> list[str]:
    names = [label(edge) for edge in edges]
    between = (words("classes.between", low=low, high=high) for low, high in pairwise(names))
    return [words("classes.below", high=names[0]), *between, words("classes.from", low=names[-1])]


class Distributions(Section):
    def start(self) -> None:
        plan = self.plan
        self._scores = array("d")
        self._levels = {rubric.name: array("d") for rubric in plan.prompt.rubrics}
        numeric = [key for key, ways in plan.comparisons.items() if ("number", ()) in ways]
        self._numbers = {key: array("d") for key in {key[0]: key for key in numeric}.values()}

    def add(self, row: Row) -> None:
        if not row.is_answered:
            return
        result = row.result
        if result.score is not None:
            self._scores.append(round(result.score, 9))
        for name, levels in self._levels.items():
            if (grade := result.grades.get(name)) and grade.value is not None and result.verdict:
                levels.append(math.ceil(result.verdict.fields[name] - 0.5))  # a mean of levels, to the nearer
        for key, numbers in self._numbers.items():
            given = (as_number(pair.actual) for pair in result.pairs.get(key, ()))
            numbers.extend(number for number in given if number is not None)

    @cached_property
    def _spreads(self) -> list[tuple[str, dict[str, int]]]:
        spreads = [
            (rubric.name, self._spread(levels, range(rubric.scale[0], rubric.scale[1] + 1)))
            for rubric in self.plan.prompt.rubrics
            if (levels := self._levels[rubric.name])
        ]
        spreads += [
            (
                self.plan.names.in_finding(field.name() or field.root),
                self._spread(numbers, sorted(set(numbers))),
            )
            for (field, _), numbers in self._numbers.items()
            if numbers
        ]
        if self._scores:
            *partial, whole = self._binned(self._scores, _SCORE_EDGES).items()
            spreads.append((self.words("row_score"), dict(partial) | {"1": whole[1]}))
        return spreads

    def blocks(self, report: Report) -> Iterator[Block]:
        drawn = [block for name, counts in self._spreads for block in self._drawn(name, counts)]
        yield Group(self.words("heading.distributions"), drawn)

    def _drawn(self, name: str, counts: dict[str, int]) -> Iterator[Block]:
        words, total, most = self.words, sum(counts.values()), max(counts.values())
        yield Table([name, *counts], [[words("column.count"), *counts.values()]], shown_in=MARKDOWN)
        rows = [(level, n, share_cell(n, total, words)) for level, n in counts.items()]
        yield Table([name, *columns(words, "count", "share")], rows, shown_in=WORKBOOK)
        bars = Table((), [(level, Cell(chart=Bar(n / most)), n) for level, n in counts.items()], "bars")
        yield Group(f"{name} · {words('page.distribution')}", [bars], shown_in=PAGE)

    def _spread(self, values: Sequence[float], levels: Sequence[float]) -> dict[str, int]:
        if len(levels) > _MOST_LEVELS:
            return self._binned(values, round_edges(levels[0], levels[-1]))
        counts = Counter(values)
        return {label(level): counts[level] for level in sorted({*levels, *counts})}

    def _binned(self, values: Sequence[float], edges: Sequence[float]) -> dict[str, int]:
        counts: Counter[int] = Counter()
        for value, n in Counter(values).items():
            counts[band(value, edges)] += n
        return {name: counts[index] for index, name in enumerate(_band_names(edges, self.words))}


def round_edges(low: float, high: float, most: int = _MOST_BARS) -> list[float]:
    least_step = max((high - low) / most, 1e-300)
    power = 10.0 ** math.floor(math.log10(least_step))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= least_step)
    steps = range(math.floor(low / step) + 1, math.ceil(high / step))
    return sorted({float(f"{step * index:.12g}") for index in steps}) or [high]
