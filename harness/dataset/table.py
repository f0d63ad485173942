"""Finds the table in a file: its sheet or separator, its header, and the numbered rows under that."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from itertools import islice

from harness.core.errors import BadInput, Faults, suggestion
from harness.core.limits import MAX_CASES
from harness.core.text import fold
from harness.dataset.columns import ID_KEYS, QUESTION, known_name, reserved_path, tidy
from harness.dataset.files import TOO_MANY_CASES, BrokenQuote, SourceFile, kind_of, readings
from harness.dataset.sheet import Cell, Merge, Row, Sheet, Unreadable, address, cell_text, is_blank, number_in
from harness.dataset.workbook import Workbook

ROWS_SEARCHED = 100
_LONGEST_NAME = 200


class Evidence(IntEnum):
    """Why a row is taken for the header."""

    POSITION = 0
    ID = 1
    NAME = 2
    QUESTION = 3
    """system.question, with JSON under it."""


@dataclass(frozen=True)
class Header:
    sheet: Sheet
    row: Row
    above: Sequence[Row]
    below: Sequence[Row]
    """The first few only."""
    evidence: Evidence
    clues: int

    @property
    def width(self) -> int:
        return len(self.row.filled())


def find_header(sheet: Sheet, rows: Sequence[Row], names: Collection[str]) -> Header:
    """`rows` are the sheet's first, one at least. `names` are columns that the caller expects."""
    folded = {fold(name) for name in names}
    clues = [{c: e for c in row.filled() if (e := _clue(row.cells[c], folded))} for row in rows]
    ranks = [(_evidence(rows, clues, i), len(clues[i]), len(row.filled())) for i, row in enumerate(rows)]
    index = ranks.index(max(ranks))
    evidence = ranks[index][0]
    if evidence == Evidence.POSITION:
        index = _by_position(rows)
    return Header(sheet, rows[index], rows[:index], rows[index + 1 :], evidence, len(clues[index]))


def _clue(cell: Cell, names: Collection[str]) -> Evidence | None:
    if not isinstance(cell, str) or len(cell) > _LONGEST_NAME:
        return None
    if (known := known_name(cell)) == QUESTION:
        return Evidence.QUESTION
    path = reserved_path(cell)
    if known == "ground_truth" or len(path) > 1 or fold(tidy(cell)) in names:
        return Evidence.NAME
    return Evidence.ID if known in ID_KEYS else None


def _evidence(rows: Sequence[Row], clues: Sequence[dict[int, Evidence]], index: int) -> Evidence:
    if not clues[index]:
        return Evidence.POSITION
    row, below = rows[index], rows[index + 1 :]
    column, best = max(clues[index].items(), key=lambda clue: clue[1])
    if best == Evidence.QUESTION and any(_holds_json(lower.cell(column)) for lower in below):
        return best
    filled = row.filled()
    if len(clues[index]) == 1:
        names_down = {rows[i].cell(column) for i, found in enumerate(clues) if list(found) == [column]}
        is_glossary = len(names_down) > 1 and len(filled) > 1
        is_title = len(filled) == 1 and any(
            found and len(lower.filled()) > 1 for lower, found in zip(below, clues[index + 1 :], strict=True)
        )
        # A name is also a value: "id" is the code for Indonesian, and "metadata.json" a file.
        is_value = any(
            clues[upper] or (best == Evidence.ID and column != filled[0]) for upper in _rivals(rows, index)
        )
        if is_glossary or is_title or is_value:
            return Evidence.POSITION
    return min(best, Evidence.NAME)


def _rivals(rows: Sequence[Row], index: int) -> list[int]:
    """The rows further up that could be the header of a table that holds this row."""
    columns = set(rows[index].filled())
    return [
        upper
        for upper, row in enumerate(rows[:index])
        if columns <= set(row.filled())
        and not _is_note(row)
        and not any(_is_value(row.cells[column]) for column in row.filled())
    ]


def _is_value(cell: Cell) -> bool:
    return not isinstance(cell, str) or _holds_json(cell) or number_in(cell) is not None


def _by_position(rows: Sequence[Row]) -> int:
    """The first row of several cells that starts a table, or else the very first."""
    widths = [len(row.filled()) for row in rows]
    for index, row in enumerate(rows[:-1]):
        below = widths[index + 1 :]
        is_set_apart = rows[index + 1].number > row.number + 1 and widths[index] < below[0]
        if widths[index] > 1 and not _is_note(row) and not is_set_apart:
            is_table = sum(width > 1 for width in below) * 2 >= len(below)
            return index if is_table or widths[0] > 1 else 0
    return 0


def _is_note(row: Row) -> bool:
    """As in `Exported: | Monday`, or `# made by hand, on Monday`."""
    first = str(row.cells[row.filled()[0]]).strip()
    return first.startswith("# ") or (len(row.filled()) <= 2 and first.endswith((":", "：")))


