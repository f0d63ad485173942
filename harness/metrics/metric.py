"""A metric as a plan states it, and what it keeps of each row."""

import math
import operator
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from harness.core.language import msg
from harness.core.values import Field

_SIGNS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "=": operator.eq}
_SIGNS["±"] = operator.le
_SPELLINGS = {
    "≥": ">=",
    "≧": ">=",
    "⩾": ">=",
    "=>": ">=",
    "≤": "<=",
    "≦": "<=",
    "⩽": "<=",
    "=<": "<=",
    "==": "=",
    "+/-": "±",
}
_BOUND = re.compile(r"(?:<=\s*(?=±))?(>=|<=|>|<|=|±(?!\s*-))?\s*(-?\d*\.?\d+)\s*(%|分|s|秒)?")
_NONE = ("", "-", "—", "–", "/", "n/a", "无")


class Bound(BaseModel, frozen=True):
    """A metric's target, or the Pass of a numeric Check."""

    sign: str
    limit: float
    text: str

    @classmethod
    def parse(cls, typed: str) -> "Bound | None":
        """None for an empty cell. Raises ValueError."""
        text = unicodedata.normalize("NFKC", typed).strip()
        if text.lower() in _NONE:
            return None
        for spelling, sign in _SPELLINGS.items():
            text = text.replace(spelling, sign)
        match = _BOUND.fullmatch(text)
        # Without a sign only 100% is plain: "5" could be a floor or a ceiling.
        if not match or not (match[1] or match.group(2, 3) == ("100", "%")):
            raise ValueError(
                msg('"{typed}" is no bound. Write a sign and a number, such as >= 90% or <= 5.', typed)
            )
        sign, unit = match[1] or ">=", "%" if match[3] == "%" else ""
        return cls(sign=sign, limit=float(match[2]) / (100 if unit else 1), text=f"{sign} {match[2]}{unit}")

    @property
    def wants_higher(self) -> bool | None:
        if self.sign == "±":
            return None
        return {0.0: False, 1.0: True}.get(self.limit) if self.sign == "=" else self.sign.startswith(">")

    def is_met_by(self, value: float) -> bool:
        value = abs(value) if self.sign == "±" else value
        on_the_line = math.isclose(value, self.limit, rel_tol=1e-12, abs_tol=1e-12)
        return bool(_SIGNS[self.sign](self.limit if on_the_line else value, self.limit))


Scale = tuple[float, float]
Level = Literal["L1", "L2", "L3"]
Comparison = Literal["class", "exact", "band", "number", "score"]
"""A `score` is a number whose truth is true or false."""


class Signature(BaseModel, frozen=True):
    """How a measure is written, and what it reads."""

    level: Level
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    comparison: Comparison | None = None
    """How its field is held against the truth, which decides whether a miss fails the row."""
    is_rate: bool = False
    """Whether its value is shown as a percentage."""
    needs_rubric: bool = False

    @classmethod
    def comparing(
        cls, comparison: Comparison, *required: str, optional: tuple[str, ...] = (), is_rate: bool = False
    ) -> "Signature":
        """`measure(field, ..., truth=)`."""
        return cls(
            level="L2",
            required=("field", *required),
            optional=(*optional, "truth"),
            comparison=comparison,
            is_rate=is_rate,
        )

    def usage(self, name: str, placeholder: str = "") -> str:
        return f"{name}({', '.join([*self.required, *(f'{key}={placeholder}' for key in self.optional)])})"


class Metric(BaseModel, frozen=True):
    name: str
    text: str
    """The measure as the plan has it."""
    where: str
    measure: str
    signature: Signature
    arguments: tuple[tuple[str, str], ...] = ()
    """Each argument's name and text."""
    target: Bound | None = None
    field: Field | None = None
    truth: Field | None = None
    subject: str | None = None
    """The rule, rubric or row quantity that is measured. A verdict's field is in `field` instead."""
    quantity: str | None = None
    """The subject, where it is the row's own `score`, `latency` or `cost`."""
    positive: str | None = None
    is_macro: bool = False
    edges: tuple[float, ...] = ()
    percent: float | None = None
    scale: Scale | None = None
    """The least and the greatest value that it can have."""
    is_higher_better: bool | None = None
    """None where nothing says, as for a mean length."""
    is_of_checklist: bool = False

    @property
    def is_share(self) -> bool:
        """Whether it is shown as a percentage. So is a mean whose values turn out to be yes and no."""
        has_percent = bool(self.target and self.target.text.endswith("%"))
        return self.signature.is_rate or self.is_of_checklist or has_percent

    @property
    def is_expense(self) -> bool:
        return self.quantity in ("latency", "cost")


Cluster = tuple[Any, ...]
"""One case's units, over its elements and repeats.

A unit is a boolean for a rate, a number for a mean, an (actual, expected) pair of numbers for a
correlation, and such a pair of class names for kappa and macro averages, None being no class.
"""

Both = tuple[Cluster, Cluster]
"""One case in run A and in run B."""


class Observation(NamedTuple):
    """The little that a metric keeps of a row."""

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
