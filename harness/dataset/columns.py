"""What a header or a key means, however it is typed, and which part of a Case it goes to."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple, cast

from harness.core.language import msg
from harness.core.text import fold
from harness.core.values import Keys
from harness.dataset.sheet import EXACT, exact_value, is_exact

if TYPE_CHECKING:
    from harness.dataset.mapping import ColumnMapping

QUESTION = "system.question"
ID_KEYS = ("sample_id", "id")

_INVISIBLE = re.compile("[\u200b-\u200f\u2060\ufeff]")
_JOINERS = re.compile(r"[\s_\-‐–—.。]")
_BETWEEN_WORDS = re.compile(r"[\s./>_-]")
_DOT = re.compile("[.．。]")
_KNOWN = {
    _JOINERS.sub("", name): name for name in (QUESTION, *ID_KEYS, "ground_truth", "tags", "metadata", "turns")
}


def tidy(header: str) -> str:
    return _INVISIBLE.sub("", header).strip()


def loosely(header: str) -> str:
    """As a plan may name it: without its line breaks, or the sign between a group and its column."""
    return _BETWEEN_WORDS.sub("", fold(tidy(header)))


@lru_cache(maxsize=4096)
def known_name(name: str) -> str | None:
    """`ground_truth` for `Ground Truth`, and so for each name with a meaning."""
    folded = fold(tidy(name))
    # `_id` is a database's own key, and `.id` no key of ours.
    if folded.endswith("id") and folded.startswith(("_", ".")):
        return None
    return _KNOWN.get(_JOINERS.sub("", folded))


def is_id(name: str) -> bool:
    return known_name(name) in ID_KEYS


def dotted(name: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, _DOT.split(name)))) or (name,)


def reserved_path(name: str) -> tuple[str, ...]:
    """`("ground_truth", "a", "b")` for `Ground Truth.a.b`. Empty for a name that is not reserved."""
    if (known := known_name(name)) in ("ground_truth", "metadata", "tags", "turns"):
        return (known,)
    head, *rest = dotted(name)
    if (known := known_name(head)) in ("ground_truth", "metadata"):
        return (known, *rest)
    return ()


BESIDE = "!column "
"""Before the header of a column that stands beside system.question in the packed sheet."""


class Heading(NamedTuple):
    name: str
    inner: Keys = ()
    beside: bool = False
    is_literal: bool = False
    """Whether `name` is one key, whatever dots it has."""

    @classmethod
    def parse(cls, header: str, *, beside: bool) -> "Heading":
        """Raises ValueError."""
        beside |= header.startswith(BESIDE)
        header = header.removeprefix(BESIDE)
        if not is_exact(header):
            return cls(header, beside=beside)
        keys = exact_value(header)
        if not (isinstance(keys, list) and keys and all(isinstance(key, str) for key in keys)):
            raise ValueError(
                msg('in a header, a list of keys follows {mark}, like ["metadata", "a.b"]', EXACT.strip())
            )
        return cls(keys[0], tuple(keys[1:]), beside, is_literal=True)

    @property
    def keys(self) -> Keys:
        if self.is_literal or self.beside:
            return (self.name, *self.inner)
        return reserved_path(self.name) or (self.name,)


Part = Literal["input", "ground_truth", "metadata", "tags", "turns", "recorded"]

_MOST_REMEMBERED = 10_000


class Route(NamedTuple):
    part: Part
    path: tuple[str, ...]


class SheetColumn(NamedTuple):
    """How the cells under one header are read."""

    position: int
    heading: Heading
    route: Route
    skips_blank: bool
    is_id: bool
    header: str
    """The sheet's own, where `heading` is what dataset.columns makes of it."""

    @property
    def is_content(self) -> bool:
        return self.route.part != "metadata" and not self.is_id


