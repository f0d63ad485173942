"""Writes records as a new file that is read back the same: whole or not at all, never over another."""

import csv
import datetime
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel
from rich.cells import cell_len
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.utility import xl_range_abs

from harness.core.errors import BadInput, Fault, Faults
from harness.core.strict_json import as_text, to_json
from harness.core.text import fold, shorten, shown
from harness.core.values import as_boolean
from harness.dataset.columns import (
    BESIDE,
    QUESTION,
    Heading,
    Route,
    Router,
    is_id,
    known_name,
    reserved_path,
    tidy,
)
from harness.dataset.records import Record, Records, Slot, Verbatim, bare
from harness.dataset.rows import says_total
from harness.dataset.sheet import (
    ABSENT,
    EXACT,
    EXACT_DIGITS,
    FRAGILE,
    cell_value,
    escaped,
    exactly,
    json_text,
    number_in,
)
from harness.report.files import Spool, draft_of
from harness.report.render.cells import HEADER, LINE_HEIGHT, RULED, Style, lines_of

Role = Literal["input", "label", "evidence", "unconfirmed", "other"]
EVIDENCE = Route("metadata", ("evidence",))
UNCONFIRMED = Route("metadata", ("model_labelled",))

MOST_CLASSES = 50
_MOST_GRADES = 10
_LONGEST_CLASS = 60
_ORDER: tuple[Role, ...] = ("input", "label", "evidence", "unconfirmed", "other")


@dataclass
class Column:
    slot: Slot
    route: Route
    skips_blank: bool
    width: int = 0
    types: Counter[type] = field(default_factory=Counter)
    _first_text: tuple[str, str] | None = None
    _counts: Counter[str] = field(default_factory=Counter)
    _values: dict[str, Any] = field(default_factory=dict)

    @property
    def role(self) -> Role:
        part, path = self.route
        if part == "metadata":
            notes: dict[Route, Role] = {EVIDENCE: "evidence", UNCONFIRMED: "unconfirmed"}
            return notes.get(Route(part, path[:1]), "other")
        return "label" if part == "ground_truth" else "other" if part == "recorded" else "input"

    def note(self, value: Any, where: str) -> None:
        if value is None:
            return
        self.types[type(value)] += 1
        if isinstance(value, str) and self._first_text is None:
            self._first_text = where, shorten(value, 40)
        self.width = max(self.width, cell_len(as_text(value)[:100]))
        if self.route.part == "ground_truth" and len(self._values) <= MOST_CLASSES:
            spelling = to_json(value)
            self._counts[spelling] += 1
            self._values[spelling] = value

    def warn_of_stray_text(self, faults: Faults) -> None:
        """A label typed as `about 70` or `yes` would make every answer wrong."""
        for kind, count in (
            ("numbers", self.types[int] + self.types[float]),
            ("TRUE or FALSE", self.types[bool]),
        ):
            if self.role == "label" and self._first_text and count > self.types[str]:
                where, text = self._first_text
                name = ".".join(self.slot.keys)
                faults.warn(
                    where, f'{name} is the text "{text}", but most cases have {kind}. Check the column.'
                )

    @property
    def classes(self) -> list[Any]:
        """Empty for a label that is a quantity or free text."""
        if self.role != "label" or not self.types.keys() <= {bool, str, int}:
            return []
        if self.types.keys() == {bool}:
            return [True, False]
        most = _MOST_GRADES if self.types.keys() == {int} else MOST_CLASSES
        is_few = self._counts.total() <= _MOST_GRADES and self.types.keys() == {str}
        repeats = is_few or len(self._values) < self._counts.total()
        if len(self._values) > most or self.width > _LONGEST_CLASS or not repeats:
            return []
        return sorted(self._values.values(), key=lambda value: (type(value).__name__, value))


