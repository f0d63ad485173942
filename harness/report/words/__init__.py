"""Every word of a report, in the plan's language."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any

import yaml

MOST_IDS = 20
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Counting(Formatter):
    """`{n:row|rows}` is the first word where n is 1, and else the second."""

    def format_field(self, value: Any, format_spec: str) -> Any:
        one, bar, other = format_spec.partition("|")
        return (one if value == 1 else other) if bar else format(value, format_spec)


_FORMATTER = _Counting()


class Words:
    """`words("status.passed")`, or with facts, `words("more", n=3)`. A fact is never a template."""

    def __init__(self, phrases: dict[str, str], language: str) -> None:
        self.phrases, self.language = phrases, language

    def __call__(self, key: str, /, **facts: Any) -> str:
        phrase = self.phrases[key]
        if not facts:
            return phrase
        return _FORMATTER.vformat(phrase, (), facts) if "|" in phrase else phrase.format_map(facts)

    def listed(self, items: Iterable[str], most: int | None = None) -> str:
        items = list(items)
        text = self("comma").join(items[:most])
        return self("and_more", items=text, n=len(items) - most) if most and len(items) > most else text

    def labelled(self, label: str, text: str) -> str:
        return self("labelled", label=label, text=text)

    def citing(self, text: str, ids: Sequence[str]) -> str:
        return self.sentences([text, self("pattern_rows", ids=self.listed(ids, MOST_IDS)) if ids else ""])

    def sentences(self, sentences: Iterable[str]) -> str:
        return self("space").join(filter(None, sentences))


@cache
def load_words(language: str, *folders: Path) -> Words:
    """Each further folder's `<language>.yaml` adds its phrases."""
    phrases: dict[str, str] = {}
    for folder in (Path(__file__).parent, *folders):
        phrases.update(_flat(yaml.load((folder / f"{language}.yaml").read_bytes(), _LOADER)))
    return Words(phrases, language)


def _flat(tree: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
