"""A JSON Schema cut down to what every provider's structured output takes."""

from collections.abc import Sequence
from typing import Any

from harness.core.fields import Keys
from harness.plan.output_schema import Schema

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