class Columns:
    def __init__(self, router: Router, declared: Iterable[Slot]) -> None:
        self._router = router
        self._columns: dict[Slot, Column] = {}
        self._order: list[Slot] = []
        self._declared = list(declared)

    def add(self, record: Record) -> None:
        self._place(record.values)
        for slot, value in record.values.items():
            self._columns[slot].note(bare(value), record.where)

    def _place(self, slots: Iterable[Slot]) -> None:
        """A new key follows the one that it follows in its own row, as a model agent sees their order."""
        before = None
        for slot in slots:
            if slot not in self._columns:
                route = slot.route(self._router)
                self._columns[slot] = Column(slot, route, self._router.skips_blank(route, slot.keys[0]))
                self._order.insert(self._order.index(before) + 1 if before else 0, slot)
            before = slot

    def beside(self) -> list[Column]:
        return [column for column in self.all() if column.slot.beside]

    def to_label(self) -> list[Column]:
        """Inputs, then labels with a place for their evidence, then the rest."""
        columns = self.all()
        noted = {column.route.path[1:] for column in columns if column.role == "evidence"}
        labelled = [(".".join(column.route.path),) for column in columns if column.role == "label"]
        is_by_field = bool(noted) and () not in noted
        wanted = [name for name in labelled if name[0]] if is_by_field else [()]
        self._place(Slot(("metadata", "evidence", *name)) for name in wanted if name not in noted)
        return sorted(self.all(), key=lambda column: _ORDER.index(column.role))

    def all(self) -> list[Column]:
        self._place(self._declared)
        position = {slot: index for index, slot in enumerate(self._declared)}
        return [self._columns[slot] for slot in sorted(self._order, key=lambda slot: position.get(slot, -1))]


Written = str | bool | int | float | datetime.date | datetime.time

# In a CSV, a spreadsheet takes these for formulas, errors, numbers, dates or times.
_CONVERTED = re.compile(
    r"\s*(?:[-=+@'].*|#[A-Z/0]+[!?]?|[($€£¥]?[.,]?\d[\d\s.,:/%()+\-ET年月日]*(?:[AP]M)?\s*"
    r"|\d*[-\s]?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-\s\d,]*\d)",
    re.I | re.S,
)
_RICH_TEXT = "<r>"  # XlsxWriter may take such text for its own markup
_SHOWN_WHOLE_BELOW = 10**11


def spelt(value: Any, *, is_label: bool, all_text: bool) -> Written:
    """The plain value where a cell can hold it. `all_text` is for a CSV."""
    if isinstance(value, Verbatim):
        if isinstance(value.cell, str) and not FRAGILE.search(value.cell):
            return value.cell
        if not (isinstance(value.cell, str) or all_text):
            return value.cell
        value = value.value
    if isinstance(value, dict | list):
        return json_text(value)
    if isinstance(value, str):
        is_plain = _is_plain_text(value, all_text) and not (is_label and _is_tidied_as_label(value))
    else:
        is_plain = isinstance(value, bool) or (value is not None and _is_plain_number(value, all_text))
    return value if is_plain else exactly(value)


def _is_plain_number(number: float, all_text: bool) -> bool:
    if isinstance(number, int):
        return abs(number) < (_SHOWN_WHOLE_BELOW if all_text else 10**EXACT_DIGITS)
    return not number.is_integer() and number_in(repr(number)) == number


def _is_plain_text(text: str, all_text: bool) -> bool:
    if text.isspace() or text.startswith((EXACT, ABSENT, _RICH_TEXT)) or FRAGILE.search(text):
        return False
    if as_boolean(text) is not None or (all_text and _CONVERTED.fullmatch(text)):
        return False
    if len(text) <= 200 and _is_like_a_header_or_total(text):
        return False
    try:
        return isinstance(cell_value(text, all_text=all_text), str)
    except ValueError:
        return False


def _is_like_a_header_or_total(text: str) -> bool:
    return bool(known_name(text) or reserved_path(text)) or says_total(text)


