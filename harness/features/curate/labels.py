"""The labels that a plan reads: what the cases hold of them, and what a proposed one must be like."""

import dataclasses
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

from harness.core.calls import Reply
from harness.core.case import Case, roots_of
from harness.core.errors import Faults, HarnessError
from harness.core.labels import as_meant
from harness.core.language import msg
from harness.core.loose_json import whole_values
from harness.core.strict_json import as_text, parse_json, to_json
from harness.core.text import fold, shorten, typed_list
from harness.core.values import Field, as_boolean, as_number, band, label, labels
from harness.dataset.cases import DatasetSource, read_cases
from harness.dataset.grid import MOST_CLASSES
from harness.metrics.metric import Metric
from harness.plan.plan import Plan
from harness.scoring.ground_truth import Pairing, counts_positives, given_in
from harness.scoring.shapes import Shapes, truth_name
from harness.store.results import Results, stored_plan
from harness.store.runs import runs_of
from harness.store.store import Store

_MOST_COUNTED = 1_000
_EXAMPLES = 3


@dataclasses.dataclass
class Truth:
    field: Field
    metrics: list[Metric]
    has_sets: bool
    has_booleans: bool = False
    """Whether words such as 是 and 否 count as true and false."""
    labelled: int = 0
    classes: Counter[str] = dataclasses.field(default_factory=Counter)
    """The number of cases that have each."""
    bands: Counter[str] = dataclasses.field(default_factory=Counter)
    examples: list[Any] = dataclasses.field(default_factory=list)

    @property
    def name(self) -> str:
        return truth_name(self.field)

    @property
    def comparisons(self) -> set[str | None]:
        return {metric.signature.comparison for metric in self.metrics}

    @property
    def is_quantity(self) -> bool:
        return bool(self.comparisons & {"number", "band"})

    @property
    def has_classes(self) -> bool:
        """An exact match may be of classes too, if a few values come again and again."""
        is_few = len(self.classes) <= min(MOST_CLASSES, self.classes.total() / 3)
        return "class" in self.comparisons or (not self.is_quantity and bool(self.classes) and is_few)

    @property
    def edges(self) -> tuple[float, ...]:
        return next((metric.edges for metric in self.metrics if metric.edges), ())

    @property
    def band_names(self) -> list[str]:
        if not (edges := list(map(label, self.edges))):
            return []
        return [f"< {edges[0]}", *(f"{low} to < {high}" for low, high in pairwise(edges)), f">= {edges[-1]}"]

    def add(self, values: Iterable[Any]) -> None:
        if not (values := [value for value in values if value is not None]):
            return
        self.labelled += 1
        for name in sorted(self.classes_in(values)):
            if name in self.classes or len(self.classes) < _MOST_COUNTED:
                self.classes[name] += 1
        if self.edges:
            numbers = (number for number in map(as_number, values) if number is not None)
            self.bands.update({self.band_names[band(number, self.edges)] for number in numbers})
        if len(self.examples) < _EXAMPLES and values[0] not in self.examples:
            self.examples.append(values[0])

    def classes_in(self, values: Iterable[Any]) -> set[str]:
        is_split = self.has_sets or any(map(counts_positives, self.metrics))
        sets = (typed_list(value) if is_split and isinstance(value, str) else value for value in values)
        return {self.class_of(name) for value in sets for name in labels(value)}

    def class_of(self, value: Any) -> str:
        return label(as_meant(value, True) if self.has_booleans else value)


def add_labels(truths: Iterable[Truth], pairing: Pairing, case: Case) -> None:
    """A blank label is none."""
    for truth in truths:
        truth.add(value for value in pairing.values(truth.field, roots_of(case)) if value != "")


def truths_of(plan: Plan, source: DatasetSource) -> list[Truth]:
    """With their shapes, and no label counted yet."""
    shapes = Shapes(plan)
    for case in read_cases(source, Faults()) if shapes.cells else ():
        if not case.is_retired:
            shapes.add_case(roots_of(case))
    truths, readings = dict[Field, Truth](), shapes.readings
    for metric in plan.metrics:
        if metric.truth and metric.truth.root != "verdict":
            truth = Truth(metric.truth, [], metric.truth in readings.sets, metric.truth in readings.booleans)
            truths.setdefault(metric.truth, truth).metrics.append(metric)
    return list(truths.values())


