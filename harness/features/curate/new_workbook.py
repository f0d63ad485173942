"""A dataset as a new workbook, laid out for a person to label."""

import datetime
from collections import Counter
from pathlib import Path
from typing import Any

from rich.cells import cell_len

from harness.core.errors import BadInput
from harness.core.language import msg
from harness.dataset.columns import is_id
from harness.dataset.grid import Column, Grid, Role, Written, spelt
from harness.dataset.records import Record
from harness.dataset.sheet import ABSENT, EXACT
from harness.features.curate.pictures import Pasted
from harness.report.render.cells import HEADER, LINE_HEIGHT, RULED, Style, lines_of
from harness.report.render.pictures import PICTURE_HEIGHT, paste, pictures_width

_CELL_LIMIT = 32_767
_LIST_LIMIT = 255
LAST_ROW = 1_048_575
_MOST_LINES = 12
_WIDEST = 60
_CLASSES_SHEET = "classes"
NEW_CLASS = "No other case has this class. Keep it?"

TO_FILL_IN: dict[Role, tuple[str, str]] = {
    "label": ("#FFD966", "#FFF9E5"),
    "evidence": ("#BDD7EE", "#F2F7FC"),
    "unconfirmed": ("#F8CBAD", "#FDF0E8"),
}
"""The colours of a column's header and of its cells."""
_BASE: Style = {"align": "left", "valign": "top", "text_wrap": True}
# In a cell formatted as text, a typed 007 or =A1 stays as it is.
_TEXT: Style = {"num_format": "@"}
_BY_TYPE: dict[type, Style] = {
    str: _TEXT,
    int: {},
    float: {},
    bool: {"align": "center"},  # LibreOffice saves 1 and 0 where a number shares the style
    datetime.date: {"num_format": "yyyy-mm-dd"},
    datetime.datetime: {"num_format": "yyyy-mm-dd hh:mm:ss"},
    datetime.time: {"num_format": "hh:mm:ss"},
}


def write_workbook(path: Path, grid: Grid, sheet_name: str, pasted: Pasted) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    book = Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True})
    try:
        _Sheet(book, grid, sheet_name, pasted).write()
    finally:
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError, so that a full disk is reported as one


