"""A page's figures, rows and filters in a SQLite file, from which any page of any selection is quick."""

import json
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache, reduce
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from harness.core.text import well_formed
from harness.report.filters import Filter
from harness.report.render.embedded import script_json
from harness.report.render.page import Page
from harness.report.render.records import Listing, Record, folded, record_of, search_text, transcript_of
from harness.report.row import Row

_MOST_CHOICES = 200
_LONGEST_SEARCH = 400
_TABLES = """
PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
CREATE TABLE records (place INTEGER PRIMARY KEY, record BLOB, transcript BLOB);
CREATE TABLE names (place INTEGER PRIMARY KEY, id TEXT, name TEXT, rank REAL);
CREATE TABLE texts (place INTEGER PRIMARY KEY, id TEXT, name TEXT, text TEXT);
CREATE TABLE filters (name TEXT PRIMARY KEY, choices TEXT, entries BLOB);
CREATE TABLE page (body TEXT, worst_first BLOB, cases BLOB);
BEGIN;
"""

Numbers = NDArray[np.int32]
Mask = NDArray[np.bool_]
Pair = tuple[str, str]


class Counted(BaseModel, frozen=True):
    pair: Pair
    is_once_a_case: bool = Field(alias="isOnceACase")


class Query(BaseModel, frozen=True):
    """What the page's script asks of its source. embedded.js answers the same from the page's own file."""

    chosen: Annotated[tuple[Pair, ...], Field(max_length=200)] = ()
    q: Annotated[str, Field(max_length=_LONGEST_SEARCH)] = ""
    order: str = ""
    ranked: Pair | None = None
    counted: Counted | None = None
    start: Annotated[int, Field(ge=0)] = 0
    size: Annotated[int, Field(ge=1, le=100)] = 25
    menus: Annotated[tuple[Pair, ...], Field(max_length=200)] = ()


class IndexWriter:
    """It takes rows as a page's Records do, and has room for all."""

    def __init__(self, path: Path, main: int = -1) -> None:
        self.listing, self.total, self._main = Listing(main), 0, main
        self._database = sqlite3.connect(path, isolation_level=None)
        self._database.executescript(_TABLES)
        self.close = self._database.close

    def add(self, sides: Sequence[Row], others: Sequence[Row] = (), *, is_urgent: bool, **given: Any) -> None:
        place, execute = self.total, self._database.execute
        record = record_of(sides, place, self._main, **given)
        said = transcript_of([*sides, *others])
        self.listing.add(record)
        names = record["id"], record["name"]
        packed = _packed(record), _packed(said) if any(said) else None
        execute("INSERT INTO records VALUES (?, ?, ?)", (place, *packed))
        execute("INSERT INTO names VALUES (?, ?, ?, ?)", (place, *names, record["rank"]))
        text = well_formed(search_text(record, said))
        execute("INSERT INTO texts VALUES (?, ?, ?, ?)", (place, *map(folded, names), text))
        self.total += 1

    def finish(self, page: Page) -> None:
        execute = self._database.execute
        for each in page.filters:
            execute(
                "INSERT OR REPLACE INTO filters VALUES (?, ?, ?)", (each.described()["name"], *_entries(each))
            )
        columns = (
            "SELECT place FROM names ORDER BY rank, place",
            "SELECT min(place) OVER (PARTITION BY id) FROM names ORDER BY place",
        )
        arrays = (np.fromiter((n for (n,) in execute(query)), np.int32).tobytes() for query in columns)
        execute("INSERT INTO page VALUES (?, ?, ?)", (well_formed(str(page.body())), *arrays))
        execute("COMMIT")


def _packed(value: Any) -> bytes:
    return zlib.compress(well_formed(script_json(value)).encode(), 1)


def _entries(of: Filter) -> tuple[str, bytes]:
    """Its values, and for each row that has one: which value, the row's place, and how often it counts."""
    index, parts = of.index(), [np.empty((0, 3))]
    for number, listed in enumerate(index.values()):
        places, first, times = np.unique(listed, return_index=True, return_counts=True)
        parts.append(np.column_stack([np.full(len(places), number), places, times])[np.argsort(first)])
    return json.dumps(list(index)), np.concatenate(parts).astype(np.int32).tobytes()


class _Stored(NamedTuple):
    choices: list[str]
    entries: Numbers


