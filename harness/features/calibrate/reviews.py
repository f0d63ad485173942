"""Each reviewer's labels and the settled ones, as run.db keeps them, and the label that counts for a row."""

import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from statistics import fmean
from typing import Any, Literal, NamedTuple

from harness.core.errors import BadInput, RunStopped
from harness.core.language import msg
from harness.core.result import Result
from harness.core.text import digest, fold, well_formed
from harness.store.database import FILE_NAME
from harness.store.store import Store

LEAST_SHARE = 0.0099
"""Shares that differ by less are the same, as they may be typed to the nearest percent."""
UNNAMED = "unnamed"
"""The reviewer of the labels that came without a name."""
LONGEST_NAME = 60
CHANGED_NOTE = "labelled"
"""When a label was last kept, withdrawn or settled."""

Queue = Literal["random", "doubtful"]

# They are made on demand, so the format stays. `labels` is the unnamed reviewer's, as in the first release.
_TABLES = {
    "labels": "PRIMARY KEY (id, repeat, name)",
    "reviews": "reviewer TEXT NOT NULL, queue TEXT NOT NULL, time TEXT NOT NULL,"
    " PRIMARY KEY (id, repeat, name, reviewer, queue)",
    "settlements": "reviewer TEXT NOT NULL, time TEXT NOT NULL, PRIMARY KEY (id, repeat, name)",
}
_LABEL = (
    "id TEXT NOT NULL, repeat INTEGER NOT NULL, name TEXT NOT NULL,"
    " level INTEGER NOT NULL, answer_hash TEXT NOT NULL"
)


class Label(NamedTuple):
    id: str
    repeat: int
    name: str
    """Of the rule, rubric or checklist."""
    level: float
    """A whole number, but for a checklist's share."""
    answer_hash: str
    """Of the answer that was judged. The label counts only while the row has that answer."""


class Review(NamedTuple):
    label: Label
    reviewer: str
    queue: Queue = "random"


def answer_hash(result: Result) -> str:
    # The letter keeps a spreadsheet from reading it as a number.
    return "h" + digest(well_formed(result.answer.text if result.answer else ""))


class Consensus(NamedTuple):
    """What people say of one row, on one rule, rubric or checklist."""

    given: dict[str, float]
    """By reviewer, from either queue."""
    drawn: tuple[float, ...]
    """Those from the random queue. Without any, the row is no part of the sample."""
    settled: Review | None

    @property
    def is_disputed(self) -> bool:
        """Settled or not."""
        return _differ(self.given.values())

    @property
    def votes(self) -> tuple[float, ...]:
        """The labels that share the row equally: one, unless a disagreement is unsettled.

        To leave such a row out would keep the easy rows alone, and bias every figure.
        """
        if self.settled and self.is_disputed:
            return (self.settled.label.level,)
        levels = sorted(self.drawn or self.given.values())
        return tuple(levels if _differ(levels) else levels[:1])

    @property
    def level(self) -> float:
        """The label that counts."""
        return fmean(votes) if len(votes := self.votes) > 1 else votes[0]


def _differ(levels: Iterable[float]) -> bool:
    levels = list(levels)
    return max(levels) - min(levels) >= LEAST_SHARE


class Labels:
    """All that a run holds, read at once."""

    def __init__(self, store: Store) -> None:
        self.reviews = [Review(Label(*row), UNNAMED) for row in _rows(store, "labels")]
        self.reviews += [Review(Label(*row[:5]), *row[5:7]) for row in _rows(store, "reviews")]
        self._settled = {row[:3]: Review(Label(*row[:5]), row[5]) for row in _rows(store, "settlements")}
        self._by_row: dict[tuple[str, int], list[Review]] = {}
        for review in sorted(self.reviews, key=lambda each: (fold(each.reviewer), each.queue == "random")):
            self._by_row.setdefault(review.label[:2], []).append(review)

    def __bool__(self) -> bool:
        return bool(self.reviews)

    @property
    def reviewers(self) -> tuple[str, ...]:
        return tuple(sorted({review.reviewer for review in self.reviews}, key=fold))

    @property
    def ids(self) -> set[str]:
        return {case_id for case_id, _ in self._by_row}

    def on(self, result: Result) -> list[Review]:
        """For this very answer. A reviewer's label from the random queue comes after their other one."""
        reviews = self._by_row.get((result.case.id, result.repeat))
        own = reviews and answer_hash(result)
        return [review for review in reviews or () if review.label.answer_hash == own]

    def of(self, result: Result) -> dict[str, Consensus]:
        """By rule, rubric or checklist."""
        reviews, found = self.on(result), {}
        for name, label in {review.label.name: review.label for review in reviews}.items():
            own, settled = [r for r in reviews if r.label.name == name], self._settled.get(label[:3])
            found[name] = Consensus(
                {review.reviewer: review.label.level for review in own},
                tuple(review.label.level for review in own if review.queue == "random"),
                settled if settled and settled.label.answer_hash == label.answer_hash else None,
            )
        return found