NamedBy = Literal["plan", "prompt", "run"]

_QUOTED = (
    r"""`[^`\n]{1,40}`|"[^"\n]{1,40}"|'[^'\n]{1,40}'|“[^”\n]{1,40}”|「[^」\n]{1,40}」|\*\*[^*\n]{1,40}\*\*"""
)
_QUOTES = "`\"'“”「」*"
_NAME = rf"{_QUOTED}|(?<![A-Za-z0-9_-])(?:(?!或)[\w-]){{1,30}}"
_JOINER = r"[ ]*(?:,[ ]*or\b|[,，、|｜/]|\bor\b|或者?)[ ]*"
_IN_A_LINE = re.compile(rf"(?:{_NAME})(?:{_JOINER}(?:{_QUOTED}|(?:(?!或)[\w-]){{1,30}}))+")
_ITEM = re.compile(rf"({_QUOTED})|(?<![\w-])or\b|或者?|((?:(?!或)[\w-])+)")
_BULLET = re.compile(rf"(\s*)(?:[-*•|]\s*|\d+[.、)]\s*)({_QUOTED}|[\w-]{{1,30}})\s*(?:[:：(（|—–-]|$)")
_NEXT_MEMBER = re.compile(r'[,，]\s*(?="[^"\n]{1,40}"\s*[:：])')
_LEAD_IN = re.compile(r"^.*(?:为|是|包括|属于)(?=.)")
_NO_CLASSES = ("etc", "等", "and")


def named_in_plan(plan: Plan, truth: Truth) -> list[str]:
    names = [metric.positive for metric in truth.metrics if metric.positive is not None]
    names += [truth.class_of(each.value) for each in plan.requirements if each.field == truth.field]
    if truth.classes and all(as_boolean(name) is not None for name in truth.classes):
        names += ["true", "false"]
    return names


def named_in_prompt(plan: Plan, truth: Truth) -> list[str]:
    """The other items of each list that has two of the dataset's classes, or that follows the field."""
    text = plan.agent_prompt.text if plan.agent_prompt else ""
    known = {fold(name) for name in truth.classes}
    keys = {(m.field.element_keys or m.field.keys or ("",))[-1] for m in truth.metrics if m.field} - {""}
    names: list[str] = []
    for lead, items in (*_lists_in_lines(text), *_bulleted_lists(text)):
        # In Chinese, the words before a list run into its first item.
        if items and fold(items[0]) not in known:
            items[0] = _LEAD_IN.sub("", items[0])
        shared = len(known & set(map(fold, items)))
        if shared >= 2 or (_follows(lead, keys) and (shared or not known)):
            names += [item for item in items if not _is_glued(item, items, known)]
    for of_kind in (as_boolean, as_number):
        if known and None not in map(of_kind, known):
            names = [name for name in names if of_kind(name) is not None]
    return [label(name) for name in names if fold(name) not in (*_NO_CLASSES, *known)]


def _follows(lead: str, keys: Collection[str]) -> bool:
    says = r"""[`"'”*\s]*(?:[:：]|is\b|must be\b|为|是|取值)[^.。,，;；]{0,20}$"""
    return any(re.search(rf"(?<![A-Za-z_]){re.escape(key)}{says}", lead) for key in keys)


def _is_glued(item: str, items: list[str], known: set[str]) -> bool:
    """Whether the words around a list still cling to its first or last item."""
    is_outer = item in (items[0], items[-1]) and not item.isascii()
    is_long = len(item) > 2 + max(map(len, items[1:-1] or known), default=len(item))
    return is_outer and (is_long or any(name in fold(item) for name in known))


