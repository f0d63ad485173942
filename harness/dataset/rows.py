"""Hands the values of each line or row to a builder, which makes a Case or a Record of them."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, Generic, Protocol, TypeVar

from harness.core.errors import BadInput, Fault, Faults
from harness.core.labels import typed_number
from harness.core.language import msg, sentence
from harness.core.limits import MAX_CASES, is_too_large
from harness.core.strict_json import TooDeep, to_json
from harness.core.text import fold, shorten
from harness.dataset.columns import QUESTION, Route, Router, SheetColumn, known_name
from harness.dataset.files import CASE_TOO_LARGE, TOO_MANY_CASES, SourceFile, kind_of, most_lines, text_lines
from harness.dataset.sheet import (
    ABSENT,
    ROUNDED,
    Cell,
    Row,
    Unreadable,
    cell_text,
    cell_value,
    exact_value,
    is_blank,
    is_exact,
    is_rounded,
    parse_typed,
    truth_value,
)
from harness.dataset.table import Table, read_table


@contextmanager
def faults_at(where: str) -> Iterator[None]:
    """Gives a ValueError its place."""
    try:
        yield
    except ValueError as error:
        raise BadInput.at(where, "{problem}.", error) from None


def question_object(question: Any, where: str, name: str = QUESTION) -> dict[str, Any]:
    """The object that a system.question cell or a line holds."""
    try:
        value = parse_typed(question) if isinstance(question, str) else question
    except TooDeep as error:
        raise BadInput.at(where, "{name} cannot be read: {problem}.", name, error) from None
    except ValueError as error:
        raise BadInput.at(where, "{name} is not JSON: {problem}.", name, error) from None
    if not isinstance(value, dict):
        found = shorten(to_json(value), 40)
        raise BadInput.at(
            where, '{name} must be a JSON object, like {"title": "..."}, not {found}.', name, found
        )
    return value


class Builder(Protocol):
    """Takes one row's values. Its methods raise ValueError for a value that does not fit."""

    where: str

    def add_object(self, members: dict[str, Any], *, beside: bool = False) -> None: ...

    def add_cell(self, column: SheetColumn, value: Any, cell: Cell) -> None: ...


B = TypeVar("B", bound=Builder)


class Rows(Generic[B]):
    """Raises BadInput for a file that cannot be read. The faults of single rows go to `faults`."""

    def __init__(
        self, file: SourceFile, router: Router, faults: Faults, new: Callable[[int, str], B]
    ) -> None:
        """`new` is given the row's number, and its place as messages show it."""
        self._file, self._router, self._faults, self._new = file, router, faults, new
        self._errors_before = len(faults.errors)
        self._unseen = set(router.mapping.keys if router.mapping and router.mapping.is_binding else ())
        self.table = None
        if kind_of(file) != "jsonl":
            self.table = read_table(file, faults, router.expected_columns, only_expected=bool(self._unseen))
        self._reader = _RowReader(self.table, router, faults) if self.table else None
        self.columns = self._reader.columns if self._reader else []
        """Every column but system.question."""
        if self.table and self.table.sheet.pictures and file.images != ():
            from harness.dataset.pictures.placing import Placing

            self.table.sheet = Placing(self.table, self.columns, file, faults).sheet(
                self.table.sheet.pictures()
            )

    def __iter__(self) -> Iterator[B]:
        is_empty = True
        for row in self._reader.rows() if self._reader else _numbered_lines(self._file):
            try:
                builder = self._reader.read(row, self._new) if self._reader else self._read_line(row)
            except BadInput as bad:
                self._faults.add(bad)
            else:
                is_empty = False
                yield builder
        if is_empty and len(self._faults.errors) == self._errors_before:
            place = msg("row under the header") if self.table else msg("line")
            self._faults.error(self._file.label, "there are no cases. Add one on each {place}.", place)
        for name in () if self.table or is_empty else sorted(self._unseen):
            self._faults.error(self._file.label, 'dataset.columns: no line has the key "{name}".', name)

    def _read_line(self, row: Row) -> B:
        line, where = str(row.cells[0]), f"{self._file.label}:{row.number}"
        _require_small(line.rstrip(), self._router, where)
        builder, members = self._new(row.number, where), question_object(line, where, msg("the line"))
        wrapper = next((key for key in members if known_name(key) == QUESTION), None)
        with faults_at(where):
            if wrapper is not None:
                builder.add_object(question_object(members.pop(wrapper), where))
            if not (mapping := self._router.mapping):
                builder.add_object(members, beside=wrapper is not None)
                return builder
            for name, value in members.items():
                self._unseen.discard(name)
                heading = self._router.heading(name, beside=wrapper is not None, key=mapping.keys.get(name))
                for key in reversed(heading.inner):
                    value = {key: value}
                builder.add_object({heading.name: value}, beside=heading.beside)
        return builder


