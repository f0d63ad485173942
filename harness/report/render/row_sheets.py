"""The sheets that list rows and items. Any line may bring a new column."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cache
from itertools import chain, starmap
from pathlib import Path
from typing import Any, NamedTuple

from harness.core.case import Case
from harness.core.result import Pair
from harness.core.text import shorten
from harness.core.values import Field, is_label_set, label
from harness.plan.plan import Plan
from harness.report.blocks import TONES, Tone
from harness.report.files import Spool
from harness.report.render.cells import (
    HEADER,
    LINE_HEIGHT,
    RULED,
    Draft,
    Plain,
    Style,
    lines_of,
    plain,
    width_of,
)
from harness.report.row import Row, agrees, comparison_name, keyed_lines
from harness.report.text import printable
from harness.report.words import Words

ROWS_ON_A_SHEET = 1_048_575
_SAMPLE = 200
_SIZED_ROWS = 5_000  # xlsxwriter keeps each row's own height in memory
_MOST_LINES = 8
_WIDEST = 50
_WIDEST_HEADER = 15
_FILTER_BUTTON = 5


class Column(NamedTuple):
    order: tuple[int, ...]
    """Columns stand in this order, and else in the order in which they first came."""
    title: str


Entry = tuple[Column, Plain, Tone | None]
Line = dict[int, tuple[Plain, Tone | None]]


class Listing:
    def __init__(self, folder: Path, name: str, frozen_columns: int, ranks: int = 1) -> None:
        """Lines stand in the order of their ranks. With several, it is written only after the last line."""
        self._name, self._frozen_columns = name, frozen_columns
        self._columns: dict[Column, int] = {}
        self._ranks = [Spool[Line](folder) for _ in range(ranks)]
        self._widths: dict[int, int] = {}
        self._measured: Counter[int] = Counter()
        self._sheets: Sheets | None = None

    def __len__(self) -> int:
        return sum(map(len, self._ranks))

    @property
    def is_written(self) -> bool:
        """Whether the draft has every line so far."""
        return self._sheets is not None

    def add(self, entries: Iterable[Entry], rank: int = 0) -> None:
        known = self._columns.get
        line = {known(column) or self._key(column): (value, tone) for column, value, tone in entries}
        self._ranks[rank].append(line)
        for key, (value, _) in line.items() if len(self._ranks[rank]) <= _SIZED_ROWS else ():
            if value and self._measured[key] < _SAMPLE:
                self._measured[key] += 1
                self._widths[key] = max(self._widths[key], min(width_of(value) + 5, _WIDEST))
        if self._sheets:
            self._sheets.add(line)

    def write_into(self, draft: Draft, kind: "Callable[..., Sheets] | None" = None) -> None:
        """The lines so far, and those to come, until one brings a new column."""
        in_order = sorted(self._columns, key=lambda column: column.order)
        titles = {self._columns[column]: column.title for column in in_order}
        self._sheets = (kind or Sheets)(draft, self._name, titles, self._widths, self._frozen_columns)
        for line in chain.from_iterable(self._ranks):
            self._sheets.add(line)

    def finish(self) -> None:
        if self._sheets:
            self._sheets.finish_sheet()

    def _key(self, column: Column) -> int:
        if (key := self._columns.get(column)) is None:
            key = self._columns[column] = len(self._columns)
            self._widths[key], self._sheets = _header_width(column.title), None
        return key


@dataclass
class Sheets:
    """Lines that one sheet cannot hold go on the next."""

    draft: Draft
    name: str
    titles: dict[int, str]
    widths: dict[int, int]
    """They may yet grow, but already fit each line that has come."""
    frozen_columns: int
    _sheet: Any = None
    _part: int = 0
    _length: int = 0

    def add(self, line: Line) -> None:
        if not self._sheet or self._length == ROWS_ON_A_SHEET:
            self.finish_sheet()
            self._begin_sheet()
        self._length += 1
        sheet, number = self._sheet, self._length
        if number <= _SIZED_ROWS:
            sheet.set_row(number, self._fitted(line))
        elif number == _SIZED_ROWS + 1:
            sheet.set_default_row(LINE_HEIGHT * 2)
        self.draft.pen.write_line(sheet, number, [line.get(key, (None, None)) for key in self.titles])

    def _fitted(self, line: Line) -> float:
        """The height of its row."""
        texts = ((value, self.widths[key]) for key, (value, _) in line.items() if isinstance(value, str))
        return LINE_HEIGHT * min(max(starmap(lines_of, texts)), _MOST_LINES) + 3

    def finish_sheet(self) -> None:
        if not (sheet := self._sheet):
            return
        for position, key in enumerate(self.titles):
            sheet.set_column(position, position, self.widths[key])
        sheet.freeze_panes(1, self.frozen_columns)
        sheet.autofilter(0, 0, self._length, len(self.titles) - 1)
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        sheet.set_landscape()
        sheet.repeat_rows(0)

    def _begin_sheet(self) -> None:
        self._part, self._length = self._part + 1, 0
        self._sheet = self.draft.book.add_worksheet(
            f"{self.name} {self._part}" if self._part > 1 else self.name
        )
        self._write_header(HEADER | RULED)

    def _write_header(self, style: Style, room_above: int = 0) -> None:
        lines = max(
            lines_of(title, self.widths[key] - _FILTER_BUTTON + 2) for key, title in self.titles.items()
        )
        self._sheet.set_row(0, LINE_HEIGHT * min(lines, _MOST_LINES) + 8 + room_above)
        for position, title in enumerate(self.titles.values()):
            self.draft.pen.write(self._sheet, (0, position), title, style)


def _header_width(title: str) -> int:
    """A long title wraps, but between its words."""
    longest_word = max(map(width_of, title.split()), default=0)
    return min(max(min(width_of(title), _WIDEST_HEADER), longest_word) + _FILTER_BUTTON, _WIDEST)


_MOST_OWN_COLUMNS = 200
_LONGEST_TITLE = 200
_OWN_TITLES = (
    *("id", "repeat", "status", "score", "errors", "why"),
    *("evidence", "answer", "calls", "steps", "tags", "reason", "reading"),
)


class _Place(IntEnum):
    ID = auto()
    OUTCOME = auto()
    WHY = auto()
    COMPARED = auto()
    EVIDENCE = auto()
    INPUT = auto()
    ANSWER = auto()
    TRUTH = auto()
    GRADES = auto()
    HITS = auto()
    REASON = auto()
    VERDICT = auto()
    TAGS = auto()
    METADATA = auto()
    FURTHER = auto()
    CALL = auto()


class Entries:
    def __init__(self, plan: Plan, words: Words) -> None:
        self._plan, self._words = plan, words
        self._graded = [part.name for part in plan.prompt.parts]
        self._names = {key: comparison_name(plan, *key) for key in plan.comparisons}
        self._shown_truths = {truth.keys for _, truth in plan.comparisons if truth.root == "ground_truth"}
        self._taken = {words(f"column.{key}") for key in _OWN_TITLES} | set(self._graded)
        self._column = cache(lambda place, key: Column((place,), words(f"column.{key}")))
        self._field_column = cache(self._new_field_column)
        self._own_columns: dict[tuple[_Place, str], Column] = {}

    def of_row(self, row: Row) -> Iterator[Entry]:
        words, result = self._words, row.result
        yield from self._identity(row)
        yield self._entry(_Place.OUTCOME, "status", words(f"status.{result.status}"), TONES[result.status])
        yield self._entry(_Place.OUTCOME, "score", result.score and round(result.score, 4))
        yield self._entry(_Place.OUTCOME, "errors", "\n".join(result.errors))
        yield self._entry(_Place.WHY, "why", "\n".join(row.why + row.case_faults))
        yield from self._compared(row)
        if self._plan.has_answers:
            yield self._entry(_Place.ANSWER, "answer", row.answer)
        yield from self._grades(row)
        yield from self._own(row)
        optional = (
            (_Place.EVIDENCE, "evidence", self._evidence(row.result.case) or None),
            (_Place.ANSWER, "calls", row.calls or None),
            (
                _Place.ANSWER,
                "steps",
                result.answer.steps if result.answer and result.answer.steps > 1 else None,
            ),
            (_Place.REASON, "reason", row.reason),
            (_Place.TAGS, "tags", words.listed(result.case.tags) or None),
            (_Place.CALL, "latency", row.latency),
            (_Place.CALL, "reading", result.verdict and words(f"reading.{result.verdict.reading}")),
            (_Place.CALL, "unreadable", "\n\n".join(result.unreadable) or None),
        )
        yield from (self._entry(place, key, value) for place, key, value in optional if value is not None)

    def of_items(self, row: Row) -> Iterator[Iterator[Entry]]:
        items: dict[tuple[str, str | None], dict[tuple[Field, Field], Pair]] = {}
        for key, pairs in row.result.pairs.items():
            for pair in pairs if key[0].paired_by is not None else ():
                items.setdefault((key[0].list_name, pair.element), {})[key] = pair
        return (self._item(row, *item, pairs) for item, pairs in items.items())

    def _item(
        self, row: Row, name: str, element: str | None, pairs: dict[tuple[Field, Field], Pair]
    ) -> Iterator[Entry]:
        yield from self._identity(row)
        yield self._entry(_Place.OUTCOME, "list", name)
        yield self._entry(_Place.OUTCOME, "item", element)
        agreements = {key: agrees(self._plan, key, pair) for key, pair in pairs.items()}
        state = _item_state(list(pairs.values()), set(agreements.values()))
        tone = None if state == "measured" else TONES[state == "agrees"]
        yield self._entry(_Place.OUTCOME, "result", self._words(f"item.{state}"), tone)
        for index, key in enumerate(self._names):
            if pair := pairs.get(key):
                yield from self._sides(
                    index, self._names[key], pair.expected, pair.actual, agreements[key] is False
                )

    def _evidence(self, case: Case) -> str:
        return "\n".join(f"{field}: {text}" if field else text for field, text in case.evidence.items())

    def _identity(self, row: Row) -> Iterator[Entry]:
        yield self._entry(_Place.ID, "id", row.id)
        if self._plan.settings.repeats > 1:
            yield self._entry(_Place.ID, "repeat", row.result.repeat)

    def _compared(self, row: Row) -> Iterator[Entry]:
        for index, (key, compared) in enumerate(zip(self._names, row.compared, strict=True)):
            differs = any(agrees(self._plan, key, pair) is False for pair in row.result.pairs.get(key, ()))
            actual = compared.actual if key in row.result.pairs else None
            if key[0].paired_by is not None and actual:
                actual = {
                    item: self._words("absent") if given is None else given for item, given in actual.items()
                }
            yield from self._sides(index, compared.name, compared.expected, actual, differs)
            wrong = zip(
                ("missing_labels", "extra_labels"), row.wrong_labels.get(compared.name, ()), strict=False
            )
            for side, names in wrong:
                column = self._field_column(index, side, compared.name)
                yield (column, plain(self._words.listed(names), self._words), "bad" if names else None)

    def _sides(self, index: int, name: str, expected: Any, actual: Any, differs: bool) -> Iterator[Entry]:
        yield (
            self._field_column(index, "expected_field", name),
            plain(self._readable(expected), self._words, "run.db"),
            None,
        )
        tone: Tone | None = "bad" if differs else None
        yield (
            self._field_column(index, "actual_field", name),
            plain(self._readable(actual), self._words),
            tone,
        )

    def _new_field_column(self, index: int, side: str, name: str) -> Column:
        return Column((_Place.COMPARED, index), printable(self._words(f"column.{side}", field=name)))

    def _grades(self, row: Row) -> Iterator[Entry]:
        for name in self._graded:
            grade = row.result.grades.get(name)
            tone: Tone | None = "bad" if grade and grade.passed is False else None
            yield (Column((_Place.GRADES,), printable(name)), plain(grade and grade.value, self._words), tone)
        if hits := [hit for grade in row.result.grades.values() for hit in grade.shown_hits]:
            yield self._entry(_Place.HITS, "hits", self._words.listed(dict.fromkeys(hits)))

    def _own(self, row: Row) -> Iterator[Entry]:
        """A column for each of the user's keys, as long as a sheet stays readable."""
        further = {}
        for place, name, value in self._own_values(row):
            if column := self._own_column(place, name):
                yield (column, plain(self._readable(value), self._words, "run.db"), None)
            else:
                further[name] = value
        if further:
            column = Column((_Place.FURTHER,), self._words("sheet.more_columns"))
            yield (column, plain(keyed_lines(further), self._words, "run.db"), None)

    def _own_values(self, row: Row) -> Iterator[tuple[_Place, str, Any]]:
        case, verdict = row.result.case, row.result.verdict
        for key, value in case.input.items():
            if key not in ("sample_id", "id") or label(value) != case.id:
                yield _Place.INPUT, key, value
        if case.turns:
            yield _Place.INPUT, "turns", "\n".join(map(keyed_lines, case.turns))
        if isinstance(case.ground_truth, dict):
            for key, value in case.ground_truth.items():
                if (key,) not in self._shown_truths:
                    yield _Place.TRUTH, f"ground_truth.{key}", value
        elif case.ground_truth is not None and () not in self._shown_truths:
            yield _Place.TRUTH, "ground_truth", case.ground_truth
        said = (*self._graded, "reason", self._plan.prompt.settings.errors)
        for key, value in verdict.fields.items() if verdict else ():
            if key not in said:
                yield _Place.VERDICT, f"verdict.{key}", value
        yield from (
            (_Place.METADATA, key, value) for key, value in case.metadata.items() if key != "evidence"
        )

    def _own_column(self, place: _Place, name: str) -> Column | None:
        if (place, name) not in self._own_columns and len(self._own_columns) < _MOST_OWN_COLUMNS:
            title = printable(shorten(name, _LONGEST_TITLE))
            while title in self._taken:
                title = self._words("column.case_field", field=title)
            self._taken.add(title)
            self._own_columns[place, name] = Column((place,), title)
        return self._own_columns.get((place, name))

    def _readable(self, value: Any) -> Any:
        if value and is_label_set(value):
            return self._words.listed(map(label, value))
        return keyed_lines(value) if value and isinstance(value, dict) else value

    def _entry(self, place: _Place, key: str, value: Any, tone: Tone | None = None) -> Entry:
        return (self._column(place, key), plain(value, self._words), tone)


def _item_state(pairs: list[Pair], agreements: set[bool | None]) -> str:
    if any(pair.is_extra for pair in pairs):
        return "extra"
    if all(pair.actual is None for pair in pairs):
        return "missing"
    return "differs" if False in agreements else "agrees" if True in agreements else "measured"
