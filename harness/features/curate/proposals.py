"""What a proposed label must be like, going by the plan and by the labels that people gave."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from harness.core.calls import Reply
from harness.core.loose_json import AROUND_JSON, find_json
from harness.core.strict_json import as_text, parse_json, to_json
from harness.core.text import fold, shorten
from harness.core.values import as_boolean, as_number, label
from harness.features.curate.truths import Truth, named_in_plan, named_in_prompt
from harness.plan.plan import Plan
from harness.scoring.ground_truth import counts_positives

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
    return {"type": "array", "items": single} if truth.has_sets or is_typed_set else single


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
        raise ValueError("it was cut off, refused or filtered")
    found = find_json(AROUND_JSON.removed_from(reply.text))
    objects = [each.value for each in found if each.state == "whole" and isinstance(each.value, dict)]
    with suppress(ValueError):
        objects = [parse_json(reply.text, unique_keys=True)]
    said = objects[0] if len(objects) == 1 and isinstance(objects[0], dict) else {}
    if not isinstance(labels := said.get("labels"), dict):
        raise ValueError('it is not one JSON object with "reason" and "labels"')
    if not isinstance(reason := said.get("reason"), str) or not reason.strip():
        raise ValueError('it gives no "reason"')
    if lacking := [each.name for each in wanted if each.name not in labels]:
        raise ValueError(f'"labels" lacks {", ".join(lacking)}')
    given = [each for each in wanted if labels[each.name] not in (None, "")]
    return Proposal({w.name: conformed(labels[w.name], w.schema, w.name) for w in given}, reason.strip())


def conformed(value: Any, schema: Schema, name: str) -> Any:
    """The value in the dataset's own type and spelling."""
    kind, shown = schema.get("type"), shorten(to_json(value), 40)
    if choices := schema.get("enum"):
        for spelling in (label, lambda each: fold(label(each))):
            if matches := [choice for choice in choices if spelling(choice) == spelling(value)]:
                return matches[0]
        raise ValueError(f"{name} is {shown}, which is none of {shorten(to_json(choices), 300)}")
    if kind == "array" and isinstance(value, list):
        return [conformed(item, schema["items"], name) for item in value]
    if kind == "object" and isinstance(value, dict) and value.keys() == schema["properties"].keys():
        return {
            key: conformed(value[key], part, f"{name}.{key}") for key, part in schema["properties"].items()
        }
    if not isinstance(value, dict | list) and (scalar := _scalar(value, kind)) is not None:
        return scalar
    raise ValueError(f"{name} is {shown}, which is not the {kind or 'plain value'} that was asked for")


def _scalar(value: Any, kind: str | None) -> Any:
    if kind == "string":
        return None if value is None or isinstance(value, bool) else as_text(value)
    return {"boolean": as_boolean(value), "number": _number(value), None: value}.get(kind)


def _number(value: Any) -> float | None:
    number = as_number(value)
    return int(number) if isinstance(number, float) and number.is_integer() else number
