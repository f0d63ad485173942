"""Finds the credentials in a plan's keys, and keeps them out of every stored or printed text."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from html.entities import html5
from typing import Any, NamedTuple
from urllib.parse import unquote

from harness.core.language import msg
from harness.core.strict_json import as_text, to_json
from harness.core.values import Keys

HIDDEN = "[hidden]"
HIDDEN_PART = "-hidden-"
"""Within a longer value: an address with brackets in it would no longer parse."""
VARIABLE = re.compile(r"\$\{(\w+)(:int)?\}")

SECRET_NAME = re.compile(
    r"auth(?!or(?!i[sz]))|secret|passw|cookie|credential|(token|api.?key|(^|[-_])key)$", re.I
)
"""The usual names. `is_secret_name` knows further ones, and the exceptions."""
_ALSO_SECRET = re.compile(
    r"(app|access|client|private)_?key(s|_?id)?$|api_?keys|(^|access_|api_)tokens$|passphrase|密钥|密码|令牌"
    r"|(^|_)(pwd|jwt|bearer|sig|sk)$"
)
_NO_SECRET = re.compile(
    r"^(no|max|min|num)_|_(type|mode|method|timeout|url|file|path|dir|env)$"
    r"|(^|_)(eos|bos|pad|unk|sep|stop|end|page)_token$"
    r"|(^|_)(cache|sort|order|group|primary|foreign|partition|routing|idempotency|input|output|public)_key$"
)
_BETWEEN_WORDS = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[-. ]+")

# A shorter value is a placeholder such as "EMPTY", and hiding it would alter ordinary answers.
_SHORTEST = 8
_TEMPLATE = re.compile(r"\$\{[\w:]+\}|\{\{.*?\}\}|\{%.*?%\}", re.S)
_DEFAULT = re.compile(r"""default\(\s*['"]([^'"]*)""")
_LABEL = re.compile(r"(?<![\w+/-])[A-Za-z_-]+=(?=[^=\s;])")
_WORD = re.compile(r"[^\s;,:&\0]+")
_VALUE = r"""(?P<text>(?:\{\{.*?\}\}|[^&#\s"';])+)"""
_WITHIN_A_TEXT = [
    # How a credential stands there, and whether a short one is then sure to be one.
    (re.compile(r"(?<=://)(?P<text>[^/@\s]+)(?=@)"), "password", True),
    (re.compile(rf"(?:[?&]|^--?)(?P<name>[\w.-]+)=(?={_VALUE})"), "", True),
    (re.compile(rf"(?<![\w.-])(?P<name>[\w.-]+)=(?={_VALUE})"), "", False),
    (re.compile(r'"(?P<name>[\w-]+)"\s*:\s*"(?P<text>[^"]+)"'), "", False),
    (re.compile(r"^(?P<name>[\w-]+): *(?P<text>(?:\w+ )?\S+)$"), "", False),
    (re.compile(rf"\bBearer (?=\S*[\d$]){_VALUE}"), "Bearer", False),
]


def is_secret_name(name: str) -> bool:
    words = _BETWEEN_WORDS.sub("_", name).strip("_").lower()
    return bool(SECRET_NAME.search(words) or _ALSO_SECRET.search(words)) and not _NO_SECRET.search(words)


def is_like_a_key(text: str) -> bool:
    return any(len(word) >= (_SHORTEST if re.search(r"\d", word) else 16) for word in text.split())


def variables(shape: Any) -> list[str]:
    """The names that are written `${NAME}` anywhere in a value."""
    return list(dict.fromkeys(name for name, _ in VARIABLE.findall(json.dumps(shape, default=str))))


def expanded(shape: Any) -> Any:
    """With each `${NAME}` that is set filled in. A `${NAME:int}` that stands alone gives a number."""
    if isinstance(shape, dict):
        return {key: expanded(inner) for key, inner in shape.items()}
    if isinstance(shape, list):
        return [expanded(inner) for inner in shape]
    if not isinstance(shape, str):
        return shape
    text = VARIABLE.sub(lambda variable: os.environ.get(variable[1], variable[0]).strip(), shape)
    is_number = (whole := VARIABLE.fullmatch(shape)) and whole[2] and text.isdecimal()
    return int(text) if is_number else text


def variable_faults(shape: Any, *, in_header: bool = False) -> Iterator[str]:
    for name, is_number in dict.fromkeys(VARIABLE.findall(to_json(shape))):
        if not (value := os.environ.get(name, "").strip()):
            yield msg("the environment variable {name} is not set. Set it before a run.", name)
        elif is_number and not value.isdecimal():
            yield msg(
                "{name} holds no whole number. Correct it, or write ${{name}} to send it as text.", name
            )
        elif in_header and not (value.isascii() and value.isprintable()):
            yield msg("{name} holds a character that a header cannot carry. Copy its value again.", name)


class Credential(NamedTuple):
    """A place for a secret, which is typed there or comes from a variable."""

    keys: Keys
    """Of the value that holds it."""
    name: str
    written: str | int
    start: int | None = None
    """Where it is only a part of that value."""

    @property
    def typed(self) -> list[str]:
        """What of it is written out. Beside a template, `Bearer` and `session=` are not."""
        text = str(self.written)
        if not _TEMPLATE.search(text):
            return [text]
        rest = _TEMPLATE.sub(lambda template: "\0{}\0".format("\0".join(_DEFAULT.findall(template[0]))), text)
        words = (word.strip("-_./") for word in _WORD.findall(_LABEL.sub(" ", rest)))
        return [word for word in words if len(word) >= (4 if re.search(r"\d", word) else _SHORTEST)]

    def values(self) -> Iterator[str]:
        """As a service may send it back."""
        text = str(self.written)
        yield from (*self.typed, str(expanded(text)), *(os.environ.get(name, "") for name in variables(text)))
        if self.start is not None:
            yield unquote(text.rpartition(":")[2])  # of a login, the password
        if "=" in text.rstrip("="):
            yield from (cookie.partition("=")[2] for cookie in text.split(";"))


def credentials(
    shape: Any, keys: Keys = (), name: str = "", *, is_named: bool = True
) -> Iterator[Credential]:
    """At any depth. Under a secret's name that is not its own, a value must also look like a key."""
    if isinstance(shape, dict):
        label = next((key for key in ("name", "key") if key in shape and "value" in shape), None)
        for key, inner in shape.items():
            own = as_text(shape[label]) if label and key == "value" else "" if key == label else str(key)
            is_own = is_secret_name(own) or not is_secret_name(name)
            yield from credentials(inner, (*keys, str(key)), own if is_own else name, is_named=is_own)
    elif isinstance(shape, list | tuple):
        for index, (before, inner) in enumerate(zip(["", *shape], shape, strict=False)):
            place = (*keys, str(index))
            if _is_named_by(before, inner):
                yield from credentials(inner, place, before, is_named=before.startswith("-"))
            else:
                yield from credentials(inner, place, name, is_named=is_named)
    elif isinstance(shape, str) or (type(shape) is int and abs(shape) >= 1000):  # less is a switch or a count
        text = str(shape)
        is_sure = is_named or VARIABLE.search(text) or (is_like_a_key(text) and "://" not in text)
        if text and is_secret_name(name) and is_sure:
            yield Credential(keys, name, shape)
        else:
            yield from _within(text, keys)


def _is_named_by(before: Any, value: Any) -> bool:
    """As after `--token` among a command's arguments."""
    is_name = isinstance(before, str) and re.fullmatch(r"[A-Za-z_-]+", before) and is_secret_name(before)
    return bool(is_name) and not str(value).startswith("-")


def _within(text: str, keys: Keys) -> Iterator[Credential]:
    found: list[Credential] = []
    taken: set[int] = set()
    for pattern, usual_name, is_sure in _WITHIN_A_TEXT:
        for match in pattern.finditer(text):
            name, span = usual_name or match["name"], range(*match.span("text"))
            is_enough = is_sure or is_like_a_key(match["text"]) or VARIABLE.search(match["text"])
            if is_secret_name(name) and is_enough and taken.isdisjoint(span):
                taken.update(span)
                found.append(Credential(keys, name, match["text"], span.start))
    yield from sorted(found, key=lambda each: each.start or 0)


def redacted(shape: Any, found: Iterable[Credential], keys: Keys = ()) -> Any:
    """A copy without what is typed of the credentials."""
    found = [each for each in found if each.keys[: len(keys)] == keys]
    if isinstance(shape, dict):
        return {key: redacted(inner, found, (*keys, str(key))) for key, inner in shape.items()}
    if isinstance(shape, list | tuple):
        return [redacted(inner, found, (*keys, str(index))) for index, inner in enumerate(shape)]
    for each in reversed(found):
        text, start = str(each.written), each.start or 0
        if each.start is None and each.typed == [text]:
            return HIDDEN
        end = start + len(text)
        for part in sorted(each.typed, key=len, reverse=True):
            text = text.replace(part, HIDDEN_PART)
        shape = shape[:start] + text + shape[end:]
    return shape


def is_redacted(value: Any) -> bool:
    return isinstance(value, str) and (value == HIDDEN or HIDDEN_PART in value)


class Secrets:
    def __init__(self) -> None:
        self._values: set[str] = set()
        self._pattern: re.Pattern[str] | None = None

    def add(self, value: str) -> None:
        credential = value.strip().rpartition(" ")[2]  # "Bearer abc" is echoed as "abc" too
        if len(credential) >= _SHORTEST and credential not in self._values:
            self._values.add(credential)
            longest_first = sorted(self._values, key=len, reverse=True)
            self._pattern = re.compile("|".join("".join(map(_spellings, each)) for each in longest_first))

    def add_all(self, found: Iterable[Credential]) -> None:
        for credential in found:
            for value in credential.values():
                self.add(value)

    def hide(self, text: str) -> str:
        return self._pattern.sub(_placeholder, text) if self._pattern else text

    def hide_in(self, value: Any) -> Any:
        """Any JSON value."""
        if isinstance(value, dict):
            return {self.hide(key): self.hide_in(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.hide_in(inner) for inner in value]
        if isinstance(value, str):
            return self.hide(value)
        return HIDDEN if type(value) is int and str(value) in self._values else value


def _spellings(character: str) -> str:
    """A pattern for it as it stands, and as JSON, an address or HTML escapes it, once or more."""
    if character.isascii() and character.isalnum():
        return character
    units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    named = (re.escape(name) for name, meant in html5.items() if meant == character and name.endswith(";"))
    entities = "|".join([f"#0*{ord(character)};", f"#x0*{ord(character):x};", *named])
    escapes = [
        "".join(rf"\\{{1,8}}u{unit}" for unit in units),
        "".join(f"%(?:25)*{byte:02x}" for byte in character.encode(errors="replace")),
        rf"(?:&|\\{{1,8}}u0026)(?:amp;)*(?:{entities})",
    ]
    return rf"(?:(?i:{'|'.join(escapes)})|\\{{0,7}}{re.escape(character)})"


def _placeholder(match: re.Match[str]) -> str:
    """In place of a JSON number it is quoted, or the answer around it could no longer be read."""
    before, after = (
        match.string[max(0, match.start() - 4) : match.start()],
        match.string[match.end() : match.end() + 1],
    )
    is_number = match[0].isdecimal() and re.search(r'(?<!\\)": ?$', before) and not after.isalnum()
    return f'"{HIDDEN}"' if is_number else HIDDEN
