"""A grid of cells from any file, and a cell as text or JSON. Rows count from 1 and columns from 0."""

import datetime
import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from harness.core.language import msg
from harness.core.strict_json import RepeatedKey, TooDeep, as_text, parse_json, to_json
from harness.core.text import shorten

if TYPE_CHECKING:
    from harness.dataset.pictures.pasted import Picture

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
        return cls(code, msg("holds the error {code}. Put the formula right, or type the value.", code))

    @classmethod
    def uncalculated(cls, formula: str) -> "Unreadable":
        problem = msg("holds a formula that was never calculated. Recalculate the workbook and save it.")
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
    pictures: "Callable[[], list[Picture]] | None" = None
    """Set for an .xlsx file that holds any."""
    overlays: dict[tuple[int, int], list[str]] = field(default_factory=dict)
    """By row and column, once the rows are read: the names of the pictures that are no cell's value.

    Empty where they may be another row's.
    """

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


_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"', re.DOTALL)
_CONTROL = re.compile(r"[\x00-\x1f]")
_OUTER_SPACE = " \t\r\n\xa0\u3000\ufeff\u200b"
_FULL_WIDTH = dict(zip("，、：｛｝［］【】＂", ',,:{}[][]"', strict=True))
_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null", "TRUE": "true", "FALSE": "false"}
_SYNTAX = {
    "Expecting ','": msg("a comma is missing"),
    "Expecting ':'": msg("a colon is missing"),
    "Expecting property": msg("a key in double quotes is missing"),
    "Expecting value": msg("a value is missing, or text lacks its double quotes,"),
    "Unterminated string": msg("a closing quote is missing for the text that starts"),
    "Invalid \\": msg("a backslash must be written twice"),
    "Extra data": msg("more text follows the end of the JSON"),
}


def parse_typed(text: str) -> Any:
    """Raises ValueError, whose text completes "... is not JSON: "."""
    inner = text.strip(_OUTER_SPACE)
    try:
        return parse_json(inner, unique_keys=True)
    except json.JSONDecodeError:
        pass
    try:
        json.loads(inner, strict=False)
    except RecursionError:
        raise TooDeep from None
    except json.JSONDecodeError as error:
        raise ValueError(_explained(error, len(text) - len(text.lstrip(_OUTER_SPACE)))) from None
    return parse_json(_STRING.sub(_with_controls_escaped, inner), unique_keys=True)


def _with_controls_escaped(string: re.Match[str]) -> str:
    return _CONTROL.sub(lambda control: f"\\u{ord(control[0]):04x}", string[0])


def _explained(error: json.JSONDecodeError, offset: int) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    place = msg("at character {n}", offset + error.pos + 1)
    if not rest:
        return msg("it ends too soon, {place}: a closing bracket or a value is missing", place)
    if mistyped := _mistyped(rest):
        return msg("{cause} {place}", mistyped, place)
    if rest[0] in "}]" and before.endswith(","):
        return msg("there is a comma too many at character {n}", offset + len(before))
    # A curly closing quote leaves the string open, so the parser stumbles only further on.
    near = rest if error.msg.startswith("Unterminated") else before[before.rfind('"', 0, -1) + 1 :]
    if re.search(r"”\s*[,:}\]]", near):
        return msg('a curly quote ” stands for a straight one (") near character {n}', offset + error.pos + 1)
    cause = next((plain for start, plain in _SYNTAX.items() if error.msg.startswith(start)), error.msg)
    return (
        msg("{cause} {place}", cause, place)
        if before
        else msg('it must start with {, not with "{rest}"', shorten(rest, 20))
    )


