"""The regex fallback: each `key: value` in text that is not JSON, with the path that it stands at."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from harness.core.fields import Keys
from harness.core.loose_json import SCALAR, Found, read_at, scalar

UNCLEAR: Any = object()

_SIGNS = r"""\n"'“”‘’*`:：={}｛｝\[\],，"""
_TOKEN = re.compile(
    rf"""(?:(?<=[{{｛,，;；\n])|\A)[-*` \t]*+(?P<quote>["'“‘])?(?P<key>[^{_SIGNS}]{{1,60}}+)["'”’]?[*` ]*+"""
    r"""[:：=][* \t]*+|(?P<opener>[{｛\[])|(?P<closer>[}｝\]])"""
)
_VALUE = re.compile(
    rf"""(?:(?P<scalar>{SCALAR})(?: ?分)?|["“](?P<text>[^"“”\\\n]*)["”])[*`]*"""
    r"""(?=[.。]?[ \t\r]*(?:[}｝\n]|\Z)|\s*[,，;；]\s*(?:["'“}｝]|\w+\s*[:：=]|\Z))"""
)
_NO_KEY = "\0"


@dataclass(frozen=True)
class Statement:
    path: Keys
    value: Any
    """UNCLEAR where what follows the key is not one whole value."""
    is_quoted: bool
    line: str


def outside(text: str, found: Sequence[Found]) -> str:
    starts, ends = [*(each.start for each in found), len(text)], [0, *(each.end for each in found)]
    return "\n".join(text[end:start] for end, start in zip(ends, starts, strict=True))


def statements(text: str, wanted: frozenset[Keys]) -> Iterator[Statement]:
    open_keys: list[str | None] = []
    key, key_end = None, -1
    by_spelling = {_spelling(path): path for path in wanted}
    for token in _TOKEN.finditer(text):
        if token["opener"]:
            is_value = key is not None and not text[key_end : token.start()].strip()
            # A label before the outermost object, as in `Verdict: {`, is no part of a path.
            name = (key if is_value and token["opener"] != "[" else _NO_KEY) if open_keys else None
            open_keys.append(name)
            key = None
        elif token["closer"]:
            open_keys = open_keys[:-1] if open_keys else [_NO_KEY, _NO_KEY]  # the place is lost for good
        else:
            key, key_end = token["key"].strip(), token.end()
            path = (*(name for name in open_keys if name is not None), key)
            if spelt := by_spelling.get(_spelling(path)):
                yield Statement(spelt, _value(text, key_end), bool(token["quote"]), _line(text, key_end))


def _spelling(path: Keys) -> str:
    return ".".join(path).casefold()


def _value(text: str, at: int) -> Any:
    if text[at : at + 1] in ("[", "{"):
        found = read_at(text, at)
        return found.value if found.state == "whole" else UNCLEAR
    if not (match := _VALUE.match(text, at)):
        return UNCLEAR
    try:
        return scalar(match["scalar"]) if match["scalar"] else match["text"]
    except ValueError:
        return UNCLEAR


def _line(text: str, at: int) -> str:
    before, after = text[max(at - 200, 0) : at], text[at : at + 200]
    return (before.rpartition("\n")[2] + after.partition("\n")[0]).strip()
