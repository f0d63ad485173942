"""Which rows stand behind a figure. A section notes their places as it counts, and the page only matches."""

from array import array
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from harness.report.text import printable

Link = Mapping[str, str]
"""By the names of filters, the values that must all hold: `{"tag": "edge", "status": "failed"}`.

`{"row": id}` opens one row, or the worst repeat of a case.
"""
Menu = Literal["", "main", "more"]
"""Where a filter can be chosen above the list. Without a menu, only a link chooses it."""


class Places(dict[str, "array[int]"]):
    """By value, the places of the rows that have it. Past `most` values, new ones are not taken."""

    def __init__(self, most: int = 20_000) -> None:
        self._most = most

    def add(self, value: str, place: int) -> None:
        if value in self:
            self[value].append(place)
        elif len(self) < self._most:
            self[value] = array("I", [place])

    @property
    def counts(self) -> Counter[str]:
        return Counter({value: len(places) for value, places in self.items()})

    def only(self, values: Iterable[str]) -> dict[str, "array[int]"]:
        """So that a page need not carry those that it never names."""
        return {value: self[value] for value in values if value in self}


@dataclass(frozen=True)
class Filter:
    name: str
    """As the page's address has it."""
    title: str
    places: Mapping[str, Sequence[int]]
    """By value. A row stands there once for each time that it is counted."""
    _: KW_ONLY
    labels: Mapping[str, str] = field(default_factory=dict)
    """What is shown for a value, in the menu's order. Without them, the commonest value comes first."""
    counts: Literal["rows", "items", "n"] = "rows"
    """`items` counts every place. `n` does too, but of a case's repeats only the one that has most."""
    menu: Menu = ""
    is_ranked: bool = False
    """Whether a value's places are in order, the worst first."""

    def described(self) -> dict[str, Any]:
        """For the page's script."""
        return {
            "name": printable(self.name),
            "title": printable(self.title),
            "labels": [[printable(value), printable(text)] for value, text in self.labels.items()],
            "counts": self.counts,
            "menu": self.menu if self.places else "",
            "isRanked": self.is_ranked,
        }

    def index(self) -> dict[str, list[int]]:
        """`places`, under the values as links spell them."""
        index: dict[str, list[int]] = {}
        for value, places in self.places.items():
            index.setdefault(printable(value), []).extend(places)
        return index
