"""Reads an evaluator's reply as a verdict: strictly, after repair, or by salvage. Nothing is guessed."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from harness.core.calls import Reply
from harness.core.language import msg
from harness.core.loose_json import (
    AROUND_JSON,
    UNCLEAR,
    Found,
    KeyValue,
    Unfinished,
    find_json,
    is_spoilt_json,
    key_values,
    outside,
)
from harness.core.result import Answer, Reading, Verdict
from harness.core.strict_json import parse_json
from harness.core.values import Keys, as_boolean, as_number, same
from harness.verdicts.asking import Unreadable
from harness.verdicts.shape import ABSENT, VerdictShape, value_at

_STOPS = {
    "length": msg("it was cut off at the token limit, so be briefer"),
    "too_large": msg("it is far too long"),
    "refusal": msg("it is a refusal"),
    "filtered": msg("the provider's content filter stopped it"),
}
_OPENING = re.compile(r"\s*(?:```\w*\s*)?")


def read_verdict(reply: Reply, shape: VerdictShape, answer: Answer | None) -> Verdict | Unreadable:
    if reply.stop in _STOPS:
        return Unreadable(_STOPS[reply.stop])
    with suppress(ValueError):
        if isinstance(fields := parse_json(reply.text, unique_keys=True), dict):
            return _validated(fields, shape, "strict")
    said = _Said.of(reply, shape, answer)
    if not said.text.strip():
        return Unreadable(msg("it is empty"))
    if any(is_spoilt_json(found, said.text) for found in said.found):
        return Unreadable(msg("its JSON is broken or unfinished"))
    own = [found.value for found in said.tries if not said.is_quotation(found)]
    if not own:
        return Unreadable(msg("it holds no JSON object with the verdict's fields"))
    if disputed := [".".join(path) for path in shape.scored if not _agree(said.claims(path))]:
        return Unreadable(msg("it gives {names} more than one value", ", ".join(disputed)))
    return _validated(own[-1], shape, "repaired")


def salvage_verdict(reply: Reply, shape: VerdictShape, answer: Answer | None) -> Verdict | None:
    if reply.stop not in ("end", "length") or not shape.scored:
        return None
    said = _Said.of(reply, shape, answer)
    fields = said.remarks()
    for path in shape.scored:
        claims = said.claims(path)
        sources = [claim.value for claim in claims if claim.may_be_source]
        if not sources or not _agree(claims):
            return None
        _put(fields, path, _typed(sources[0], shape.part(path).get("type", ())))
    return None if shape.problems(fields, scored_only=True) else Verdict(shape.tidied(fields), "salvaged")


def _validated(fields: dict[str, Any], shape: VerdictShape, reading: Reading) -> Verdict | Unreadable:
    problems = shape.problems(fields)
    return Unreadable(problems) if problems else Verdict(shape.tidied(fields), reading)


@dataclass(frozen=True)
class _Claim:
    value: Any
    may_be_source: bool
    """If not, it can still dispute another."""


@dataclass(frozen=True)
class _Said:
    """A reply without its thinking: the objects in it, and what it states beside them."""

    text: str
    found: list[Found]
    tries: list[Found]
    stated: list[KeyValue]
    is_cut: bool
    answer: Answer | None
    shape: VerdictShape

    @classmethod
    def of(cls, reply: Reply, shape: VerdictShape, answer: Answer | None) -> "_Said":
        text = AROUND_JSON.removed_from(_unquoted(reply.text))
        found = [_unlisted(each) for each in find_json(text)]
        broken_at = min(
            (f.start for f in found if f.state == "broken" and is_spoilt_json(f, text)), default=None
        )
        # After a break, an object may be an inner one: only the statements know their place.
        sound = [each for each in found if broken_at is None or each.start < broken_at]
        sound = [each for each in sound if each.state == "whole" or is_spoilt_json(each, text)]
        return cls(
            text=text,
            found=found,
            tries=[each for each in sound if shape.is_about_the_row(each.value)],
            stated=list(key_values(outside(text, sound), frozenset(shape.scored))),
            is_cut=reply.stop == "length" or any(each.state == "cut" for each in sound),
            answer=answer,
            shape=shape,
        )

    def is_quotation(self, found: Found) -> bool:
        if not self.answer:
            return False
        is_whole = found.state == "whole"
        return found.value == self.answer.output or (
            is_whole and self.text[found.start : found.end] in self.answer.text
        )

    def claims(self, path: Keys) -> list[_Claim]:
        claims = [
            _Claim(value, self._may_be_source(found))
            for found in self.tries
            if (value := value_at(found.value, path)) is not ABSENT
        ]
        # Amid broken JSON, a key without quotes is most likely a line of some string.
        is_prose = not any(is_spoilt_json(found, self.text) for found in self.found)
        for each in self.stated:
            if each.path == path and (each.value is not UNCLEAR or each.is_quoted):
                is_quotation = bool(self.answer and each.line in self.answer.text)
                is_doubtful = self.is_cut or is_quotation or not (each.is_quoted or is_prose)
                claims.append(_Claim(each.value, each.value is not UNCLEAR and not is_doubtful))
        return claims

    def _may_be_source(self, found: Found) -> bool:
        """In a reply that was cut off, an object amid prose may be a draft of the one that never came."""
        is_the_reply = found.state == "cut" or bool(_OPENING.fullmatch(self.text, 0, found.start))
        return not self.is_quotation(found) and (
            not self.is_cut or (is_the_reply and found is self.found[-1])
        )

    def remarks(self) -> dict[str, Any]:
        """The reason and the codes, where they stood whole."""
        objects = [each.value for each in self.found if isinstance(each.value, dict)]
        only = objects[0] if len(objects) == 1 else {}
        names = ("reason", self.shape.errors_field)
        return {name: only[name] for name in names if name in only and not isinstance(only[name], Unfinished)}


def _unquoted(text: str) -> str:
    """A platform may store the verdict as one JSON string."""
    with suppress(ValueError):
        if isinstance(inner := parse_json(text), str):
            return inner
    return text


def _unlisted(found: Found) -> Found:
    is_wrapped = isinstance(found.value, list) and len(found.value) == 1
    return Found(found.value[0], found.start, found.end, found.state) if is_wrapped else found


def _agree(claims: list[_Claim]) -> bool:
    return all(same(claim.value, claims[0].value) for claim in claims)


def _typed(value: Any, types: str | list[str]) -> Any:
    """The text "4", where only a number may stand, is 4."""
    if not isinstance(value, str) or not types or "string" in types:
        return value
    read = as_boolean(value) if "boolean" in types else as_number(value)
    return value if read is None else read


def _put(fields: dict[str, Any], path: Keys, value: Any) -> None:
    for key in path[:-1]:
        if not isinstance(fields.get(key), dict):
            fields[key] = {}
        fields = fields[key]
    fields[path[-1]] = value
