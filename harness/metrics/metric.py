"""A metric, and the Measure that gives it its meaning."""

import math
import operator
import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, Literal

from pydantic import BaseModel

from harness.core.errors import suggestion
from harness.core.values import Field, as_number, label

_SIGNS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "=": operator.eq}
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
}
_BOUND = re.compile(r"(>=|<=|>|<|=)?\s*(-?\d*\.?\d+)\s*(%|分|s|秒)?")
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
            raise ValueError(f'"{typed}" is no bound. Write a sign and a number, such as >= 90% or <= 5.')
        sign, unit = match[1] or ">=", "%" if match[3] == "%" else ""
        return cls(sign=sign, limit=float(match[2]) / (100 if unit else 1), text=f"{sign} {match[2]}{unit}")

    def is_met_by(self, value: float) -> bool:
        on_the_line = math.isclose(value, self.limit, rel_tol=1e-12, abs_tol=1e-12)
        return bool(_SIGNS[self.sign](self.limit if on_the_line else value, self.limit))


Level = Literal["L1", "L2", "L3"]
Comparison = Literal["class", "exact", "band", "number"]


class Signature(BaseModel, frozen=True):
    level: Level
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    comparison: Comparison | None = None
    is_rate: bool = False


def _compares(comparison: Comparison, *optional: str, is_rate: bool = False) -> Signature:
    required = ("field", "edges") if comparison == "band" else ("field",)
    return Signature(
        level="L2", required=required, optional=(*optional, "truth"), comparison=comparison, is_rate=is_rate
    )


MEASURES = {
    "format_compliance": Signature(level="L1", is_rate=True),
    "field_completeness": Signature(level="L1", is_rate=True),
    "accuracy": _compares("class", is_rate=True),
    "kappa": _compares("class"),
    "precision": _compares("class", "positive", "average", is_rate=True),
    "recall": _compares("class", "positive", "average", is_rate=True),
    "f1": _compares("class", "positive", "average", is_rate=True),
    "exact_match": _compares("exact", is_rate=True),
    "mae": _compares("number"),
    "rmse": _compares("number"),
    "band_agreement": _compares("band", is_rate=True),
    "pearson": _compares("number"),
    "spearman": _compares("number"),
    "kendall": _compares("number"),
    "judge": Signature(level="L2", required=("name",)),
    "rate": Signature(level="L3", required=("name",), is_rate=True),
    "mean": Signature(level="L3", required=("name",)),
    "percentile": Signature(level="L3", required=("name", "percent")),
    "pass_rate": Signature(level="L3", is_rate=True),
}
ROW_QUANTITIES = ("score", "latency", "cost")

_CALL = re.compile(r"(\w+)\s*(?:[(（](.*)[)）])?")
_QUOTED = r""""[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’|「[^」]*」"""
_ARGUMENT_PART = re.compile(rf"{_QUOTED}|[\[［【][^\]］】]*[\]］】]|.")
_KEYWORD = re.compile(r"([A-Za-z_]+)\s*[=＝]\s*(.*)")


class Metric(BaseModel, frozen=True):
    name: str
    text: str
    """The measure as the plan has it."""
    where: str
    measure: str
    target: Bound | None = None
    field: Field | None = None
    truth: Field | None = None
    subject: str | None = None
    """The rule, rubric or row quantity that is measured. A verdict's field is in `field` instead."""
    positive: str | None = None
    is_macro: bool = False
    edges: tuple[float, ...] = ()
    percent: float | None = None

    @property
    def signature(self) -> Signature:
        return MEASURES[self.measure]


def parse_measure(text: str) -> dict[str, Any]:
    """The fields of a Metric that its measure gives. Raises ValueError."""
    if not (call := _CALL.fullmatch(text)):
        raise ValueError(f'"{text}" is no measure. Write one like precision(should_filter).')
    measure = unicodedata.normalize("NFKC", call[1]).lower()
    if measure not in MEASURES:
        raise ValueError(f'there is no measure "{call[1]}".{suggestion(measure, MEASURES)}')
    given = _bound_arguments(measure, list(_split(call[2] or "")))
    parsed: dict[str, Any] = {"measure": measure, "subject": given.get("name"), **_classes(given)}
    if "field" in given:
        parsed["field"], parsed["truth"] = _fields(given["field"], given.get("truth"))
    if "edges" in given:
        parsed["edges"] = _edges(given["edges"])
    if "percent" in given:
        parsed["percent"] = percent = as_number(given["percent"].rstrip("%％"))
        if percent is None or not 1 <= percent <= 100:
            raise ValueError("a percentile is a number from 1 to 100, as in percentile(latency, 95).")
    return parsed


def _split(arguments: str) -> Iterator[str]:
    argument = ""
    for part in [*_ARGUMENT_PART.findall(arguments), ","]:
        if part not in (",", "，"):
            argument += part
        elif argument.strip():
            yield argument.strip()
            argument = ""


def _bound_arguments(measure: str, arguments: list[str]) -> dict[str, str]:
    signature = MEASURES[measure]
    names = (*signature.required, *signature.optional)
    usage = f"{measure}({', '.join([*signature.required, *(f'{name}=…' for name in signature.optional)])})"
    unnamed = list(signature.required)
    given = {}
    for argument in arguments:
        if keyword := _KEYWORD.fullmatch(argument):
            name, argument = keyword[1].lower(), keyword[2]
            if name not in names:
                raise ValueError(f'{measure} takes no "{name}". It is written {usage}.')
        elif unnamed:
            name = unnamed.pop(0)
        else:
            raise ValueError(f'"{argument}" is one argument too many. It is written {usage}.')
        given[name] = argument[1:-1] if re.fullmatch(_QUOTED, argument) else argument
    if absent := [name for name in signature.required if not given.get(name)]:
        raise ValueError(f"{measure} needs its {absent[0]}. It is written {usage}.")
    return given


def _classes(given: dict[str, str]) -> dict[str, Any]:
    if "average" in given and (given["average"].lower() != "macro" or "positive" in given):
        raise ValueError('give either positive=CLASS or average="macro".')
    positive = label(given["positive"]) if "positive" in given else None
    return {"positive": positive, "is_macro": "average" in given}


def _fields(path: str, truth_path: str | None) -> tuple[Field, Field]:
    try:
        field = Field.parse(_narrow_brackets(path), "output", ("output", "verdict"))
        if truth_path is None:
            return field, field._replace(root="ground_truth")
        truth = Field.parse(
            _narrow_brackets(truth_path), "ground_truth", ("ground_truth", "verdict", "input", "metadata")
        )
    except ValueError as error:
        raise ValueError(f"{error}.") from None
    if (field.paired_by is None, field.paired_by == "") != (truth.paired_by is None, truth.paired_by == ""):
        raise ValueError(f"{path} and {truth_path} must pair their elements in the same way.")
    return field, truth


def _narrow_brackets(path: str) -> str:
    return path.translate(str.maketrans("［］【】．", "[][]."))


def _edges(text: str) -> tuple[float, ...]:
    numbers = [as_number(edge) for edge in _split(_narrow_brackets(text).strip("[] "))]
    edges = tuple(edge for edge in numbers if edge is not None)
    if not edges or len(edges) < len(numbers) or any(a >= b for a, b in pairwise(edges)):
        raise ValueError(f"{text} must be a list of rising numbers, such as [60, 80].")
    return edges
