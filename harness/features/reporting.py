"""The sections of a run's report, and the writing of it: afterwards, or while the run goes on."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from harness.core.errors import RunStopped
from harness.core.result import Result
from harness.core.text import shown
from harness.models.prices import load_prices
from harness.plan.plan import Plan
from harness.run.caller import until_idle
from harness.run.runner import Job
from harness.scoring.ground_truth import LabelReadings, given_in
from harness.store.results import shapes_by_cases, shapes_of
from harness.store.store import RunFacts, Store

if TYPE_CHECKING:
    from harness.report.section import Report, Section
    from harness.report.write import Reporter

# Within a part of the report, sections stand in this order. They are named and not imported,
# so that a run makes its first calls before it loads them.
SECTIONS = (
    "harness.report.sections.overview:Opening",
    "harness.report.sections.overview:Goal",
    "harness.report.sections.overview:Execution",
    "harness.report.sections.overview:ReusedAnswers",
    "harness.report.sections.overview:KnownFailureCases",
    "harness.report.sections.overview:UnconfirmedLabels",
    "harness.report.sections.problems:CaseFaults",
    "harness.report.sections.metrics:Metrics",
    "harness.features.calibrate.reliability:Reliability",
    "harness.report.sections.judging:Judges",
    "harness.report.sections.overview:Caveats",
    "harness.report.sections.problems:ErrorCodes",
    "harness.features.patterns.section:Patterns",
    "harness.report.sections.problems:WordCounts",
    "harness.report.sections.judging:FailedItems",
    "harness.report.sections.problems:WorstRows",
    "harness.report.sections.problems:UnmeasuredRows",
    "harness.features.explain.section:Explained",
    "harness.report.sections.breakdowns:Tags",
    "harness.report.sections.breakdowns:Confusions",
    "harness.report.sections.breakdowns:Distributions",
    "harness.report.sections.problems:UnreadableReplies",
    "harness.report.sections.overview:Origin",
    "harness.report.sections.overview:Files",
)

_NEEDED_LATER = (
    "harness.report.write",
    "harness.features.compare.comparison",
    "harness.report.render.terminal",
    "harness.features.patterns.significance",
    "xlsxwriter",
)
_WAVES_BEHIND = 4
_SECONDS_FOR_FIRST_CALLS = 0.05
_SECONDS_BETWEEN_LOOKS = 0.05


def sections(plan: Plan, store: Store | None = None) -> list["Section"]:
    return [resolve_name(name)(plan, store) for name in SECTIONS]


def written(store: Store, facts: RunFacts, own: Plan, under: Plan | None = None) -> "Report":
    with _told_plainly(store):
        return _reporter(store, own, under).finish(facts, {})


def _reporter(
    store: Store, own: Plan, under: Plan | None = None, readings: LabelReadings | None = None
) -> "Reporter":
    from harness.report.write import Reporter

    return Reporter(store, sections(under or own, store), own, under, readings)


@contextmanager
def _told_plainly(store: Store) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RunStopped(
            f"the reports cannot be written: {error.strerror}. What was answered is kept. "
            f"Put that right, then: harness resume {shown(store.folder)}"
        ) from None


class ReportsInProgress:
    """Works on a new run's reports as its rows finish, so that little is left for its end."""

    def __init__(self, job: Job, *, follows: bool) -> None:
        """One that does not follow still loads what the end of the run will need."""
        self._store, self._plan, self._roles = job.store, job.plan, job.roles
        # On the run's own loop, slow imports would count toward the latency of the calls in flight.
        self._loading = threading.Thread(target=self._load, name="harness-reports", daemon=True)
        self._reporter: Reporter | None = None
        self._is_following = follows
        self._shapes = shapes_by_cases(job.store, job.plan)
        """As the rows are scored while the run goes on. The answers may yet overturn them."""
        self._is_in_doubt = False
        self._waiting: dict[int, Result | None] = {}
        """Finished rows, until those before them are. None for one that is left to the store."""

    def take(self, index: int, result: Result) -> None:
        if not self._is_following:
            return
        self._is_in_doubt |= self._shapes.could_follow(given_in(result.answer, result.verdict))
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
            reporter = self._reporter = self._reporter or _reporter(
                self._store, self._plan, readings=self._shapes.readings
            )
            if is_due := reporter.rows_taken in self._waiting:
                reporter.take_a_row(self._waiting.pop(reporter.rows_taken))
        except Exception:  # no reason to stop paid work: `report` starts afresh, and meets the fault there
            self._is_following = False
            return False
        return is_due

    def report(self, facts: RunFacts) -> "Report":
        if self._loading.is_alive():
            self._loading.join()
        is_overturned = (
            self._is_in_doubt and shapes_of(self._store, self._plan).readings != self._shapes.readings
        )
        if self._reporter and self._is_following and not (facts.stopped or is_overturned):
            with _told_plainly(self._store):
                return self._reporter.finish(facts, self._waiting)
        if self._reporter:
            self._is_following = False  # a loop that was cut short may yet finish a row
            self._reporter.abandon()
        return written(self._store, facts, self._plan)

    def _load(self) -> None:
        for role in self._roles:
            load_prices(self._plan.connection(role))
        for name in (*SECTIONS, *_NEEDED_LATER):
            resolve_name(name)
        from harness.report.render.page import page_template

        page_template()
