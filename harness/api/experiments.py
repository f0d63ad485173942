"""What `run`, `resume` and `report` give for a matrix: the leader's run, with the leaderboard."""

from pathlib import Path

from harness.api.reports import Run, report
from harness.core.errors import Faults
from harness.core.values import distinct
from harness.features.compare.baseline import compare_with_baseline
from harness.features.compare.compare import compare
from harness.features.experiments.experiment import Ranked, rank_experiment
from harness.features.reporting import written
from harness.plan.load import Overrides, PathLike
from harness.store.experiments import Experiment
from harness.store.store import Store


def leader_of(ranked: Ranked, faults: Faults, baseline: Path | None = None) -> Run:
    leader, comparison = ranked.leader, None
    if baseline:
        with Store.open(leader.folder) as store:
            comparison = compare_with_baseline(store, leader.plan, baseline) or compare(
                baseline, store.folder
            )
            leader = written(store, store.facts, leader.plan)
    return Run(leader, tuple(faults.warnings), comparison, ranked.board)


def report_experiment(folder: Path, plan: PathLike | None, overrides: Overrides, explain: bool) -> Run:
    variants = (folder / name for name in Experiment.read(folder).in_order)
    runs = [report(each, plan=plan, overrides=overrides, explain=explain) for each in variants]
    ranked = rank_experiment(folder, [run._report for run in runs])
    return Run(ranked.leader, distinct(each for run in runs for each in run.warnings), None, ranked.board)
