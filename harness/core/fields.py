"""Dotted paths into an answer, a verdict or a case."""

import re
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, get_args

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
            raise ValueError(f'"{path}" may pass through one list, as in items[id].score or items[].score')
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

    def name(self, element: str | None = None) -> str:
        if self.paired_by is None:
            return self.list_name
        return ".".join(
            (f"{self.list_name}[{self.paired_by if element is None else element}]", *self.element_keys)
        )
