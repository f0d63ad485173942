"""Finds the table in a file: its sheet or separator, its header, and the numbered rows under that."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice

from harness.core.errors import BadInput, Faults, suggestion
from harness.core.language import msg
from harness.core.limits import MAX_CASES
from harness.core.text import fold
from harness.dataset.columns import QUESTION, known_name, loosely, tidy
from harness.dataset.files import TOO_MANY_CASES, BrokenQuote, SourceFile, kind_of, readings
from harness.dataset.header import Evidence, Header, check_header, find_header
from harness.dataset.sheet import Cell, Merge, Row, Sheet, Unreadable, address, cell_text, is_blank
from harness.dataset.workbook import Workbook

ROWS_SEARCHED = 100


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
    raise BadInput.at(
        label, 'dataset.sheet: there is no sheet "{wanted}".{advice}', wanted, suggestion(wanted, names)
    )


def _in_any_sheet(file: SourceFile, book: Workbook, names: Collection[str], faults: Faults) -> Header:
    headers, unloaded = _headers(book, book.visible, names)
    headers.sort(key=_promise, reverse=True)
    if not headers or headers[0].evidence < Evidence.NAME:
        if unloaded:
            raise BadInput(fault for bad in unloaded for fault in bad.faults)
        for hidden in _headers(book, book.hidden, names)[0]:
            if not headers or _promise(hidden) > _promise(headers[0]):
                message = msg(
                    "the cases seem to be on this hidden sheet. Name the sheet to read in dataset.sheet."
                )
                raise BadInput.at(hidden.sheet, message)
    if not headers:
        raise BadInput.at(file.label, "the workbook is empty.")
    best, *others = headers
    if rivals := [other for other in others if _promise(other) == _promise(best)]:
        listed = ", ".join(f'"{header.sheet.name}"' for header in [best, *rivals])
        message = msg(
            "more than one sheet could be the dataset: {listed}. Name one in dataset.sheet.", listed
        )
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
        return (header.evidence, bool(header.below), header.named)
    return (0, bool(header.below), header.width > 1)


def _could_be_meant(other: Header, best: Header) -> bool:
    return bool(other.below) and (other.evidence >= Evidence.NAME or best.evidence == Evidence.POSITION)


def read_table(
    file: SourceFile, faults: Faults, expected: Collection[str] = (), *, only_expected: bool = False
) -> "Table":
    """`expected` column names help to find the header. With `only_expected`, no other column needs a name.

    Here and in `Table.rows`, a fault that ends the reading is raised as BadInput. Others go to `faults`.
    """
    header = locate(file, expected, faults)
    check_header(header, faults)
    return Table(header, faults, {loosely(name) for name in expected} if only_expected else None)


class Table:
    def __init__(self, header: Header, faults: Faults, needed: set[str] | None = None) -> None:
        self.sheet = header.sheet
        self.columns: dict[int, str] = {}
        """The name of each column that has one of its own, by position."""
        self.header = header.row
        self.paths = header.paths
        """By position: each column's texts, from the top of the header."""
        self._faults, self._needed, self._header_rows = faults, needed, header.rows
        self.last_row = header.row.number
        """Of those read so far, even if it was left out."""
        self._repeats: dict[int, int] = {}
        self._reported: set[int] = set()
        # Some programs end every row but the header with a separator.
        shortest = min((len(row.cells) for row in header.below), default=0)
        self._most_values = max(len(header.row.cells), shortest)
        self._name_columns()
        self._wide = {merge.top: merge for merge in self.sheet.merges if self._spans_the_table(merge)}

    def _spans_the_table(self, merge: Merge) -> bool:
        covered = sum(merge.left <= column <= merge.right for column in self.columns)
        return covered > max(2, len(self.columns) / 2) and merge.left <= min(self.columns)

    def _name_columns(self) -> None:
        first: dict[str, int] = {}
        for column, cell in enumerate(self.header.cells):
            if isinstance(cell, Unreadable):
                self._faults.error(
                    self.sheet.at_cell(self.header.number, column), "this cell {problem}", cell.problem
                )
                self._reported.add(column)
            elif name := tidy(cell_text(cell)):
                key = QUESTION if known_name(name) == QUESTION else fold(name)
                if first.setdefault(key, column) == column:
                    self.columns[column] = name
                else:
                    self._repeats[column] = first[key]

    def at_header(self, column: int) -> str:
        return self.sheet.at_cell(self.header.number, column)

    def rows(self, kinds: Mapping[int, str] | None = None) -> Iterator[Row]:
        """A value merged across columns belongs to each that is of the first one's kind."""
        if self.sheet.most_rows > MAX_CASES and next(islice(self._body(), MAX_CASES, None), None):
            raise BadInput.at(self.sheet, TOO_MANY_CASES)
        rows = filter(self._is_sound, self._body())
        of_columns = {column: (kinds or {}).get(column, str(column)) for column in self.columns}
        return unmerged(rows, self.sheet.merges, of_columns) if self.sheet.merges else rows

    def _body(self) -> Iterator[Row]:
        return (row for row in self.sheet.rows() if row.number > self.header.number)

    def _is_sound(self, row: Row) -> bool:
        self.last_row = row.number
        if self._repeats_header(row):
            self._faults.warn(self.sheet.at_row(row.number), "this row repeats the header, and is left out.")
            return False
        if row.number in self._wide and row.filled() == [self._wide[row.number].left]:
            message = msg(
                "this row is one cell across the table, such as a heading or a remark, and is left out."
            )
            self._faults.warn(self.sheet.at_row(row.number), message)
            return False
        if self.sheet.separator and not self._has_right_length(row):
            return False
        if row.number == self.header.number + 1:
            self._require_whole_header(row)
        if len(row.cells) == len(self.header.cells) == len(self.columns):
            return True
        for column in row.filled():
            if column not in self.columns and column not in self._reported:
                self._report_nameless(row, column)
        return True

    def _repeats_header(self, row: Row) -> bool:
        if len(self._header_rows) > 1 and any(row.cells == each.cells for each in self._header_rows):
            return True
        if len(self.columns) == 1 and known_name(*self.columns.values()) is None:
            return False
        return bool(self.columns) and all(
            isinstance(cell := row.cell(column), str) and tidy(cell) == name
            for column, name in self.columns.items()
        )

    def _has_right_length(self, row: Row) -> bool:
        count, named = len(row.cells), len(self.header.cells)
        if count > named and (count > self._most_values or row.filled()[-1] >= named):
            self._faults.error(
                self.sheet.at_row(row.number),
                "the row has {count} values, but the header has {named}. "
                "Put double quotes around a value that holds {separator}.",
                count,
                named,
                repr(self.sheet.separator),
            )
            return False
        if count <= max(self.columns, default=0):
            message = msg(
                "the row has only {count} of the header's {named} values. The rest are read as blank.",
                count,
                named,
            )
            self._faults.warn(self.sheet.at_row(row.number), message)
        return True

    def _require_whole_header(self, row: Row) -> None:
        if any(merge.top <= self.header.number < merge.bottom for merge in self.sheet.merges):
            message = msg("a cell of the header is merged into this row, which holds a case. Unmerge it.")
            raise BadInput.at(self.sheet.at_row(row.number), message)

    def _report_nameless(self, row: Row, column: int) -> None:
        self._reported.add(column)
        where = self.sheet.at_cell(self.header.number, column)
        if (first := self._repeats.get(column)) is not None:
            twin = address(self.header.number, first)
            message = msg(
                'the header "{column}" is also in {twin}. Rename or delete one column.',
                self.columns[first],
                twin,
            )
            is_needed = self._needed is None or loosely(self.columns[first]) in self._needed
            (self._faults.error if is_needed else self._faults.warn)(where, message)
            return
        message = msg("this header is blank, but {cell} under it is not.", address(row.number, column))
        # Remarks beside system.question, and the row index that pandas writes, are no part of a case.
        is_index = column < min(self.columns, default=0) and row.cells[column] in (0, 1, "0", "1")
        if is_index or self._needed is not None or QUESTION in map(known_name, self.columns.values()):
            self._faults.warn(where, "{problem} The column is not read. To keep it, name it.", message)
        else:
            self._faults.error(where, "{problem} Name the column, or delete it.", message)


def unmerged(rows: Iterable[Row], merges: Iterable[Merge], kinds: dict[int, str]) -> Iterator[Row]:
    """A value merged downwards belongs to each of its rows. `kinds` has each named column's."""
    waiting = sorted(merges, reverse=True)
    active: dict[Merge, Cell] = {}
    for row in rows:
        while waiting and waiting[-1].top <= row.number:
            merge = waiting.pop()
            if merge.top == row.number and not is_blank(row.cell(merge.left)):
                active[merge] = row.cell(merge.left)
        active = {merge: value for merge, value in active.items() if merge.bottom >= row.number}
        yield _filled(row, active, kinds) if active else row


def _filled(row: Row, merges: dict[Merge, Cell], kinds: dict[int, str]) -> Row:
    cells = [*row.cells, *[""] * (max(kinds, default=0) + 1 - len(row.cells))]
    for merge, value in merges.items():
        problem = msg(
            "is merged with {cell}, of another column. Unmerge them.", address(merge.top, merge.left)
        )
        for column, kind in kinds.items():
            if merge.left <= column <= merge.right:
                cells[column] = value if kind == kinds.get(merge.left) else Unreadable("", problem)
    return Row(row.number, cells)
