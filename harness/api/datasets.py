"""The verbs for a dataset."""

from pathlib import Path
from typing import TYPE_CHECKING

from harness.api.arguments import Overrides, PathLike, read_plan
from harness.authoring.datasets.next_version import next_version
from harness.authoring.datasets.output import FORMATS, SHEETS, Converted, require_free, write_dataset
from harness.authoring.datasets.records import Records
from harness.core.errors import BadInput, Fault, Faults
from harness.dataset.cases import DatasetSource
from harness.dataset.images import PASTED, has_pasted_pictures
from harness.plan.files import shown
from harness.plan.plan import Plan

if TYPE_CHECKING:
    from harness.authoring.datasets.lint import Linted
    from harness.authoring.datasets.suggest import Suggested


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
    from harness.authoring.datasets.suggest import suggest_labels

    loaded, source, faults = planned_dataset(plan, overrides)
    return suggest_labels(loaded, source, Path(out) if out else next_version(source.path), faults)


def lint(plan: PathLike, *, overrides: Overrides = None) -> "Linted":
    """Holds a plan's dataset to the plan's requirements, and says what else weakens it. Calls nothing."""
    from harness.authoring.datasets.lint import lint_dataset

    return lint_dataset(*planned_dataset(plan, overrides))


def _source(dataset: PathLike, sheet: str | None, encoding: str | None) -> DatasetSource:
    return DatasetSource(Path(dataset), shown(Path(dataset)), sheet, encoding)


def _convert(source: DatasetSource, out: Path, *, is_flat: bool) -> Converted:
    faults = Faults()
    try:
        records = Records(source, faults)
        require_free(out, SHEETS if is_flat else FORMATS)
        if has_pasted_pictures(source.path):
            faults.warn(source.label, f"this workbook's pictures are not copied. {PASTED}")
        converted = write_dataset(records, records, out, faults, is_flat=is_flat)
    except BadInput as bad:
        raise BadInput(map(_without_plan, bad.faults)) from None
    return converted.model_copy(update={"warnings": tuple(map(_without_plan, converted.warnings))})


def _without_plan(fault: Fault) -> Fault:
    """The reader's advice names a plan's keys, for which these verbs have options."""
    message = fault.message.replace("dataset.encoding in the plan", "dataset.encoding")
    message = message.replace("dataset.encoding", "--encoding").replace("dataset.sheet", "--sheet")
    return Fault(where=fault.where, message=message)


def planned_dataset(plan: PathLike, overrides: Overrides) -> tuple[Plan, DatasetSource, Faults]:
    from harness.run.preflight import dataset_source

    faults = Faults()
    loaded = read_plan(plan, overrides, faults)
    faults.raise_errors()
    if not (source := dataset_source(loaded)):
        raise BadInput.at(loaded.front.where(), "the plan names no dataset. Add dataset: PATH.")
    return loaded, source, faults