def _lists_in_lines(text: str) -> Iterator[tuple[str, list[str]]]:
    for line in _NEXT_MEMBER.sub("\n", text).splitlines():
        for found in _IN_A_LINE.finditer(line):
            items = [(quoted or word) for quoted, word in _ITEM.findall(found[0]) if quoted or word]
            quoted = [item.strip(_QUOTES) for item in items if item[0] in _QUOTES]
            yield line[: found.start()], quoted if len(quoted) > 1 else items
        for found in re.finditer(_QUOTED, line):  # as in "label": "spam|ham"
            if "|" in found[0]:
                yield line[: found.start()], [item.strip() for item in found[0].strip(_QUOTES).split("|")]


def _bulleted_lists(text: str) -> Iterator[tuple[str, list[str]]]:
    lead, indent, items = "", "", list[str]()
    for line in [*filter(str.strip, text.splitlines()), ""]:
        bullet = _BULLET.match(line)
        if bullet and not bullet[2].strip("-"):  # a table's ruler: what stood above it was the header
            items = []
        elif bullet and (not items or bullet[1] == indent):
            indent = bullet[1]
            items.append(bullet[2].strip(_QUOTES))
        else:
            yield lead, items
            lead, indent, items = (lead, bullet[1], [bullet[2].strip(_QUOTES)]) if bullet else (line, "", [])


def given_in_latest_run(plan: Plan, truths: list[Truth]) -> dict[str, Counter[str]]:
    """By the truth's name."""
    given = {truth.name: Counter[str]() for truth in truths}
    pairing = Pairing(plan)
    for run in runs_of(plan.source.path, with_debug=False)[-1:] if truths else ():
        with suppress(HarnessError), Store.open(run.folder) as store:
            for result in Results(store, stored_plan(store)):
                roots = given_in(result.answer, result.verdict)
                for truth in truths:
                    for place in {metric.field for metric in truth.metrics if metric.field}:
                        given[truth.name].update(truth.classes_in(pairing.values(place, roots)))
    return given


Schema = dict[str, Any]
_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}
_SCALAR: Schema = {"anyOf": [{"type": kind} for kind in ("string", "number", "boolean")]}
_MOST_IN_AN_ENUM = 250


@dataclass(frozen=True)
class Wanted:
    """One label to ask for. A list that is paired by element is asked for whole."""

    name: str
    truth: Truth
    schema: Schema


@dataclass(frozen=True)
class Proposal:
    values: dict[str, Any]
    """By the label's name, without those of which the model could not tell."""
    reason: str


def wanted_labels(plan: Plan, truths: list[Truth]) -> list[Wanted]:
    wanted: dict[str, Wanted] = {}
    for truth in truths:
        place, schema = truth.field, _value_schema(plan, truth)
        name = ".".join(place.keys) or "ground_truth"
        if place.paired_by is not None:
            element = nested(place.element_keys, schema)
            if place.paired_by:
                element = joined(nested(tuple(place.paired_by.split(".")), _SCALAR), element)
            if name in wanted and "items" in wanted[name].schema:
                element = joined(wanted[name].schema["items"], element)
            schema = {"type": "array", "items": element}
        wanted[name] = Wanted(name, truth, schema)
    return list(wanted.values())


def _value_schema(plan: Plan, truth: Truth) -> Schema:
    if truth.is_quantity:
        return {"type": "number"}
    listed = [item for each in truth.examples for item in (each if isinstance(each, list) else [each])]
    single = schema_like(listed)
    if truth.has_classes and not (listed and isinstance(listed[0], dict | list)):
        single = _class_schema(plan, truth, listed)
    is_typed_set = any(map(counts_positives, truth.metrics)) and single.get("type") != "boolean"
    is_list = truth.has_sets or is_typed_set or any(isinstance(each, list) for each in truth.examples)
    return {"type": "array", "items": single} if is_list else single


def _class_schema(plan: Plan, truth: Truth, examples: list[Any]) -> Schema:
    named = [*named_in_plan(plan, truth), *named_in_prompt(plan, truth)]
    names = list(dict.fromkeys([*truth.classes, *named]))
    is_yes_no = all(as_boolean(name) is not None for name in names)
    if is_yes_no and (names or any(map(counts_positives, truth.metrics))):
        return {"type": "boolean"}
    # One known class is not the whole list, and as a choice it would decide every case.
    if not 2 <= len(names) <= _MOST_IN_AN_ENUM:
        return schema_like(examples)
    if schema_like(examples).get("type") == "number" and None not in map(as_number, names):
        return {"type": "number", "enum": [_number(name) for name in names]}
    return {"type": "string", "enum": names}


