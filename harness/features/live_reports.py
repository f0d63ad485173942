"""Works on a new run's reports as its rows finish, so that little is left for its end."""

import asyncio
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from harness.core.result import Result
from harness.features.reporting import SECTIONS, reporter_of, told_plainly, written
from harness.models.prices import load_prices
from harness.run.caller import until_idle
from harness.run.runner import Job
from harness.scoring.ground_truth import given_in
from harness.store.database import fold_log
from harness.store.results import shapes_by_cases, shapes_of, stored_plan
from harness.store.store import RunFacts, Store

if TYPE_CHECKING:
    from harness.report.section import Report
    from harness.report.write import Reporter

ROWS_FOR_A_PROCESS = 3000
"""For fewer, a second process costs more to start than it saves."""
_WAVES_BEHIND = 4
_SECONDS_FOR_FIRST_CALLS = 0.05
_SECONDS_BETWEEN_LOOKS = 0.05
_SECONDS_BETWEEN_COUNTS = 0.2


def reports_in_progress(job: Job, *, follows: bool) -> "ReportsInProgress":
    """One that does not follow still loads what the end of the run will need."""
    is_large = job.store.facts.cases * job.plan.settings.repeats >= ROWS_FOR_A_PROCESS
    kind = _InSecondProcess if follows and is_large and (os.cpu_count() or 1) > 1 else _OnRunsLoop
    return kind(job, follows)


class ReportsInProgress:
    """A fault in them is no reason to stop paid work: `report` starts afresh, and meets it there."""

    _needed_later: tuple[str, ...] = ("harness.features.compare.comparison", "harness.report.render.terminal")

    def __init__(self, job: Job, follows: bool) -> None:
        self._store, self._plan, self._roles = job.store, job.plan, job.roles
        # On the run's own loop, slow imports would count toward the latency of the calls in flight.
        self._loading = threading.Thread(target=self._load, name="harness-reports", daemon=True)
        self._is_following = follows
        self._shapes = shapes_by_cases(job.store, job.plan)
        """As the rows are scored while the run goes on. The answers may yet overturn them."""
        self._is_in_doubt = False
        self._waiting: dict[int, Result | None] = {}
        """Finished rows, until those before them are. None for one that is left to the store."""

    def take(self, index: int, result: Result) -> None:
        if self._is_following:
            self._is_in_doubt |= self._shapes.could_follow(given_in(result.answer, result.verdict))
            self._hold(index, result)

    async def work(self) -> None:
        await asyncio.sleep(_SECONDS_FOR_FIRST_CALLS)
        self._loading.start()
        await self._follow()

    def report(self, facts: RunFacts) -> "Report":
        if self._loading.is_alive():
            self._loading.join()
        is_overturned = (
            self._is_in_doubt and shapes_of(self._store, self._plan).readings != self._shapes.readings
        )
        is_whole = self._is_following and not (facts.stopped or is_overturned)
        self._is_following = False  # a loop that was cut short may yet finish a row
        return self._end(facts if is_whole else None) or written(self._store, facts, self._plan)

    def _load(self) -> None:
        for role in self._roles:
            load_prices(self._plan.connection(role))
        for name in self._needed_later:
            resolve_name(name)

    def _hold(self, index: int, result: Result) -> None:
        self._waiting[index] = None

    async def _follow(self) -> None:
        raise NotImplementedError

    def _end(self, facts: RunFacts | None) -> "Report | None":
        """Without facts, what was begun is abandoned."""
        raise NotImplementedError


class _OnRunsLoop(ReportsInProgress):
    """Takes a row whenever the loop is idle."""

    _needed_later = (
        *SECTIONS,
        *ReportsInProgress._needed_later,
        *("harness.report.write", "harness.features.patterns.significance", "xlsxwriter"),
    )
    _reporter: "Reporter | None" = None

    def _load(self) -> None:
        super()._load()
        from harness.report.render.page import page_template

        page_template()

    def _hold(self, index: int, result: Result) -> None:
        waves_behind = len(self._waiting) / self._plan.settings.concurrency
        self._waiting[index] = result if waves_behind < 2 * _WAVES_BEHIND else None
        if waves_behind >= _WAVES_BEHIND and self._step():  # the loop may never be idle
            self._step()

    async def _follow(self) -> None:
        while self._is_following:
            await until_idle()
            if not self._step():
                await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)

    def _step(self) -> bool:
        """Passes on the next row, if it is finished."""
        if not self._is_following or self._loading.ident is None or self._loading.is_alive():
            return False
        try:
            reporter = self._reporter = self._reporter or reporter_of(
                self._store, self._plan, readings=self._shapes.readings
            )
            if is_due := reporter.rows_taken in self._waiting:
                reporter.take_a_row(self._waiting.pop(reporter.rows_taken))
        except Exception:
            self._is_following = False
            return False
        return is_due

    def _end(self, facts: RunFacts | None) -> "Report | None":
        if self._reporter and facts:
            with told_plainly(self._store):
                return self._reporter.finish(facts, self._waiting)
        if self._reporter:
            self._reporter.abandon()
        return None


class _InSecondProcess(ReportsInProgress):
    """It is told how many rows are finished, and reads them from the store. Last it is told the facts."""

    _process: "subprocess.Popen[bytes] | None" = None

    async def _follow(self) -> None:
        command = [sys.executable, "-P", "-m", __name__, str(self._store.folder)]
        with suppress(OSError):
            self._process = subprocess.Popen(
                command, 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
            finished = 0
            while self._process.stdin:
                await asyncio.sleep(_SECONDS_BETWEEN_COUNTS)
                before = finished
                while finished in self._waiting:
                    del self._waiting[finished]
                    finished += 1
                if finished > before:
                    self._process.stdin.write(pickle.dumps(finished))

    def _end(self, facts: RunFacts | None) -> "Report | None":
        if not self._process:
            return None
        with self._process:
            try:
                told = self._process.communicate(pickle.dumps(facts))[0] if facts else b""
            finally:
                self._process.kill()
        fold_log(self._store.connection)
        if not told:
            return None
        from harness.report.section import Report

        summary, workbook, blocks = pickle.loads(told)
        return Report(summary, self._plan, (), workbook=workbook, drawn=blocks)


def _write_beside_the_run(folder: Path) -> bytes:
    from harness.report.blocks import TERMINAL

    with Store.open(folder) as store:
        plan = stored_plan(store)
        reporter = reporter_of(store, plan, readings=shapes_by_cases(store, plan).readings)
        while isinstance(told := pickle.load(sys.stdin.buffer), int):
            while reporter.rows_taken < told:
                reporter.take_a_row(None)
        report = reporter.finish(told, {})
        return pickle.dumps((report.summary, report.workbook, report.blocks(TERMINAL)))


if __name__ == "__main__":
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")  # as in the command
    sys.stdout.buffer.write(_write_beside_the_run(Path(sys.argv[1])))
    sys.stdout.flush()
    os._exit(0)  # the run waits for this process, which has nothing to put away