def _mistyped(rest: str) -> str | None:
    sign = rest[0]
    if sign in "“”„‘’":
        return msg('the curly quote {sign} must be a straight one (")', sign)
    if sign == "'":
        return msg('the single quote must be a double one (")')
    if sign in _FULL_WIDTH:
        return msg("the full-width sign {sign} must be {full_width}", sign, _FULL_WIDTH[sign])
    if sign in _OUTER_SPACE:
        return msg("a full-width or special space (U+{sign:04X}) must be a plain one", ord(sign))
    return next(
        (
            msg("{word} must be {right}", word, right)
            for word, right in _PYTHON_WORDS.items()
            if rest.startswith(word)
        ),
        None,
    )


# What a spreadsheet keeps of a number.
EXACT_DIGITS = 15
ROUNDED = msg(
    "is a number too long to be exact: its last digits are lost. Format the column as text, "
    "and enter the values again."
)

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.0|\.[0-9]*[1-9])?")
_SHOWN_ROUNDED = re.compile(r"[0-9](?:[.,][0-9]+)?E\+[1-9][0-9]")
_BOOLEANS = {"TRUE": True, "FALSE": False}


def cell_text(cell: Value) -> str:
    return as_text(_scalar(cell))


def cell_value(cell: Value, *, all_text: bool) -> Any:
    """`all_text` is for a CSV, which cannot mark a number. Raises ValueError for JSON past a limit."""
    if not isinstance(cell, str):
        return _scalar(cell)
    if all_text and cell in _BOOLEANS:
        return _BOOLEANS[cell]
    if all_text and (number := number_in(cell)) is not None:
        return number
    if cell.lstrip().startswith(("{", "[")):
        try:
            return parse_typed(cell)
        except (TooDeep, RepeatedKey):
            if cell.rstrip().endswith(("}", "]")):
                raise
        except ValueError:
            pass
    return cell


def truth_value(cell: Value, *, all_text: bool) -> Any:
    """As `cell_value`, but more forgiving: a label is compared, and never shown to the agent."""
    if isinstance(cell, str):
        cell = _BOOLEANS.get(cell.strip().upper(), cell.strip())
    return cell_value(cell, all_text=all_text)


def number_in(text: str) -> int | float | None:
    """The number, if nothing is lost by it: not for `007`, `1.10` or a 19-digit id."""
    if not _NUMBER.fullmatch(text) or text == "-0" or sum(map(str.isdigit, text)) > EXACT_DIGITS:
        return None
    return _whole(float(text))


def is_rounded(value: Any) -> bool:
    """Whether this is what a spreadsheet leaves of a long code, in a workbook or in a CSV."""
    if isinstance(value, str):
        return bool(_SHOWN_ROUNDED.fullmatch(value))
    return isinstance(value, float) and bool(abs(value) >= 10**EXACT_DIGITS)


def _whole(number: float) -> int | float:
    return int(number) if number.is_integer() and abs(number) < 10**EXACT_DIGITS else number


def _scalar(cell: Value) -> str | int | float | bool:
    if isinstance(cell, float):
        return _whole(cell) if math.isfinite(cell) else str(cell)
    if isinstance(cell, datetime.date | datetime.time):
        return cell.isoformat()
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return cell


EXACT = "!json "
"""Before a cell's JSON value, as in `!json null`, or a header's list of keys."""
ABSENT = "!absent"
"""The case does not have this key."""

# What XML cannot hold, a spreadsheet changes, or the reader takes for a file's start.
FRAGILE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]|_(?=[xX][0-9a-fA-F]{1,4}_)")


def is_exact(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.startswith(EXACT)


def exact_value(cell: Cell) -> Any:
    try:
        return parse_typed(str(cell).removeprefix(EXACT))
    except ValueError as error:
        fix = msg("Put it right, or type the plain value without {mark}", EXACT.strip())
        raise ValueError(
            msg("what follows {mark} is not JSON: {problem}. {advice}", EXACT.strip(), error, fix)
        ) from None


def json_text(value: Any) -> str:
    return FRAGILE.sub(escaped, to_json(value))


def escaped(character: re.Match[str]) -> str:
    return f"\\u{ord(character[0]):04x}"


def exactly(value: Any) -> str:
    return EXACT + json_text(value)