def _rows(store: Store, table: str) -> list[tuple[Any, ...]]:
    if not store.connection.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table,)).fetchone():
        return []
    return store.connection.execute(f"SELECT * FROM {table}").fetchall()


def reviewer_named(store: Store, typed: str) -> str:
    """As the run first had the name, whatever its case, width or spaces. Raises BadInput."""
    name = " ".join(unicodedata.normalize("NFKC", well_formed(typed)).split())
    if not _key(name) or len(name) > LONGEST_NAME or any(unicodedata.category(c) == "Cc" for c in name):
        raise BadInput.at("--reviewer", "give a name of 1 to {most} characters.", LONGEST_NAME)
    known = {UNNAMED, *(row[5] for table in ("reviews", "settlements") for row in _rows(store, table))}
    return next((each for each in sorted(known) if _key(each) == _key(name)), name)


def _key(name: str) -> str:
    return "".join(c for c in fold(name) if not c.isspace() and unicodedata.category(c) != "Cf")


def keep_labels(
    store: Store,
    labels: Iterable[Label],
    reviewer: str = UNNAMED,
    queue: Queue = "random",
    *,
    in_place_of: tuple[str, int] | None = None,
) -> None:
    """All or none. A label replaces the reviewer's earlier one in that queue, for the same row and name.

    Their other labels of the row `in_place_of` (an id and a repeat) are withdrawn.
    """
    with _saving(store) as (database, now):
        reviewer = reviewer_named(store, reviewer)
        if (reviewer, queue) == (UNNAMED, "random"):
            if in_place_of:
                database.execute("DELETE FROM labels WHERE id = ? AND repeat = ?", in_place_of)
            database.executemany("INSERT OR REPLACE INTO labels VALUES (?, ?, ?, ?, ?)", labels)
            return
        if in_place_of:
            database.execute(
                "DELETE FROM reviews WHERE id = ? AND repeat = ? AND reviewer = ? AND queue = ?",
                (*in_place_of, reviewer, queue),
            )
        database.executemany(
            "INSERT OR REPLACE INTO reviews VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            ((*label, reviewer, queue, now) for label in labels),
        )


def settle(store: Store, result: Result, levels: Mapping[str, float | None], reviewer: str) -> None:
    """By name. With no level, that disagreement is open again. The reviewers' own labels stay as they are."""
    with _saving(store) as (database, now):
        reviewer = reviewer_named(store, reviewer)
        for name, level in levels.items():
            key = (result.case.id, result.repeat, name)
            database.execute("DELETE FROM settlements WHERE id = ? AND repeat = ? AND name = ?", key)
            if level is not None:
                row = (*key, level, answer_hash(result), reviewer, now)
                database.execute("INSERT INTO settlements VALUES (?, ?, ?, ?, ?, ?, ?)", row)


@contextmanager
def _saving(store: Store) -> Iterator[tuple[sqlite3.Connection, str]]:
    now = datetime.now(UTC).isoformat()
    with transaction(store) as database:
        for table, rest in _TABLES.items():
            database.execute(f"CREATE TABLE IF NOT EXISTS {table} ({_LABEL}, {rest})")
        yield database, now
        store.keep_note(CHANGED_NOTE, now)


@contextmanager
def transaction(store: Store) -> Iterator[sqlite3.Connection]:
    """It is on the disk when it ends. SQLite has writers take turns, so it needs no run lock."""
    try:
        with store.connection as database:
            database.execute("PRAGMA synchronous = EXTRA")
            database.execute("BEGIN IMMEDIATE")
            yield database
    except sqlite3.OperationalError as error:
        raise RunStopped(
            msg("{file} cannot be written: {problem}. No label was kept.", FILE_NAME, error)
        ) from None