class Index:
    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        self._path, self._execute = path, database.execute

    @classmethod
    @contextmanager
    def open(cls, path: Path) -> Iterator["Index"]:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as database:
            yield cls(path, database)

    def body(self) -> str:
        return str(self._execute("SELECT body FROM page").fetchone()[0])

    def listed(self, query: Query) -> dict[str, Any]:
        blobs = self._execute("SELECT worst_first, cases FROM page").fetchone()
        worst_first, cases = (np.frombuffer(blob, np.int32) for blob in blobs)
        found, exact = self._found(folded(well_formed(query.q)).strip(), len(cases))
        held = [(name, self._times(name, value, len(cases)) > 0) for name, value in query.chosen]

        def without(name: str | None) -> Mask:
            return reduce(np.logical_and, (mask for other, mask in held if other != name), found)

        ordered = np.arange(len(cases), dtype=np.int32) if query.order == "dataset" else worst_first
        if query.ranked and query.order != "dataset":
            ordered = self._entries(*query.ranked)[:, 1]
        matching = ordered[without(None)[ordered]]
        matching = matching[np.argsort(~exact[matching], kind="stable")]
        return {
            "rows": [self._record(place) for place in matching[query.start :][: query.size].tolist()],
            "matching": len(matching),
            "cases": len(np.unique(cases[matching])),
            "items": query.counted and self._items(query.counted, matching, cases),
            "menus": [self._choices(name, without(name), find) for name, find in query.menus],
        }

    def row(self, name: str) -> Record | None:
        """By its name, or else the worst of the case with that id."""
        query = "SELECT place FROM names WHERE ?1 IN (name, id) ORDER BY name != ?1, rank, place LIMIT 1"
        found = self._execute(query, (well_formed(name),)).fetchone()
        return self._record(found[0]) if found else None

    def transcript(self, place: int) -> Any:
        found = self._execute("SELECT transcript FROM records WHERE place = ?", (place,)).fetchone()
        return json.loads(zlib.decompress(found[0])) if found and found[0] else None

    def holding(self, sought: str) -> Numbers:
        """For each row with all of those words: twice its place, plus 1 if they are its id or its name."""
        terms = set(sought.split())
        holds = " AND ".join(["instr(text, ?)"] * len(terms))
        # As one value, since each row that is fetched would wait its turn among Python's threads.
        query = f"SELECT json_group_array(2 * place + (? IN (id, name))) FROM texts WHERE {holds}"
        return np.array(json.loads(self._execute(query, (sought, *terms)).fetchone()[0]), np.int32)

    def _found(self, sought: str, total: int) -> tuple[Mask, Mask]:
        return (
            _searched(self._path, sought, total) if sought else (np.ones(total, bool), np.zeros(total, bool))
        )

    def _record(self, place: int) -> Record:
        (packed,) = self._execute("SELECT record FROM records WHERE place = ?", (place,)).fetchone()
        return dict(json.loads(zlib.decompress(packed)))

    def _filter(self, name: str) -> _Stored:
        query = "SELECT choices, entries FROM filters WHERE name = ?"
        choices, entries = self._execute(query, (well_formed(name),)).fetchone() or ("[]", b"")
        return _Stored(json.loads(choices), np.frombuffer(entries, np.int32).reshape(-1, 3))

    def _entries(self, name: str, value: str) -> Numbers:
        choices, entries = self._filter(name)
        return entries[entries[:, 0] == choices.index(value)] if value in choices else entries[:0]

    def _times(self, name: str, value: str, total: int) -> Numbers:
        """By place, how often the row is counted."""
        times, entries = np.zeros(total, np.int32), self._entries(name, value)
        times[entries[:, 1]] = entries[:, 2]
        return times

    def _items(self, counted: Counted, matching: Numbers, cases: Numbers) -> int:
        most, times = np.zeros(len(cases), np.int32), self._times(*counted.pair, len(cases))
        np.maximum.at(most, cases[matching] if counted.is_once_a_case else matching, times[matching])
        return int(most.sum())

    def _choices(self, name: str, among: Mask, find: str) -> dict[str, Any]:
        (choices, entries), sought = self._filter(name), folded(find).strip()
        counts = np.bincount(entries[among[entries[:, 1]], 0], minlength=len(choices)).tolist()
        counted = [
            (value, n) for value, n in zip(choices, counts, strict=True) if n and sought in folded(value)
        ]
        counted.sort(key=lambda each: -each[1])
        return {"values": counted[:_MOST_CHOICES], "more": len(counted[_MOST_CHOICES:])}


@lru_cache(maxsize=16)
def _searched(path: Path, sought: str, total: int) -> tuple[Mask, Mask]:
    """Kept, as each further page and filter asks again."""
    with Index.open(path) as index:
        places, are_exact = np.divmod(index.holding(sought), 2)
    found, exact = np.zeros(total, bool), np.zeros(total, bool)
    found[places], exact[places] = True, are_exact
    return found, exact
