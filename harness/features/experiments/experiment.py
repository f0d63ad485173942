"""Runs a matrix's variants together, and writes the leaderboard of an experiment or of any runs."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import reduce
from itertools import zip_longest
from operator import or_
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from harness.core.errors import BadInput, Faults
from harness.core.strict_json import as_text
from harness.core.text import normal_name, shown
from harness.features.experiments.leaderboard import Board, Entry, Leaderboard
from harness.features.experiments.race import RACE_LEVEL, Schedule
from harness.features.experiments.rows import Case
from harness.features.experiments.section import LeaderboardSection
from harness.features.history import summary_of
from harness.features.reporting import written
from harness.metrics.metric import Metric
from harness.metrics.paired import LEVEL
from harness.plan.matrix import ranking_metric
from harness.plan.plan import Plan
from harness.plan.source import PATH_KEYS, PlanSource
from harness.report.files import write_text
from harness.report.progress import progress_bar
from harness.report.section import Report
from harness.run.ingest import Scope, new_run
from harness.run.runner import Job, Order, execute_together
from harness.store import runs
from harness.store.database import sole_writer
from harness.store.experiments import FILE_NAME, Experiment, holds_experiment
from harness.store.redaction import without_secrets
from harness.store.results import agent_record, shapes_of, stored_plan
from harness.store.runs import StoredRun
from harness.store.store import Store

_LONGEST_LABEL = 40
_LONGEST_FOLDER = 60


class Ranked(NamedTuple):
    board: Leaderboard
    leader: Report


def run_experiment(
    plans: Sequence[Plan], out: Path | None, scope: Scope, faults: Faults, *, stop_early: bool, progress: bool
) -> Ranked:
    folder = runs.new_folder(plans[0].name, out, suffix="-debug" if scope.is_debug else "")
    runs.refuse_if_taken(folder)
    if (folder / FILE_NAME).exists():
        raise BadInput.at(
            shown(folder), "a run would overwrite {file} here. Choose another folder.", FILE_NAME
        )
    try:
        with ExitStack() as stack:
            jobs = []
            for number, (plan, name) in enumerate(zip(plans, _names(plans), strict=True), 1):
                slug = re.sub(r"[^\w.]+", "-", f"{number} {name}")[:_LONGEST_FOLDER].rstrip("-.")
                own = replace(scope, answers_from=scope.answers_from and _most_like(plan, scope.answers_from))
                store = stack.enter_context(new_run(plan, folder / slug, own, faults))
                store.keep_facts(store.facts.model_copy(update={"variant": name}))
                scope = replace(scope, pictures_from=scope.pictures_from or store)
                jobs.append(Job(plan, store, may_call_agent=not scope.answers_from))
            experiment = Experiment(
                started=jobs[0].store.facts.started,
                variants=tuple(job.store.folder.name for job in jobs),
                race="going" if stop_early else None,
            )
            return _carry_out(folder, experiment, jobs, faults, progress)
    except BadInput:  # it is only ever raised before the first call
        runs.discard(folder, [FILE_NAME])
        raise


def _most_like(plan: Plan, earlier: Path) -> Path:
    """Of an experiment, the variant with the same agent, else the nearest. Of equals, the best."""
    if not holds_experiment(earlier):
        return earlier
    agent, settings = agent_record(plan), without_secrets(plan.source).overrides

    def distance(folder: Path) -> tuple[int, int]:
        with Store.open(folder) as store:
            then = stored_plan(store)
        others = [key for key in then.source.varied if then.source.overrides[key] != settings.get(key)]
        return len(agent.differs_from(agent_record(then))), len(others)

    return min((earlier / name for name in Experiment.read(earlier).variants), key=distance)


def resume_experiment(folder: Path, job_of: Callable[[Store], Job], faults: Faults, progress: bool) -> Ranked:
    """A race that was cut short goes on. After its end, every row is run."""
    experiment = Experiment.read(folder)
    with ExitStack() as stack:
        stores = [stack.enter_context(Store.open(folder / name)) for name in experiment.in_order]
        for store in stores:
            stack.enter_context(sole_writer(store.folder))
        jobs, race = list(map(job_of, stores)), "going" if experiment.race == "going" else None
        return _carry_out(folder, experiment.model_copy(update={"race": race}), jobs, faults, progress)


def _carry_out(
    folder: Path, experiment: Experiment, jobs: Sequence[Job], faults: Faults, progress: bool
) -> Ranked:
    _keep(folder, experiment)
    rows = sum(job.rows for job in jobs)
    with progress_bar(rows, faults.warnings, is_shown=progress) as on_row:
        jobs = [replace(job, on_row=on_row) for job in jobs]
        facts = Schedule(jobs).run() if experiment.race else execute_together(jobs, _in_step(jobs))
    if experiment.race and not facts[0].stopped:
        _keep(folder, experiment.model_copy(update={"race": "ended"}))
    return rank_experiment(folder, [written(j.store, f, j.plan) for j, f in zip(jobs, facts, strict=True)])


def _in_step(jobs: Sequence[Job]) -> Order:
    """Case by case, so that wherever the budget ends, the variants have answered the same ones."""
    for cases in zip_longest(*(job.store.cases() for job in jobs)):
        for place, stored in enumerate(cases):
            repeats = jobs[place].plan.settings.repeats if stored else 0
            yield from ((place, stored, repeat) for repeat in range(repeats))


def rank_experiment(folder: Path, reports: Sequence[Report]) -> Ranked:
    """Each variant is scored as its own report is."""
    experiment = Experiment.read(folder)
    with ExitStack() as stack:
        entries = []
        for report in reports:
            store = stack.enter_context(Store.open(report.folder))
            entries.append(Entry(_name_of(store), store, report.summary, report.plan))
        board, order = _write(Board(entries), ranking_metric(reports[-1].plan), folder, _level(experiment))
    best_first = [reports[place] for place in order]
    _keep(folder, experiment.model_copy(update={"variants": tuple(r.folder.name for r in best_first)}))
    return Ranked(board, best_first[0])


def rank_runs(folders: Sequence[Path], out: Path | None, rank_by: str | None) -> Leaderboard:
    """Written beside the last one's report."""
    with ExitStack() as stack:
        stores, folder = [stack.enter_context(Store.open(each)) for each in folders], out or folders[-1]
        board, metric = _board_of(stores, rank_by)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            return _write(board, metric, folder, LEVEL)[0]
        except OSError as error:
            raise BadInput.at(
                shown(folder),
                "the leaderboard cannot be written here: {cause}. Name another folder with --out.",
                error.strerror,
            ) from None


