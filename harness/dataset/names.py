"""The names that mean something in a dataset, however they are typed."""

import re
from functools import lru_cache

from harness.core.text import fold

QUESTION = "system.question"
ID_KEYS = ("sample_id", "id")

_INVISIBLE = re.compile("[\u200b-\u200f\u2060\ufeff]")
_JOINERS = re.compile(r"[\s_\-‐–—.。]")
_DOT = re.compile("[.．。]")
_KNOWN = {
    _JOINERS.sub("", name): name for name in (QUESTION, *ID_KEYS, "ground_truth", "tags", "metadata", "turns")
}


def tidy(header: str) -> str:
    return _INVISIBLE.sub("", header).strip()


@lru_cache(maxsize=4096)
def known_name(name: str) -> str | None:
    """`ground_truth` for `Ground Truth`, and so for each name with a meaning."""
    folded = fold(tidy(name))
    # `_id` is a database's own key, and `.id` no key of ours.
    if folded.endswith("id") and folded.startswith(("_", ".")):
        return None
    return _KNOWN.get(_JOINERS.sub("", folded))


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
