"""Small helpers for users' text."""

import hashlib
import os
import posixpath
import re
import unicodedata
from decimal import Decimal
from pathlib import Path

_SURROGATE = re.compile("[\ud800-\udfff]")
_LIST_SEPARATOR = re.compile(r"[,，、;；|\n]")


def well_formed(text: str) -> str:
    """Replaces lone surrogates, which no file or request can carry."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def fold(text: str) -> str:
    """The form in which typed words are compared: case, width and outer space do not count."""
    return unicodedata.normalize("NFKC", text).casefold().strip()


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def shorten(text: str, most: int) -> str:
    """One line of at most `most` characters."""
    line = " ".join(text[: most * 4].split())
    return line if len(line) <= most and len(text) <= most * 4 else line[: most - 1] + "…"


def written_out(number: str) -> str:
    """`0.0000124` for `1.24e-05`. What is too small to be read so keeps its exponent."""
    return f"{Decimal(number):f}" if "e-" in number and abs(float(number)) >= 1e-12 else number


def typed_list(text: str) -> list[str]:
    """The items of a list as people type it in a cell: `a, b`, `a、b` or `[a, b]`."""
    inner = text.strip()
    if inner[:1] in "[【［" and inner[-1:] in "]】］":
        inner = inner[1:-1]
    items = (item.strip().strip("\"'“”‘’") for item in _LIST_SEPARATOR.split(inner))
    return [item for item in items if item]


def shown(path: Path) -> str:
    """A path as its user would type it from the current folder."""
    absolute = Path(os.path.abspath(path))  # noqa: PTH100 - resolve() would follow links
    return (
        absolute.relative_to(Path.cwd()).as_posix() if absolute.is_relative_to(Path.cwd()) else str(absolute)
    )


def normal_name(name: str) -> str:
    """A plan written on Windows runs anywhere."""
    return posixpath.normpath(name.replace("\\", "/"))
