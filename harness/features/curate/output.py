"""Writes records as a new dataset file: whole or not at all, and never over another file."""

import csv
import datetime
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from rich.cells import cell_len
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.utility import xl_range_abs

from harness.core.errors import BadInput, Fault, Faults
from harness.core.strict_json import to_json
from harness.dataset.marks import ABSENT, EXACT
from harness.dataset.names import ID_KEYS, QUESTION, known_name
from harness.features.curate.grid import Column, Columns, Grid, Role, Written, flat_grid, packed_grid, spelt
from harness.features.curate.records import Record, Records
from harness.plan.front_matter import shown
from harness.report.files import Spool, draft_of
from harness.report.workbook.cells import HEADER, LINE_HEIGHT, RULED, Style, lines_of

_CELL_LIMIT = 32_767
_LIST_LIMIT = 255
_LAST_ROW = 1_048_575
_MOST_LINES = 12
_WIDEST = 60
_CLASSES_SHEET = "classes"

_TO_FILL_IN: dict[Role, tuple[str, str]] = {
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


def write_workbook(path: Path, grid: Grid, sheet_name: str) -> None:
    book = Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True})
    try:
        _Sheet(book, grid, sheet_name).write()
    finally:
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError, so that a full disk is reported as one


class _Sheet:
    def __init__(self, book: Any, grid: Grid, name: str) -> None:
        self._book, self._grid = book, grid
        self._sheet = book.add_worksheet(name)
        self._lists: Any = None
        self._formats: dict[tuple[Any, ...], Any] = {}
        self._widths = list(map(_width, grid.columns, grid.headers))
        self._fills = [_fill(column) for column in grid.columns]

    def write(self) -> None:
        for index, column in enumerate(self._grid.columns):
            self._head(index, column)
            self._offer_classes(index, column)
        number = 0
        for number, (record, cells) in enumerate(self._grid.rows, 1):
            lines = max(map(lines_of, cells, self._widths))  # type: ignore[arg-type]
            self._sheet.set_row(number, LINE_HEIGHT * min(lines, _MOST_LINES) if lines > 1 else None)
            for index, cell in enumerate(cells):
                _require_room(cell, self._grid.headers[index], record.where)
                self._put(number, index, cell)
        self._sheet.freeze_panes(1, int(known_name(self._grid.headers[0]) in ID_KEYS))
        self._sheet.autofilter(0, 0, number, len(self._widths) - 1)

    def _head(self, index: int, column: Column) -> None:
        colour = {"bg_color": _TO_FILL_IN[column.role][0]} if column.role in _TO_FILL_IN else {}
        _require_room(self._grid.headers[index], "a header", "")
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
        if not (classes := [spelt(value, is_label=True, all_text=False) for value in column.classes]):
            return
        names = [str(name).upper() if isinstance(name, bool) else str(name) for name in classes]
        joined = ",".join(names)
        fits_inline = len(joined) <= _LIST_LIMIT and all(name and not {*name} & {*',"=\n'} for name in names)
        self._sheet.data_validation(
            *(1, index, _LAST_ROW, index),
            {
                "validate": "list",
                "source": names if fits_inline else self._listed(index, classes),
                "error_type": "warning",
                "error_message": "No other case has this class. Keep it?",
            },
        )

    def _listed(self, row: int, classes: list[Written]) -> str:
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


def _width(column: Column, header: str) -> int:
    least = 36 if column.role == "evidence" else min(cell_len(header), _WIDEST) + 4
    return max(least, min(column.width + 2, _WIDEST))


def _fill(column: Column) -> Style:
    return RULED | {"bg_color": _TO_FILL_IN[column.role][1]} if column.role in _TO_FILL_IN else {}


def _muted(cell: str) -> Style:
    return {"font_color": "#8A929C"} if cell == ABSENT else {}


def _require_room(cell: Written, header: str, where: str) -> None:
    # Excel counts UTF-16 units, of which an emoji takes two.
    if (
        isinstance(cell, str)
        and len(cell) > _CELL_LIMIT // 2
        and len(cell.encode("utf-16-le")) > _CELL_LIMIT * 2
    ):
        problem = f"{header[:60]} is longer than the {_CELL_LIMIT:,} characters that an Excel cell holds."
        raise BadInput.at(where, f"{problem} Write a .csv file instead.")


