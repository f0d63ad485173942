"""An .xlsx, .xls or .ods file as sheets."""

import io
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import filterfalse, product
from pathlib import Path
from typing import IO, TYPE_CHECKING
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from harness.core.errors import BadInput
from harness.core.language import joined, msg
from harness.core.limits import MAX_CASES, MAX_WORKBOOK_BYTES
from harness.dataset.files import (
    CASE_TOO_LARGE,
    LONGEST_LINE,
    TOO_MANY_CASES,
    WORKBOOK_TOO_LARGE,
    ZIP_MARK,
    SourceFile,
    first_bytes,
)
from harness.dataset.sheet import Cell, Merge, Row, Sheet, Unreadable, address, column_number, is_blank
from harness.dataset.xlsx import CellScanner, has_media, is_media, parse_part, sheet_part

if TYPE_CHECKING:
    from harness.dataset.pictures.pasted import Picture

# calamine allocates the whole rectangle around a sheet's values, at 32 bytes a cell.
_HARMLESS_AREA = 4_000_000
_LARGEST_AREA = 100_000_000
_MOST_AREA_PER_VALUE = 50


def _is_loadable(rows: int, columns: int, values: int) -> bool:
    return rows * columns <= min(_LARGEST_AREA, max(_HARMLESS_AREA, values * _MOST_AREA_PER_VALUE))


@dataclass
class Scan:
    """What calamine does not tell about a worksheet, and must be known before it is asked to load one."""

    corrections: dict[int, dict[int, Cell]] = field(default_factory=dict)
    """By row, then column. calamine reads these cells as blank, or as 0 or 1."""
    merges: list[Merge] = field(default_factory=list)
    values: int = 0
    lowest: tuple[int, int] = (0, 0)
    rightmost: tuple[int, int] = (0, 0)

    def note_values(self, row: int, column: int, count: int = 1) -> None:
        self.values += count
        if row >= self.lowest[0]:
            self.lowest = (row, column)
        if column >= self.rightmost[1]:
            self.rightmost = (row, column)

    def correct(self, row: int, column: int, cell: Cell) -> None:
        self.corrections.setdefault(row, {})[column] = cell

    def require_loadable(self, label: str, name: str) -> None:
        if not _is_loadable(self.lowest[0], self.rightmost[1] + 1, self.values):
            cells = joined(msg(" and "), dict.fromkeys([address(*self.lowest), address(*self.rightmost)]))
            raise BadInput.at(
                f"{label}, {name}",
                "the sheet has values as far out as {cells}, which is past the limit of what can be loaded. "
                "Delete the stray cells, or copy the table to a new workbook.",
                cells,
            )


_PASSWORD = msg("the workbook has a password. Save a copy without one.")


