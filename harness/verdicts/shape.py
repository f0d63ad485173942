"""What a plan's verdicts must hold, and that as a schema which every provider takes."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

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


def value_at(fields: Any, path: Keys) -> Any:
    """Unlike `dig`, this tells null from ABSENT. Whatever is under a null is null."""
    for key in path:
        if fields is None:
            return None
        fields = fields.get(key, ABSENT) if isinstance(fields, dict) else ABSENT
    return ABSENT if isinstance(fields, Unfinished) else fields


class VerdictShape:
    def __init__(self, plan: Plan, *, explains: bool = False) -> None:
        prompt = plan.prompt
        self._given = prompt.output_schema or {}
        self._judged: dict[str, Schema] = {rule.name: {"type": "boolean"} for rule in prompt.judged_rules}
        for rubric in prompt.rubrics:
            low, high = rubric.scale
            self._judged[rubric.name] = {"type": "integer", "minimum": low, "maximum": high}
        self.errors_field = prompt.settings.errors
        self.codes = distinct([*plan.errors, *(rule.error for rule in prompt.rules), *RUNTIME_CODES])
        self.explains = explains and bool(self._judged)
        required = [name for name in self._given.get("required", ()) if name not in self._unscored]
        self.scored: tuple[Keys, ...] = distinct(
            [*((name,) for name in [*self._judged, *required]), *plan.verdict_paths]
        )

    @property
    def _unscored(self) -> tuple[str, ...]:
        return ("reason", self.errors_field)

    @cached_property
    def schema(self) -> Schema:
        """All that the evaluator is asked for."""
        properties = self._judged | self._given.get("properties", {}) | self._judged
        properties.setdefault("reason", {"type": "string"})
        codes = {"type": "array", "items": {"type": "string", "enum": list(self.codes)}}
        properties.setdefault(self.errors_field, codes)
        if self.explains:
            each = {name: {"type": "string"} for name in self._judged}
            properties["explanations"] = {"type": "object", "properties": each}
        required = distinct([*self._judged, *self._given.get("required", ())])
        return {**self._given, "type": "object", "properties": properties, "required": list(required)}

    @cached_property
    def wire_schema(self) -> Schema:
        return portable(self.schema, self.scored)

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
            return f"it lacks {', '.join(absent)}"
        if not self.is_about_the_row(fields):
            return f"it has none of {', '.join(self.schema['properties'])}"
        problems = []
        for error in self._validator.iter_errors(fields):
            path = tuple(map(str, error.instance_path))
            if not scored_only or any(path[: len(scored)] == scored for scored in self.scored):
                problems.append(f"{'.'.join(path) or 'the object'}: {shorten(error.message, 160)}")
        return "; ".join(problems[:_MOST_PROBLEMS])

    def tidied(self, fields: dict[str, Any]) -> dict[str, Any]:
        """A rubric's 4.0 is 4."""
        return fields | {name: int(fields[name]) for name in self._judged if isinstance(fields[name], float)}
