"""`run.db` as a file: its format version, and the one process that may write it."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path

from filelock import FileLock, Timeout

from harness.core.errors import BadInput
from harness.core.text import shown

FILE_NAME = "run.db"
LOCK_NAME = ".lock"
FORMAT = 1


def create(path: Path) -> sqlite3.Connection:
    path.unlink(missing_ok=True)
    return _with_tables(_connect(path))


def open_or_create(path: Path) -> sqlite3.Connection:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        database = _connect(path)
        return database if database.execute("PRAGMA user_version").fetchone()[0] else _with_tables(database)
    except (OSError, sqlite3.DatabaseError) as error:
        raise BadInput.at(shown(path), f"the calls cannot be kept here: {error}.") from None


def _with_tables(database: sqlite3.Connection) -> sqlite3.Connection:
    tables = files("harness.store").joinpath("schema.sql").read_text(encoding="utf-8")
    database.executescript(f"BEGIN; {tables} PRAGMA user_version = {FORMAT}; COMMIT;")
    return database


def open_existing(folder: Path) -> sqlite3.Connection:
    path = folder / FILE_NAME
    if not path.is_file():
        raise BadInput.at(shown(folder), f"there is no {FILE_NAME} here. Name a run's folder, or a plan.")
    database = _connect(path)
    try:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        problem = "" if version else "this is not a run's database. Restore it from a copy."
    except sqlite3.DatabaseError as error:
        version, problem = 0, f"it cannot be opened: {error}. Restore it from a copy."
    if version > FORMAT:
        problem = f"it has format {version}, newer than this version's {FORMAT}. Upgrade prompt-harness."
    if problem:
        database.close()
        raise BadInput.at(shown(path), problem)
    return database


def _connect(path: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(path, isolation_level=None, check_same_thread=False)


@contextmanager
def journalling(database: sqlite3.Connection) -> Iterator[None]:
    """A write-ahead log makes each commit cheap and safe from a kill. Afterwards it is one file again."""
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("PRAGMA synchronous = NORMAL")
    try:
        yield
    finally:
        with suppress(
            sqlite3.OperationalError
        ):  # a reader or a full disk: the log stays, and is read as well
            database.execute("PRAGMA journal_mode = DELETE")


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / LOCK_NAME, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise BadInput.at(shown(folder), "another process is writing this run. Wait until it ends.") from None
    except OSError as error:
        raise BadInput.at(shown(folder), f"this folder cannot be written: {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()
