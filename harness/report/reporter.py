"""Writes a run's reports from its store."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from harness.core.errors import RunStopped
from harness.core.result import Result
from harness.core.text import shown
from harness.features.calibrate.reliability import evaluator_record
from harness.features.explain.explain import kept_explanations
from harness.plan.plan import Plan
from harness.report.extras import Extras
from harness.report.model import Report
from harness.report.summary import stored_summaries
from harness.report.write import Reports
from harness.store.results import Results
from harness.store.store import RunFacts, Store
from harness.store.usage import facts_with_usage

_RUNS_IN_A_TREND = 12


_OWN_TEMPLATE = Path("prompt_templates/report.md")


def written(store: Store, facts: RunFacts, own: Plan, under: Plan | None = None) -> Report:
    with _told_plainly(store):
        return Reporter(store, own, under).finish(facts, {})


class Reporter:
    """Takes a run's rows in order, some of them while the run goes on. One not at hand is in the store."""

    def __init__(self, store: Store, own: Plan, under: Plan | None = None) -> None:
        plan, started = under or own, store.facts.started
        extras = Extras(
            earlier=lambda: [
                s for s in stored_summaries(own.name)[-_RUNS_IN_A_TREND:] if s.started < started
            ],
            template=_OWN_TEMPLATE if os.path.lexists(_OWN_TEMPLATE) else None,
            image=store.image,
            evaluator=evaluator_record(store, plan),
            explanations=kept_explanations(store),
        )
        self._store, self._results = store, Results(store, own, under)
        self._reports = Reports(store.folder.absolute(), plan, extras)
        self.rows_taken = 0

    def take_a_row(self, at_hand: Result | None) -> None:
        self._reports.add(at_hand or self._results.at(self.rows_taken))
        self.rows_taken += 1

    def finish(self, facts: RunFacts, at_hand: Mapping[int, Result | None]) -> Report:
        indexes = range(self.rows_taken, len(self._results))
        rest = (at_hand.get(index) or self._results.at(index) for index in indexes)
        with _told_plainly(self._store):
            return self._reports.finish(rest, facts_with_usage(self._store, facts))

    def abandon(self) -> None:
        self._reports.abandon()


@contextmanager
def _told_plainly(store: Store) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RunStopped(
            f"the reports cannot be written: {error.strerror}. What was answered is kept. "
            f"Put that right, then: harness resume {shown(store.folder)}"
        ) from None
