"""The Output schema section of an evaluator prompt: a JSON Schema, or an example object."""

import re
from typing import Any

from harness.core.loose_json import read_at

Schema = dict[str, Any]

_TYPES = {bool: "boolean", int: "number", float: "number", str: "string"}
_BOOLEAN = r"true\s*(?:[/|]|或|or)\s*false|bool(?:ean)?|布尔值?"
_NUMBER = r"\d+(?:\.\d+)?\s*[-~～–]\s*\d+(?:\.\d+)?|int(?:eger)?|float|number|整数|数字"
_PLACEHOLDER = re.compile(
    rf"""(?<=[:：])\s*["<]?(?:(?P<boolean>{_BOOLEAN})|(?P<number>{_NUMBER}))[">]?(?=\s*(?:[,，}}\n]|//))"""
    r"""|(?P<string>"(?:[^"\\\n]|\\.)*")|(?P<dots>\.\.\.|…+),?|(?<=[:：])\s*(?:<[^>\n]*>|str(?:ing)?\b)""",
    re.I,
)


def parse_output_schema(text: str) -> Schema | None:
    """None where the section is prose alone. Raises ValueError."""
    fence = re.search(r"^\s*(?:```|~~~)", text, re.M)
    start = re.compile("[{｛]").search(text, fence.end() if fence else 0)
    if not start:
        return None
    source = text[start.start() :]
    given = read_at(source, 0)
    if given.state == "whole" and _is_json_schema(given.value):
        return _checked(given.value)
    source = _PLACEHOLDER.sub(_as_value, source)
    example = read_at(source, 0)
    if example.state != "whole":
        near = source[example.end :].strip().partition("\n")[0][:30] or "its end"
        raise ValueError(
            f"the Output schema is neither a JSON Schema nor an example object: look near {near}"
        )
    return inferred(example.value)


def _is_json_schema(value: dict[str, Any]) -> bool:
    properties = value.get("properties")
    if not isinstance(properties, dict):
        return False
    return value.get("type") == "object" or all(isinstance(p, dict) for p in properties.values())


def _as_value(match: re.Match[str]) -> str:
    return {"boolean": "true", "number": "0", "dots": "", "string": match[0], None: '""'}[match.lastgroup]


def inferred(example: Any) -> Schema:
    """Any value may be null: an evaluator has nothing else to say of an answer that lacks it."""
    if isinstance(example, dict) and example:
        return {
            "type": ["object", "null"],
            "properties": {key: inferred(value) for key, value in example.items()},
        }
    if isinstance(example, list):
        return {"type": ["array", "null"], "items": inferred(example[0]) if example else {}}
    return {"type": [_TYPES[type(example)], "null"]} if type(example) in _TYPES else {}


def _checked(schema: Schema) -> Schema:
    import jsonschema_rs

    try:
        jsonschema_rs.validator_for(schema, offline=True)
    except ValueError as error:
        problem = str(error).partition("\n")[0]
        raise ValueError(f"the Output schema is not a valid JSON Schema: {problem}.") from None
    return _inlined(schema, schema, ())  # type: ignore[no-any-return]


def _inlined(part: Any, root: Schema, seen: tuple[str, ...]) -> Any:
    """Without `$ref`s, a field's own schema can be found by its path."""
    if isinstance(part, list):
        return [_inlined(element, root, seen) for element in part]
    if not isinstance(part, dict):
        return part
    if isinstance(reference := part.get("$ref"), str):
        if reference in seen or not reference.startswith("#/"):
            raise ValueError(
                f"the Output schema's {reference} is recursive or not a path. Spell the object out."
            )
        target: Any = root
        for key in reference.split("/")[1:]:
            target = target[key]
        return _inlined(
            {**target, **{k: v for k, v in part.items() if k != "$ref"}}, root, (*seen, reference)
        )
    skipped = ("$defs", "definitions", "$schema", "$id") if part is root else ()
    return {key: _inlined(value, root, seen) for key, value in part.items() if key not in skipped}
