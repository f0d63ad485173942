"""Writes records as a new dataset file: whole or not at all, and never over another file."""

import csv
import datetime
import json
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from copy import copy
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from pydantic import BaseModel
from rich.cells import cell_len

from harness.core.case import Case
from harness.core.errors import BadInput, Fault, Faults
from harness.core.strict_json import to_json
from harness.core.text import shown
from harness.dataset.cases import DatasetSource, read_cases
from harness.dataset.columns import QUESTION, is_id, known_name
from harness.dataset.grid import Column, Columns, Grid, Role, Written, flat_grid, packed_grid, spelt
from harness.dataset.records import Record, Records, Slot
from harness.dataset.sheet import ABSENT, EXACT, address
from harness.dataset.table import Table
from harness.dataset.xlsx import is_media
from harness.features.curate.pictures import Pasted
from harness.report.files import Spool, draft_of
from harness.report.render.cells import HEADER, LINE_HEIGHT, RULED, Style, lines_of
from harness.report.render.pictures import PICTURE_HEIGHT, paste, pictures_width

_CELL_LIMIT = 32_767
_LIST_LIMIT = 255
_LAST_ROW = 1_048_575
_MOST_LINES = 12
_WIDEST = 60
_CLASSES_SHEET = "classes"
_NEW_CLASS = "No other case has this class. Keep it?"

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


def _write_workbook(path: Path, grid: Grid, sheet_name: str, pasted: Pasted) -> None:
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
        self._widths = list(map(_width, grid.columns, grid.headers))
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
                _require_room(cell, self._grid.headers[index], record.where)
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
        if classes := _classes(column):
            source = _inline(classes) or self._listed(index, classes)
            rule = {
                "validate": "list",
                "source": source,
                "error_type": "warning",
                "error_message": _NEW_CLASS,
            }
            self._sheet.data_validation(1, index, _LAST_ROW, index, rule)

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


def _classes(column: Column) -> list[Written]:
    return [spelt(value, is_label=True, all_text=False) for value in column.classes]


def _inline(classes: list[Written]) -> list[str] | None:
    """The items of a drop-down list, if its own rule can hold them."""
    names = [str(name).upper() if isinstance(name, bool) else str(name) for name in classes]
    fits = len(",".join(names)) <= _LIST_LIMIT and all(name and not {*name} & {*',"=\n'} for name in names)
    return names if fits else None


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


# openpyxl holds an object for each cell, and makes one for each cell of a merged or linked range.
_MOST_XML_BYTES = 8 * 1024**2
_MOST_PICTURE_BYTES = 100 * 1024**2
_USUAL_WIDTH = 9
_MOST_CELLS_IN_RANGES = 100_000
_RANGE = re.compile(rb"""(?:mergeCell|hyperlink)\s[^<>]*?\bref\s*=\s*["']([^"']*)""")
_LOOK = ("font", "fill", "border", "alignment", "number_format", "protection")


class FormattingLost(Exception):
    """The workbook cannot take the new cases as it is laid out."""


