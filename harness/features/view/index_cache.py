"""Indexes are made once, in a thread, and kept in the user's cache, which no run's folder can spoil."""

import contextvars
import os
import sqlite3
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import harness
from harness.core.errors import HarnessError
from harness.core.language import msg
from harness.features.view.catalogue import Run, key_of
from harness.features.view.index import Index, IndexWriter
from harness.models.embedded.source import cache_folder
from harness.report.files import draft_of
from harness.report.render.page import Page

MOST_BYTES = 2 * 1024**3
MOST_DAYS = 14
_REVISIONS_KEPT = 3
"""A page that is open goes on reading its own."""
LARGE = 5_000
_SECONDS_TO_WAIT = 0.4
_SECONDS_OF_A_FAULT = 20


@dataclass(frozen=True)
class Recipe:
    """How a page is made from some runs."""

    kind: str
    runs: Sequence[Run]
    fill: Callable[[IndexWriter], Page]
    main: int = -1
    """The side that a row is listed under."""
    also_from: object = None
    """Whatever else its figures depend on."""

    @property
    def rows(self) -> int:
        return max(run.stored.facts.cases * run.plan.settings.repeats for run in self.runs)


@dataclass
class Making:
    writer: IndexWriter | None = None
    fault: Exception | None = None
    ended: float = 0
    is_done: threading.Event = field(default_factory=threading.Event)


@dataclass(frozen=True)
class Found:
    name: str | None
    """Of the index. None while there is none."""
    making: Making | None
    """Where both are given, the index has the same rows, and labels or notes that have changed since."""


class IndexCache:
    def __init__(self) -> None:
        self._lock, self._one_large = threading.Lock(), threading.Lock()
        self._making: dict[str, Making] = {}
        self._given: dict[str, Path] = {}

    def find(self, recipe: Recipe) -> Found:
        """It begins what is missing, and waits a moment for it, which is enough for most runs."""
        subject = key_of((self._code, recipe.kind, *(run.results_state for run in recipe.runs)))
        revision = key_of((recipe.also_from, *(run.state for run in recipe.runs)))
        path = self._folder / f"{subject}-{revision}.db"
        if (making := self._begun(subject, path, recipe)) and recipe.rows <= LARGE:
            making.is_done.wait(_SECONDS_TO_WAIT)
        if _is_whole(path):
            return Found(self._give(path), None)
        making = making or self._making[subject]
        if making.fault:
            raise making.fault
        earlier = next(filter(_is_whole, _newest_first(self._folder, f"{subject}-*.db")), None)
        return Found(self._give(earlier) if earlier else None, making)

    def path_of(self, name: str) -> Path | None:
        path = self._given.get(name)
        return path if path and path.exists() else None

    def _give(self, path: Path) -> str:
        with suppress(OSError):
            path.touch()
        self._given[path.stem] = path
        return path.stem

    def _begun(self, subject: str, path: Path, recipe: Recipe) -> Making | None:
        with self._lock:
            last = self._making.get(subject)
            is_due = not last or (
                last.is_done.is_set() and not (last.fault and time.time() - last.ended < _SECONDS_OF_A_FAULT)
            )
            if not is_due or _is_whole(path):
                return None
            making = self._making[subject] = Making()
        work = (self._make, subject, path, recipe, making)
        threading.Thread(target=contextvars.copy_context().run, args=work, daemon=True).start()
        return making

    def _make(self, subject: str, path: Path, recipe: Recipe, making: Making) -> None:
        try:
            with self._one_large if recipe.rows > LARGE else nullcontext(), draft_of(path) as draft:
                with closing(IndexWriter(draft, recipe.main)) as making.writer:
                    making.writer.finish(recipe.fill(making.writer))
                draft.replace(path)
            self._tidy(subject, path)
        except (OSError, sqlite3.Error) as error:
            making.fault = _unkept(self._folder, error)
        except Exception as error:  # it is raised again for whoever asks for the page
            making.fault = error
        making.writer, making.ended = None, time.time()
        making.is_done.set()

    def _tidy(self, subject: str, kept: Path) -> None:
        room, now = MOST_BYTES, time.time()
        superseded = _newest_first(self._folder, f"{subject}-*.db")[_REVISIONS_KEPT:]
        for path in _newest_first(self._folder, "*"):
            with suppress(OSError):
                found, is_draft = path.stat(), path.suffix != ".db"
                is_old = now - found.st_mtime > (1 if is_draft else MOST_DAYS) * 86_400
                if path != kept and (is_old or path in superseded or (found.st_size > room and not is_draft)):
                    path.unlink()
                else:
                    room -= found.st_size

    @property
    def _folder(self) -> Path:
        """It holds the runs' text, so only its owner may read it."""
        with suppress(OSError, RuntimeError):  # the second is for a user without a home
            (folder := cache_folder() / "views").mkdir(mode=0o700, parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
        return Path(self._temporary.name)

    @cached_property
    def _temporary(self) -> "tempfile.TemporaryDirectory[str]":
        return tempfile.TemporaryDirectory(prefix="harness-view-", ignore_cleanup_errors=True)

    @cached_property
    def _code(self) -> str:
        """A version's number would miss an edit in a clone."""
        files = (file for file in Path(harness.__file__).parent.rglob("*.*") if file.suffix != ".pyc")
        return key_of(sorted((str(file), file.stat().st_mtime_ns) for file in files))


def _unkept(folder: Path, error: Exception) -> HarnessError:
    cause = getattr(error, "strerror", None) or error
    return HarnessError(
        msg("the page cannot be kept in {folder}: {cause}. Make room, or set HARNESS_CACHE.", folder, cause)
    )


def _is_whole(path: Path) -> bool:
    """A power cut may have left half of one."""
    with suppress(sqlite3.Error, TypeError):
        if path.exists():
            with Index.open(path) as index:
                return bool(index.body())
    return False


def _newest_first(folder: Path, pattern: str) -> list[Path]:
    times = {}
    for path in folder.glob(pattern):
        with suppress(OSError):
            times[path] = path.stat().st_mtime_ns
    return sorted(times, key=times.__getitem__, reverse=True)