class Workbook:
    """Holds no file open."""

    def __init__(self, file: SourceFile) -> None:
        self._file = file
        self._is_zip = first_bytes(file).startswith(ZIP_MARK)
        self._ods_scans: list[Scan] = []
        with _damage_named(file.label):
            self._inspect()
            # Given a stream, calamine goes by the content, so that an .xls named .xlsx is read too.
            self._has_media = has_media(file.path)
            with _without_media(file.path) if self._has_media else file.path.open("rb") as stream:
                self._book = CalamineWorkbook.from_filelike(stream)
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        self.hidden = [sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible]

    def _inspect(self) -> None:
        label = self._file.label
        if not self._is_zip:
            if self._file.path.stat().st_size > MAX_WORKBOOK_BYTES:
                raise BadInput.at(label, WORKBOOK_TOO_LARGE)
            if _is_encrypted(self._file.path):
                raise BadInput.at(label, _PASSWORD)
            return
        with ZipFile(self._file.path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise BadInput.at(label, WORKBOOK_TOO_LARGE)
            if any(_has_vast_text(archive, member) for member in archive.infolist()):
                raise BadInput.at(label, "in one cell, {problem}", CASE_TOO_LARGE)
            if "META-INF/manifest.xml" in archive.namelist():
                if b"encryption-data" in archive.read("META-INF/manifest.xml"):
                    raise BadInput.at(label, _PASSWORD)
                scanner = _OdsScanner(label)
                parse_part(archive, "content.xml", scanner)
                self._ods_scans = scanner.scans

    def sheet(self, name: str) -> Sheet:
        label = self._file.label
        with _damage_named(label):
            scan = self._scan(name)
            scan.require_loadable(label, name)
            grid = self._book.get_sheet_by_name(name)
        merges = [Merge(a[0] + 1, a[1], z[0] + 1, z[1]) for a, z in grid.merged_cell_ranges or ()]
        most_rows = grid.height + len(scan.corrections)
        sheet = Sheet(label, partial(_rows, label, grid, scan), most_rows, name, merges or scan.merges)
        if self._has_media and not self._ods_scans:
            return replace(sheet, pictures=partial(_pictures, self._file, self._book.sheet_names.index(name)))
        return sheet

    def _scan(self, name: str) -> Scan:
        index = self._book.sheet_names.index(name)
        if self._ods_scans:
            return self._ods_scans[index]
        if not self._is_zip:
            return _scan_xls(self._file.path, name)
        with ZipFile(self._file.path) as archive:
            return _scan_xlsx(archive, index)


def _without_media(path: Path) -> IO[bytes]:
    """calamine takes a whole stream into memory."""
    copy = io.BytesIO()
    with ZipFile(path) as archive, ZipFile(copy, "w", ZIP_DEFLATED, compresslevel=1) as slim:
        for member in filterfalse(is_media, archive.infolist()):
            with archive.open(member) as source, slim.open(member.filename, "w") as target:
                shutil.copyfileobj(source, target)
    copy.seek(0)
    return copy


def _pictures(file: SourceFile, sheet_index: int) -> "list[Picture]":
    from harness.dataset.pictures.pasted import pictures_of

    with _damage_named(file.label), ZipFile(file.path) as archive:
        return pictures_of(archive, sheet_part(archive, sheet_index)[1])


def _has_vast_text(archive: ZipFile, member: ZipInfo) -> bool:
    """calamine ends the process when it runs out of memory, so such a cell must not reach it."""
    if member.file_size < LONGEST_LINE or not member.filename.endswith(".xml"):
        return False
    run = 0
    with archive.open(member) as stream:
        while run < LONGEST_LINE and (chunk := stream.read(1 << 20)):
            run = 0 if b"<" in chunk else run + len(chunk)
    return run >= LONGEST_LINE


def _rows(label: str, grid: CalamineSheet, scan: Scan) -> Iterator[Row]:
    # calamine keeps the blank rows above the values, but not the blank columns to their left.
    margin: list[Cell] = [""] * (grid.start[1] if grid.start else 0)
    number = 0
    with _damage_named(label):
        for number, values in enumerate(grid.iter_rows() if grid.start else (), 1):
            if number in scan.corrections:
                yield _patched(number, [*margin, *values], scan)
            elif not all(map(is_blank, values)):
                yield Row(number, [*margin, *values])
    for below in sorted(row for row in scan.corrections if row > number):
        yield _patched(below, [], scan)


def _patched(number: int, cells: list[Cell], scan: Scan) -> Row:
    for column, cell in scan.corrections[number].items():
        cells.extend([""] * (column + 1 - len(cells)))
        cells[column] = cell
    return Row(number, cells)


@contextmanager
def _damage_named(label: str) -> Iterator[None]:
    try:
        yield
    except BadInput:
        raise
    except BaseException as error:
        # Four parsers raise what they like on a damaged file, and a panic in calamine is no Exception.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        detail = str(error) or type(error).__name__
        message = msg("the file is damaged, or is not a workbook ({cause}). Save it again as .xlsx.", detail)
        raise BadInput.at(label, message) from None


_FORMULA_OR_ERROR = (b"<f>", b"<f ", b"<f/", b":f>", b":f ", b":f/", b'="e"', b"='e'")
_COLUMN = re.compile(rb' r="([A-Z]+)')
_ROW = re.compile(rb' r="[A-Z]*([0-9]{5,})"')


def _scan_xlsx(archive: ZipFile, sheet_index: int) -> Scan:
    workbook, part = sheet_part(archive, sheet_index)
    if _is_plain(archive, part):
        return Scan()
    stale = any(mode.get("fullCalcOnLoad") in ("1", "true") for mode in workbook.findall("{*}calcPr"))
    scanner = _XlsxScanner(zero_is_placeholder=stale)
    parse_part(archive, part, scanner)
    return scanner.scan


def _is_plain(archive: ZipFile, part: str) -> bool:
    """Whether the bytes alone show that there is no formula, no error and no far-away cell."""
    letters: set[bytes] = set()
    cells, last_row, tail = 0, 9999, b""
    with archive.open(part) as stream:
        while fresh := stream.read(1 << 20):
            chunk, tail = tail + fresh, fresh[-20:]
            if any(mark in chunk for mark in _FORMULA_OR_ERROR):
                return False
            letters.update(_COLUMN.findall(chunk))
            last_row = max(last_row, max(map(int, _ROW.findall(chunk)), default=0))
            cells += chunk.count(b"v>") // 2 + chunk.count(b"is>") // 2
    columns = [column_number(found.decode()) + 1 for found in letters]
    return bool(columns) and _is_loadable(last_row, max(columns), cells)


class _XlsxScanner(CellScanner):
    def __init__(self, *, zero_is_placeholder: bool) -> None:
        super().__init__()
        self._zero_is_placeholder = zero_is_placeholder
        self.scan = Scan()

    def cell(self, attributes: dict[str, str], parts: dict[str, str]) -> None:
        self.scan.note_values(self.row, self.column)
        if (kind := attributes.get("t", "n")) == "e":
            self.scan.correct(self.row, self.column, Unreadable.error(parts.get("v") or "#N/A"))
        elif "f" in parts and not self._is_calculated(kind, parts.get("v", parts.get("is"))):
            self.scan.correct(self.row, self.column, Unreadable.uncalculated(parts["f"]))

    def _is_calculated(self, kind: str, value: str | None) -> bool:
        if kind in ("str", "inlineStr"):
            return value is not None
        # XlsxWriter stores 0 for every formula, and asks Excel to calculate them on opening.
        return bool(value) and not (value == "0" and kind == "n" and self._zero_is_placeholder)


_CELLS = ("table:table-cell", "table:covered-table-cell")


class _OdsScanner:
    """Takes every sheet at once, as calamine loads them all on opening an .ods file."""

    def __init__(self, label: str) -> None:
        self.scans: list[Scan] = []
        self._label = label
        self._name = ""
        self._row, self._repeats, self._column = 1, 1, 0
        self._cell: dict[str, str] = {}
        self._shown = ""
        self._has_paragraph = False
        self._length = self._unpacked = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in _CELLS:
            self._cell, self._shown, self._length = attributes, "", 0
            self._has_paragraph = False
        elif tag == "text:p":
            self._has_paragraph = True
        elif tag == "table:table-row":
            self._repeats, self._column = int(attributes.get("table:number-rows-repeated", 1)), 0
        elif tag == "table:table":
            self.scans.append(Scan())
            self._name, self._row = attributes.get("table:name", ""), 1

    def text(self, text: str) -> None:
        self._shown = self._shown or text.strip()
        self._length += len(text)

    def end(self, tag: str) -> None:
        if tag in _CELLS:
            repeats = int(self._cell.get("table:number-columns-repeated", 1))
            self._note(
                range(self._row, self._row + self._repeats), range(self._column, self._column + repeats)
            )
            self._column += repeats
        elif tag == "table:table-row":
            self._row += self._repeats

    def _note(self, rows: range, columns: range) -> None:
        scan = self.scans[-1]
        down, across = (int(self._cell.get(f"table:number-{way}-spanned", 1)) for way in ("rows", "columns"))
        if down * across > 1:
            scan.merges.append(Merge(rows[0], columns[0], rows[0] + down - 1, columns[0] + across - 1))
        if "office:value-type" not in self._cell and "table:formula" not in self._cell:
            return
        if len(rows) > MAX_CASES:
            raise BadInput.at(f"{self._label}, {self._name}", TOO_MANY_CASES)
        self._unpacked += self._length * len(rows) * len(columns)
        if self._unpacked > MAX_WORKBOOK_BYTES:
            raise BadInput.at(self._label, WORKBOOK_TOO_LARGE)
        scan.note_values(rows[-1], columns[-1], len(columns))
        scan.require_loadable(self._label, self._name)
        if (cell := self._correction()) is not None:
            for row, column in product(rows, columns):
                scan.correct(row, column, cell)

    def _correction(self) -> Unreadable | bool | None:
        # LibreOffice saves the TRUE of an Excel workbook as a formula whose value is the number 1.
        if self._cell.get("table:formula") in ("of:=TRUE()", "of:=FALSE()"):
            return self._cell["table:formula"] == "of:=TRUE()"
        if self._cell.get("calcext:value-type") == "error":
            return Unreadable.error(self._shown)
        # A formula whose result is "" has no type either, but it has an empty paragraph.
        if "office:value-type" not in self._cell and not self._has_paragraph:
            return Unreadable.uncalculated(self._cell["table:formula"].partition("=")[2])
        return None


def _scan_xls(path: Path, name: str) -> Scan:
    """calamine reads the error cells of an .xls file as blank."""
    import xlrd  # type: ignore[import-untyped]

    scan = Scan()
    with xlrd.open_workbook(path, logfile=io.StringIO(), on_demand=True, ragged_rows=True) as book:
        sheet = book.sheet_by_name(name)
        for row in range(sheet.nrows):
            for column, kind in enumerate(sheet.row_types(row)):
                if kind == xlrd.XL_CELL_ERROR:
                    code = xlrd.error_text_from_code.get(sheet.cell_value(row, column), "#N/A")
                    scan.correct(row + 1, column, Unreadable.error(code))
    return scan


def _is_encrypted(path: Path) -> bool:
    """An .xlsx with a password is wrapped in the container of an .xls, so this tells of both."""
    import xlrd

    try:
        xlrd.open_workbook(path, logfile=io.StringIO(), on_demand=True).release_resources()
    except xlrd.XLRDError as error:
        return "encrypted" in str(error) or "EncryptedPackage".encode("utf-16-le") in path.read_bytes()
    return False