def _holds_json(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.lstrip().startswith(("{", "｛"))


def check_header(header: Header, faults: Faults) -> None:
    """Refuses a header that would lose or misread rows, and tells of one that is a guess."""
    sheet, number = header.sheet, header.row.number
    if header.evidence == Evidence.POSITION:
        _check_guess(header)
    for row in header.above:
        for column in row.filled():
            _check_above(header, row, column)
    if header.evidence == Evidence.QUESTION or not header.above:
        return
    rivals = _rivals([*header.above, header.row], len(header.above))
    if rivals and header.clues == 1 and header.above[-1].number == number - 1:
        raise _in_doubt(sheet, header.above[rivals[0]].number, number)
    if header.evidence == Evidence.POSITION or any(len(r.filled()) >= header.width for r in header.above):
        message = "this row is taken for the header, and the rows above it are not read as cases."
        faults.warn(sheet.at_row(number), message)


def _check_guess(header: Header) -> None:
    sheet, row = header.sheet, header.row
    for column in row.filled():
        cell = row.cells[column]
        if isinstance(cell, Unreadable):
            raise BadInput.at(sheet.at_cell(row.number, column), f"this cell {cell.problem}")
        if _is_value(cell):
            raise BadInput.at(
                sheet.at_cell(row.number, column),
                "the header row seems to be missing: this cell holds a value, not a name. "
                f"Put a row of column names, such as {QUESTION} or id, above the cases.",
            )
    numbers = [lower.number for lower in header.below[:2]]
    if header.width == 1 and len(numbers) == 2 and row.number + 1 < numbers[0] == numbers[1] - 1:
        raise _in_doubt(sheet, row.number, numbers[0])


def _in_doubt(sheet: Sheet, upper: int, lower: int) -> BadInput:
    return BadInput.at(
        sheet.at_row(upper),
        f"either this row or row {lower} could be the header. "
        "Delete the rows above the header, or if this row is the header, add a column named id.",
    )


def _check_above(header: Header, row: Row, column: int) -> None:
    cell, where = row.cells[column], header.sheet.at_cell(row.number, column)
    if _holds_json(cell) and known_name(str(header.row.cell(column))) == QUESTION:
        raise BadInput.at(where, f"this case is above the header in row {header.row.number}. Move it below.")
    # Columns grouped under "ground_truth" would otherwise be read as input, and reach the agent.
    is_group = row.number == header.row.number - 1 and header.evidence < Evidence.QUESTION
    is_truth = isinstance(cell, str) and known_name(cell) == "ground_truth"
    if is_group and is_truth and not reserved_path(str(header.row.cell(column))):
        raise BadInput.at(
            where, "the header takes two rows. Make it one, with names like ground_truth.score."
        )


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
        self.header = header.row
        self._faults = faults
        self._repeats: dict[int, int] = {}
        self._reported: set[int] = set()
        # Some programs end every row but the header with a separator.
        shortest = min((len(row.cells) for row in header.below), default=0)
        self._most_values = max(len(header.row.cells), shortest)
        self._name_columns()

    def _name_columns(self) -> None:
        first: dict[str, int] = {}
        for column, cell in enumerate(self.header.cells):
            if isinstance(cell, Unreadable):
                self._faults.error(
                    self.sheet.at_cell(self.header.number, column), f"this cell {cell.problem}"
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

    def rows(self) -> Iterator[Row]:
        if self.sheet.most_rows > MAX_CASES and next(islice(self._body(), MAX_CASES, None), None):
            raise BadInput.at(self.sheet, TOO_MANY_CASES)
        rows = filter(self._is_sound, self._body())
        return unmerged(rows, self.sheet.merges, list(self.columns)) if self.sheet.merges else rows

    def _body(self) -> Iterator[Row]:
        return (row for row in self.sheet.rows() if row.number > self.header.number)

    def _is_sound(self, row: Row) -> bool:
        if self._repeats_header(row):
            self._faults.warn(self.sheet.at_row(row.number), "this row repeats the header, and is left out.")
            return False
        if self.sheet.separator and not self._has_right_length(row):
            return False
        if row.number == self.header.number + 1:
            self._require_one_header_row(row)
        if len(row.cells) == len(self.header.cells) == len(self.columns):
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
        count, named = len(row.cells), len(self.header.cells)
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
        if any(merge.top <= self.header.number < merge.bottom for merge in self.sheet.merges):
            message = (
                "the header is merged into this row. Make it one row, with names like ground_truth.score."
            )
            raise BadInput.at(self.sheet.at_row(row.number), message)

    def _report_nameless(self, row: Row, column: int) -> None:
        self._reported.add(column)
        where = self.sheet.at_cell(self.header.number, column)
        if (first := self._repeats.get(column)) is not None:
            twin = address(self.header.number, first)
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
