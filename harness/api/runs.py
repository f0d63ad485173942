"""The verbs that call the agent and the evaluator."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness import api
from harness.agents.kinds.callable import Function
from harness.api.given import case_lines, given_again, source_with
from harness.core.errors import BadInput, Faults
from harness.features.history import check_versions
from harness.features.live_reports import reports_in_progress
from harness.plan.load import Overrides, PathLike, load_plan, load_variants
from harness.report.progress import print_news, progress_bar
from harness.run.batch_ledger import ABANDON, take_up_batches
from harness.run.ingest import Scope, new_run
from harness.run.preflight import check_readiness
from harness.run.runner import Job, called_roles, execute
from harness.run.stored_plans import resumed_source
from harness.store import runs
from harness.store.database import sole_writer
from harness.store.experiments import spent_by_other_variants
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
    stop_early: bool = False,
    batch: bool = False,
    cluster: str | None = None,
    progress: bool = False,
) -> "Run":
    """Raises BadInput before any call. A run that is cut short returns, with the outcome `incomplete`.

    Of a matrix it gives the leader's run, with the `leaderboard`.
    """
    faults = Faults()
    keys = {"concurrency": concurrency, "repeats": repeats, "batch": batch or None, "cluster": cluster}
    changes = {**(overrides or {}), **{k: v for k, v in keys.items() if v is not None}}
    plans = load_variants(source_with(plan, agent, has_cases=cases is not None).overridden(changes), faults)
    if limit is not None and limit < 1:
        faults.error("--limit", "it must be 1 or more.")
    scope = Scope(
        limit,
        debug,
        _earlier_run(answers_from),
        tags=(tag,) if isinstance(tag, str) else tuple(tag or ()),
        failed_in=None if failed is None else _run_or_experiment(Path(failed)),
        lines=case_lines(cases),
    )
    against = _earlier_run(baseline)
    for each in plans:
        check_readiness(each, called_roles(each, with_agent=not answers_from), faults, for_run=True)
        check_versions(each, faults)
        if stop_early:
            from harness.features.experiments.race import check_race

            check_race(each, bool(against), faults)
    folder = Path(out) if out else None
    if plans[0].source.varied:
        from harness.api.experiments import leader_of
        from harness.features.experiments.experiment import run_experiment

        if answers_from:
            scope = replace(scope, answers_from=_run_or_experiment(Path(answers_from)))
        ranked = run_experiment(plans, folder, scope, faults, stop_early=stop_early, progress=progress)
        return leader_of(ranked, faults, against)
    with new_run(plans[0], folder, scope, faults) as store:
        job = Job(plans[0], store, may_call_agent=not answers_from)
        finished = _carry_out(job, faults, progress, is_new=True, against=against, stop_early=stop_early)
    if against and not finished.comparison:  # it failed, and the run is now safe from the error
        return replace(finished, comparison=api.compare(against, finished.folder))
    return finished


def resume(
    run: PathLike, *, agent: Function | None = None, overrides: Overrides = None, progress: bool = False
) -> "Run":
    """Finishes an interrupted run, and tries its unmeasured rows again. One of a function needs it again."""
    folder, faults = runs.locate(Path(run)), Faults()
    keys = dict(overrides or {})
    abandoned, experiment = keys.pop(ABANDON, None), runs.experiment_named(Path(run), folder)

    def job_of(store: Store) -> Job:
        for varied in store.plan_source.varied if experiment else ():
            if any(f"{varied}.".startswith(f"{key}.") for key in keys):
                raise BadInput.at("--set", "the matrix varies {varied}. Resume one variant's folder.", varied)
        plan = load_plan(given_again(resumed_source(store, keys), agent, faults), faults)
        if plan.calls_functions:
            from harness.run.scorers import with_runnable_functions

            named = experiment if experiment and Path(run).parent == experiment else Path(run)
            plan = with_runnable_functions(plan, store, named, faults)
        needs_agent = store.lacks_answers(plan.settings.repeats)
        check_readiness(plan, called_roles(plan, with_agent=needs_agent), faults, for_run=True)
        take_up_batches(store, plan, abandoned, faults)
        store.keep_plan(plan.source)
        return Job(plan, store, may_call_agent=needs_agent)

    if experiment:
        from harness.api.experiments import leader_of
        from harness.features.experiments.experiment import resume_experiment

        return leader_of(resume_experiment(experiment, job_of, faults, progress), faults)
    with Store.open(folder) as store, sole_writer(folder):
        job = replace(job_of(store), spent_elsewhere=spent_by_other_variants(store))
        return _carry_out(job, faults, progress, is_new=False)


def _run_or_experiment(named: Path) -> Path:
    folder = runs.locate(named, with_debug=False)
    return runs.experiment_named(named, folder) or folder


def _earlier_run(named: PathLike | None) -> Path | None:
    if named is None:
        return None
    with Store.open(runs.locate(Path(named), with_debug=False)) as store:
        return store.folder


def _carry_out(
    job: Job,
    faults: Faults,
    progress: bool,
    *,
    is_new: bool,
    against: Path | None = None,
    stop_early: bool = False,
) -> "Run":
    """An older run may have labels and audits, which are read against all of its answers at once."""
    reports = reports_in_progress(job, follows=is_new and not (job.plan.settings.batch or stop_early))
    tell = print_news if progress else job.tell
    with progress_bar(job.rows, faults.warnings, is_shown=progress) as on_row:
        job = replace(job, on_row=on_row, tell=tell, reports=reports)
        if against and stop_early:
            from harness.features.experiments.race import race_against

            facts = race_against(job, against)
        else:
            facts = execute(job)
    from harness.features.compare.baseline import baseline_of, compare_with_baseline

    try:
        baseline = against or baseline_of(job.store)
        comparison = compare_with_baseline(job.store, job.plan, baseline) if baseline else None
    finally:
        report = reports.report(facts)
    return api.Run(report, tuple(faults.warnings), comparison if against else None)