def schema_like(examples: list[Any]) -> Schema:
    if len(kinds := {_TYPES[type(each)] for each in examples if each is not None}) != 1:
        return _SCALAR
    examples = [each for each in examples if each is not None]
    if kinds == {"array"}:
        return {"type": "array", "items": schema_like([item for each in examples for item in each])}
    if kinds == {"object"}:
        return _object(
            {key: schema_like([e.get(key) for e in examples]) for each in examples for key in each}
        )
    return {"type": kinds.pop()}


def _object(properties: dict[str, Schema]) -> Schema:
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def nested(keys: tuple[str, ...], schema: Schema) -> Schema:
    return _object({keys[0]: nested(keys[1:], schema)}) if keys else schema


def joined(a: Schema, b: Schema) -> Schema:
    if not ("properties" in a and "properties" in b):
        return b
    inner = {key: joined(a["properties"].get(key, {}), part) for key, part in b["properties"].items()}
    return _object(a["properties"] | inner)


def reply_schema(wanted: list[Wanted]) -> Schema:
    """The reason comes first, so that the model gives it before it decides."""
    labels = {w.name: {"anyOf": [*w.schema.get("anyOf", [w.schema]), {"type": "null"}]} for w in wanted}
    return _object({"reason": {"type": "string"}, "labels": _object(labels)})


def read_proposal(reply: Reply, wanted: list[Wanted]) -> Proposal:
    """Raises ValueError, in words that the model can act on."""
    if reply.stop != "end":
        raise ValueError(msg("it was cut off, refused or filtered"))
    objects = [each.value for each in whole_values(reply.text) if isinstance(each.value, dict)]
    with suppress(ValueError):
        objects = [parse_json(reply.text, unique_keys=True)]
    said = objects[0] if len(objects) == 1 and isinstance(objects[0], dict) else {}
    if not isinstance(labels := said.get("labels"), dict):
        raise ValueError(msg('it is not one JSON object with "reason" and "labels"'))
    if not isinstance(reason := said.get("reason"), str) or not reason.strip():
        raise ValueError(msg('it gives no "reason"'))
    if lacking := [each.name for each in wanted if each.name not in labels]:
        raise ValueError(msg('"labels" lacks {lacking}', ", ".join(lacking)))
    given = [each for each in wanted if labels[each.name] not in (None, "")]
    return Proposal({w.name: conformed(labels[w.name], w.schema, w.name) for w in given}, reason.strip())


def conformed(value: Any, schema: Schema, name: str) -> Any:
    """The value in the dataset's own type and spelling."""
    kind, shown = schema.get("type"), shorten(to_json(value), 40)
    if choices := schema.get("enum"):
        for spelling in (label, lambda each: fold(label(each))):
            if matches := [choice for choice in choices if spelling(choice) == spelling(value)]:
                return matches[0]
        raise ValueError(
            msg("{name} is {text}, which is none of {choices}", name, shown, shorten(to_json(choices), 300))
        )
    if kind == "array" and isinstance(value, list):
        return [conformed(item, schema["items"], name) for item in value]
    if kind == "object" and isinstance(value, dict) and value.keys() == schema["properties"].keys():
        return {
            key: conformed(value[key], part, f"{name}.{key}") for key, part in schema["properties"].items()
        }
    if not isinstance(value, dict | list) and (scalar := _scalar(value, kind)) is not None:
        return scalar
    raise ValueError(
        msg(
            "{name} is {text}, which is not the {kind} that was asked for",
            name,
            shown,
            kind or msg("plain value"),
        )
    )


def _scalar(value: Any, kind: str | None) -> Any:
    if kind == "string":
        return None if value is None or isinstance(value, bool) else as_text(value)
    return {"boolean": as_boolean(value), "number": _number(value), None: value}.get(kind)


def _number(value: Any) -> float | None:
    number = as_number(value)
    return int(number) if isinstance(number, float) and number.is_integer() else number