class Router:
    def __init__(self, named: dict[Part, tuple[str, ...]], mapping: "ColumnMapping | None" = None) -> None:
        """`named` holds the names that the plan sends to each part. Of two parts, the later one wins."""
        self.named, self.mapping = named, mapping
        self._routes = {_key(name): _named(part, name) for part, names in named.items() for name in names}
        self._used: set[str] = set()
        self._seen: dict[tuple[str, bool], Route] = {}

    @property
    def expected_columns(self) -> tuple[str, ...]:
        mapped = self.mapping.words if self.mapping else ()
        return (*self.named["recorded"], *self.named["ground_truth"], *self.named["input"], *mapped)

    def column(self, position: int, header: str, *, beside: bool, key: str | None = None) -> SheetColumn:
        """`key` is the one that dataset.columns gives it. Raises ValueError."""
        heading = self.heading(header, beside=beside, key=key)
        route = self.route_of((heading.name, *heading.inner), beside=heading.beside)
        skips_blank = self.skips_blank(route, heading.name)
        return SheetColumn(position, heading, route, skips_blank, is_id(heading.name), header)

    def heading(self, header: str, *, beside: bool, key: str | None) -> Heading:
        planned = self._routes.get(_key(header))
        if planned and planned.part in ("recorded", "metadata") and self.mapping:
            return Heading(header, beside=True)  # `recorded` and its `ok` read it under this name
        if key is not None and known_name(key) != "metadata":
            return Heading(key)
        if key is None and (planned or not self.mapping or self.mapping.leaves(header, beside=beside)):
            return Heading.parse(header, beside=beside)
        if key is None and is_id(header) and not (self.mapping and self.mapping.has_id):
            return Heading(header, beside=True)
        if "metadata" in self._routes:  # the plan gives that name to the agent
            return Heading(header, beside=True)
        return Heading("metadata", (header,), is_literal=True)

    def route(self, name: str, *, beside: bool = False) -> Route:
        """`beside` is for a column beside system.question, which is metadata unless it is more."""
        if (route := self._seen.get((name, beside))) is None:
            route = self._find(name, beside)
            if len(self._seen) < _MOST_REMEMBERED:
                self._seen[name, beside] = route
        return route

    def route_of(self, keys: tuple[str, ...], *, beside: bool) -> Route:
        """For a place inside a key's value."""
        part, path = self.route(keys[0], beside=beside)
        return Route(part, (*path, *keys[1:]))

    def skips_blank(self, route: Route, name: str) -> bool:
        """Whether a blank cell under this name means that the case has no such key, and not ""."""
        if route.part == "metadata":
            is_read_by_plan = route.path and route.path[0] in self.named.get("metadata", ())
            return bool(reserved_path(name)) and not is_read_by_plan
        return route.part in ("ground_truth", "tags", "turns")

    def _find(self, name: str, beside: bool) -> Route:
        if route := self._routes.get(_key(name)):
            self._used.add(_key(name))
            return route
        reserved = reserved_path(name)
        head, *rest = reserved or dotted(name)
        whole = self._routes.get(_key(head))
        if whole and whole.part == ("input" if reserved else "ground_truth"):
            self._used.add(_key(head))
            return Route(whole.part, (*whole.path, *rest))
        if reserved:
            return Route(cast(Part, head), tuple(rest))
        return Route("metadata" if beside else "input", (name,))

    def recorded(self, texts: dict[str, str]) -> dict[str, str]:
        """The texts under each of the plan's names, of which two may spell one column."""
        return {name: texts.get(self._routes[_key(name)].path[0], "") for name in self.named["recorded"]}

    def unmet(self, part: Part) -> list[str]:
        return [name for name in self.named[part] if _key(name) not in self._used]

    def names_seen(self) -> Iterable[str]:
        return (name for name, _ in self._seen)


def _named(part: Part, name: str) -> Route:
    """Ground truth nests at its dots, as that is how a measure reaches it."""
    if part != "ground_truth":
        return Route(part, (name,))
    path = dotted(name)
    return Route(part, path[1:] if known_name(path[0]) == part else path)


def _key(name: str) -> str:
    return known_name(name) or fold(tidy(name))
