"""Writes a run's reports from its store."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from harness.analysis.comparison import Comparison
from harness.analysis.explanation.asking import explain_failures, kept_explanations
from harness.analysis.measuring.record import evaluator_record
from harness.api.arguments import Overrides, PathLike, sound_plan
from harness.core.errors import BadInput, Fault, Faults, RunStopped
from harness.core.result import Result
from harness.core.run_facts import RunFacts
from harness.plan.files import shown
from harness.plan.load import load_plan
from harness.plan.plan import Plan
from harness.report.dossier import dossier_of
from harness.report.extras import Extras
from harness.report.model import Report
from harness.report.stored import stored_summaries
from harness.report.summary import Summary
from harness.report.words import load_words
from harness.report.write import Reports
from harness.run.rescoring import rescoring_plans
from harness.store.database import sole_writer
from harness.store.folders import locate
from harness.store.results import Results, stored_plan
from harness.store.store import Store
from harness.store.usage import facts_with_usage

if TYPE_CHECKING:
    import pandas as pd

_RUNS_IN_A_TREND = 12
_OWN_TEMPLATE = Path("prompt_templates/report.md")


@dataclass(frozen=True, repr=False)
class Run:
    _report: Report
    warnings: tuple[Fault, ...] = ()
    comparison: Comparison | None = None
    """With the baseline, if one was given."""

    @property
    def folder(self) -> Path:
        return self._report.folder

    @property
    def summary(self) -> Summary:
        """What summary.json holds."""
        return self._report.summary

    @property
    def exit_code(self) -> int:
        return max(self.summary.exit_code, self.comparison.exit_code if self.comparison else 0)

    def results(self) -> "pd.DataFrame":
        """A row for each line of results.jsonl."""
        import pandas as pd

        with (self.folder / "results.jsonl").open(encoding="utf-8") as lines:
            return pd.DataFrame(map(json.loads, lines))

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"<Run {shown(self.folder)}: {self.summary.outcome}. {self._report.headline}>"


def report(
    run: PathLike, *, plan: PathLike | None = None, overrides: Overrides = None, explain: bool = False
) -> Run:
    """Writes the reports again; with `plan`, under its metrics, targets and Checks.

    Calls nothing, unless the assistant is to `explain` the failed rows, which is paid for once.
    """
    folder, faults = locate(Path(run)), Faults()
    with Store.open(folder) as store, sole_writer(folder):
        own, under = stored_plan(store), None
        if plan is not None or overrides:
            given = (
                sound_plan(plan, overrides)
                if plan
                else load_plan(own.source.overridden(overrides or {}), faults)
            )
            own, under = rescoring_plans(store, own, given, faults)
        if explain:
            _explain(store, under or own, Results(store, own, under), faults)
        return Run(written(store, store.facts, own, under), tuple(faults.warnings))


def _explain(store: Store, plan: Plan, results: Results, faults: Faults) -> None:
    dossier = dossier_of(plan, store.facts, results)
    if dossier.rows:
        explain_failures(store, plan, results, dossier, asking=_as_it_is_today(plan))
    else:
        faults.warn("--explain", load_words(plan.language)("note.nothing_to_explain"))


def _as_it_is_today(plan: Plan) -> Plan:
    """The assistant took no part in the run, so its model can be added or changed afterwards."""
    try:
        return sound_plan(plan.source.path, plan.source.overrides)
    except BadInput:  # the plan may have moved, or be in the middle of an edit
        return plan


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
