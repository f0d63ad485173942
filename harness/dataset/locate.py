"""Finds the table in a file: its sheet or its separator, and its header."""

from collections.abc import Collection
from contextlib import suppress
from itertools import islice

from harness.core.errors import BadInput, Faults, suggestion
from harness.core.text import fold
from harness.dataset.delimited import BrokenQuote, readings
from harness.dataset.files import SourceFile, kind_of
from harness.dataset.header import ROWS_SEARCHED, Evidence, Header, find_header
from harness.dataset.sheet import Row, Sheet
from harness.dataset.workbook import Workbook


def locate(file: SourceFile, names: Collection[str], faults: Faults) -> Header:
    if kind_of(file) != "workbook":
        return _in_text(file, names)
    book = Workbook(file)
    if file.sheet is None:
        return _in_any_sheet(file, book, names, faults)
    sheet = book.sheet(_sheet_name(file.label, file.sheet, book.visible + book.hidden))
    if header := _header(sheet, names):
        return header
    raise BadInput.at(sheet, "the sheet is empty. Name another in dataset.sheet.")


def _header(sheet: Sheet, names: Collection[str]) -> Header | None:
    rows: list[Row] = []
    # Under the right separator, a broken quote is met again when the rows are read.
    with suppress(BrokenQuote):
        rows.extend(map(Row.glimpse, islice(sheet.rows(), ROWS_SEARCHED)))
    return find_header(sheet, rows, names) if rows else None


def _in_text(file: SourceFile, names: Collection[str]) -> Header:
    sheets = readings(file)
    headers = []
    for header in filter(None, (_header(sheet, names) for sheet in sheets)):
        if header.evidence == Evidence.QUESTION:
            return header
        headers.append(header)
    if headers:
        return max(headers, key=_separator_fit)
    next(sheets[0].rows(), None)  # Raises if a broken quote is why there is no row.
    raise BadInput.at(file.label, "the file is empty.")


def _separator_fit(header: Header) -> tuple[int, ...]:
    is_split = header.width > 1
    even_rows = sum(len(row.cells) == len(header.row.cells) for row in header.below)
    return (header.evidence, header.clues, is_split, is_split * even_rows)


def _sheet_name(label: str, wanted: str, names: list[str]) -> str:
    for name in [wanted] if wanted in names else names:
        if fold(name) == fold(wanted):
            return name
    raise BadInput.at(label, f'dataset.sheet: there is no sheet "{wanted}".{suggestion(wanted, names)}')


def _in_any_sheet(file: SourceFile, book: Workbook, names: Collection[str], faults: Faults) -> Header:
    headers, unloaded = _headers(book, book.visible, names)
    headers.sort(key=_promise, reverse=True)
    if not headers or headers[0].evidence < Evidence.NAME:
        if unloaded:
            raise BadInput(fault for bad in unloaded for fault in bad.faults)
        for hidden in _headers(book, book.hidden, names)[0]:
            if not headers or _promise(hidden) > _promise(headers[0]):
                message = (
                    "the cases seem to be on this hidden sheet. Name the sheet to read in dataset.sheet."
                )
                raise BadInput.at(hidden.sheet, message)
    if not headers:
        raise BadInput.at(file.label, "the workbook is empty.")
    best, *others = headers
    if rivals := [other for other in others if _promise(other) == _promise(best)]:
        listed = ", ".join(f'"{header.sheet.name}"' for header in [best, *rivals])
        message = f"more than one sheet could be the dataset: {listed}. Name one in dataset.sheet."
        raise BadInput.at(file.label, message)
    if unloaded or any(_could_be_meant(other, best) for other in others):
        faults.warn(best.sheet, "only this sheet is read. If another is meant, name it in dataset.sheet.")
    return best


def _headers(
    book: Workbook, sheets: list[str], names: Collection[str]
) -> tuple[list[Header], list[BadInput]]:
    headers, unloaded = [], []
    for name in sheets:
        try:
            if header := _header(book.sheet(name), names):
                headers.append(header)
        except BadInput as bad:
            unloaded.append(bad)
    return headers, unloaded


def _promise(header: Header) -> tuple[int, ...]:
    """How much a sheet looks like a dataset. An id column says little: any list may have one."""
    if header.evidence >= Evidence.NAME:
        return (header.evidence, bool(header.below))
    return (0, bool(header.below), header.width > 1)


def _could_be_meant(other: Header, best: Header) -> bool:
    return bool(other.below) and (other.evidence >= Evidence.NAME or best.evidence == Evidence.POSITION)
