"""The conditions that a feature allows: a value, a member, a threshold, a length, or its absence."""

import math
from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.core.values import Keys, label
from harness.features.patterns.features import ANSWER_ROOTS, COMPARED, Feature, Quantity
from harness.features.patterns.sources import Source, literal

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


_MIRROR = 0.94
"""The correlation from which two conditions are one: at 55 rows, they differ in one row at most."""
_SHORTEST_TAIL = 0.2
"""Two quantities that merely go together often share their few most extreme rows."""


def may_be_offered(source: Source, conditions: Sequence[Condition], held: Mask) -> Mask:
    """`held` has a line for each condition and a column for each row."""
    paths = {condition.path for condition in conditions}
    defining = {path for path in paths if any(_overlap(path, read) for read in source.reads)}
    barred = defining | {path for path in paths if path[0] == COMPARED}
    if source.is_about_the_case_only:
        barred |= {path for path in paths if _is_of_the_answer(path)}
    # An input that decides the answer is a cause. Only another part of the answer can mirror it.
    for side in (True, False):
        paths_of_side = {path for path in paths if _is_of_the_answer(path) == side}
        barred |= _mirrors(defining & paths_of_side, paths_of_side - barred, conditions, held)
    return np.array([condition.path not in barred for condition in conditions], dtype=bool)


def _overlap(a: Keys, b: Keys) -> bool:
    return a[: len(b)] == b[: len(a)]


def _is_of_the_answer(path: Keys) -> bool:
    return path[0] in (*ANSWER_ROOTS, COMPARED)


def _mirrors(
    originals: set[Keys], others: set[Keys], conditions: Sequence[Condition], held: Mask
) -> set[Keys]:
    rows, counts = held.shape[1], held.sum(axis=1)
    smaller_side = np.minimum(counts, rows - counts)
    varied = [(i, condition) for i, condition in enumerate(conditions) if smaller_side[i] >= FEWEST]
    suspects = [i for i, condition in varied if condition.path in others]
    models = [
        i
        for i, condition in varied
        if condition.path in originals
        and not (condition.is_threshold and smaller_side[i] < _SHORTEST_TAIL * rows)
    ]
    if not suspects or not models:
        return set()
    both = held[suspects].astype(np.float32) @ held[models].astype(np.float32).T
    shares = counts / rows
    spreads = np.sqrt(shares * (1 - shares))
    covariance = both / rows - np.outer(shares[suspects], shares[models])
    likeness = np.abs(covariance / np.outer(spreads[suspects], spreads[models])).max(axis=1)
    return {conditions[i].path for i, alike in zip(suspects, likeness, strict=True) if alike >= _MIRROR}
