"""The verbs for a dataset."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from harness.core.errors import BadInput, Fault, Faults
from harness.core.language import reworded
from harness.core.text import shown
from harness.dataset.cases import DatasetSource
from harness.dataset.records import Records
from harness.features.curate.add import Added, add_cases, failed_in, logged
from harness.features.curate.columns import Mapped, first_mapping
from harness.features.curate.generate import Generated, generate_cases
from harness.features.curate.versions import Extension, next_version
from harness.features.curate.write import FORMATS, SHEETS, Converted, require_free, write_dataset
from harness.plan.load import Overrides, PathLike, read_plan
from harness.plan.plan import Plan
from harness.store import runs
from harness.store.database import FILE_NAME

if TYPE_CHECKING:
    from harness.features.curate.lint import Linted
    from harness.features.curate.suggest import Suggested


def columns(dataset: PathLike, *, sheet: str | None = None, encoding: str | None = None) -> Mapped:
    """A guess at `dataset.columns`, from the sheet's headers and cells. Calls nothing."""
    try:
        return first_mapping(_source(dataset, sheet, encoding))
    except BadInput as bad:
        raise BadInput(map(_without_plan, bad.faults)) from None


def unpack(
    dataset: PathLike, out: PathLike, *, sheet: str | None = None, encoding: str | None = None
) -> Converted:
    """Writes a dataset as a flat sheet to label, a column for each field. `out` is never overwritten."""
    return _convert(_source(dataset, sheet, encoding), Path(out), is_flat=True)


def pack(
    dataset: PathLike, out: PathLike, *, sheet: str | None = None, encoding: str | None = None
) -> Converted:
    """Writes a dataset with each case as JSON in system.question. `out` is never overwritten."""
    return _convert(_source(dataset, sheet, encoding), Path(out), is_flat=False)


def suggest(plan: PathLike, *, out: PathLike | None = None, overrides: Overrides = None) -> "Suggested":
    """Has the assistant model propose missing ground truth, in `out` or the dataset's next version."""
    from harness.features.curate.suggest import suggest_labels

    loaded, source, faults = planned_dataset(plan, overrides)
    return suggest_labels(loaded, source, Path(out) if out else next_version(source.path), faults)


def lint(plan: PathLike, *, overrides: Overrides = None) -> "Linted":
    """Holds a plan's dataset to the plan's requirements, and says what else weakens it. Calls nothing."""
    from harness.features.curate.lint import lint_dataset

    return lint_dataset(*planned_dataset(plan, overrides))


def _source(dataset: PathLike, sheet: str | None, encoding: str | None) -> DatasetSource:
    if not _is_plan(Path(dataset)):
        return DatasetSource(Path(dataset), shown(Path(dataset)), sheet, encoding)
    _, source, _ = planned_dataset(dataset, None)
    return replace(source, sheet=sheet or source.sheet, encoding=encoding or source.encoding)


def _convert(source: DatasetSource, out: Path, *, is_flat: bool) -> Converted:
    faults = Faults()
    try:
        records = Records(source, faults)
        require_free(out, SHEETS if is_flat else FORMATS)
        converted = write_dataset(records, records, out, faults, is_flat=is_flat)
    except BadInput as bad:
        raise BadInput(map(_without_plan, bad.faults)) from None
    return converted.model_copy(update={"warnings": tuple(map(_without_plan, converted.warnings))})


def _without_plan(fault: Fault) -> Fault:
    """The reader's advice names a plan's keys, for which these verbs have options."""
    options = {
        "dataset.encoding in the plan": "--encoding",
        "dataset.encoding": "--encoding",
        "dataset.sheet": "--sheet",
    }
    return Fault(where=fault.where, message=reworded(fault.message, options))


def planned_dataset(plan: PathLike, overrides: Overrides) -> tuple[Plan, DatasetSource, Faults]:
    from harness.run.preflight import dataset_source

    faults = Faults()
    loaded = read_plan(plan, overrides, faults)
    faults.raise_errors()
    if not (source := dataset_source(loaded)):
        raise BadInput.at(loaded.front.where(), "the plan names no dataset. Add dataset: PATH.")
    return loaded, source, faults


def add(
    dataset: PathLike,
    source: PathLike,
    *,
    out: PathLike | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    update: bool = False,
) -> Added:
    """Writes a dataset's next version, with the new cases of a log or a run's failed rows.

    A plan stands for its dataset, or as `source` for its latest run. `sheet` and `encoding` are the log's.
    A duplicate with another label is a conflict, and with `update` its label is taken.
    """
    named, origin = Path(dataset), Path(source)
    if _is_plan(named):
        _, target, faults = planned_dataset(named, None)
    else:
        target, faults = DatasetSource(named, shown(named)), Faults()
    if _is_plan(origin) or origin.is_dir() or _is_part_of_a_run(origin):
        new_cases = failed_in(runs.locate(origin, with_debug=False))
    else:
        log = replace(target, path=origin, label=shown(origin), sheet=sheet, encoding=encoding)
        new_cases = logged(
            replace(log, columns=log.columns and replace(log.columns, is_binding=False)), faults
        )
    extension = Extension(target, Path(out) if out else next_version(target.path), faults, update=update)
    return add_cases(extension, new_cases, shown(origin), faults)


def generate(
    plan: PathLike,
    *,
    count: int = 12,
    run: PathLike | None = None,
    out: PathLike | None = None,
    overrides: Overrides = None,
) -> Generated:
    """Has the assistant model write cases for the dataset's gaps and the failures of `run` or the latest."""
    if count < 1:
        raise BadInput.at("--count", "it must be 1 or more.")
    loaded, source, faults = planned_dataset(plan, overrides)
    earlier = (
        [runs.locate(Path(run), with_debug=False)]
        if run
        else [each.folder for each in runs.runs_of(loaded.source.path, with_debug=False)]
    )
    target = Path(out) if out else next_version(source.path)
    return generate_cases(loaded, source, target, count, earlier[-1] if earlier else None, faults)


def _is_plan(path: Path) -> bool:
    return path.suffix.lower() == ".md"


def _is_part_of_a_run(path: Path) -> bool:
    return path.stem in ("run", "results", "summary") and path.with_name(FILE_NAME).exists()
