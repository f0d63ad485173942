"""`run.db` as a file: its format version, and the one process that may write it."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path

from filelock import FileLock, Timeout

from harness.core.errors import BadInput, HarnessError, RunStopped
from harness.core.language import msg
from harness.core.text import shorten, shown

FILE_NAME = "run.db"
LOCK_NAME = ".lock"
FORMAT = 1
SECONDS_FOR_A_LOCK = 5.0
_RESTORE = msg("Restore it from a copy.")
_DRAFTS = (".workbook.*", *(f".{stem}.*.????????" for stem in ("report", "summary", "results", "junit")))


def create(path: Path) -> sqlite3.Connection:
    path.unlink(missing_ok=True)
    return _with_tables(_connect(path))


def open_or_create(path: Path) -> sqlite3.Connection:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        database = _connect(path)
        return database if database.execute("PRAGMA user_version").fetchone()[0] else _with_tables(database)
    except (OSError, sqlite3.DatabaseError) as error:
        raise BadInput.at(shown(path), "the calls cannot be kept here: {problem}.", error) from None


def _with_tables(database: sqlite3.Connection) -> sqlite3.Connection:
    tables = files("harness.store").joinpath("schema.sql").read_text(encoding="utf-8")
    database.executescript(f"BEGIN; {tables} PRAGMA user_version = {FORMAT}; COMMIT;")
    return database


def open_existing(folder: Path) -> sqlite3.Connection:
    path = folder / FILE_NAME
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises for a name that is too long
        raise BadInput.at(
            shown(folder), "there is no {file} here. Name a run's folder, or a plan.", FILE_NAME
        )
    try:
        database = _connect(path)
        (version,) = database.execute("PRAGMA user_version").fetchone()
    except sqlite3.DatabaseError as error:
        raise explained(error, path) from None
    if 0 < version <= FORMAT:
        return database
    database.close()
    newer = msg(
        "it has format {version}, newer than this version's {format}. Upgrade prompt-harness.",
        version,
        FORMAT,
    )
    raise BadInput.at(
        shown(path), newer if version else msg("this is not a run's database. {advice}", _RESTORE)
    )


def explained(error: Exception, path: Path) -> HarnessError:
    """The cause, for a fault in reading or writing the file."""
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return RunStopped(
            msg("{path} is locked by another program, such as a database viewer. Close that.", shown(path))
        )
    if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return RunStopped(
            msg("{name} cannot be written: {problem}. Make room on the disk.", path.name, error)
        )
    if name.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM")):
        return RunStopped(
            msg("{path} cannot be written: {problem}. Check its folder's permissions.", shown(path), error)
        )
    return BadInput.at(
        shown(path), "it cannot be opened: {problem}. {advice}", shorten(str(error), 80), _RESTORE
    )


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(path, SECONDS_FOR_A_LOCK, isolation_level=None, check_same_thread=False)


@contextmanager
def journalling(database: sqlite3.Connection) -> Iterator[None]:
    """A write-ahead log makes each commit cheap and safe from a kill. Afterwards it is one file again."""
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("PRAGMA synchronous = NORMAL")
    try:
        yield
    finally:
        fold_log(database)


def fold_log(database: sqlite3.Connection) -> None:
    """With a reader or a full disk, the log stays, and is read as well."""
    with suppress(sqlite3.OperationalError):
        database.execute("PRAGMA journal_mode = DELETE")


@contextmanager
def sole_writer(folder: Path, patience: float = 0.2) -> Iterator[None]:
    """It waits a moment, as `is_being_written` holds the lock for one."""
    lock = FileLock(folder / LOCK_NAME, timeout=patience)
    try:
        lock.acquire()
    except Timeout:
        raise BadInput.at(shown(folder), "another process is writing this run. Wait until it ends.") from None
    except OSError as error:
        raise BadInput.at(shown(folder), "this folder cannot be written: {cause}.", error.strerror) from None
    try:
        for left_by_a_kill in (path for pattern in _DRAFTS for path in folder.glob(pattern)):
            with suppress(OSError):
                shutil.rmtree(left_by_a_kill) if left_by_a_kill.is_dir() else left_by_a_kill.unlink()
        yield
    finally:
        lock.release()


def is_being_written(folder: Path) -> bool:
    try:
        with FileLock(folder / LOCK_NAME, blocking=False):
            return False
    except OSError as error:
        return isinstance(error, Timeout)
