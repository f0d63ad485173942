"""The verbs that call the agent and the evaluator."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness import api
from harness.agents.kinds.callable import Function
from harness.api.given import case_lines, given_again, source_with
from harness.core.errors import BadInput, Faults
from harness.features.history import check_versions
from harness.features.live_reports import reports_in_progress
from harness.plan.load import Overrides, PathLike, load_plan
from harness.plan.plan import Plan
from harness.report.progress import print_news, progress_bar
from harness.run.batch_ledger import ABANDON, take_up_batches
from harness.run.ingest import Scope, ingest
from harness.run.preflight import check_readiness
from harness.run.runner import Job, called_roles, execute
from harness.run.stored_plans import resumed_source
from harness.store import runs
from harness.store.database import FILE_NAME, sole_writer
from harness.store.store import Store

if TYPE_CHECKING:
    import pandas as pd

    from harness.api.reports import Run


def run(
    plan: PathLike,
    *,
    agent: Function | None = None,
    cases: "Iterable[Mapping[str, Any]] | pd.DataFrame | None" = None,
    out: PathLike | None = None,
    overrides: Overrides = None,
    limit: int | None = None,
    tag: str | Sequence[str] | None = None,
    failed: PathLike | None = None,
    concurrency: int | None = None,
    repeats: int | None = None,
    debug: bool = False,
    answers_from: PathLike | None = None,
    baseline: PathLike | None = None,
    batch: bool = False,
    cluster: str | None = None,
    progress: bool = False,
) -> "Run":
    """Raises BadInput before any call. A run that stops early returns, with the outcome `incomplete`."""
    faults = Faults()
    keys = {"concurrency": concurrency, "repeats": repeats, "batch": batch or None, "cluster": cluster}
    changes = {**(overrides or {}), **{k: v for k, v in keys.items() if v is not None}}
    loaded = load_plan(source_with(plan, agent, has_cases=cases is not None).overridden(changes), faults)
    if limit is not None and limit < 1:
        faults.error("--limit", "it must be 1 or more.")
    scope = Scope(
        limit,
        debug,
        _earlier_run(answers_from),
        tags=(tag,) if isinstance(tag, str) else tuple(tag or ()),
        failed_in=None if failed is None else runs.locate(Path(failed), with_debug=False),
        lines=case_lines(cases),
    )
    against = _earlier_run(baseline)
    roles = called_roles(loaded, with_agent=not answers_from)
    check_readiness(loaded, roles, faults, for_run=True)
    check_versions(loaded, faults)
    with _new_run(loaded, Path(out) if out else None, scope, faults) as store:
        finished = _carry_out(
            Job(loaded, store, may_call_agent=not answers_from),
            faults,
            progress,
            is_new=True,
            against=against,
        )
    if against and not finished.comparison:  # it failed, and the run is now safe from the error
        return replace(finished, comparison=api.compare(against, finished.folder))
    return finished


def resume(
    run: PathLike, *, agent: Function | None = None, overrides: Overrides = None, progress: bool = False
) -> "Run":
    """Finishes an interrupted run, and tries its unmeasured rows again. One of a function needs it again."""
    folder, faults = runs.locate(Path(run)), Faults()
    keys = dict(overrides or {})
    abandoned = keys.pop(ABANDON, None)
    with Store.open(folder) as store, sole_writer(folder):
        plan = load_plan(given_again(resumed_source(store, keys), agent, faults), faults)
        if plan.calls_functions:
            from harness.run.scorers import with_runnable_functions

            plan = with_runnable_functions(plan, store, Path(run), keys, faults)
        needs_agent = store.lacks_answers(plan.settings.repeats)
        check_readiness(plan, called_roles(plan, with_agent=needs_agent), faults, for_run=True)
        take_up_batches(store, plan, abandoned, faults)
        store.keep_plan(plan.source)
        return _carry_out(Job(plan, store, may_call_agent=needs_agent), faults, progress, is_new=False)


def _earlier_run(named: PathLike | None) -> Path | None:
    if named is None:
        return None
    with Store.open(runs.locate(Path(named), with_debug=False)) as store:
        return store.folder


@contextmanager
def _new_run(plan: Plan, out: Path | None, scope: Scope, faults: Faults) -> Iterator[Store]:
    folder = runs.new_folder(plan.name, out, suffix="-debug" if scope.is_debug else "")
    is_ours = False
    try:
        with sole_writer(folder):
            runs.refuse_if_taken(folder)
            is_ours = True
            ingest(plan, folder, scope, faults)
            with Store.open(folder) as store:
                yield store
    except BaseException as error:
        if is_ours and (isinstance(error, BadInput) or not (folder / FILE_NAME).exists()):
            runs.discard(folder)  # bad input is only ever raised before the first call
        raise


def _carry_out(
    job: Job, faults: Faults, progress: bool, *, is_new: bool, against: Path | None = None
) -> "Run":
    """An older run may have labels and audits, which are read against all of its answers at once."""
    rows = job.store.facts.cases * job.plan.settings.repeats
    reports = reports_in_progress(job, follows=is_new and not job.plan.settings.batch)
    tell = print_news if progress else job.tell
    with progress_bar(rows, job.plan.language, faults.warnings, is_shown=progress) as on_row:
        facts = execute(replace(job, on_row=on_row, tell=tell, reports=reports))
    from harness.features.compare.baseline import baseline_of, compare_with_baseline

    try:
        baseline = against or baseline_of(job.store)
        comparison = compare_with_baseline(job.store, job.plan, baseline) if baseline else None
    finally:
        report = reports.report(facts)
    return api.Run(report, tuple(faults.warnings), comparison if against else None)