SHEETS = (".xlsx", ".csv", ".tsv")
FORMATS = (*SHEETS, ".jsonl")
_MOST_COLUMNS = 16_384
_SHEET_NAME = re.compile(r"(?!')[^\[\]:*?/\\]{1,31}(?<!')")


class Converted(BaseModel, frozen=True):
    out: str
    cases: int
    columns: tuple[str, ...]
    """Empty for a .jsonl file."""
    input: tuple[str, ...]
    """The keys that reach the agent, unless a plan says otherwise."""
    warnings: tuple[Fault, ...] = ()


def require_free(out: Path, formats: tuple[str, ...]) -> None:
    if out.suffix.lower() not in formats:
        raise BadInput.at(shown(out), f"this kind of file is not written. End it with {', '.join(formats)}.")
    with _writing(out):
        if out.exists() or out.is_symlink():
            raise BadInput.at(shown(out), "this file exists, and is never overwritten. Choose another name.")
        out.parent.mkdir(parents=True, exist_ok=True)
        with draft_of(out) as draft:
            draft.touch()


@contextmanager
def _writing(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput.at(shown(out), f"this file cannot be written: {error.strerror}.") from None


def write_dataset(
    records: Iterable[Record], origin: Records, out: Path, faults: Faults, *, is_flat: bool
) -> Converted:
    """Raises BadInput with all of `faults`, and then leaves no file."""
    suffix = out.suffix.lower()
    with _writing(out), draft_of(out) as draft:
        spool, columns = Spool[Record](out.parent), Columns(origin.router, origin.declared)
        for number, record in enumerate(records, 1 if suffix == ".jsonl" else 2):
            if record.number != number and not _has_id(record):
                moved = "cases without an id are known by their row numbers, which change. Add a sample_id."
                faults.warn(shown(out), moved)
            spool.append(record)
            columns.add(record)
        faults.raise_errors()
        for column in columns.all():
            column.warn_of_stray_text(faults)
        names = []
        if suffix == ".jsonl":
            _write_lines(draft, spool)
        else:
            make, kept = (flat_grid, columns.to_label()) if is_flat else (packed_grid, columns.beside())
            grid = make(spool, kept, all_text=suffix != ".xlsx")
            _write_grid(draft, grid, out, origin.sheet_name or "")
            names = grid.headers
        out.touch(exist_ok=False)  # claims the name, which another program may have taken meanwhile
        draft.replace(out)
    inputs = tuple(column.route.path[0] for column in columns.all() if column.route.part == "input")
    return Converted(
        out=shown(out), cases=len(spool), columns=tuple(names), input=inputs, warnings=tuple(faults.warnings)
    )


def _has_id(record: Record) -> bool:
    return any(known_name(slot.keys[0]) in ID_KEYS and value != "" for slot, value in record.values.items())


def _write_lines(path: Path, records: Iterable[Record]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for record in records:
            question, columns = record.question(), record.columns()
            is_wrapped = columns or QUESTION in map(known_name, question)
            file.write(to_json({QUESTION: question} | columns if is_wrapped else question) + "\n")


def _write_grid(path: Path, grid: Grid, out: Path, sheet_name: str) -> None:
    if len(grid.headers) > _MOST_COLUMNS:
        problem = f"the cases have {len(grid.headers):,} fields, and a sheet holds {_MOST_COLUMNS:,} columns."
        raise BadInput.at(shown(out), f"{problem} Split the dataset.")
    if out.suffix.lower() == ".xlsx":
        write_workbook(path, grid, sheet_name if _SHEET_NAME.fullmatch(sheet_name) else "Sheet1")
        return
    # Excel needs the byte-order mark to read UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if out.suffix.lower() == ".tsv" else ",")
        writer.writerow(grid.headers)
        for _, cells in grid.rows:
            writer.writerow(str(cell).upper() if isinstance(cell, bool) else cell for cell in cells)
