"""Dotted paths into an answer, a verdict or a case, and how a value is held against a typed label."""

import math
import re
from bisect import bisect_right
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Literal, NamedTuple, get_args

from harness.core.language import msg
from harness.core.strict_json import to_json
from harness.core.text import written_out

Keys = tuple[str, ...]
Root = Literal["output", "verdict", "ground_truth", "input", "metadata"]

_INDEX = re.compile(r"\[(\d+)\]")
_LIST = re.compile(r"([^\[\]]*)\[([^\[\]]*)\]([^\[\]]*)")


def dig(value: Any, keys: Iterable[str]) -> Any:
    """The value at a path, or None."""
    for key in keys:
        if isinstance(value, dict):
            value = value.get(key)
        elif isinstance(value, list) and key.isdecimal() and int(key) < len(value):
            value = value[int(key)]
        else:
            return None
    return value


def split_path(path: str) -> Keys:
    return tuple(key.strip() for key in _INDEX.sub(r".\1", path).split(".") if key.strip())


class Field(NamedTuple):
    """`score`, `verdict.filter.predicted`, or the `score` of each of `items[id].score`."""

    root: Root
    keys: Keys
    paired_by: str | None = None
    """Set where `keys` lead to a list: the key that names an element, or "" for its position."""
    element_keys: Keys = ()

    @classmethod
    def parse(cls, path: str, root: Root, roots: Iterable[Root] = get_args(Root)) -> "Field":
        """A path starts at `root` unless it opens with one of `roots`. Raises ValueError."""
        path = _INDEX.sub(r".\1", path)
        head, paired_by, tail = match.groups() if (match := _LIST.fullmatch(path)) else (path, None, "")
        if "[" in head or "]" in head:
            raise ValueError(
                msg('"{path}" may pass through one list, as in items[id].score or items[].score', path)
            )
        keys = split_path(head)
        for named in roots:
            # A field may itself be called "verdict" or "output"; no case's label is called "ground_truth".
            if keys[:1] == (named,) and (len(keys) > 1 or paired_by is not None or named == "ground_truth"):
                root, keys = named, keys[1:]
                break
        return cls(
            root=root, keys=keys, paired_by=paired_by and paired_by.strip(), element_keys=split_path(tail)
        )

    @property
    def list_name(self) -> str:
        return ".".join(self.keys if self.root == "output" else (self.root, *self.keys))

    def is_of_verdict(self, parts: Iterable[str]) -> bool:
        return self.root == "verdict" and any(self.keys[:1] == (part,) for part in parts)

    def name(self, element: str | None = None) -> str:
        if self.paired_by is None:
            return self.list_name
        return ".".join(
            (f"{self.list_name}[{self.paired_by if element is None else element}]", *self.element_keys)
        )


# A leading zero or a sixteenth digit marks a code, not a quantity.
_NUMBER = re.compile(r"[-+]?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:[eE][-+]?\d{1,2})?")
_BOOLEANS = {"true": True, "false": False}
_LARGEST = 1e150  # so that a square is still a float


def as_number(value: Any) -> float | None:
    if isinstance(value, str):
        return float(value) if _NUMBER.fullmatch(value.strip()) else None
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return value if abs(value) < _LARGEST else None


def as_boolean(value: Any) -> bool | None:
    if isinstance(value, str):
        return _BOOLEANS.get(value.strip().lower())
    return value if isinstance(value, bool) else None


def same(a: Any, b: Any) -> bool:
    """Equality across a sheet's types: the text `64` is the number 64, but `true` is not 1."""
    if isinstance(a, bool) or isinstance(b, bool):
        return as_boolean(a) is as_boolean(b)
    if isinstance(a, str) and isinstance(b, str):
        return a.strip() == b.strip()
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(same, a, b))
    if isinstance(a, int) and isinstance(b, int):
        return a == b
    if isinstance(a, int | str) and isinstance(b, int | str):
        return str(a).strip() == str(b).strip() or _same_number(a, b)
    return a == b or _same_number(a, b)


def _same_number(a: Any, b: Any) -> bool:
    x, y = as_number(a), as_number(b)
    # A spreadsheet keeps 15 digits, so its 0.1 + 0.2 is 0.3.
    return x is not None and y is not None and math.isclose(x, y, rel_tol=5e-16)


def label(value: Any) -> str:
    """A class as text, one spelling for each, to count and to show."""
    if isinstance(value, str):
        return value.strip().lower() if as_boolean(value) is not None else value.strip()
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else written_out(to_json(value))
    return to_json(value)


def distinct(values: Iterable[Hashable]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(values))


def band(value: float, edges: Sequence[float]) -> int:
    """An edge belongs to the band above it."""
    return bisect_right(edges, value)


def is_label_set(value: Any) -> bool:
    """A list of plain values, whose order does not count."""
    return isinstance(value, list) and not any(isinstance(element, dict | list) for element in value)


def labels(value: Any) -> set[str]:
    """The labels of a set. A lone value is a set of one."""
    listed = value if isinstance(value, list) else [value]
    return {label(element) for element in listed if element is not None}
