"""Lists and sets: their functions, and finding an item in one quickly."""

import math
from collections.abc import Collection, Hashable, Iterable
from functools import cached_property
from typing import Any

from harness.checks.functions import AS_IN_PYTHON, function
from harness.core.values import as_boolean, same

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


_SHORT = 16
_NEARBY = 2e-15
"""Numbers that are the same lie closer than this."""
_BITS = 36
_OFFSET = 0.381966  # so that no round number lies on the edge of a bucket


class Lookup:
    def __init__(self, values: Collection[Any]) -> None:
        self.values = values
        self._is_first = True

    def __contains__(self, value: Any) -> bool:
        candidates, was_first, self._is_first = self.values, self._is_first, False
        if not was_first and len(self.values) > _SHORT:
            if type(value) in (int, str) and value in self._exact:  # long ids differ only past _BITS
                return True
            if (key := _bucket(value, 1 - _NEARBY)) == _bucket(value, 1 + _NEARBY):
                candidates = self._buckets.get(key, ())
        return any(same(value, other) for other in candidates)

    @cached_property
    def _exact(self) -> set[int | str]:
        integers = [value for value in self.values if type(value) is int]
        return {*integers, *map(str, integers), *(value for value in self.values if type(value) is str)}

    @cached_property
    def _buckets(self) -> dict[Hashable, list[Any]]:
        buckets: dict[Hashable, list[Any]] = {}
        for value in self.values:
            buckets.setdefault(_bucket(value, 1), []).append(value)
        return buckets


def _bucket(value: Any, factor: float) -> Hashable:
    """Values that are the same share one, unless a number in them lies on an edge, which `factor` tests."""
    if (boolean := as_boolean(value)) is not None:
        return boolean
    if isinstance(value, dict):
        return frozenset((key, _bucket(member, factor)) for key, member in value.items())
    if isinstance(value, list | tuple):
        return tuple(_bucket(element, factor) for element in value)
    if not isinstance(value, str | int | float):
        return None
    value = value.strip() if isinstance(value, str) else value
    try:
        mantissa, exponent = math.frexp(float(value) * factor)
        return math.ldexp(math.floor(mantissa * 2**_BITS + _OFFSET), exponent - _BITS)
    except OverflowError:
        return math.inf
    except ValueError:
        return str(value)
