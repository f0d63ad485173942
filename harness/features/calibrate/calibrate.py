"""Draws rows for a person to label, and reads their labels back."""

from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from harness.core.errors import BadInput, Fault, Faults
from harness.core.language import joined, msg, reworded
from harness.core.result import Result
from harness.core.text import shown
from harness.dataset.files import SourceFile
from harness.features.calibrate.calibration import Calibration, calibrated
from harness.features.calibrate.labels import changes, read_labels
from harness.features.calibrate.queues import drawn_rows
from harness.features.calibrate.reviews import UNNAMED, Labels, keep_labels, reviewer_named
from harness.features.calibrate.sheet import write_sheet
from harness.features.reporting import written
from harness.plan.load import Overrides, PathLike
from harness.plan.plan import Plan
from harness.run.stored_plans import with_judgements
from harness.store.database import sole_writer
from harness.store.results import stored_plan
from harness.store.runs import locate
from harness.store.store import Store

if TYPE_CHECKING:
    from harness.features.calibrate.tuning import Tuning

_MOST_CHANGES = 5
_SECONDS_FOR_REPORTS = 3
_OPTIONS = {" in the plan": "", "dataset.encoding": "--encoding", "dataset.sheet": "--sheet"}


def calibrate(
    run: PathLike,
    *,
    sample: int | None = None,
    out: PathLike | None = None,
    labels: PathLike | None = None,
    reviewer: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    tune: bool = False,
    max_calls: int | None = None,
    overrides: Overrides = None,
    progress: bool = False,
) -> "Calibration | Tuning":
    """Holds the run's verdicts against people's labels. Calls nothing, unless it is to `tune`.

    `sample` writes that many random rows to label, to `out` or the run's folder. `labels` reads them back.
    With `reviewer`, they are the rows which that person lacks, and the labels are kept as theirs.
    `tune` writes a new version of the evaluator's prompt to `out`, if it comes closer to held-out labels.
    """
    if tune:
        _check_tuning_options(sample, out, max_calls)
    else:
        _check_options(sample, out, labels, {"--max-calls": max_calls, "--set": overrides or None})
    if reviewer is not None and sample is None and labels is None:
        raise BadInput.at("--reviewer", "this says whose labels a file holds. Give --labels or --sample too.")
    folder, faults, changed = locate(Path(run), with_debug=False), Faults(), 0
    with Store.open(folder) as store:
        plan = with_judgements(stored_plan(store), folder)
        reviewer = None if reviewer is None else reviewer_named(store, reviewer)
        if labels is not None:
            file = SourceFile(Path(labels), shown(Path(labels)), sheet, encoding)
            changed = _take(file, reviewer, store, plan, faults)
        if tune and out is not None and max_calls is not None:
            from harness.features.calibrate.tuning import tuned

            found = tuned(store, Path(out), max_calls, overrides, progress=progress)
            warnings = (*_reworded(faults.warnings), *found.warnings)
            return found.model_copy(update={"changed_labels": changed, "warnings": warnings})
        rows = drawn_rows(store, plan, sample, reviewer) if sample else []
        calibration = calibrated(store, plan)
    if sample is None and labels is None and not (calibration.checks or calibration.doubtful):
        raise BadInput.at(shown(folder), "this run has no labels. Draw rows to label with --sample 50.")
    if sample and len(rows) < sample:
        faults.warn(shown(folder), "only {n:,} judged cases are without a label.", len(rows))
    return calibration.model_copy(
        update={
            "sheet": shown(_written_sheet(plan, rows, folder, out)) if sample else None,
            "sampled": tuple(row.case.id for row in rows),
            "changed_labels": changed,
            "warnings": tuple(_reworded(faults.warnings)),
        }
    )


def _check_tuning_options(sample: int | None, out: PathLike | None, max_calls: int | None) -> None:
    from harness.features.curate.write import require_free

    if sample is not None:
        raise BadInput.at("--sample", "give it or --tune: first draw the rows and label them, then tune.")
    if out is None or max_calls is None:
        raise BadInput.at(
            "--tune", "name the new prompt and a limit, as in --out evaluator.v2.md --max-calls 300."
        )
    require_free(Path(out), (Path(out).suffix.lower(),))


def _check_options(
    sample: int | None, out: PathLike | None, labels: PathLike | None, of_tuning: dict[str, object]
) -> None:
    for option in (option for option, value in of_tuning.items() if value is not None):
        raise BadInput.at(option, "this is for --tune. Without that, no model is called.")
    if sample is not None and sample < 1:
        raise BadInput.at("--sample", "must be 1 or more.")
    if sample is not None and labels is not None:
        raise BadInput.at("--sample", "give it or --labels: first draw the rows, then read their labels.")
    if out is not None and (sample is None or Path(out).suffix.lower() != ".xlsx"):
        raise BadInput.at("--out", "names the workbook of a sample, as in --sample 50 --out labels.xlsx.")


def _take(file: SourceFile, reviewer: str | None, store: Store, plan: Plan, faults: Faults) -> int:
    """How many earlier labels it changed. Reviewers work at the same time, so theirs wait for no lock."""
    if reviewer is None:
        with sole_writer(store.folder):
            changed = _keep(file, UNNAMED, store, plan, faults)
            written(store, store.facts, plan)
        return changed
    changed = _keep(file, reviewer, store, plan, faults)
    try:
        with sole_writer(store.folder, _SECONDS_FOR_REPORTS):
            written(store, store.facts, plan)
    except BadInput as bad:
        said = msg("The labels are kept, and harness report puts them in the reports.")
        faults.warn(bad.faults[0].where, "{problem} {advice}", bad.faults[0].message, said)
    return changed


def _keep(file: SourceFile, reviewer: str, store: Store, plan: Plan, faults: Faults) -> int:
    try:
        labels = read_labels(file, store, plan, faults)
    except BadInput as bad:
        raise BadInput(_reworded(bad.faults)) from None
    earlier = (r.label for r in Labels(store).reviews if (r.reviewer, r.queue) == (reviewer, "random"))
    if changed := changes(earlier, labels):
        listed = joined("", [joined(", ", changed[:_MOST_CHANGES]), " …" * (len(changed) > _MOST_CHANGES)])
        counted = msg("{n:,} earlier labels", len(changed)) if changed[1:] else msg("1 earlier label")
        faults.warn(file.label, "this changed {counted}: {listed}. Only the new ones count.", counted, listed)
    keep_labels(store, labels, reviewer)
    return len(changed)


def _reworded(faults: Iterable[Fault]) -> Iterator[Fault]:
    """The datasets' reader points to a plan's keys, for which a file of labels has options."""
    for fault in faults:
        yield Fault(where=fault.where, message=reworded(fault.message, _OPTIONS))


def _written_sheet(plan: Plan, rows: list[Result], folder: Path, out: PathLike | None) -> Path:
    if not rows:
        raise BadInput.at(shown(folder), "no row has a verdict and lacks a label, so there is none to draw.")
    names = (folder / ("labels.xlsx" if number == 1 else f"labels.{number}.xlsx") for number in count(1))
    path = Path(out) if out else next(name for name in names if not name.exists())
    try:
        with Store.open(folder) as store:
            write_sheet(path, plan, rows, store.image)
    except OSError as error:
        problem = msg("it exists, and may hold labels") if path.exists() else error.strerror
        raise BadInput.at(
            shown(path), "this file is not written: {problem}. Name another with --out.", problem
        ) from None
    return path
