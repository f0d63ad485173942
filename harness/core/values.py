"""How an answer's value is held against a label that someone typed."""

import math
import re
from bisect import bisect_right
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from harness.core.strict_json import to_json

# A leading zero or a sixteenth digit marks a code, not a quantity.
_NUMBER = re.compile(r"[-+]?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:[eE][-+]?\d{1,2})?")
_BOOLEANS = {"true": True, "false": False}
_LARGEST = 1e150  # so that a square is still a float


def as_number(value: Any) -> float | None:
    if isinstance(value, str):
        return float(value) if _NUMBER.fullmatch(value.strip()) else None
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return value if abs(value) < _LARGEST else None


def as_boolean(value: Any) -> bool | None:
    if isinstance(value, str):
        return _BOOLEANS.get(value.strip().lower())
    return value if isinstance(value, bool) else None


def same(a: Any, b: Any) -> bool:
    """Equality across a sheet's types: the text `64` is the number 64, but `true` is not 1."""
    if isinstance(a, bool) or isinstance(b, bool):
        return as_boolean(a) is as_boolean(b)
    if isinstance(a, str) and isinstance(b, str):
        return a.strip() == b.strip()
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(same, a, b))
    if isinstance(a, int) and isinstance(b, int):
        return a == b
    if isinstance(a, int | str) and isinstance(b, int | str):
        return str(a).strip() == str(b).strip() or _same_number(a, b)
    return a == b or _same_number(a, b)


def _same_number(a: Any, b: Any) -> bool:
    x, y = as_number(a), as_number(b)
    # A spreadsheet keeps 15 digits, so its 0.1 + 0.2 is 0.3.
    return x is not None and y is not None and math.isclose(x, y, rel_tol=5e-16)


def label(value: Any) -> str:
    """A class as text, one spelling for each, to count and to show."""
    if isinstance(value, str):
        return value.strip().lower() if as_boolean(value) is not None else value.strip()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return to_json(value)


def distinct(values: Iterable[Hashable]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(values))


def band(value: float, edges: Sequence[float]) -> int:
    """An edge belongs to the band above it."""
    return bisect_right(edges, value)


def is_label_set(value: Any) -> bool:
    """A list of plain values, whose order does not count."""
    return isinstance(value, list) and not any(isinstance(element, dict | list) for element in value)


def labels(value: Any) -> set[str]:
    """The labels of a set. A lone value is a set of one."""
    listed = value if isinstance(value, list) else [value]
    return {label(element) for element in listed if element is not None}
