"""The workspace's runs, each under a key. No request ever names a path."""

import os
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import islice
from pathlib import Path

from harness.checks.engine import Stopped
from harness.core.errors import HarnessError
from harness.core.language import msg
from harness.core.text import digest, shown
from harness.plan.plan import Plan
from harness.report.summary import Summary, stored_summary
from harness.scoring.ground_truth import LabelReadings
from harness.store.database import FILE_NAME, LOCK_NAME, is_being_written
from harness.store.experiments import FILE_NAME as EXPERIMENT
from harness.store.experiments import holds_experiment
from harness.store.results import Results, shapes_by_cases, shapes_of, stored_plan
from harness.store.runs import REPORTS, UNENDED, StoredRun, age, run_folders
from harness.store.store import Store

_FILES = (FILE_NAME, f"{FILE_NAME}-wal", "summary.json")
_ONE_LOOK = threading.Lock()
_DEEPEST, _MOST_ENTRIES, _MOST_IN_A_FOLDER = 4, 10_000, 1_000
_NOT_OURS = ("plans", "models.yaml", "pyvenv.cfg", ".git")
"""What marks another workspace, or an installation."""


def key_of(name: object) -> str:
    return digest(ascii(str(name)))


@dataclass(frozen=True)
class Run:
    """As it was while its files had that `state`."""

    stored: StoredRun
    state: tuple[tuple[int, int], ...]

    @property
    def folder(self) -> Path:
        return self.stored.folder

    @cached_property
    def key(self) -> str:
        return key_of(self.folder)

    @property
    def url(self) -> str:
        return f"/runs/{self.key}"

    @cached_property
    def plan_key(self) -> str:
        return key_of(self.stored.plan)

    @property
    def plan_url(self) -> str:
        return f"/plans/{self.plan_key}"

    @property
    def name(self) -> str:
        return self.stored.facts.variant or self.folder.name

    @property
    def started(self) -> datetime:
        return self.stored.facts.started

    @cached_property
    def experiment(self) -> Path | None:
        """Its folder."""
        return (
            self.folder.parent if self.stored.facts.variant and holds_experiment(self.folder.parent) else None
        )

    @cached_property
    def results_state(self) -> object:
        """It changes with the rows' results, and not with a label or a note."""
        with self.opened() as store:
            (last_call,) = store.connection.execute("SELECT max(sequence) FROM journal").fetchone()
            return str(self.folder.absolute()), last_call, store.facts, store.plan_source

    def results(self, store: Store) -> Results:
        return Results(store, self.plan, readings=self._readings)

    @cached_property
    def _readings(self) -> LabelReadings:
        with self.opened() as store:
            return (shapes_by_cases if self.is_running else shapes_of)(store, self.plan).readings

    @cached_property
    def plan(self) -> Plan:
        with Store.open(self.folder) as store:
            return stored_plan(store)

    @cached_property
    def summary(self) -> Summary | None:
        """None while it runs, and after a kill."""
        return stored_summary(self.stored)

    @property
    def is_running(self) -> bool:
        """Until its reports are written."""
        if self.summary and self.stored.facts.stopped != UNENDED:
            return False
        with _ONE_LOOK:  # to look is to hold the lock, which another look would take for a run
            return (self.folder / LOCK_NAME).is_file() and is_being_written(self.folder)

    @property
    def finished_its_checks(self) -> bool:
        """If so, computing them again cannot take long, even those that its dataset wrote."""
        if not self.summary or Stopped.code in self.summary.unmeasured:
            return False
        with suppress(HarnessError):  # the summary may have been written under another plan
            return self.summary.provenance.evaluator.prompt_hash == self.plan.prompt.hash
        return False

    @contextmanager
    def opened(self) -> Iterator[Store]:
        """For reading."""
        with Store.open(self.folder) as store:
            store.connection.execute("PRAGMA query_only = ON")
            yield store


@dataclass
class Catalogue:
    left_out: list[str] = field(default_factory=list)
    """Why, for each folder that the last scan could not take."""
    _known: dict[str, Run] = field(default_factory=dict)

    def runs(self) -> list[Run]:
        """Oldest first."""
        found, left_out = [], []
        for folder in (*run_folders(), *_folders_elsewhere()):
            try:
                found.append(self._at(folder))
            except HarnessError as error:
                left_out.append(str(error))
        self._known, self.left_out = {run.key: run for run in found}, left_out
        return sorted(found, key=lambda run: age(run.stored))

    def run(self, key: str) -> Run | None:
        if known := self._known.get(key):
            with suppress(HarnessError):
                self._known[key] = run = self._at(known.folder)
                return run
        return next((run for run in self.runs() if run.key == key), None)

    def of_plan(self, key: str) -> Sequence[Run]:
        return [run for run in self.runs() if run.plan_key == key]

    def _at(self, folder: Path) -> Run:
        files = [folder / name for name in _FILES]
        links = (path for path in (*files, folder.parent / EXPERIMENT) if path.is_symlink())
        if not all(map(is_inside, (folder, *links))):
            raise HarnessError(msg("{folder} is a link that leads out of the workspace.", shown(folder)))
        state = tuple(map(stamp, files))
        if (known := self._known.get(key_of(folder))) and known.state == state:
            return known
        with Store.open(folder) as store:
            return Run(StoredRun.of(store), state)


def _folders_elsewhere() -> Iterator[Path]:
    """The runs that `--out` put in the workspace. It may be a home folder, hence the limits."""
    waiting, room = deque([REPORTS.parent]), _MOST_ENTRIES
    while waiting and room > 0:
        folder = waiting.popleft()
        with suppress(OSError), os.scandir(folder) as listing:
            entries = list(islice(listing, _MOST_IN_A_FOLDER))
            names, room = {entry.name for entry in entries}, room - len(entries)
            if FILE_NAME in names and not names.isdisjoint((LOCK_NAME, "summary.json")):
                yield folder
            if not folder.parts or (len(folder.parts) < _DEEPEST and names.isdisjoint(_NOT_OURS)):
                inner = (folder / entry.name for entry in entries if entry.is_dir(follow_symlinks=False))
                waiting += sorted(
                    each
                    for each in inner
                    if each != REPORTS and not each.name.startswith((".", "__", "node_modules"))
                )


def is_inside(path: Path) -> bool:
    """Whether it lies in the workspace, wherever its links lead."""
    with suppress(ValueError):  # a stored path may hold a null byte
        return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(REPORTS.parent))
    return False


def stamp(path: Path) -> tuple[int, int]:
    try:
        found = path.stat()
    except OSError:
        return 0, 0
    return found.st_size, found.st_size and found.st_mtime_ns  # a reader may leave an empty log
