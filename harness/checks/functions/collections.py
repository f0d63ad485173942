"""Lists, sets and objects."""

from collections.abc import Iterable
from typing import Any

from harness.checks.functions import AS_IN_PYTHON, function

_LONGEST_RANGE = 1_000_000

for _builtin in (len, all, any, sorted, set, list, tuple, dict):
    function(AS_IN_PYTHON)(_builtin)


@function(AS_IN_PYTHON)
def _range(*arguments: int) -> list[int]:
    if len(steps := range(*arguments)) > _LONGEST_RANGE:
        raise OverflowError("the range is too long")
    return list(steps)


@function(AS_IN_PYTHON)
def _zip(*lists: Iterable[Any]) -> list[tuple[Any, ...]]:
    return list(zip(*lists, strict=False))


@function(AS_IN_PYTHON)
def _enumerate(values: Iterable[Any]) -> list[tuple[int, Any]]:
    return list(enumerate(values))


@function("`isinstance(value, int)`, by JSON's types: `true` is no integer.")
def _isinstance(value: Any, types: Any) -> bool:
    return type(value) in (types if isinstance(types, tuple | list) else (types,))
