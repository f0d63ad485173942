"""A cell as text, or as a JSON value."""

import datetime
import math
import re
from typing import Any

from harness.core.strict_json import RepeatedKey, TooDeep, as_text
from harness.dataset.sheet import Value
from harness.dataset.typed_json import parse_typed

# What a spreadsheet keeps of a number.
EXACT_DIGITS = 15
ROUNDED = (
    "is a number too long to be exact: its last digits are lost. "
    "Format the column as text, and enter the values again."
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
