"""A file as a table: named columns, and the numbered rows under them."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from harness.core.errors import BadInput, Faults
from harness.core.limits import MAX_CASES
from harness.core.text import fold
from harness.dataset.cells import cell_text
from harness.dataset.columns import QUESTION, known_name, tidy
from harness.dataset.files import TOO_MANY_CASES, SourceFile
from harness.dataset.header import Header, check_header, locate
from harness.dataset.sheet import Cell, Merge, Row, Unreadable, address, is_blank


def read_table(file: SourceFile, faults: Faults, expected: Collection[str] = ()) -> "Table":
    """`expected` column names help to find the header.

    Here and in `Table.rows`, a fault that ends the reading is raised as BadInput. Others go to `faults`.
    """
    header = locate(file, expected, faults)
    check_header(header, faults)
    return Table(header, faults)


class Table:
    def __init__(self, header: Header, faults: Faults) -> None:
        self.sheet = header.sheet
        self.columns: dict[int, str] = {}
        """The name of each column that has one of its own, by position."""
        self._header = header.row
        self._faults = faults
        self._repeats: dict[int, int] = {}
        self._reported: set[int] = set()
        # Some programs end every row but the header with a separator.
        shortest = min((len(row.cells) for row in header.below), default=0)
        self._most_values = max(len(header.row.cells), shortest)
        self._name_columns()

    def _name_columns(self) -> None:
        first: dict[str, int] = {}
        for column, cell in enumerate(self._header.cells):
            if isinstance(cell, Unreadable):
                self._faults.error(
                    self.sheet.at_cell(self._header.number, column), f"this cell {cell.problem}"
                )
                self._reported.add(column)
            elif name := tidy(cell_text(cell)):
                key = QUESTION if known_name(name) == QUESTION else fold(name)
                if first.setdefault(key, column) == column:
                    self.columns[column] = name
                else:
                    self._repeats[column] = first[key]

    def at_header(self, column: int) -> str:
        return self.sheet.at_cell(self._header.number, column)

    def rows(self) -> Iterator[Row]:
        if self.sheet.most_rows > MAX_CASES and next(islice(self._body(), MAX_CASES, None), None):
            raise BadInput.at(self.sheet, TOO_MANY_CASES)
        rows = filter(self._is_sound, self._body())
        return unmerged(rows, self.sheet.merges, list(self.columns)) if self.sheet.merges else rows

    def _body(self) -> Iterator[Row]:
        return (row for row in self.sheet.rows() if row.number > self._header.number)

    def _is_sound(self, row: Row) -> bool:
        if self._repeats_header(row):
            self._faults.warn(self.sheet.at_row(row.number), "this row repeats the header, and is left out.")
            return False
        if self.sheet.separator and not self._has_right_length(row):
            return False
        if row.number == self._header.number + 1:
            self._require_one_header_row(row)
        if len(row.cells) == len(self._header.cells) == len(self.columns):
            return True
        for column in row.filled():
            if column not in self.columns and column not in self._reported:
                self._report_nameless(row, column)
        return True

    def _repeats_header(self, row: Row) -> bool:
        if len(self.columns) == 1 and known_name(*self.columns.values()) is None:
            return False
        return bool(self.columns) and all(
            isinstance(cell := row.cell(column), str) and tidy(cell) == name
            for column, name in self.columns.items()
        )

    def _has_right_length(self, row: Row) -> bool:
        count, named = len(row.cells), len(self._header.cells)
        if count > named and (count > self._most_values or row.filled()[-1] >= named):
            self._faults.error(
                self.sheet.at_row(row.number),
                f"the row has {count} values, but the header has {named}. "
                f"Put double quotes around a value that holds {self.sheet.separator!r}.",
            )
            return False
        if count <= max(self.columns, default=0):
            message = f"the row has only {count} of the header's {named} values. The rest are read as blank."
            self._faults.warn(self.sheet.at_row(row.number), message)
        return True

    def _require_one_header_row(self, row: Row) -> None:
        if any(merge.top <= self._header.number < merge.bottom for merge in self.sheet.merges):
            message = (
                "the header is merged into this row. Make it one row, with names like ground_truth.score."
            )
            raise BadInput.at(self.sheet.at_row(row.number), message)

    def _report_nameless(self, row: Row, column: int) -> None:
        self._reported.add(column)
        where = self.sheet.at_cell(self._header.number, column)
        if (first := self._repeats.get(column)) is not None:
            twin = address(self._header.number, first)
            message = f'the header "{self.columns[first]}" is also in {twin}. Rename or delete one column.'
            self._faults.error(where, message)
            return
        message = f"this header is blank, but {address(row.number, column)} under it is not."
        # Remarks beside system.question, and the row index that pandas writes, are no part of a case.
        is_index = column < min(self.columns, default=0) and row.cells[column] in (0, 1, "0", "1")
        if is_index or QUESTION in map(known_name, self.columns.values()):
            self._faults.warn(where, f"{message} The column is not read. To keep it, name it.")
        else:
            self._faults.error(where, f"{message} Name the column, or delete it.")


def unmerged(rows: Iterable[Row], merges: Iterable[Merge], columns: list[int]) -> Iterator[Row]:
    """A value merged downwards belongs to each of its rows. One merged across fits only the first column."""
    waiting = sorted(merges, reverse=True)
    active: dict[Merge, Cell] = {}
    for row in rows:
        while waiting and waiting[-1].top <= row.number:
            merge = waiting.pop()
            if merge.top == row.number and not is_blank(row.cell(merge.left)):
                active[merge] = row.cell(merge.left)
        active = {merge: value for merge, value in active.items() if merge.bottom >= row.number}
        yield _filled(row, active, columns) if active else row


def _filled(row: Row, merges: dict[Merge, Cell], columns: list[int]) -> Row:
    cells = [*row.cells, *[""] * (max(columns, default=0) + 1 - len(row.cells))]
    for merge, value in merges.items():
        problem = f"is merged with {address(merge.top, merge.left)}, of another column. Unmerge them."
        for column in columns:
            if merge.left <= column <= merge.right:
                cells[column] = value if column == merge.left else Unreadable("", problem)
    return Row(row.number, cells)
