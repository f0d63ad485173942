"""A dataset's next version as a copy of a person's own workbook."""

import json
import re
import warnings
from contextlib import ExitStack, suppress
from copy import copy
from dataclasses import replace
from itertools import count
from math import ceil
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from harness.core.case import Case
from harness.core.errors import Faults
from harness.dataset.cases import DatasetSource, read_cases
from harness.dataset.grid import Column, Grid, Written
from harness.dataset.records import Records, Slot
from harness.dataset.sheet import address
from harness.dataset.table import Table
from harness.dataset.xlsx import is_media
from harness.features.curate.new_workbook import (
    LAST_ROW,
    NEW_CLASS,
    TO_FILL_IN,
    classes_of,
    column_width,
    inline_list,
    require_room,
)
from harness.features.curate.pictures import Pasted
from harness.report.render.pictures import PICTURE_HEIGHT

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
                require_room(value, header, record.where)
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
        image.width, image.height = ceil(image.width * scale), ceil(image.height * scale)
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
            self._sheet.column_dimensions[address(1, at)[:-1]].width = column_width(column, header)

    def _offer_classes(self, at: int, column: Column) -> None:
        from openpyxl.worksheet.datavalidation import DataValidation

        rules = self._sheet.data_validations.dataValidation
        has_rule = any(span.min_col <= at + 1 <= span.max_col for rule in rules for span in rule.sqref)
        if (names := inline_list(classes_of(column))) and not has_rule:
            rule = DataValidation("list", f'"{",".join(names)}"', allow_blank=True, showErrorMessage=True)
            rule.errorStyle, rule.error = "warning", NEW_CLASS
            rule.add(f"{address(self._header.number + 1, at)}:{address(LAST_ROW + 1, at)}")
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
    if colours := TO_FILL_IN.get(column.role):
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
