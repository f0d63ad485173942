"""People's labels. Their table is made when the first one arrives, so a run without it opens as ever."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from harness.core.errors import RunStopped
from harness.core.result import Result
from harness.core.text import digest, well_formed
from harness.store.database import FILE_NAME
from harness.store.store import Store

_TABLE = """
CREATE TABLE IF NOT EXISTS labels (
    id TEXT NOT NULL, repeat INTEGER NOT NULL, name TEXT NOT NULL,
    level INTEGER NOT NULL, answer_hash TEXT NOT NULL,
    PRIMARY KEY (id, repeat, name)
)
"""


class Label(NamedTuple):
    id: str
    repeat: int
    name: str
    """Of the rule or rubric."""
    level: int
    answer_hash: str
    """Of the answer that was judged. The label counts only while the row has that answer."""


def answer_hash(result: Result) -> str:
    # The letter keeps a spreadsheet from reading it as a number.
    return "h" + digest(well_formed(result.answer.text if result.answer else ""))


def stored_labels(store: Store) -> dict[tuple[str, int, str], Label]:
    """By id, repeat and name."""
    if not store.connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'labels'").fetchone():
        return {}
    rows = store.connection.execute("SELECT id, repeat, name, level, answer_hash FROM labels")
    return {row[:3]: Label(*row) for row in rows}


def keep_labels(store: Store, labels: Iterable[Label]) -> None:
    """All or none. A label replaces an earlier one for the same row and name."""
    try:
        with store.connection as database:
            database.execute("BEGIN")
            database.execute(_TABLE)
            database.executemany("INSERT OR REPLACE INTO labels VALUES (?, ?, ?, ?, ?)", labels)
    except sqlite3.OperationalError as error:
        raise RunStopped(f"{FILE_NAME} cannot be written: {error}. No label was kept.") from None
