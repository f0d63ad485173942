"""Numbers, and reading one from a text."""

import math
import re
from collections.abc import Iterable
from typing import Any

from harness.checks.functions import AS_IN_PYTHON, function
from harness.core.strict_json import as_text
from harness.core.values import as_number

_FIRST_NUMBER = re.compile(
    r"((?<![\w.])-[$¥€£]?)?(\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.])\.\d+)", re.A
)
_NARROW = str.maketrans("０１２３４５６７８９．－−", "0123456789.--")
_OF_NUMBERS = "Of numbers only. A text is not converted."

for _builtin in (int, float, bool, min, max):
    function(AS_IN_PYTHON)(_builtin)
function(_OF_NUMBERS)(math.sqrt)


@function(_OF_NUMBERS)
def _abs(value: Any) -> float:
    return abs(_numeric(value))


@function(_OF_NUMBERS)
def _round(value: Any, digits: int | None = None) -> float:
    return round(float(_numeric(value)), digits)


@function(_OF_NUMBERS)
def _sum(values: Iterable[Any]) -> float:
    return sum(value if isinstance(value, bool) else _numeric(value) for value in values)


@function(_OF_NUMBERS)
def _mean(values: Iterable[Any]) -> float:
    listed = list(values)
    return _sum(listed) / len(listed)


@function("`number(text)`: its first number, thousands separators ignored.")
def number(text: Any) -> float:
    if not isinstance(text, str):
        return _numeric(text)
    if not (match := _FIRST_NUMBER.search(text.translate(_NARROW))):
        raise ValueError("there is no number in the text")
    digits = match[2].replace(",", "")
    return (-1 if match[1] else 1) * (float(digits) if "." in digits else int(digits))


def _numeric(value: Any) -> float:
    if isinstance(value, str) or as_number(value) is None:
        raise TypeError(f"{as_text(value)[:40]} is not a number")
    return value  # type: ignore[no-any-return]
