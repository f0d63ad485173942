"""A grid of cells, whatever file it came from. Rows count from 1 and columns from 0."""

import datetime
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

# How much of a cell or a line is kept while the table is looked for, so that long cases are not all held.
GLIMPSE = 10_000


@dataclass(frozen=True)
class Unreadable:
    """A cell that shows something but has no value."""

    text: str
    problem: str
    """Completes "this cell ...", and says what to do."""

    @classmethod
    def error(cls, code: str) -> "Unreadable":
        return cls(code, f"holds the error {code}. Put the formula right, or type the value.")

    @classmethod
    def uncalculated(cls, formula: str) -> "Unreadable":
        problem = "holds a formula that was never calculated. Recalculate the workbook and save it."
        return cls(f"={formula}", problem)


Value = str | int | float | bool | datetime.date | datetime.time | datetime.timedelta
Cell = Value | Unreadable


class Row(NamedTuple):
    number: int
    cells: Sequence[Cell]

    def cell(self, column: int) -> Cell:
        return self.cells[column] if column < len(self.cells) else ""

    def glimpse(self) -> "Row":
        return Row(self.number, [cell[:GLIMPSE] if isinstance(cell, str) else cell for cell in self.cells])

    def filled(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if not is_blank(cell)]


class Merge(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int


@dataclass(frozen=True)
class Sheet:
    label: str
    """The file's path as messages show it."""
    rows: Callable[[], Iterator[Row]]
    """The rows that are not blank, from the top at each call."""
    most_rows: int
    name: str | None = None
    merges: Sequence[Merge] = ()
    separator: str | None = None
    """Set for a CSV or TSV file, in which every cell is text."""

    def __str__(self) -> str:
        return f"{self.label}, {self.name}" if self.name else self.label

    def at_cell(self, row: int, column: int) -> str:
        return self._at(address(row, column))

    def at_row(self, row: int) -> str:
        return self._at(f"row {row}")

    def _at(self, place: str) -> str:
        return f"{self}!{place}" if self.name else f"{self}, {place}"


def is_blank(cell: Cell) -> bool:
    return isinstance(cell, str) and (not cell or cell.isspace())


def address(row: int, column: int) -> str:
    letters = ""
    column += 1
    while column:
        column, letter = divmod(column - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return f"{letters}{row}"


def column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1
