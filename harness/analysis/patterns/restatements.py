"""Keeps an error's own definition, and whatever only repeats it, from being offered as its cause."""

from collections.abc import Sequence

import numpy as np

from harness.analysis.patterns.conditions import FEWEST, Condition, Mask
from harness.analysis.patterns.features import ANSWER_ROOTS, COMPARED
from harness.analysis.patterns.sources import Source
from harness.core.fields import Keys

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
