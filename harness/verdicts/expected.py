"""A judge's uncertainty: each level weighted by the probability of its token."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from harness.core.calls import Reply, Token
from harness.verdicts.shape import ItemShape, VerdictShape

ALTERNATIVES = 5
"""The most that every server with probabilities gives."""

_LITERAL = re.compile(r"true|false|\d+", re.I)
# A token that holds part of a character is spelt as bytes, whose digits are not the reply's.
_BYTES = re.compile(r"(?:bytes:)?(?:\\x[0-9a-fA-F]{2})+")
_AROUND = ' \t\r\n":,[]{}Ġ▁'


@dataclass(frozen=True)
class _Literal:
    spelling: str
    tokens: list[tuple[Token, int]]
    """Each with the number of the literal's characters that came before it."""


def expected_values(reply: Reply, shape: VerdictShape, fields: dict[str, Any]) -> dict[str, float]:
    """Of the judged fields whose tokens can be found."""
    if not reply.logprobs:
        return {}
    in_text, in_tokens = (
        list(_LITERAL.finditer(_BYTES.sub(lambda m: " " * len(m[0]), reply.text))),
        _literals(reply.logprobs),
    )
    # From the end, as a server may give the tokens of its thinking too. Keys are no guide: see _BYTES.
    by_start = {
        match.start(): literal
        for match, literal in zip(reversed(in_text), reversed(in_tokens), strict=False)
        if match[0] == literal.spelling
    }
    expected = {}
    for name, part in shape.judged.items():
        if part["type"] == "boolean" and not isinstance(shape, ItemShape):
            continue  # a rule is kept or broken
        stated = fields[name] if isinstance(fields[name], list) else [fields[name]]
        literals = [by_start.get(start) for start in _starts(reply.text, name, stated)]
        values = [_weighted(literal, part) if literal else None for literal in literals]
        if values and None not in values:
            expected[name] = fmean(value for value in values if value is not None)
    return expected


def _starts(text: str, name: str, stated: list[Any]) -> list[int]:
    """Where the values of the field's last statement stand: in JSON, or else in prose, which may echo it."""
    key = "|".join(re.escape(spelling) for spelling in (name, json.dumps(name)[1:-1]))
    values = r"[\s,]*".join(f"({json.dumps(value)})" for value in stated)
    found = list(re.finditer(rf'"(?:{key})"\s*:[\s\[]*{values}(?!\d)', text))
    found = found or list(
        re.finditer(rf"""(?<!\w)(?:{key})["'”]?\s*[:：][\s"'\[]*{values}(?!\d)""", text, re.I)
    )
    return [found[-1].start(group + 1) for group in range(len(stated))] if found else []


def _literals(tokens: Sequence[Token]) -> list[_Literal]:
    texts = [_BYTES.sub("?", token.text) for token in tokens]
    owners = [index for index, text in enumerate(texts) for _ in text]
    literals = []
    for match in _LITERAL.finditer("".join(texts)):
        own = owners[match.start() : match.end()]
        literals.append(
            _Literal(match[0], [(tokens[index], own.index(index)) for index in dict.fromkeys(own)])
        )
    return literals


def _weighted(literal: _Literal, part: dict[str, Any]) -> float | None:
    """Renormalised over the scale's levels. A level may take several tokens, as 10 often does."""
    said = literal.spelling.lower()
    if part["type"] == "integer":
        levels = {str(level): level for level in range(part["minimum"], part["maximum"] + 1)}
    else:
        levels = {"false": 0, "true": 1}
    stated, chances, so_far = levels[said], dict.fromkeys(levels.values(), 0.0), 1.0
    for token, before in literal.tokens:
        others = [(text.strip(_AROUND).lower(), logprob) for text, logprob in token.top if text != token.text]
        is_by_digit = all(
            len(text) < 2 for text in (token.text.strip(_AROUND), *dict(others)) if text.isdigit()
        )
        for text, logprob in others:
            begun = said[:before] + (text if text.isalnum() else "")
            may_go_on = bool(begun) and text.isalnum() and (is_by_digit or not text.isdigit())
            fitting = [
                n
                for spelling, n in levels.items()
                if spelling == begun or (may_go_on and spelling.startswith(begun))
            ]
            if fitting:  # after the 1 of a digit-wise 1 or 10 nothing is known, so the nearer is taken
                chances[min(fitting, key=lambda level: abs(level - stated))] += so_far * math.exp(
                    min(logprob, 0)
                )
        so_far *= math.exp(min(token.logprob, 0))
    chances[stated] += so_far
    total = sum(chances.values())
    return sum(level * chance for level, chance in chances.items()) / total if total > 0 else None