class FormattedWorkbook:
    """A person's own workbook, whose copy takes the new cells so that its look and its other sheets stay."""

    def __init__(self, book: Any, source: DatasetSource, table: Table, places: dict[Slot, int]) -> None:
        self._book, self._sheet, self._source = book, book[table.sheet.name], source
        self._header, self._places = table.header, places

    @classmethod
    def load(cls, source: DatasetSource, origin: Records) -> "FormattedWorkbook | None":
        """None unless the dataset is a flat .xlsx sheet with a look to keep, and small enough to hold."""
        table = origin.table
        if not table or source.path.suffix.lower() != ".xlsx" or len(origin.declared) < len(table.columns):
            return None
        import openpyxl

        # openpyxl warns of each part that it leaves out, and raises what it likes on an unusual file.
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            if _fits_in_memory(source.path):
                book = openpyxl.load_workbook(source.path, rich_text=True)
                loaded = cls(book, source, table, {slot: at for at, slot in origin.declared.items()})
                return loaded if loaded._has_a_look() else None
        return None

    def _has_a_look(self) -> bool:
        is_styled = any(self._cell(self._header.number, at).has_style for at in self._places.values())
        return bool(
            is_styled or self._sheet.column_dimensions or self._header.number > 1 or self._book.sheetnames[1:]
        )

    def write(self, path: Path, grid: Grid, last_old_row: int, pasted: Pasted) -> None:
        """Raises FormattingLost unless the file is read back as the cases that it was given."""
        free = count(len(self._header.cells))
        places = [self._places[c.slot] if c.slot in self._places else next(free) for c in grid.columns]
        router, expected, last = self._source.router(), [], last_old_row
        for record, cells in grid.rows:
            expected.append(_content(record.case(router)))
            last = record.number
            for column, header, at, value in zip(grid.columns, grid.headers, places, cells, strict=True):
                _require_room(value, header, record.where)
                cell = self._cell(last, at)
                if column.slot not in self._places:
                    _colour(cell, column, is_header=False)
                elif not cell.has_style:
                    _copy_look(self._cell(min(last, last_old_row), at), self._column(at), to=cell)
                if not (files := pasted.of(record.values.get(column.slot))):
                    _set(cell, value)
                elif last > last_old_row or cell.data_type in ("e", "f"):  # openpyxl keeps none in a cell
                    self._paste(cell, files)
        for column, header, at in zip(grid.columns, grid.headers, places, strict=True):
            if column.slot not in self._places:
                self._head(at, column, header)
            self._offer_classes(at, column)
        if self._sheet.auto_filter.ref:
            self._sheet.auto_filter.ref = (
                f"{self._sheet.auto_filter.ref.split(':')[0]}:{address(last, max(places))}"
            )
        self._save(path, expected)

    def _paste(self, cell: Any, files: list[Path]) -> None:
        from openpyxl.drawing.image import Image

        if files[1:]:
            raise FormattingLost
        image, row = Image(files[0]), self._sheet.row_dimensions[cell.row]
        row.height = row.height or PICTURE_HEIGHT
        width = span.width if (span := self._column(cell.column - 1)) else _USUAL_WIDTH
        scale = min(row.height * 4 / 3 / image.height, width * 7 / image.width)  # in pixels
        image.width, image.height = image.width * scale, image.height * scale
        self._sheet.add_image(image, cell.coordinate)
        _set(cell, "")

    def _save(self, path: Path, expected: list[str]) -> None:
        with ExitStack() as stack:
            saved, faults = path.with_name(f"{path.name}.xlsx"), Faults()  # beside the files that it names
            stack.callback(saved.unlink, missing_ok=True)
            try:
                self._book.save(saved)
            except (
                Exception
            ):  # a model's work may be at stake, and a full disk is met again by the plain file
                raise FormattingLost from None
            found = list(map(_content, read_cases(replace(self._source, path=saved), faults)))
            if faults.errors or found != expected:
                raise FormattingLost
            saved.replace(path)

    def _cell(self, row: int, at: int) -> Any:
        return self._sheet.cell(row, at + 1)

    def _column(self, at: int) -> Any:
        """Its width and style, which neighbours may share. None where it has neither."""
        spans = self._sheet.column_dimensions.values()
        return next((span for span in spans if span.min and span.min <= at + 1 <= span.max), None)

    def _head(self, at: int, column: Column, header: str) -> None:
        cell = self._cell(self._header.number, at)
        _copy_look(self._cell(self._header.number, max(self._places.values())), to=cell)
        _colour(cell, column, is_header=True)
        _set(cell, header)
        if self._column(at) is None:  # Excel refuses spans that overlap
            self._sheet.column_dimensions[address(1, at)[:-1]].width = _width(column, header)

    def _offer_classes(self, at: int, column: Column) -> None:
        from openpyxl.worksheet.datavalidation import DataValidation

        rules = self._sheet.data_validations.dataValidation
        has_rule = any(span.min_col <= at + 1 <= span.max_col for rule in rules for span in rule.sqref)
        if (names := _inline(_classes(column))) and not has_rule:
            rule = DataValidation("list", f'"{",".join(names)}"', allow_blank=True, showErrorMessage=True)
            rule.errorStyle, rule.error = "warning", _NEW_CLASS
            rule.add(f"{address(self._header.number + 1, at)}:{address(_LAST_ROW + 1, at)}")
            self._sheet.add_data_validation(rule)


