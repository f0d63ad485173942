"""A sheet that is one list, with a frozen header and filters. Any line may bring a new column."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from harness.report.files import Spool
from harness.report.tables import Tone
from harness.report.workbook.cells import HEADER, LINE_HEIGHT, RULED, Plain, lines_of, toned, width_of
from harness.report.workbook.draft import Draft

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


class Entry(NamedTuple):
    column: Column
    value: Plain
    tone: Tone | None = None


Line = dict[int, tuple[Plain, Tone | None]]


class Listing:
    def __init__(self, folder: Path, name: str, frozen_columns: int) -> None:
        self._name, self._frozen_columns = name, frozen_columns
        self._columns: dict[Column, int] = {}
        self._lines: Spool[Line] = Spool(folder)
        self._widths: dict[int, int] = {}
        self._measured: Counter[int] = Counter()
        self._sheets: _Sheets | None = None

    def __len__(self) -> int:
        return len(self._lines)

    @property
    def is_written(self) -> bool:
        """Whether the draft has every line so far."""
        return self._sheets is not None

    def add(self, entries: Iterator[Entry]) -> None:
        line = {self._key(column): (value, tone) for column, value, tone in entries}
        self._lines.append(line)
        for key, (value, _) in line.items() if len(self._lines) <= _SIZED_ROWS else ():
            if value and self._measured[key] < _SAMPLE:
                self._measured[key] += 1
                self._widths[key] = max(self._widths[key], min(width_of(value) + 5, _WIDEST))
        if self._sheets:
            self._sheets.add(line)

    def write_into(self, draft: Draft) -> None:
        """The lines so far, and those to come, until one brings a new column."""
        in_order = sorted(self._columns, key=lambda column: column.order)
        titles = {self._columns[column]: column.title for column in in_order}
        self._sheets = _Sheets(draft, self._name, titles, self._widths, self._frozen_columns)
        for line in self._lines:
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
class _Sheets:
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
        sheet, write, number = self._sheet, self.draft.pen.write, self._length
        if number <= _SIZED_ROWS:
            lines = max(lines_of(value, self.widths[key]) for key, (value, _) in line.items())
            sheet.set_row(number, LINE_HEIGHT * min(lines, _MOST_LINES) + 3)
        elif number == _SIZED_ROWS + 1:
            sheet.set_default_row(LINE_HEIGHT * 2)
        for position, key in enumerate(self.titles):
            value, tone = line.get(key, (None, None))
            write(sheet, (number, position), value, RULED | toned(tone) if tone else RULED)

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
        lines = max(
            lines_of(title, self.widths[key] - _FILTER_BUTTON + 2) for key, title in self.titles.items()
        )
        self._sheet.set_row(0, LINE_HEIGHT * min(lines, _MOST_LINES) + 8)
        for position, title in enumerate(self.titles.values()):
            self.draft.pen.write(self._sheet, (0, position), title, HEADER | RULED)


def _header_width(title: str) -> int:
    """A long title wraps, but between its words."""
    longest_word = max(map(width_of, title.split()), default=0)
    return min(max(min(width_of(title), _WIDEST_HEADER), longest_word) + _FILTER_BUTTON, _WIDEST)
