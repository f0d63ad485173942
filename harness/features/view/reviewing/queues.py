"""A run's queues, worked out once. Labels change with each keystroke, so they are never held here."""

import contextvars
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import NamedTuple

from harness.core.result import Result
from harness.features.calibrate.calibration import RunVerdicts
from harness.features.calibrate.queues import Doubt, doubts, judged_cases, lots
from harness.features.calibrate.reviews import answer_hash
from harness.features.view.catalogue import Run, key_of
from harness.features.view.index_cache import LARGE
from harness.plan.plan import Plan
from harness.scoring.ground_truth import LabelReadings
from harness.store.results import Results, shapes_of
from harness.store.store import Store
from harness.verdicts.judgement import levels_of


class Entry(NamedTuple):
    """A row in a queue."""

    id: str
    repeat: int
    answer_hash: str
    names: tuple[str, ...]
    """Of what was judged on it, which is what a person is asked."""
    doubt: Doubt | None = None

    @classmethod
    def of(cls, result: Result, plan: Plan, doubt: Doubt | None = None) -> "Entry":
        names = tuple(levels_of(result.verdict, plan.prompt.scales))
        return cls(result.case.id, result.repeat, answer_hash(result), names, doubt)


class _Held:
    def __init__(self) -> None:
        self.drawing, self.scanning = threading.Lock(), threading.Lock()
        self.readings: LabelReadings | None = None
        self.lots: list[int] | None = None
        """The positions that are yet to be drawn."""
        self.drawn: list[Entry] = []
        self.scanned: tuple[RunVerdicts, list[Entry]] | None = None
        self.scanner: threading.Thread | None = None
        self.rows_scanned = 0


@lru_cache(maxsize=8)
def _held(state: str) -> _Held:
    return _Held()


class Queues:
    def __init__(self, run: Run, store: Store) -> None:
        self._run, self.store, self.plan = run, store, run.plan
        self._held = held = _held(key_of(run.results_state))
        if held.readings is None:
            held.readings = shapes_of(store, self.plan).readings
        self.results = Results(store, self.plan, readings=held.readings)

    def result(self, case_id: str, repeat: int = 0) -> Result | None:
        stored = self.store.case(case_id)
        rows = self.results.of(stored) if stored else []
        return rows[repeat] if 0 <= repeat < len(rows) else None

    def drawn(self, size: int) -> list[Entry]:
        """The top of the random queue. Only that much of the run is read."""
        held = self._held
        with held.drawing:
            if held.lots is None:
                held.lots = lots(self.store)[::-1]
            while held.lots and len(held.drawn) < size:
                cases = judged_cases(self.store, self.results, self.plan.prompt.scales, held.lots[-1:])
                held.drawn += [Entry.of(judged[0], self.plan) for judged in cases]
                held.lots.pop()
            return held.drawn[:size]

    @property
    def verdicts(self) -> RunVerdicts:
        return self._scanned()[0]

    @property
    def doubtful(self) -> list[Entry]:
        """The splits first, and the widest first."""
        return self._scanned()[1]

    def rows_so_far(self) -> int | None:
        """Of a large run's scan, which this begins. None once it is over, and where it is short."""
        held = self._held
        if held.scanned or len(self.results) <= LARGE:
            return None
        with held.drawing:
            if not held.scanner:
                work = (_scan, self._run)
                held.scanner = threading.Thread(target=contextvars.copy_context().run, args=work, daemon=True)
                held.scanner.start()
                return 0
        return held.rows_scanned if held.scanner.is_alive() else None

    def _scanned(self) -> tuple[RunVerdicts, list[Entry]]:
        with self._held.scanning:
            if self._held.scanned is None:
                verdicts, entries = RunVerdicts(self.plan), list[Entry]()
                for stored in self.store.cases():
                    for result in (repeats := self.results.of(stored)):
                        verdicts.add(result)
                    self._held.rows_scanned += len(repeats)
                    entries += [Entry.of(row, self.plan, doubt) for row, doubt in doubts(repeats, self.plan)]
                entries.sort(key=lambda entry: entry.doubt.rank if entry.doubt else (), reverse=True)
                self._held.scanned = verdicts, entries
            return self._held.scanned


@contextmanager
def queues_of(run: Run, *, to_write: bool = False) -> Iterator[Queues]:
    with Store.open(run.folder) if to_write else run.opened() as store:
        yield Queues(run, store)


def _scan(run: Run) -> None:
    with suppress(Exception), queues_of(run) as queues:  # a fault comes again for whoever asks next
        queues.verdicts  # noqa: B018