class _Sheet:
    def __init__(self, book: Any, grid: Grid, name: str, pasted: Pasted) -> None:
        self._book, self._grid, self._pasted = book, grid, pasted
        self._most_pictures = Counter[int]()
        self._sheet = book.add_worksheet(name)
        self._lists: Any = None
        self._formats: dict[tuple[Any, ...], Any] = {}
        self._widths = list(map(column_width, grid.columns, grid.headers))
        self._fills = [_fill(column) for column in grid.columns]

    def write(self) -> None:
        for index, column in enumerate(self._grid.columns):
            self._head(index, column)
            self._offer_classes(index, column)
        number = 0
        for number, (record, cells) in enumerate(self._grid.rows, 1):
            least = PICTURE_HEIGHT if self._paste(number, record, cells) else 0
            lines = max(map(lines_of, cells, self._widths))  # type: ignore[arg-type]
            self._sheet.set_row(
                number, max(least, LINE_HEIGHT * min(lines, _MOST_LINES) * (lines > 1)) or None
            )
            for index, cell in enumerate(cells):
                require_room(cell, self._grid.headers[index], record.where)
                self._put(number, index, cell)
        for index, most in self._most_pictures.items():
            self._sheet.set_column(
                index, index, max([pictures_width(most), *self._widths[index : index + 1]])
            )
        self._sheet.freeze_panes(1, int(is_id(self._grid.headers[0])))
        self._sheet.autofilter(0, 0, number, len(self._widths) - 1)

    def _paste(self, row: int, record: Record, cells: list[Written]) -> bool:
        """In place of their names. Those that system.question names stand to the right of the table."""
        if not self._pasted:
            return False
        slots, found = [column.slot for column in self._grid.columns], dict[int, list[Path]]()
        for slot, value in record.values.items():
            if (files := self._pasted.of(value)) and slot not in slots:
                found[len(slots)] = [*found.get(len(slots), ()), *files]
        for index, slot in enumerate(slots):
            if own := self._pasted.of(record.values.get(slot)):
                cells[index] = ""
            if files := own or self._pasted.over(record, slot):
                found[index] = files
        for index, files in found.items():
            paste(self._sheet, row, index, files)
            self._most_pictures[index] = max(self._most_pictures[index], len(files))
        return bool(found)

    def _head(self, index: int, column: Column) -> None:
        colour = {"bg_color": TO_FILL_IN[column.role][0]} if column.role in TO_FILL_IN else {}
        require_room(self._grid.headers[index], msg("a header"), "")
        self._sheet.write_string(0, index, self._grid.headers[index], self._format(HEADER | colour | _TEXT))
        (kind,) = column.types if len(column.types) == 1 else (str if column.role == "evidence" else int,)
        style = self._fills[index] | _BY_TYPE.get(kind, {})
        self._sheet.set_column(index, index, self._widths[index], self._format(style))

    def _put(self, row: int, index: int, cell: Written) -> None:
        if cell == "":
            return
        style = self._fills[index] | _BY_TYPE[type(cell)]
        if not isinstance(cell, str):
            is_long = type(cell) is int and abs(cell) >= 10**10
            self._sheet.write(
                row, index, cell, self._format(style | {"num_format": "0"} if is_long else style)
            )
            return
        if cell.startswith((EXACT, ABSENT)) and self._grid.columns[index].types.keys() != {str}:
            style = self._fills[index]  # so that a number typed over the mark is a number
        self._sheet.write_string(row, index, cell, self._format(style | _muted(cell)))

    def _offer_classes(self, index: int, column: Column) -> None:
        if classes := classes_of(column):
            source = inline_list(classes) or self._listed(index, classes)
            rule = {
                "validate": "list",
                "source": source,
                "error_type": "warning",
                "error_message": NEW_CLASS,
            }
            self._sheet.data_validation(1, index, LAST_ROW, index, rule)

    def _listed(self, row: int, classes: list[Written]) -> str:
        from xlsxwriter.utility import xl_range_abs

        if self._lists is None:
            is_taken = self._sheet.name.lower() == _CLASSES_SHEET
            self._lists = self._book.add_worksheet(_CLASSES_SHEET + "_" * is_taken)
            self._lists.hide()
        for column, name in enumerate(classes):
            (self._lists.write_string if isinstance(name, str) else self._lists.write)(row, column, name)
        return f"={self._lists.name}!{xl_range_abs(row, 0, row, len(classes) - 1)}"

    def _format(self, style: Style) -> Any:
        if (key := tuple(style.items())) not in self._formats:
            self._formats[key] = self._book.add_format(_BASE | style)
        return self._formats[key]


def classes_of(column: Column) -> list[Written]:
    return [spelt(value, is_label=True, all_text=False) for value in column.classes]


def inline_list(classes: list[Written]) -> list[str] | None:
    """The items of a drop-down list, if its own rule can hold them."""
    names = [str(name).upper() if isinstance(name, bool) else str(name) for name in classes]
    fits = len(",".join(names)) <= _LIST_LIMIT and all(name and not {*name} & {*',"=\n'} for name in names)
    return names if fits else None


def column_width(column: Column, header: str) -> int:
    least = 36 if column.role == "evidence" else min(cell_len(header), _WIDEST) + 4
    return max(least, min(column.width + 2, _WIDEST))


def _fill(column: Column) -> Style:
    return RULED | {"bg_color": TO_FILL_IN[column.role][1]} if column.role in TO_FILL_IN else {}


def _muted(cell: str) -> Style:
    return {"font_color": "#8A929C"} if cell == ABSENT else {}


def has_room(cell: Written) -> bool:
    # Excel counts UTF-16 units, of which an emoji takes two.
    is_long = isinstance(cell, str) and len(cell) > _CELL_LIMIT // 2
    return not is_long or len(str(cell).encode("utf-16-le")) <= _CELL_LIMIT * 2


def require_room(cell: Written, header: str, where: str) -> None:
    if not has_room(cell):
        problem = msg(
            "{header} is longer than the {most:,} characters that an Excel cell holds.",
            header[:60],
            _CELL_LIMIT,
        )
        raise BadInput.at(where, "{problem} Write a .csv file instead.", problem)
