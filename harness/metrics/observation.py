"""The little that a metric keeps of a row."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

Cluster = tuple[Any, ...]
"""One case's units, over its elements and repeats.

A unit is a boolean for a rate, a number for a mean, an (actual, expected) pair of numbers for a
correlation, and such a pair of class names for kappa and macro averages, None being no class.
"""

Both = tuple[Cluster, Cluster]
"""One case in run A and in run B."""


class Observation(NamedTuple):
    units: Cluster = ()
    n: int = 0
    missing: int = 0
    is_observed: bool = False
    """True even without units where that is a finding: a true negative adds nothing to precision."""
    is_yes_no: bool = True


LEFT_OUT = Observation()
LACKING = Observation(missing=1)


def of_units(units: Iterable[Any], missing: int = 0, *, is_observed: bool = False) -> Observation:
    kept = tuple(units)
    is_yes_no = all(isinstance(unit, bool) for unit in kept)
    return Observation(kept, len(kept), missing, is_observed or bool(kept), is_yes_no)


def of_values(values: Sequence[Any]) -> Observation:
    """Each None is missing."""
    return of_units((value for value in values if value is not None), values.count(None))


def with_repeat(case: Observation, repeat: Observation) -> Observation:
    """Repeats are pooled in the value, but a case is counted once."""
    return Observation(
        case.units + repeat.units,
        max(case.n, repeat.n),
        max(case.missing, repeat.missing),
        case.is_observed or repeat.is_observed,
        case.is_yes_no and repeat.is_yes_no,
    )
