"""Numbers, and reading one from a text."""

import math
import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import Any

from harness.checks.functions import AS_IN_PYTHON, function
from harness.core.strict_json import as_text
from harness.core.values import as_number

_DIGITS = r"(?>\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.])\.\d+)"
_GLYPH = "[¼-¾⅐-⅞]"
_NARROW = str.maketrans("０１２３４５６７８９．－−／", "0123456789.--/")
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


@function(
    "`number(text, fractions=false)`: its first number, such as `1,200`, `3½` or `1.5e3`. "
    "`4/5` is 4, as a rating is, and with `fractions=true` 0.8. A unit such as % or 万 is not applied."
)
def number(text: Any, *, fractions: bool = False) -> float:
    if not isinstance(text, str):
        return _numeric(text)
    if not (match := _first_number("⁄/" if fractions else "⁄").search(text.translate(_NARROW))):
        raise ValueError("there is no number in the text")
    size = _read(match["plain"] or match["units"] or match["whole"] or "0")
    if match["glyph"]:
        size += unicodedata.numeric(match["glyph"])
    elif match["above"]:
        part = _read(match["above"]) / _read(match["below"])
        size += part if part < 1 or not match["whole"] else 0  # in `2024 10/5`, they are two numbers
    if size == math.inf:
        raise ValueError("the number is too large")
    return -size if match["minus"] else size


def _read(digits: str) -> float:
    digits = digits.replace(",", "")
    return int(digits) if digits.isdecimal() else float(digits)


@cache
def _first_number(slashes: str) -> re.Pattern[str]:
    """A date has two slashes, and is no fraction."""
    below = rf" ?[{slashes}] ?(?P<below>{_DIGITS})(?![/⁄]\d)"
    return re.compile(
        rf"(?P<minus>(?<![\w.])-[$¥€£]?)?(?:(?:(?P<units>{_DIGITS}) ?)?(?P<glyph>{_GLYPH})"
        rf"|(?:(?P<whole>\d+) )?(?P<above>{_DIGITS}){below}"
        rf"|(?P<plain>{_DIGITS}(?:[eE][-+]?\d+(?!\w))?))",
        re.A,
    )


def _numeric(value: Any) -> float:
    if isinstance(value, str) or as_number(value) is None:
        raise TypeError(f"{as_text(value)[:40]} is not a number")
    return value  # type: ignore[no-any-return]
