"""What a plan's verdicts must hold."""

from functools import cached_property
from typing import Any

from harness.core.fields import Keys
from harness.core.loose_json import Unfinished
from harness.core.result import RUNTIME_CODES
from harness.core.text import shorten
from harness.core.values import distinct
from harness.evaluator.portable_schema import portable
from harness.plan.output_schema import Schema
from harness.plan.plan import Plan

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