def _is_tidied_as_label(text: str) -> bool:
    return text != text.strip() or text.startswith(("{", "[", "｛"))


def headers(slots: Iterable[Slot], *, is_flat: bool) -> list[str]:
    """No two are the same to the reader, which ignores letter case and width."""
    taken: dict[str, str] = {}
    for slot in slots:
        mark = BESIDE if slot.beside and is_flat else ""
        plain = ".".join(slot.keys)
        spellings = [plain] if _is_plain_header(plain, slot) else []
        spellings += [exactly(slot.keys), EXACT + _caseless_json(slot)]
        header = next(mark + each for each in spellings if fold(mark + each) not in taken)
        taken[fold(header)] = header
    return list(taken.values())


def _is_plain_header(header: str, slot: Slot) -> bool:
    if not header or header != tidy(header) or header.startswith((EXACT, BESIDE, _RICH_TEXT, *"=+-@#{｛")):
        return False
    if FRAGILE.search(header) or _CONVERTED.fullmatch(header) or as_boolean(header) is not None:
        return False
    return known_name(header) != QUESTION and Heading.parse(header, beside=slot.beside).keys == slot.keys


def _caseless_json(slot: Slot) -> str:
    return re.sub(r"\\u....|\\.|([A-Za-z])", lambda m: escaped(m) if m[1] else m[0], json.dumps(slot.keys))


_QUESTION_WIDTH = 100


@dataclass(frozen=True)
class Grid:
    headers: list[str]
    columns: list[Column]
    rows: Iterator[tuple[Record, list[Written]]]


def flat_grid(records: Iterable[Record], columns: list[Column], *, all_text: bool) -> Grid:
    content = [
        index
        for index, column in enumerate(columns)
        if column.route.part != "metadata" and not is_id(column.slot.keys[0])
    ]

    def row(record: Record) -> list[Written]:
        cells = [_cell(record, column, all_text) for column in columns]
        if all(cells[index] == "" for index in content):  # it would be read as a row left empty
            for index in content[:1]:
                cells[index] = exactly("") if columns[index].slot in record.values else ABSENT
        return cells

    names = headers((column.slot for column in columns), is_flat=True)
    return Grid(names, columns, ((record, row(record)) for record in records))


def packed_grid(records: Iterable[Record], beside: list[Column], *, all_text: bool) -> Grid:
    def row(record: Record) -> list[Written]:
        return [json_text(record.question()), *(_cell(record, column, all_text) for column in beside)]

    question = Column(Slot((QUESTION,)), Route("input", ()), skips_blank=False, width=_QUESTION_WIDTH)
    names = [QUESTION, *headers((column.slot for column in beside), is_flat=False)]
    return Grid(names, [question, *beside], ((record, row(record)) for record in records))


def _cell(record: Record, column: Column, all_text: bool) -> Written:
    if column.slot not in record.values:
        return "" if column.skips_blank else ABSENT
    value = record.values[column.slot]
    if value == "":
        return exactly("") if column.skips_blank else ""
    return spelt(value, is_label=column.route.part in ("ground_truth", "turns"), all_text=all_text)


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
        self._sheet.freeze_panes(1, int(is_id(self._grid.headers[0])))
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
        spool, columns = Spool[Record](out.parent), Columns(origin.router, origin.declared.values())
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
            _write_grid(draft, grid, out, (origin.table and origin.table.sheet.name) or "")
            names = grid.headers
        out.touch(exist_ok=False)  # claims the name, which another program may have taken meanwhile
        draft.replace(out)
    inputs = tuple(column.route.path[0] for column in columns.all() if column.route.part == "input")
    return Converted(
        out=shown(out), cases=len(spool), columns=tuple(names), input=inputs, warnings=tuple(faults.warnings)
    )


def _has_id(record: Record) -> bool:
    return any(is_id(slot.keys[0]) and value != "" for slot, value in record.values.items())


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
