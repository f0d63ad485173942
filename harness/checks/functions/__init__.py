"""The functions and methods that a Check may call."""

import math
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from harness.checks.functions.tool_calls import any_order, has_loop, in_order, same_calls
from harness.core.limits import MAX_TEXT_BYTES
from harness.core.strict_json import as_text
from harness.core.text import fold, typed_list
from harness.core.values import as_number

_FIRST_NUMBER = re.compile(
    r"((?<![\w.])-[$¥€£]?)?(\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.])\.\d+)", re.A
)
_NARROW = str.maketrans("０１２３４５６７８９．－−", "0123456789.--")
_LONGEST_RANGE = 1_000_000

METHODS: dict[type, frozenset[str]] = {
    str: frozenset(
        ("lower", "upper", "casefold", "strip", "lstrip", "rstrip", "startswith", "endswith", "split")
    )
    | {"splitlines", "count", "find", "replace", "join", "isdigit", "isalpha", "isascii"},
    dict: frozenset(("get", "keys", "values", "items")),
    list: frozenset(("count", "index")),
    set: frozenset(("issubset", "issuperset", "isdisjoint", "union", "intersection", "difference")),
}


def number(text: Any) -> float:
    """The first number in a text, thousands separators ignored."""
    if not isinstance(text, str):
        return _numeric(text)
    if not (match := _FIRST_NUMBER.search(text.translate(_NARROW))):
        raise ValueError("there is no number in the text")
    digits = match[2].replace(",", "")
    return (-1 if match[1] else 1) * (float(digits) if "." in digits else int(digits))


def found(words: Any, text: Any) -> list[str]:
    """The words that stand in a text, or in any of a list of texts. Case and width do not count."""
    if text is None or isinstance(text, bool):
        raise TypeError("found() needs a text")
    haystack = fold("\n".join(map(as_text, text)) if isinstance(text, list | set) else as_text(text))
    listed = words if isinstance(words, tuple) else tuple(map(as_text, as_words(words)))
    return [word for word, folded in _folded(listed) if folded in haystack]


def as_words(words: Any) -> list[Any]:
    if isinstance(words, str):
        return typed_list(words)
    return list(words) if isinstance(words, list | tuple | set) else [words]


@lru_cache(maxsize=64)
def _folded(words: tuple[str, ...]) -> list[tuple[str, str]]:
    return [(word, folded) for word in words if (folded := fold(str(word)))]


def _numeric(value: Any) -> float:
    if isinstance(value, str) or as_number(value) is None:
        raise TypeError(f"{as_text(value)[:40]} is not a number")
    return value  # type: ignore[no-any-return]


def _sum(values: Iterable[Any]) -> float:
    return sum(value if isinstance(value, bool) else _numeric(value) for value in values)


def _mean(values: Iterable[Any]) -> float:
    listed = list(values)
    return _sum(listed) / len(listed)


def _range(*arguments: int) -> list[int]:
    if len(steps := range(*arguments)) > _LONGEST_RANGE:
        raise OverflowError("the range is too long")
    return list(steps)


def _round(value: Any, digits: int | None = None) -> float:
    return round(float(_numeric(value)), digits)


def _has_type(value: Any, types: Any) -> bool:
    """As JSON has it: `true` is no integer."""
    return type(value) in (types if isinstance(types, tuple | list) else (types,))


def checked_size(method: str, text: str, arguments: list[Any]) -> None:
    """Refuses the two methods whose result can be the square of an answer's length."""
    size = 0
    if method == "replace" and len(arguments) > 1:
        size = text.count(arguments[0]) * len(arguments[1])
    elif method == "join" and arguments:
        size = len(text) * len(arguments[0])
    if size > 4 * MAX_TEXT_BYTES:
        raise OverflowError("the text grows too long")


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{f.__name__: f for f in (len, all, any, min, max, sorted, set, list, tuple, int, float, bool)},
    "isinstance": _has_type,
    "dict": dict,
    "str": str,
    "abs": lambda value: abs(_numeric(value)),
    "round": _round,
    "sum": _sum,
    "mean": _mean,
    "sqrt": math.sqrt,
    "range": _range,
    "zip": lambda *lists: list(zip(*lists, strict=False)),
    "enumerate": lambda values: list(enumerate(values)),
    "number": number,
    "found": found,
    **{f.__name__: f for f in (in_order, any_order, same_calls, has_loop)},
}