def ranked_runs(
    stores: Sequence[Store], folder: Path, rank_by: str | None = None
) -> tuple[LeaderboardSection, Iterator[Case]]:
    """It writes nothing."""
    return _unwritten(*_board_of(stores, rank_by), folder, LEVEL)


def ranked_variants(stores: Sequence[Store], of: Experiment) -> tuple[LeaderboardSection, Iterator[Case]]:
    """Each under its own plan. It writes nothing."""
    entries = [
        Entry(_name_of(store), store, summary_of(StoredRun.of(store)), stored_plan(store)) for store in stores
    ]
    return _unwritten(Board(entries), ranking_metric(entries[-1].plan), stores[0].folder.parent, _level(of))


def _name_of(store: Store) -> str:
    return store.facts.variant or store.folder.name


def _level(experiment: Experiment) -> float:
    return LEVEL - RACE_LEVEL if experiment.race else LEVEL


def _unwritten(
    board: Board, metric: Metric, folder: Path, level: float
) -> tuple[LeaderboardSection, Iterator[Case]]:
    found, order = board.ranked(metric, folder, level)
    return LeaderboardSection(board.entries[-1].plan, found), _in_order(board, order)


def _board_of(stores: Sequence[Store], rank_by: str | None) -> tuple[Board, Metric]:
    """As two runs are compared: all under the last one's plan."""
    plan, names = stored_plan(stores[-1]), [_name_of(store) for store in stores]
    if len(set(names)) < len(names) or not all(names):
        names = _numbered([shown(store.folder) for store in stores])
    entries = [
        Entry(name, store, summary_of(StoredRun.of(store)), plan)
        for name, store in zip(names, stores, strict=True)
    ]
    readings = reduce(or_, (shapes_of(store, stored_plan(store), plan).readings for store in stores))
    return Board(entries, readings), ranking_metric(plan, rank_by)


def _write(board: Board, metric: Metric, folder: Path, level: float) -> tuple[Leaderboard, list[int]]:
    found, order = board.ranked(metric, folder, level)
    last = board.entries[-1]
    LeaderboardSection(last.plan, found).write(_in_order(board, order), last.store.image)
    return found, order


def _in_order(board: Board, order: Sequence[int]) -> Iterator[Case]:
    return ([case[place] for place in order] for case in board.cases())


def _keep(folder: Path, experiment: Experiment) -> None:
    write_text(folder / FILE_NAME, [experiment.model_dump_json(indent=2), "\n"])


def _names(plans: Sequence[Plan]) -> list[str]:
    """Such as `agent.v2.md + qwen`."""
    sources = [without_secrets(plan.source) for plan in plans]
    labels = [_labels(key, sources) for key in sources[0].varied]
    telling = [each for each in labels if len(set(each)) > 1] or labels
    return _numbered([" + ".join(parts) for parts in zip(*telling, strict=True)])


def _labels(key: str, sources: Sequence[PlanSource]) -> list[str]:
    """The shortest form that tells the key's values apart."""
    values, last = [source.overrides[key] for source in sources], key.rpartition(".")[2]
    texts = [" ".join(as_text(value).split()) for value in values]
    forms = [texts if all(isinstance(value, str) for value in values) else [f"{last}={t}" for t in texts]]
    if key in PATH_KEYS:
        forms.insert(0, [PurePosixPath(normal_name(text)).name for text in texts])
    kinds = list(dict.fromkeys(texts))
    fitting = (f for f in forms if len(set(f)) == len(kinds) and all(0 < len(t) <= _LONGEST_LABEL for t in f))
    return next(fitting, [f"{last} {kinds.index(text) + 1}" for text in texts])


def _numbered(names: Sequence[str]) -> list[str]:
    times = Counter(names)
    return [f"{name} ({number})" if times[name] > 1 else name for number, name in enumerate(names, 1)]
