"""The conditions that a feature allows: a value, a member, a threshold, a length, or its absence."""

import math
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.analysis.patterns.features import Feature, Quantity
from harness.analysis.patterns.sources import literal
from harness.core.fields import Keys
from harness.core.values import label

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]

FEWEST = 3
"""No fewer cases make a pattern, or stand against one."""
_MOST_CUTS = 32
_MOST_CATEGORIES = 12


@dataclass(frozen=True)
class Condition:
    path: Keys
    text: str
    holds: Callable[[Rows], Mask]
    awkwardness: float = 0
    """Of two conditions that pick the same rows, the less awkward is shown."""
    is_threshold: bool = False


def conditions_of(path: Keys, feature: Feature, row_count: int) -> Iterator[Condition]:
    name = ".".join(path)
    present = partial(_are_among, feature.present)
    if len(feature.present) <= row_count - FEWEST:
        yield Condition(path, f"{name} == null", lambda rows: ~present(rows), 2)
    for signs, rows_by_label in ((("{0} == {1}", "{0} != {1}"), feature.labels), (_MEMBER, feature.members)):
        for value, rows in rows_by_label.items():
            if len(rows) >= FEWEST:
                has = partial(_are_among, rows)
                yield Condition(path, signs[0].format(name, literal(value)), has)
                yield Condition(path, signs[1].format(name, literal(value)), partial(_lacks, present, has), 3)
    yield from _thresholds(path, name, feature.numbers, row_count)
    if not _is_category(feature):
        yield from _thresholds(path, f"len({name})", feature.lengths, row_count)


_MEMBER = ("{1} in {0}", "{1} not in {0}")


def _is_category(feature: Feature) -> bool:
    """The length of a category's name means nothing."""
    labelled = sum(map(len, feature.labels.values()))
    return len(feature.labels) <= _MOST_CATEGORIES and labelled == len(feature.lengths.rows)


def _are_among(ordered: "array[int]", rows: Rows) -> Mask:
    """A mask of all rows for each label would outweigh the rows themselves."""
    known = np.asarray(ordered)
    found: Mask = known.take(known.searchsorted(rows.astype(known.dtype)), mode="clip") == rows
    return found


def _lacks(present: Callable[[Rows], Mask], has: Callable[[Rows], Mask], rows: Rows) -> Mask:
    return present(rows) & ~has(rows)


def _thresholds(path: Keys, name: str, quantity: Quantity, row_count: int) -> Iterator[Condition]:
    if len(quantity.rows) < FEWEST:
        return
    values = np.full(row_count, np.nan)
    values[np.asarray(quantity.rows)] = quantity.values
    steps = _steps(np.sort(quantity.values).tolist())

    def condition(sign: str, test: Any, limit: float, awkwardness: float) -> Condition:
        text = f"{name} {sign} {label(limit)}"
        return Condition(path, text, lambda rows: test(values[rows], limit), awkwardness, len(steps) > 2)

    for low, high in pairwise(steps):
        cut, step = _roundest(low, high)
        awkwardness = 1 - math.atan(step) / 2 + (name != ".".join(path))
        yield condition("<", np.less, cut, awkwardness)
        yield condition(">=", np.greater_equal, cut, awkwardness)
    # A few whole numbers may be codes, whose order means nothing.
    if len(steps) <= _MOST_CATEGORIES / 2 and all(step.is_integer() for step in steps):
        yield from (condition("==", np.equal, step, 2) for step in steps[1:-1])


def _steps(ordered: list[float]) -> list[float]:
    """Every value, or where they are many, some that are evenly spread over the rows."""
    steps = list(dict.fromkeys(ordered))
    if len(steps) <= 2 * _MOST_CUTS:
        return steps
    places = (i * (len(ordered) - 1) // _MOST_CUTS for i in range(_MOST_CUTS + 1))
    return list(dict.fromkeys(ordered[place] for place in places))


def _roundest(low: float, high: float) -> tuple[float, float]:
    """The roundest number above `low` and up to `high`, and the step of which it is a multiple."""
    power = math.floor(math.log10(max(high - low, 1e-100)))
    for exponent in (power + 2, power + 1, power):
        for step in (10.0**exponent, 10.0**exponent / 2):
            cut = float(round(math.floor(high / step + 1e-9) * step, 1 - exponent))
            if low < cut <= high:
                return cut, step
    return high, 0
