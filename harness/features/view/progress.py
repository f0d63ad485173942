"""How far a run has come. Each look scores only the rows whose journal has grown since the last."""

import threading
import time
from collections import Counter, deque
from collections.abc import Sequence
from typing import Literal, NamedTuple

from harness.core.result import Status
from harness.features.view.catalogue import Run
from harness.report.blocks import Tone
from harness.report.row import Row
from harness.report.sections.opening import STATUS_TONES
from harness.report.summary import Outcome, RowCounts
from harness.report.words import load_words

TONES_SO_FAR: dict[Outcome | Status | bool | None, Tone] = {**STATUS_TONES, "pending": "waiting"}
_LATEST_FAILURES = 5


class Progress(NamedTuple):
    done: int
    total: int
    stage: Literal["finished", "counted", "begun"]
    """What `done` counts. While finished rows are yet to be scored, it is those that are counted."""
    rows: RowCounts | None = None
    """None where they cannot be scored here."""
    failures: Sequence[Row] = ()
    """The latest first."""


def unscored(run: Run) -> Progress:
    query = "SELECT count(*) FROM (SELECT DISTINCT position, repeat FROM journal WHERE variant = '')"
    with run.opened() as store:
        (begun,) = store.connection.execute(query).fetchone()
    return Progress(begun, run.stored.facts.cases * run.plan.settings.repeats, "begun")


class Watch:
    def __init__(self) -> None:
        self._one_at_a_time = threading.Lock()
        self._sequence = self._reached = 0
        self._due: dict[int, None] = {}
        self._statuses: dict[int, Status] = {}
        self._failures: deque[Row] = deque(maxlen=_LATEST_FAILURES)

    def look(self, run: Run, seconds: float) -> Progress:
        plan, words = run.plan, load_words(run.plan.language)
        with self._one_at_a_time, run.opened() as store:
            results = run.results(store)
            query = "SELECT sequence, position, repeat FROM journal WHERE sequence > ? AND variant = ''"
            for sequence, position, repeat in store.connection.execute(query, (self._sequence,)):
                index = (position - 1) * plan.settings.repeats + repeat
                # A row that needs no call leaves no entry.
                self._due |= dict.fromkeys([*range(self._reached, index), index])
                self._sequence, self._reached = sequence, max(self._reached, index + 1)
            deadline = time.monotonic() + seconds
            for index in list(self._due):
                self._note(index, Row(results.at(index), plan, words))
                if time.monotonic() > deadline:
                    break
            counts = Counter(self._statuses.values())
            counts["pending"] += len(results) - len(self._statuses)
            rows = RowCounts.model_validate({"total": len(results), **counts})
            done, failures = rows.total - rows.pending, list(self._failures)
            return Progress(done, rows.total, "counted" if self._due else "finished", rows, failures)

    def _note(self, index: int, row: Row) -> None:
        status = row.result.status
        if status not in ("passed", "pending", self._statuses.get(index)):
            self._failures.appendleft(row)
        self._statuses[index] = status
        del self._due[index]
