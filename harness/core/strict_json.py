"""JSON as its consumers read it, within the limits, and written with its own characters."""

import json
import math
import re
from typing import Any

from harness.core.language import msg
from harness.core.limits import MAX_JSON_DEPTH
from harness.core.text import well_formed

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_ESCAPES = re.compile(r"\\\\|(?:\\u(?!00[0-7])[0-9a-fA-F]{4})+")


class TooDeep(ValueError):
    def __init__(self) -> None:
        super().__init__(msg("it is nested deeper than the limit of {most}", MAX_JSON_DEPTH))


class RepeatedKey(ValueError):
    def __init__(self, key: str) -> None:
        super().__init__(msg('the key "{key}" appears twice, with different values', key))


def _finite(spelling: str) -> float:
    if not math.isfinite(number := float(spelling)):
        raise ValueError(msg("{spelling} is not a JSON number", spelling[:20]))
    return number


def unique_pairs(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        for key, value in pairs:
            if repr(members[key]) != repr(value):
                raise RepeatedKey(key)
    return members


_LAST_WINS = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)
_UNIQUE = json.JSONDecoder(parse_float=_finite, parse_constant=_finite, object_pairs_hook=unique_pairs)
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=str)


def parse_json(text: str, *, unique_keys: bool = False) -> Any:
    """Raises ValueError: a `json.JSONDecodeError` where the syntax is at fault."""
    try:
        value = (_UNIQUE if unique_keys else _LAST_WINS).decode(text)
    except RecursionError:
        raise TooDeep from None
    if text.count("{") + text.count("[") > MAX_JSON_DEPTH and _is_too_deep(value):
        raise TooDeep
    return json.loads(well_formed(to_json(value))) if _SURROGATE_ESCAPE.search(text) else value


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_JSON_DEPTH):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
        ]
        if not level:
            return False
    return any(isinstance(child, dict | list) for child in level)


def to_json(value: Any) -> str:
    if isinstance(value, bool):  # booleans and integers are common, and the encoder is slow to start
        return "true" if value else "false"
    return str(value) if type(value) is int else _ENCODER.encode(value)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else to_json(value)


def unescaped(json_text: str) -> str:
    """The same JSON, with `\\u6ee1` written as 满."""
    if "\\u" not in json_text:
        return json_text
    return _ESCAPES.sub(lambda m: m[0] if m[0] == "\\\\" else well_formed(json.loads(f'"{m[0]}"')), json_text)


def as_value(given: Any) -> Any:
    """A text that holds a JSON object or list is that value, so that a Check can read into it."""
    if isinstance(given, str) and given.lstrip().startswith(("{", "[")):
        try:
            return parse_json(given)
        except ValueError:
            pass
    return given