def _numbered_lines(file: SourceFile) -> Iterator[Row]:
    """Each line of a .jsonl file as a row of one cell."""

    def lines() -> Iterator[tuple[int, str]]:
        return ((number, line) for number, line in enumerate(text_lines(file), 1) if line.strip())

    if most_lines(file) > MAX_CASES and next(islice(lines(), MAX_CASES, None), None):
        raise BadInput.at(file.label, TOO_MANY_CASES)
    for index, (number, line) in enumerate(lines()):
        if index == 0 and (line.strip() == "{" or line.lstrip().startswith("[")):
            message = msg(
                "this is a JSON list, or JSON over several lines. Write one whole object on each line."
            )
            raise BadInput.at(f"{file.label}:{number}", message)
        yield Row(number, [line])


def _require_small(line: str, router: Router, where: str) -> None:
    """A recorded answer is no part of the case: past the limit, it fails only its own row."""
    if is_too_large(line) and router.named["recorded"]:
        members = question_object(line, where, msg("the line"))
        line = to_json({key: value for key, value in members.items() if router.route(key).part != "recorded"})
    if is_too_large(line):
        raise BadInput.at(where, CASE_TOO_LARGE)


_DECIMAL_COMMA = re.compile(r"[-+]?[0-9][0-9. \xa0]*,[0-9]+")
_DRESSED_NUMBER = re.compile(r"[-+−]?[$€£¥]?(?!0\d)\d{1,12}(?:[.,' \xa0]\d+)*(?:[eE][-+]?\d+| ?[%％€])?")
_HALF_WIDTH = str.maketrans("．，＋－￥", ".,+-¥")
_TOTALS = ("total", "totals", "grand total", "sum", "average", "合计", "总计", "小计", "平均")
_SHARING = ("input", "ground_truth")
"""The parts whose columns may share a merged cell. Between the two, it would give a label away."""
_MEANT_AS_JSON = re.compile(r"""[\[{｛]\s*["“'{]""")