def _fits_in_memory(path: Path) -> bool:
    from openpyxl.worksheet.cell_range import CellRange

    with ZipFile(path) as archive:
        parts = [part for part in archive.infolist() if not is_media(part)]
        pictures = sum(part.file_size for part in archive.infolist() if is_media(part))
        if sum(part.file_size for part in parts) > _MOST_XML_BYTES or pictures > _MOST_PICTURE_BYTES:
            return False
        sizes = (CellRange(ref.decode()).size for part in parts for ref in _RANGE.findall(archive.read(part)))
        return sum(size["rows"] * size["columns"] for size in sizes) <= _MOST_CELLS_IN_RANGES


def _content(case: Case) -> str:
    return json.dumps(case.model_dump(exclude={"where"}), sort_keys=True)


def _copy_look(*models: Any, to: Any) -> None:
    """Of the first that has one."""
    if model := next((each for each in models if each is not None and each.has_style), None):
        for part in _LOOK:
            setattr(to, part, copy(getattr(model, part)))


def _colour(cell: Any, column: Column, *, is_header: bool) -> None:
    from openpyxl.styles import Alignment, Font, PatternFill

    if not is_header:
        cell.alignment = Alignment(vertical="top", wrap_text=True)
    if colours := _TO_FILL_IN.get(column.role):
        cell.fill = PatternFill("solid", colours[0 if is_header else 1].removeprefix("#"))
        cell.font = Font(cell.font.name, cell.font.size, b=cell.font.b)  # a header's white would not show


def _set(cell: Any, value: Written) -> None:
    """Leaves alone a cell that is merged into another, and text whose words have colours of their own."""
    from openpyxl.cell import MergedCell
    from openpyxl.cell.rich_text import CellRichText

    if isinstance(cell, MergedCell) or (isinstance(cell.value, CellRichText) and str(cell.value) == value):
        return
    cell.value = None if value == "" else value
    if isinstance(cell.value, str):
        cell.data_type = "s"  # or =A1 would be a formula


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
    records: Iterable[Record],
    origin: Records,
    out: Path,
    faults: Faults,
    *,
    is_flat: bool,
    pasted: Pasted | None = None,
    onto: FormattedWorkbook | None = None,
    headers: Mapping[Slot, str] | None = None,
) -> Converted:
    """Raises BadInput with all of `faults`, and then leaves no file."""
    suffix = out.suffix.lower()
    with _writing(out), draft_of(out) as draft:
        pasted = Pasted(origin, out.parent) if pasted is None else pasted
        spool, columns = Spool[Record](out.parent), Columns(origin.router, origin.declared.values())
        for number, record in enumerate(records, 1 if suffix == ".jsonl" else 2):
            if record.number != number and not (onto or _has_id(record)):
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
            if headers:
                named = zip(grid.columns, grid.headers, strict=True)
                grid = replace(grid, headers=[headers.get(column.slot, name) for column, name in named])
            if onto:
                onto.write(draft, grid, origin.last_row, pasted)
            else:
                _write_grid(draft, grid, out, (origin.table and origin.table.sheet.name) or "", pasted)
            names = grid.headers
        for record in spool if pasted else ():
            pasted.save_beside(out, record)
        if not onto:
            pasted.warn_of_the_rest(faults)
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


def _write_grid(path: Path, grid: Grid, out: Path, sheet_name: str, pasted: Pasted) -> None:
    if len(grid.headers) > _MOST_COLUMNS:
        problem = f"the cases have {len(grid.headers):,} fields, and a sheet holds {_MOST_COLUMNS:,} columns."
        raise BadInput.at(shown(out), f"{problem} Split the dataset.")
    if out.suffix.lower() == ".xlsx":
        _write_workbook(path, grid, sheet_name if _SHEET_NAME.fullmatch(sheet_name) else "Sheet1", pasted)
        return
    # Excel needs the byte-order mark to read UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if out.suffix.lower() == ".tsv" else ",")
        writer.writerow(grid.headers)
        for _, cells in grid.rows:
            writer.writerow(str(cell).upper() if isinstance(cell, bool) else cell for cell in cells)
