"""Reads the agent's reply: strictly for L1, then as well as can be for everything else."""

import re
from collections.abc import Sequence
from typing import Any

from harness.core.calls import Reply
from harness.core.limits import is_too_large
from harness.core.loose_json import (
    AROUND_JSON,
    THINKING,
    find_json,
    is_spoilt_json,
    key_values,
    outside,
)
from harness.core.result import Answer, FormatFault
from harness.core.strict_json import TooDeep, parse_json, unescaped
from harness.core.values import same

_FENCE = re.compile(r"```[\w ]*\n?(.*)```", re.S)
_STOPS: dict[str, FormatFault] = {
    "length": "cut_off",
    "refusal": "refusal",
    "filtered": "filtered",
    "too_many_steps": "too_many_steps",
}
_KEPT_OF_TOO_LARGE = 2000


def read_answer(turns: Sequence[Reply], answer_format: str) -> Answer:
    last = turns[-1]
    if last.stop == "too_large" or is_too_large(last.text):
        return Answer(tuple(turns), last.text[:_KEPT_OF_TOO_LARGE], None, "too_large")
    said = THINKING.removed_from(last.text) if answer_format == "text" else last.text
    rest = None if said == last.text else said.strip()
    if last.stop in _STOPS or not last.text.strip():
        return Answer(tuple(turns), last.text, None, _STOPS.get(last.stop, "empty"), rest)
    if answer_format == "text":
        return Answer(
            tuple(turns), last.text, said.strip() or None, None if rest is None else "thinking", rest
        )
    output, fault = _read_json(last.text, forgives_fence=answer_format == "loose_json")
    return Answer(tuple(turns), last.text if output is None else unescaped(last.text), output, fault)


def _read_json(text: str, *, forgives_fence: bool) -> tuple[Any, FormatFault | None]:
    try:
        return parse_json(text), None
    except TooDeep:
        return None, "too_deep"
    except ValueError:
        pass
    said = AROUND_JSON.removed_from(text)
    fence = _FENCE.fullmatch(said.strip())
    fault: FormatFault = "thinking" if said != text else "fenced" if fence else "untidy"
    try:
        output = parse_json(fence[1] if fence else said)
    except ValueError:
        output = _among_prose(said)
        return output, "not_json" if output is None else "untidy" if fault == "fenced" else fault
    return output, None if forgives_fence and fault == "fenced" else fault


def _among_prose(text: str) -> Any:
    found = find_json(text)
    if any(is_spoilt_json(each, text) for each in found):
        return None  # what follows a break may be a part of the answer, not the whole
    values = [each.value for each in found if each.state == "whole"]
    objects = [value for value in values if isinstance(value, dict)]
    if not objects:
        return values[0] if len(set(map(repr, values))) == 1 else None
    claims: dict[str, list[Any]] = {}
    for members in objects:
        for key, value in members.items():
            claims.setdefault(key, []).append(value)
    prose = outside(text, [each for each in found if each.state == "whole"])
    for stated in key_values(prose, frozenset((key,) for key in claims)):
        if stated.is_quoted:
            claims[stated.path[0]].append(stated.value)
    agreed = {key: given[0] for key, given in claims.items() if all(same(each, given[0]) for each in given)}
    return agreed or None