class _RowReader:
    def __init__(self, table: Table, router: Router, faults: Faults) -> None:
        self._sheet, self._faults = table.sheet, faults
        self._has_recorded = bool(router.named["recorded"])
        self._table, self._is_mapped = table, bool(router.mapping and router.mapping.is_binding)
        mapping = router.mapping
        keys = {at: mapping.keys[name] for at, name in mapping.in_table(table).items()} if mapping else {}
        names = [*keys.items(), *table.columns.items()]
        self._question = next((c for c, name in names if known_name(name) == QUESTION), None)
        self.columns: list[SheetColumn] = []
        for position, header in table.columns.items():
            if position != self._question:
                with faults_at(table.at_header(position)):
                    beside = self._question is not None
                    self.columns.append(
                        router.column(position, header, beside=beside, key=keys.get(position))
                    )
        self._ids = [column.position for column in self.columns if column.is_id]
        self._content = [column.position for column in self.columns if column.is_content]
        # A recorded answer past the limit fails only its own row.
        unsized = {c.position for c in self.columns if c.is_id or c.route.part == "recorded"}
        self._sized = [position for position in table.columns if position not in unsized]
        self._warned: set[int] = set()

    def rows(self) -> Iterator[Row]:
        shared = {c.position: c.route.part for c in self.columns if c.route.part in _SHARING and not c.is_id}
        rows = self._table.rows(shared)
        return filter(self._is_case, rows) if self._is_mapped and self._question is None else rows

    def _is_case(self, row: Row) -> bool:
        """A sheet that is mapped is never edited, so what is plainly no case is passed over."""
        if _is_total(row) and self._ids and self._lacks_own_id(row):
            self._faults.warn(self._sheet.at_row(row.number), "this row looks like a total, and is left out.")
        elif self._is_empty(row):
            message = msg("this row has neither input nor ground truth, and is left out.")
            self._faults.warn(self._sheet.at_row(row.number), message)
        else:
            return True
        return False

    def _lacks_own_id(self, total: Row) -> bool:
        return total.filled()[0] in self._ids or is_blank(total.cell(self._ids[0]))

    def _is_empty(self, row: Row) -> bool:
        is_blank_row = bool(self._content) and all(is_blank(row.cell(column)) for column in self._content)
        return is_blank_row and not self._has_recorded

    def read(self, row: Row, new: Callable[[int, str], B]) -> B:
        if is_too_large("".join(cell for c in self._sized if isinstance(cell := row.cell(c), str))):
            raise BadInput.at(self._sheet.at_row(row.number), CASE_TOO_LARGE)
        found: list[Fault] = []
        if self._question is None:
            self._check_flat(row)
            builder = new(row.number, self._sheet.at_row(row.number))
        else:
            builder = new(row.number, self._sheet.at_cell(row.number, self._question))
            try:
                with faults_at(builder.where):
                    builder.add_object(_question(row.cell(self._question), builder.where))
            except BadInput as bad:
                found += bad.faults
        for column in self.columns:
            cell = row.cell(column.position)
            if cell == ABSENT or (column.skips_blank and is_blank(cell)):
                continue
            try:
                builder.add_cell(column, self._value(cell, row.number, column), cell)
            except ValueError as error:
                message = sentence(str(error))
                found.append(Fault(where=self._sheet.at_cell(row.number, column.position), message=message))
        if found:
            raise BadInput(found)
        return builder

    def _check_flat(self, row: Row) -> None:
        """A total or a remark under the table must not pass for a case."""
        where = self._sheet.at_row(row.number)
        if _is_total(row):
            message = msg("this row looks like a total, not a case. If it is one, delete it.")
            if not self._ids:
                self._faults.warn(where, message)
            elif self._lacks_own_id(row):
                raise BadInput.at(where, "{problem} If not, give it another id.", message)
        if self._ids and all(is_blank(row.cell(column)) for column in self._ids):
            self._faults.warn(where, "the id is blank, so the row is read as case {number}.", row.number)
        if self._is_empty(row):
            raise BadInput.at(where, "the row has neither input nor ground truth. Fill it in, or delete it.")

    def _value(self, cell: Cell, row: int, column: SheetColumn) -> Any:
        route, position = column.route, column.position
        if isinstance(cell, Unreadable):
            if column.is_id or route.part not in ("recorded", "metadata"):
                raise ValueError(msg("this cell {problem}", cell.problem))
            if route.part == "metadata":
                return cell.text
            self._faults.warn(
                self._sheet.at_cell(row, position), "read as blank: this cell {problem}", cell.problem
            )
            return ""
        if is_exact(cell):
            return exact_value(cell)
        if route.part == "recorded":
            return cell_text(cell)
        all_text = self._sheet.separator is not None
        try:
            value = (truth_value if route.part == "ground_truth" else cell_value)(cell, all_text=all_text)
        except ValueError as error:
            raise ValueError(msg("the JSON in this cell cannot be read: {problem}", error)) from None
        if is_rounded(value) and not column.is_id:
            self._doubt(row, position, msg("{value} {problem}", value, ROUNDED))
        elif isinstance(value, str) and route.part in ("ground_truth", "turns"):
            self._check_text(value, route, row, position)
        return value

    def _check_text(self, text: str, route: Route, row: int, column: int) -> None:
        """Text that was meant as a number or as JSON would make every answer wrong."""
        shown = shorten(text, 40)
        if self._sheet.separator not in (None, ",") and _DECIMAL_COMMA.fullmatch(text):
            raise ValueError(
                msg(
                    '"{text}" may be a number with a decimal comma. '
                    "Write a number like 1234.5 and a list like [1, 2], or save the sheet as .xlsx",
                    shown,
                )
            )
        if _DRESSED_NUMBER.fullmatch(text.translate(_HALF_WIDTH)) and typed_number(text) is None:
            fix = msg("If it is a number, enter it like 1234.5: no unit, no padding zeros, no text format.")
            self._doubt(row, column, msg('"{text}" is read as text. {advice}', shown, fix))
        if _MEANT_AS_JSON.match(text):
            try:
                parse_typed(text)
            except ValueError as error:
                if not route.path:
                    raise ValueError(msg("{part} is not JSON: {problem}", route.part, error)) from None
                self._doubt(
                    row, column, msg("this cell is read as text, as it is not JSON: {problem}.", error)
                )

    def _doubt(self, row: int, column: int, message: str) -> None:
        if column not in self._warned:
            self._warned.add(column)
            self._faults.warn(self._sheet.at_cell(row, column), "{problem} Check the whole column.", message)


def says_total(text: str) -> bool:
    return fold(text[:20]).rstrip(":") in _TOTALS


def _is_total(row: Row) -> bool:
    cells = (cell for cell in row.cells if not is_blank(cell))
    first = next(cells, "")
    if not isinstance(first, str) or not says_total(first):
        return False
    return all(not isinstance(cell, str) or _DRESSED_NUMBER.fullmatch(cell) for cell in cells)


def _question(cell: Cell, where: str) -> dict[str, Any]:
    if isinstance(cell, Unreadable):
        raise BadInput.at(where, "{column} {problem}", QUESTION, cell.problem)
    if is_blank(cell):
        raise BadInput.at(
            where, "{column} is blank, but its row is not. Fill it in, or delete the row.", QUESTION
        )
    return question_object(cell_text(cell), where)
