"""Works on a new run's reports as its rows finish, so that little is left for its end."""

import asyncio
import threading
from typing import TYPE_CHECKING

from harness.core.result import Result
from harness.models.prices import load_prices
from harness.run.caller import until_idle
from harness.run.runner import Job
from harness.store.store import RunFacts

if TYPE_CHECKING:
    from harness.report.model import Report
    from harness.report.reporter import Reporter

_WAVES_BEHIND = 4
_SECONDS_FOR_FIRST_CALLS = 0.05
_SECONDS_BETWEEN_LOOKS = 0.05


class ReportsInProgress:
    def __init__(self, job: Job, *, follows: bool) -> None:
        """One that does not follow still loads what the end of the run will need."""
        self._store, self._plan, self._roles = job.store, job.plan, job.roles
        # On the run's own loop, slow imports would count toward the latency of the calls in flight.
        self._loading = threading.Thread(target=self._load, name="harness-reports", daemon=True)
        self._reporter: Reporter | None = None
        self._is_following = follows
        self._waiting: dict[int, Result | None] = {}
        """Finished rows, until those before them are. None for one that is left to the store."""

    def take(self, index: int, result: Result) -> None:
        if not self._is_following:
            return
        waves_behind = len(self._waiting) / self._plan.settings.concurrency
        self._waiting[index] = result if waves_behind < 2 * _WAVES_BEHIND else None
        if waves_behind >= _WAVES_BEHIND and self._step():  # the loop may never be idle
            self._step()

    async def work(self) -> None:
        await asyncio.sleep(_SECONDS_FOR_FIRST_CALLS)
        self._loading.start()
        while self._is_following:
            await until_idle()
            if not self._step():
                await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)

    def _step(self) -> bool:
        """Passes on the next row, if it is finished."""
        if not self._is_following or self._loading.ident is None or self._loading.is_alive():
            return False
        try:
            reporter = self._reporter = self._reporter or self._new_reporter()
            if is_due := reporter.rows_taken in self._waiting:
                reporter.take_a_row(self._waiting.pop(reporter.rows_taken))
        except Exception:  # no reason to stop paid work: `report` starts afresh, and meets the fault there
            self._is_following = False
            return False
        return is_due

    def report(self, facts: RunFacts) -> "Report":
        if self._loading.is_alive():
            self._loading.join()
        from harness.report.reporter import written

        if self._reporter and self._is_following and not facts.stopped:
            return self._reporter.finish(facts, self._waiting)
        if self._reporter:
            self._is_following = False  # a loop that was cut short may yet finish a row
            self._reporter.abandon()
        return written(self._store, facts, self._plan)

    def _load(self) -> None:
        for role in self._roles:
            load_prices(self._plan.connection(role))
        from harness.report import reporter  # noqa: F401
        from harness.report.write import get_ready

        get_ready(self._plan)

    def _new_reporter(self) -> "Reporter":
        from harness.report.reporter import Reporter

        return Reporter(self._store, self._plan)
