"""A sheet that is one list, with a frozen header and filters. Its columns are known only at the end."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from harness.report.files import Spool
from harness.report.tables import Tone
from harness.report.workbook.cells import HEADER, LINE_HEIGHT, RULED, Pen, Plain, lines_of, toned, width_of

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

    def add(self, entries: Iterator[Entry]) -> None:
        columns = self._columns
        self._lines.append(
            {columns.setdefault(column, len(columns)): (value, tone) for column, value, tone in entries}
        )

    def write(self, book: Any, pen: Pen) -> None:
        titles = {
            self._columns[column]: column.title for column in sorted(self._columns, key=lambda c: c.order)
        }
        widths = self._widths(titles)
        lines = iter(self._lines)
        for part, start in enumerate(range(0, len(self._lines), ROWS_ON_A_SHEET), 1):
            sheet = book.add_worksheet(self._name if part == 1 else f"{self._name} {part}")
            length = min(ROWS_ON_A_SHEET, len(self._lines) - start)
            self._lay_out(sheet, pen, titles, widths, length)
            for number, line in enumerate(islice(lines, length), 1):
                _write_line(sheet, pen, number, line, widths)

    def _widths(self, titles: dict[int, str]) -> dict[int, int]:
        widths = {key: _header_width(title) for key, title in titles.items()}
        seen = dict.fromkeys(titles, 0)
        for line in islice(self._lines, _SIZED_ROWS):
            for key, (value, _) in line.items():
                if value and seen[key] < _SAMPLE:
                    seen[key] += 1
                    widths[key] = max(widths[key], min(width_of(value) + 5, _WIDEST))
        return widths

    def _lay_out(
        self, sheet: Any, pen: Pen, titles: dict[int, str], widths: dict[int, int], length: int
    ) -> None:
        if length > _SIZED_ROWS:
            sheet.set_default_row(LINE_HEIGHT * 2)
        header_lines = max(lines_of(title, widths[key] - _FILTER_BUTTON + 2) for key, title in titles.items())
        sheet.set_row(0, LINE_HEIGHT * min(header_lines, _MOST_LINES) + 8)
        for position, (key, title) in enumerate(titles.items()):
            sheet.set_column(position, position, widths[key])
            pen.write(sheet, (0, position), title, HEADER | RULED)
        sheet.freeze_panes(1, self._frozen_columns)
        sheet.autofilter(0, 0, length, len(titles) - 1)
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        sheet.set_landscape()
        sheet.repeat_rows(0)


def _header_width(title: str) -> int:
    """A long title wraps, but between its words."""
    longest_word = max(map(width_of, title.split()), default=0)
    return min(max(min(width_of(title), _WIDEST_HEADER), longest_word) + _FILTER_BUTTON, _WIDEST)


def _write_line(sheet: Any, pen: Pen, number: int, line: Line, widths: dict[int, int]) -> None:
    if number <= _SIZED_ROWS:
        lines = max(lines_of(value, widths[key]) for key, (value, _) in line.items())
        sheet.set_row(number, LINE_HEIGHT * min(lines, _MOST_LINES) + 3)
    for position, key in enumerate(widths):
        value, tone = line.get(key, (None, None))
        pen.write(sheet, (number, position), value, RULED | toned(tone) if tone else RULED)
