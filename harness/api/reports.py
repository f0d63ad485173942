"""The verbs that report on stored runs."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.api.given import source_like
from harness.core.errors import BadInput, Fault, Faults
from harness.core.text import shown
from harness.features.compare.comparison import Comparison
from harness.features.explain.explain import explain_failures
from harness.features.explain.failures import failures_of
from harness.features.reporting import written
from harness.plan.load import Overrides, PathLike, load_plan, sound_plan
from harness.plan.plan import Plan
from harness.report.row import Row
from harness.report.section import Report
from harness.report.summary import Summary
from harness.report.words import load_words
from harness.run.stored_plans import rescoring_plans
from harness.store.database import sole_writer
from harness.store.results import Results, stored_plan
from harness.store.runs import STILL_RUNNING, UNENDED, experiment_named, facts_now, locate
from harness.store.store import Store

if TYPE_CHECKING:
    import pandas as pd

    from harness.features.experiments.leaderboard import Leaderboard


@dataclass(frozen=True, repr=False)
class Run:
    _report: Report
    warnings: tuple[Fault, ...] = ()
    comparison: Comparison | None = None
    """With the baseline, if one was given."""
    leaderboard: "Leaderboard | None" = None
    """Of a matrix. The summary and the results are then the leader's."""

    @property
    def folder(self) -> Path:
        return Path(self.leaderboard.folder) if self.leaderboard else self._report.folder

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

        with (self._report.folder / "results.jsonl").open(encoding="utf-8") as lines:
            return pd.DataFrame(map(json.loads, lines))

    def assert_passed(self) -> None:
        """Raises AssertionError, with what the command would print, unless its exit code would be 0."""
        __tracebackhide__ = True  # pytest then points at the caller
        if self.exit_code:
            from harness.api.display import failure_text

            raise AssertionError(failure_text(self._report, self.comparison, self.leaderboard))

    def _repr_html_(self) -> str:
        from harness.api.display import notebook_html

        return notebook_html(self._report, self.comparison, self.leaderboard)

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"<Run {shown(self.folder)}: {self.summary.outcome}. {self._report.headline}>"


def report(
    run: PathLike, *, plan: PathLike | None = None, overrides: Overrides = None, explain: bool = False
) -> Run:
    """Writes the reports again; with `plan`, under its metrics, targets and Checks.

    A run that is going is reported as far as it has come. Calls nothing, unless the assistant is to
    `explain` the failed rows, which is paid for once, or the Checks of `plan` need results of its functions
    or its embedder that the run lacks.
    """
    folder, faults = locate(Path(run)), Faults()
    if experiment := experiment_named(Path(run), folder):
        from harness.api.experiments import report_experiment

        return report_experiment(experiment, plan, overrides, explain)
    with Store.open(folder) as store:
        own, under = stored_plan(store), None
        if plan is not None or overrides:
            source = source_like(plan, own.source) if plan else own.source
            given = load_plan(source.overridden(overrides or {}), trial := Faults() if plan else faults)
            trial.raise_errors()
            own, under = rescoring_plans(store, own, given, faults)
        was_running = (facts := facts_now(store)).stopped == STILL_RUNNING and not explain
        if was_running:
            store.connection.execute("BEGIN")  # so that every file tells of the same moment
            so_far = written(store, facts, own, under)
            store.connection.execute("COMMIT")
            if store.facts.stopped == UNENDED:  # else its own reports may be older than these
                return Run(so_far, tuple(faults.warnings))
        with sole_writer(folder, patience=-1) if was_running else sole_writer(folder):
            if plan and under and under.calls_scorers:
                from harness.run.scorers import compute_missing

                compute_missing(store, own, under)
            if explain:
                _explain(store, under or own, Results(store, own, under), faults)
            return Run(written(store, store.facts, own, under), tuple(faults.warnings))


def _explain(store: Store, plan: Plan, results: Results, faults: Faults) -> None:
    failures = failures_of(plan, store.facts, results)
    if failures.rows:
        explain_failures(store, plan, results, failures, asking=_as_it_is_today(plan))
    else:
        faults.warn("--explain", load_words(plan.language)("note.nothing_to_explain"))


def _as_it_is_today(plan: Plan) -> Plan:
    """The assistant took no part in the run, so its model can be added or changed afterwards."""
    try:
        return sound_plan(plan.source.path, plan.source.overrides)
    except BadInput:  # the plan may have moved, or be in the middle of an edit
        return plan


def show(run: PathLike, case_id: str | int | None = None) -> list[dict[str, Any]]:
    """The rows that did not pass, or each repeat of one case with its whole exchange."""
    if case_id is None:
        return [row.record() for row in rows_of(run, None)]
    return [
        row.record()
        | row.result.case.model_dump(include={"input", "ground_truth", "metadata"})
        | {
            "transcript": [
                {k: v for k, v in vars(said).items() if v is not None} for said in row.result.transcript
            ]
        }
        for row in rows_of(run, str(case_id))
    ]


def rows_of(run: PathLike, case_id: str | None, *, with_passed: bool = False) -> Iterator[Row]:
    with Store.open(locate(Path(run))) as store:
        plan = stored_plan(store)
        results, words = Results(store, plan), load_words(plan.language)
        if case_id is None:
            unlisted = () if with_passed else ("passed", *["pending"] * bool(store.facts.stopped_early))
            yield from (Row(r, plan, words) for r in results if r.status not in unlisted)
        elif stored := store.case(case_id):
            yield from (Row(result, plan, words) for result in results.of(stored))
        else:
            raise BadInput.at(
                shown(store.folder), 'there is no case "{case_id}". Leave the id out for a list.', case_id
            )
