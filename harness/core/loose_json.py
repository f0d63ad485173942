"""Finds JSON in untidy text. It forgives punctuation, and never supplies or completes a value."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from harness.core.limits import MAX_JSON_DEPTH
from harness.core.strict_json import parse_json
from harness.core.text import well_formed
from harness.core.values import Keys

SCALAR = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|true|false|null|True|False|None"
_WORDS = {"True": "true", "False": "false", "None": "null"}

_START = re.compile(r"""[{｛]\s*(?:["'“‘]|//|\w+\s*[:：])|\[\s*[{"]""")
_SPACE = re.compile(r"(?:\s+|//[^\n]*|/\*.*?\*/)*+", re.S)
_BARE_KEY = re.compile(r"\w+")
_SCALAR = re.compile(rf"(?:{SCALAR})(?=[^\S\n]*(?:[,，}}｝\]］\n]|/[/*]))")
_UNFINISHED = re.compile(r"[-+.\w]*\s*\Z")
_DIGIT_GROUP = re.compile(r"[,，]\d")
_CLOSERS = {'"': '"', "'": "'", "“": '”"', "”": "”", "‘": "’"}
_QUOTE_OR_ESCAPE = {opener: re.compile(rf"\\.|[{closers}]", re.S) for opener, closers in _CLOSERS.items()}
_AFTER_STRING = re.compile(r"""\s*(?:[,}｝\]］]|//|\Z|，\s*(?:["'“‘}｝\]］]|\w+\s*[:：]|\Z))|\s*\n\s*["'“]""")
_COLON = re.compile(r"\s*[:：]")
_ESCAPE = re.compile(r"""(?:\\u[0-9a-fA-F]{4})+|\\["\\/bfnrt']""")


class Unfinished(dict[str, Any]):
    """The members of an object that stood whole before its text ended or broke."""


@dataclass(frozen=True)
class Found:
    value: Any
    start: int
    end: int
    state: Literal["whole", "cut", "broken"]


class _Stop(Exception):
    members: Unfinished | None = None


def scalar(spelling: str) -> Any:
    return parse_json(_WORDS.get(spelling, spelling))


def find_json(text: str) -> list[Found]:
    """Each outermost object or list, in order."""
    found: list[Found] = []
    position = 0
    while match := _START.search(text, position):
        found.append(read_at(text, match.start()))
        position = max(found[-1].end, match.start() + 1)
    return found


def read_at(text: str, start: int) -> Found:
    reader = _Reader(text, start)
    try:
        return Found(reader.value(0), start, reader.at, "whole")
    except _Stop as stop:
        return Found(stop.members, start, reader.at, "cut" if reader.at >= len(text) else "broken")


class _Reader:
    def __init__(self, text: str, at: int) -> None:
        self.text, self.at = text, at

    def value(self, depth: int) -> Any:
        sign = self._peek()
        if sign in "{｛[［" and depth >= MAX_JSON_DEPTH:
            raise _Stop
        if sign in "{｛":
            return self._object(depth + 1)
        if sign in "[［":
            return self._list(depth + 1)
        return self._string(is_key=False) if sign in _CLOSERS else self._scalar()

    def _peek(self) -> str:
        if space := _SPACE.match(self.text, self.at):
            self.at = space.end()
        if self.at >= len(self.text):
            raise _Stop
        return self.text[self.at]

    def _take(self, signs: str) -> bool:
        taken = self._peek() in signs
        self.at += taken
        return taken

    def _object(self, depth: int) -> dict[str, Any]:
        self.at += 1
        members: dict[str, Any] = {}
        key = None
        try:
            while not self._take("}｝"):
                key = self._key()
                value = self.value(depth)
                is_part_of_number = isinstance(value, int) and _DIGIT_GROUP.match(self.text, self.at)
                if is_part_of_number or repr(members.setdefault(key, value)) != repr(value):
                    members.pop(key, None)
                    raise _Stop
                self._take(",，")
        except _Stop as stop:
            if stop.members is not None and key is not None:
                members[key] = stop.members
            stop.members = Unfinished(members)
            raise
        return members

    def _key(self) -> str:
        if self._peek() in _CLOSERS:
            key = self._string(is_key=True)
        elif bare := _BARE_KEY.match(self.text, self.at):
            key, self.at = bare[0], bare.end()
        else:
            raise _Stop
        if not self._take(":："):
            raise _Stop
        return key

    def _list(self, depth: int) -> list[Any]:
        self.at += 1
        elements = []
        try:
            while not self._take("]］"):
                elements.append(self.value(depth))
                self._take(",，")
        except _Stop as stop:
            stop.members = None
            raise
        return elements

    def _string(self, *, is_key: bool) -> str:
        start = self.at + 1
        for mark in _QUOTE_OR_ESCAPE[self.text[self.at]].finditer(self.text, start):
            if len(mark[0]) > 1:
                continue
            self.at = mark.end()
            if is_key or _AFTER_STRING.match(self.text, self.at):
                return _ESCAPE.sub(_unescape, self.text[start : mark.start()])
            if _COLON.match(self.text, self.at):  # the string has run into the next member
                raise _Stop
        self.at = len(self.text)
        raise _Stop

    def _scalar(self) -> Any:
        if match := _SCALAR.match(self.text, self.at):
            try:
                value = scalar(match[0])
            except ValueError:
                raise _Stop from None
            self.at = match.end()
            return value
        if _UNFINISHED.match(self.text, self.at):
            self.at = len(self.text)
        raise _Stop


def _unescape(escape: re.Match[str]) -> str:
    return "'" if escape[0] == "\\'" else well_formed(json.loads(f'"{escape[0]}"'))


@dataclass(frozen=True)
class Thinking:
    closer: re.Pattern[str]
    tag: re.Pattern[str]
    tag_or_object: re.Pattern[str]

    @classmethod
    def named(cls, names: str) -> "Thinking":
        opener = rf"<(?:{names})(?:\s[^<>]{{0,80}})?>|◁think▷|\[THINK\]|<\|begin_of_thought\|>"
        closer = rf"</(?:{names})\s*>|◁/think▷|\[/THINK\]|<\|end_of_thought\|>"
        tag = f"(?P<opener>{opener})|(?P<closer>{closer})"
        return cls(*(re.compile(pattern, re.I) for pattern in (closer, tag, rf"{tag}|[{{｛]")))

    def removed_from(self, text: str) -> str:
        """A tag inside a whole JSON object is that object's text."""
        if not self.tag.search(text):
            return text
        kept: list[str] = []
        start = at = 0
        while mark := self.tag_or_object.search(text, at):
            if not mark.lastgroup:
                found = read_at(text, mark.start())
                at = max(found.end, mark.end())
                if found.state == "whole" or not (mark := self.tag.search(text, mark.start(), at)):
                    continue
            if mark.lastgroup == "closer":  # some servers put the opening tag in the prompt
                kept, start = [], mark.end()
            else:
                kept.append(text[start : mark.start()])
                closer = self.closer.search(text, mark.end())
                start = closer.end() if closer else len(text)
            at = start
        return "".join([*kept, text[start:]])


THINKING = Thinking.named("think|thinking")
AROUND_JSON = Thinking.named("think|thinking|thought|reasoning|scratchpad|tool_response|tool_result")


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
class KeyValue:
    path: Keys
    value: Any
    """UNCLEAR where what follows the key is not one whole value."""
    is_quoted: bool
    line: str


def outside(text: str, found: Sequence[Found]) -> str:
    starts, ends = [*(each.start for each in found), len(text)], [0, *(each.end for each in found)]
    return "\n".join(text[end:start] for end, start in zip(ends, starts, strict=True))


def key_values(text: str, wanted: frozenset[Keys]) -> Iterator[KeyValue]:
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
                yield KeyValue(spelt, _value(text, key_end), bool(token["quote"]), _line(text, key_end))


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


_QUOTED_KEY = re.compile(r"""[\[{｛\s]*["'“‘]""")


def is_spoilt_json(found: Found, text: str) -> bool:
    """Tells an object that broke from a brace in prose, such as LaTeX's."""
    return found.state != "whole" and bool(found.value or _QUOTED_KEY.match(text, found.start))


def whole_values(reply: str) -> list[Found]:
    """The objects and lists that a model wrote to their end, outside its thinking."""
    return [found for found in find_json(AROUND_JSON.removed_from(reply)) if found.state == "whole"]


def tool_arguments(given: Any) -> Any:
    """Untidy JSON is read as a verdict is: one whole object, or copies of it. Any other text stays text."""
    if not isinstance(given, str):
        return given
    with suppress(ValueError):
        if not isinstance(value := parse_json(given), str):
            return value
        given = value  # it was encoded twice
    found = find_json(said := AROUND_JSON.removed_from(given))
    objects = [each.value for each in found if each.state == "whole"]
    if any(is_spoilt_json(each, said) for each in found) or len(set(map(repr, objects))) != 1:
        return given
    return objects[0]
