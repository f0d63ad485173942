"""What a plan's verdicts must hold, and that as a schema which every provider takes."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from harness.core.language import msg
from harness.core.loose_json import Unfinished
from harness.core.result import RUNTIME_CODES
from harness.core.text import shorten
from harness.core.values import Keys, distinct
from harness.plan.plan import Plan
from harness.plan.prompts import Schema

_KEPT = ("description", "enum", "const")
_MOST_LEVELS = 20
_ANY_SCALAR = ("string", "number", "boolean", "null")


def portable(schema: Any, scored: Sequence[Keys], path: Keys = ()) -> Schema:
    """Objects are closed and all their fields required. The bounds that this drops are validated later."""
    schema = schema if isinstance(schema, dict) else {}
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return {"anyOf": [portable(choice, scored, path) for choice in choices]}
    options = [_of_type(kind, schema, scored, path) for kind in _types(schema, scored, path)]
    return options[0] if len(options) == 1 else {"anyOf": options}


def _types(schema: Schema, scored: Sequence[Keys], path: Keys) -> list[str]:
    given = schema.get("type") or ("object" if "properties" in schema else _types_of(schema.get("enum")))
    types = [given] if isinstance(given, str) else list(given)
    # Providers allow few unions, so only a field that is counted keeps its way to say "the answer has none".
    if path in scored and "object" not in types:
        return types
    return [kind for kind in types if kind != "null"] or types


def _types_of(values: list[Any] | None) -> Sequence[str]:
    return ("string",) if values and all(isinstance(value, str) for value in values) else _ANY_SCALAR


def _of_type(kind: str, schema: Schema, scored: Sequence[Keys], path: Keys) -> Schema:
    if kind == "null":
        return {"type": kind}
    result: Schema = {"type": kind, **{key: schema[key] for key in _KEPT if key in schema}}
    if "enum" in result:
        result["enum"] = [value for value in result["enum"] if value is not None]
    low, high = schema.get("minimum"), schema.get("maximum")
    if kind == "integer" and isinstance(low, int) and isinstance(high, int) and high - low <= _MOST_LEVELS:
        result.setdefault("enum", list(range(low, high + 1)))
    elif kind == "array":
        result["items"] = portable(schema.get("items") or {"type": "string"}, scored, (*path, ""))
    elif kind == "object" and (properties := schema.get("properties")):
        result["properties"] = {key: portable(part, scored, (*path, key)) for key, part in properties.items()}
        result |= {"required": list(properties), "additionalProperties": False}
    return result


ABSENT: Any = object()
_MOST_PROBLEMS = 5
_BOOLEAN: Schema = {"type": "boolean"}
_TEXT: Schema = {"type": "string"}
_REASON = "before"
_LONGEST_REASON = 300


def value_at(fields: Any, path: Keys) -> Any:
    """Unlike `dig`, this tells null from ABSENT. Whatever is under a null is null."""
    for key in path:
        if fields is None:
            return None
        fields = fields.get(key, ABSENT) if isinstance(fields, dict) else ABSENT
    return ABSENT if isinstance(fields, Unfinished) else fields


Lengths = tuple[tuple[str, int | None], ...]
"""For each checklist that is asked, its number of items, or None where that is not known."""


class VerdictShape:
    """Of the verdict on a whole row."""

    is_exported = False
    is_of_item = False

    def __init__(
        self,
        plan: Plan,
        lengths: Lengths = (),
        skipped: frozenset[str] = frozenset(),
        *,
        explains: bool = False,
    ) -> None:
        """`skipped` are the parts whose When does not hold."""
        prompt = plan.prompt
        self.skipped = skipped
        self._given = _without(prompt.output_schema or {}, skipped)
        self.judged: dict[str, Schema] = {rule.name: _BOOLEAN for rule in prompt.judged_rules}
        for rubric in prompt.rubrics:
            low, high = rubric.scale
            self.judged[rubric.name] = {"type": "integer", "minimum": low, "maximum": high}
        for name, length in lengths:
            bounds = {} if length is None else {"minItems": length, "maxItems": length}
            self.judged[name] = {"type": "array", "items": _BOOLEAN, **bounds}
        self.judged = {name: part for name, part in self.judged.items() if name not in skipped}
        self.errors_field = prompt.settings.errors
        is_terse = prompt.edition > 1 and not self.is_exported
        self.codes = _judges_codes(plan) if is_terse else plan.codes
        self.reason = prompt.settings.reason or (_REASON if is_terse else "after")
        self.explains = explains and bool(self.judged)
        required = [
            name for name in self._given.get("required", ()) if name not in ("reason", self.errors_field)
        ]
        checklists = [checklist.name for checklist in prompt.checklists]
        read = [path for path in plan.verdict_paths if path[0] not in (*checklists, *skipped)]
        self.scored: tuple[Keys, ...] = distinct([*((name,) for name in [*self.judged, *required]), *read])

    @property
    def has_own_fields(self) -> bool:
        return bool(self._given)

    @property
    def is_empty(self) -> bool:
        return not (self.scored or self._given)

    @cached_property
    def schema(self) -> Schema:
        """All that the evaluator is asked for."""
        properties = {"reason": _TEXT} if self.reason == "before" else {}
        properties |= self.judged | self._given.get("properties", {}) | self.judged
        if self.reason == "after" or ("reason",) in self.scored:
            properties.setdefault("reason", _TEXT)
        if self.codes or (self.errors_field,) in self.scored:
            codes = _TEXT | ({"enum": list(self.codes)} if self.codes else {})
            properties.setdefault(self.errors_field, {"type": "array", "items": codes})
        if self.explains:
            properties["explanations"] = {"type": "object", "properties": dict.fromkeys(self.judged, _TEXT)}
        required = distinct([*self.judged, *self._given.get("required", ())])
        return {**self._given, "type": "object", "properties": properties, "required": list(required)}

    @cached_property
    def wire_schema(self) -> Schema:
        return portable(self.schema, self.scored)

    @cached_property
    def grammar(self) -> Schema:
        """For the embedded model, which would miscount a list and ramble unless its grammar ends them."""
        properties = self.wire_schema["properties"]
        ended = {name: part for name, part in self.judged.items() if part["type"] == "array"}
        if properties.get("reason") == _TEXT:
            ended["reason"] = _TEXT | {"maxLength": _LONGEST_REASON}
        if self.codes and self.errors_field not in self._given.get("properties", {}):
            ended[self.errors_field] = properties[self.errors_field] | {"maxItems": len(self.codes)}
        return self.wire_schema | {"properties": properties | ended}

    @cached_property
    def _validator(self) -> Any:
        import jsonschema_rs

        # An unknown code spoils no verdict, nor does an explanation.
        properties = self.schema["properties"] | {self.errors_field: {}, "explanations": {}}
        if "explanations" in self._given.get("properties", {}):
            properties["explanations"] = self._given["properties"]["explanations"]
        return jsonschema_rs.validator_for(self.schema | {"properties": properties}, offline=True)

    def part(self, path: Keys) -> Schema:
        part = self.schema
        for key in path:
            part = part.get("properties", {}).get(key, {})
        return part if isinstance(part, dict) else {}

    def is_about_the_row(self, fields: Any) -> bool:
        """Whether an object is a try at a verdict, rather than something that the evaluator quotes."""
        names = [path[0] for path in self.scored] or self.schema["properties"]
        return isinstance(fields, dict) and any(name in fields for name in names)

    def problems(self, fields: dict[str, Any], *, scored_only: bool = False) -> str:
        """Empty for a valid verdict."""
        if absent := [".".join(path) for path in self.scored if value_at(fields, path) is ABSENT]:
            return msg("it lacks {names}", ", ".join(absent))
        if not self.is_about_the_row(fields):
            return msg("it has none of {names}", ", ".join(self.schema["properties"]))
        problems = []
        for error in self._validator.iter_errors(fields):
            path = tuple(map(str, error.instance_path))
            if not scored_only or any(path[: len(scored)] == scored for scored in self.scored):
                problems.append(f"{'.'.join(path) or 'the object'}: {shorten(error.message, 160)}")
        return "; ".join(problems[:_MOST_PROBLEMS])

    def tidied(self, fields: dict[str, Any]) -> dict[str, Any]:
        """A rubric's 4.0 is 4, and a grade that was not asked for is dropped."""
        fields = {name: value for name, value in fields.items() if name not in self.skipped}
        return fields | {name: int(fields[name]) for name in self.judged if isinstance(fields[name], float)}


class ItemShape(VerdictShape):
    """Of the verdict on one item of a checklist."""

    is_of_item = True

    def __init__(self, plan: Plan, field: str) -> None:
        super().__init__(plan)
        self._given, self.codes = {}, ()
        self.judged, self.scored = {field: _BOOLEAN}, ((field,),)
        self.reason = plan.prompt.settings.reason or "none"


def _without(schema: Schema, names: frozenset[str]) -> Schema:
    if not names & schema.get("properties", {}).keys():
        return schema
    kept = {name: part for name, part in schema["properties"].items() if name not in names}
    required = [name for name in schema.get("required", ()) if name not in names]
    return schema | {"properties": kept, "required": required} if kept else {}


def _judges_codes(plan: Plan) -> tuple[str, ...]:
    """Code raises those of Checks and the runtime's own, unless it has nothing to apply."""
    prompt = plan.prompt
    of_checks = {rule.error for rule in prompt.rules} - {rule.error for rule in prompt.judged_rules}
    return tuple(code for code in plan.errors if code not in of_checks) or (
        () if prompt.parts else RUNTIME_CODES
    )
