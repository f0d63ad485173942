"""The verbs that measure the evaluator itself."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from harness.analysis.compare import RunPair
from harness.analysis.comparison import JudgedPairs
from harness.analysis.measuring.audit import NOTE, Audit, concluded
from harness.analysis.measuring.calibration import Calibration, calibrated
from harness.analysis.measuring.labelling import read_labels
from harness.analysis.measuring.pairs import judged_pairs
from harness.analysis.measuring.sample import drawn_rows
from harness.api.arguments import Overrides, PathLike
from harness.api.reporting import written
from harness.core.errors import BadInput, Fault, Faults, RunStopped
from harness.core.result import Result
from harness.dataset.files import SourceFile
from harness.evaluator.levels import scales_of
from harness.plan.files import shown
from harness.plan.load import load_plan
from harness.plan.plan import Plan
from harness.report.measuring.sheet import write_sheet
from harness.run.audit import audit_rows
from harness.run.resumption import resumed_source
from harness.store.database import sole_writer
from harness.store.folders import locate
from harness.store.labels import keep_labels
from harness.store.results import stored_plan
from harness.store.store import Store

_OPTIONS = {" in the plan": "", "dataset.encoding": "--encoding", "dataset.sheet": "--sheet"}


def calibrate(
    run: PathLike,
    *,
    sample: int | None = None,
    out: PathLike | None = None,
    labels: PathLike | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Calibration:
    """Holds the run's verdicts against people's labels. Calls nothing.

    `sample` writes that many random rows to label, to `out` or the run's folder. `labels` reads them back.
    """
    _check_options(sample, out, labels)
    folder, faults = locate(Path(run), with_debug=False), Faults()
    with Store.open(folder) as store:
        plan = _judging(stored_plan(store), folder)
        if labels is not None:
            _keep(SourceFile(Path(labels), shown(Path(labels)), sheet, encoding), store, plan, faults)
        rows = drawn_rows(store, plan, sample) if sample else []
        checks = calibrated(store, plan)
    if sample is None and labels is None and not checks:
        raise BadInput.at(shown(folder), "this run has no labels. Draw rows to label with --sample 50.")
    if sample and len(rows) < sample:
        faults.warn(shown(folder), f"only {len(rows):,} judged cases are without a label.")
    return Calibration(
        folder=shown(folder),
        checks=checks,
        sheet=shown(_written_sheet(plan, rows, folder, out)) if sample else None,
        sampled=tuple(row.case.id for row in rows),
        warnings=tuple(_reworded(faults.warnings)),
    )


def audit(run: PathLike, *, sample: int = 20, overrides: Overrides = None) -> Audit:
    """Has the evaluator judge damaged copies of the run's `sample` best answers. The agent is not called."""
    _check_options(sample, None, None)
    folder = locate(Path(run), with_debug=False)
    with Store.open(folder) as store, sole_writer(folder):
        own = _judging(stored_plan(store), folder)
        if not (own.calls_evaluator and own.has_answers):
            problem = "this run's verdicts were recorded elsewhere, so there is no evaluator to ask"
            raise BadInput.at(shown(folder), f"{problem}. Measure them with harness calibrate.")
        with _resumable():
            found = concluded(audit_rows(store, _reachable(store, overrides), sample), scales_of(own.prompt))
        store.keep_note(NOTE, found.model_dump(mode="json"))
        written(store, store.facts, own)
    return found


def judge_pairs(a: PathLike, b: PathLike) -> JudgedPairs:
    """B's evaluator picks the better of the two runs' answers to each case, in both orders."""
    first, second = (locate(Path(run), with_debug=False) for run in (a, b))
    with Store.open(first) as store_a, Store.open(second) as store_b, sole_writer(second), _resumable():
        return judged_pairs(store_b, _reachable(store_b, None), RunPair(store_a, store_b).rows())


def _check_options(sample: int | None, out: PathLike | None, labels: PathLike | None) -> None:
    if sample is not None and sample < 1:
        raise BadInput.at("--sample", "must be 1 or more.")
    if sample is not None and labels is not None:
        raise BadInput.at("--sample", "give it or --labels: first draw the rows, then read their labels.")
    if out is not None and (sample is None or Path(out).suffix.lower() != ".xlsx"):
        raise BadInput.at("--out", "names the workbook of a sample, as in --sample 50 --out labels.xlsx.")


def _judging(plan: Plan, folder: Path) -> Plan:
    if not plan.prompt.judged_names:
        problem = "this run's evaluator prompt has no rubric, and no rule without a Check"
        raise BadInput.at(shown(folder), f"{problem}, so there is no judgement to measure.")
    return plan


def _keep(file: SourceFile, store: Store, plan: Plan, faults: Faults) -> None:
    with sole_writer(store.folder):
        try:
            keep_labels(store, read_labels(file, store, plan, faults))
        except BadInput as bad:
            raise BadInput(_reworded(bad.faults)) from None
        written(store, store.facts, plan)


def _reworded(faults: Iterable[Fault]) -> Iterator[Fault]:
    """The datasets' reader points to a plan's keys, for which a file of labels has options."""
    for fault in faults:
        message = fault.message
        for key, option in _OPTIONS.items():
            message = message.replace(key, option)
        yield Fault(where=fault.where, message=message)


def _written_sheet(plan: Plan, rows: list[Result], folder: Path, out: PathLike | None) -> Path:
    if not rows:
        raise BadInput.at(shown(folder), "no row has a verdict and lacks a label, so there is none to draw.")
    names = (folder / ("labels.xlsx" if number == 1 else f"labels.{number}.xlsx") for number in count(1))
    path = Path(out) if out else next(name for name in names if not name.exists())
    try:
        write_sheet(path, plan, rows)
    except OSError as error:
        problem = "it exists, and may hold labels" if path.exists() else error.strerror
        raise BadInput.at(
            shown(path), f"this file is not written: {problem}. Name another with --out."
        ) from None
    return path


def _reachable(store: Store, overrides: Overrides) -> Plan:
    """As for `resume`: the stored plan, with today's address, key and budget."""
    faults = Faults()
    plan = load_plan(resumed_source(store, overrides or {}), faults)
    faults.raise_errors()
    return plan


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except RunStopped as stopped:
        raise RunStopped(f"{stopped} What was judged is kept: the same command goes on from there.") from None
