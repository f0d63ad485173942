"""JSON as people type it in a cell, with faults told in plain words."""

import json
import re
from typing import Any

from harness.core.strict_json import TooDeep, parse_json
from harness.core.text import shorten

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"', re.DOTALL)
_CONTROL = re.compile(r"[\x00-\x1f]")
_OUTER_SPACE = " \t\r\n\xa0\u3000\ufeff\u200b"
_FULL_WIDTH = dict(zip("，、：｛｝［］【】＂", ',,:{}[][]"', strict=True))
_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null", "TRUE": "true", "FALSE": "false"}
_SYNTAX = {
    "Expecting ','": "a comma is missing",
    "Expecting ':'": "a colon is missing",
    "Expecting property": "a key in double quotes is missing",
    "Expecting value": "a value is missing, or text lacks its double quotes,",
    "Unterminated string": "a closing quote is missing for the text that starts",
    "Invalid \\": "a backslash must be written twice",
    "Extra data": "more text follows the end of the JSON",
}


def parse_typed(text: str) -> Any:
    """Raises ValueError, whose text completes "... is not JSON: "."""
    inner = text.strip(_OUTER_SPACE)
    try:
        return parse_json(inner, unique_keys=True)
    except json.JSONDecodeError:
        pass
    try:
        json.loads(inner, strict=False)
    except RecursionError:
        raise TooDeep from None
    except json.JSONDecodeError as error:
        raise ValueError(_explained(error, len(text) - len(text.lstrip(_OUTER_SPACE)))) from None
    return parse_json(_STRING.sub(_escaped, inner), unique_keys=True)


def _escaped(string: re.Match[str]) -> str:
    return _CONTROL.sub(lambda control: f"\\u{ord(control[0]):04x}", string[0])


def _explained(error: json.JSONDecodeError, offset: int) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    place = f"at character {offset + error.pos + 1}"
    if not rest:
        return f"it ends too soon, {place}: a closing bracket or a value is missing"
    if mistyped := _mistyped(rest):
        return f"{mistyped} {place}"
    if rest[0] in "}]" and before.endswith(","):
        return f"there is a comma too many at character {offset + len(before)}"
    # A curly closing quote leaves the string open, so the parser stumbles only further on.
    near = rest if error.msg.startswith("Unterminated") else before[before.rfind('"', 0, -1) + 1 :]
    if re.search(r"”\s*[,:}\]]", near):
        return f'a curly quote ” stands for a straight one (") near character {offset + error.pos + 1}'
    cause = next((plain for start, plain in _SYNTAX.items() if error.msg.startswith(start)), error.msg)
    return f"{cause} {place}" if before else f'it must start with {{, not with "{shorten(rest, 20)}"'


def _mistyped(rest: str) -> str | None:
    sign = rest[0]
    if sign in "“”„‘’":
        return f'the curly quote {sign} must be a straight one (")'
    if sign == "'":
        return 'the single quote must be a double one (")'
    if sign in _FULL_WIDTH:
        return f"the full-width sign {sign} must be {_FULL_WIDTH[sign]}"
    if sign in _OUTER_SPACE:
        return f"a full-width or special space (U+{ord(sign):04X}) must be a plain one"
    return next(
        (f"{word} must be {right}" for word, right in _PYTHON_WORDS.items() if rest.startswith(word)), None
    )
