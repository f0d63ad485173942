"""Works on a new run's reports while it waits for replies, so that little is left for its end."""

import threading
from typing import TYPE_CHECKING

from harness.core.run_facts import RunFacts
from harness.plan.plan import Plan
from harness.store.store import Store

if TYPE_CHECKING:
    from harness.api.reporting import Reporter
    from harness.report.model import Report


class Follower:
    def __init__(self, store: Store, plan: Plan) -> None:
        self._store, self._plan = store, plan
        # On the run's own loop, slow imports would count toward the latency of the calls in flight.
        self._loading = threading.Thread(target=self._load, name="harness-reports", daemon=True)
        self._reporter: Reporter | None = None
        self._has_failed = False

    def step(self, finished_cases: int) -> bool:
        """Takes one row at most. False if there was none to take."""
        if self._loading.ident is None:
            self._loading.start()
        if self._loading.is_alive() or self._has_failed:
            return False
        try:
            self._reporter = self._reporter or self._new_reporter()
            if is_behind := self._reporter.rows_taken < finished_cases * self._plan.settings.repeats:
                self._reporter.take_a_row()
        except Exception:  # no reason to stop paid work: `report` starts afresh, and meets the fault there
            self._has_failed = True
            return False
        return is_behind

    def report(self, facts: RunFacts) -> "Report":
        if self._loading.is_alive():
            self._loading.join()
        from harness.api.reporting import written

        if self._reporter and not self._has_failed and not facts.stopped:
            return self._reporter.finish(facts)
        return written(self._store, facts, self._plan)

    def _load(self) -> None:
        from harness.api import reporting  # noqa: F401
        from harness.report.write import get_ready

        get_ready(self._plan)

    def _new_reporter(self) -> "Reporter":
        from harness.api.reporting import Reporter

        return Reporter(self._store, self._plan)
