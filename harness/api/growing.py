"""The verbs that give a dataset new cases."""

from dataclasses import replace
from pathlib import Path

from harness.api.arguments import Overrides, PathLike
from harness.api.datasets import planned_dataset
from harness.authoring.datasets.next_version import next_version
from harness.authoring.growing.add import Added, add_cases, failed_in, logged
from harness.authoring.growing.extension import Extension
from harness.authoring.growing.generate import Generated, generate_cases
from harness.core.errors import BadInput, Faults
from harness.dataset.cases import DatasetSource
from harness.plan.files import shown
from harness.store import folders
from harness.store.database import FILE_NAME


def add(
    dataset: PathLike,
    source: PathLike,
    *,
    out: PathLike | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Added:
    """Writes a dataset's next version, with the new cases of a log or a run's failed rows.

    A plan stands for its dataset, or as `source` for its latest run. `sheet` and `encoding` are the log's.
    """
    named, origin = Path(dataset), Path(source)
    if _is_plan(named):
        _, target, faults = planned_dataset(named, None)
    else:
        target, faults = DatasetSource(named, shown(named)), Faults()
    if _is_plan(origin) or origin.is_dir() or _is_part_of_a_run(origin):
        newcomers = failed_in(folders.locate(origin, with_debug=False))
    else:
        log = replace(target, path=origin, label=shown(origin), sheet=sheet, encoding=encoding)
        newcomers = logged(log, faults)
    extension = Extension(target, Path(out) if out else next_version(target.path), faults)
    return add_cases(extension, newcomers, shown(origin), faults)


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
    runs = (
        [folders.locate(Path(run), with_debug=False)]
        if run
        else folders.runs_of(loaded.name, with_debug=False)
    )
    target = Path(out) if out else next_version(source.path)
    return generate_cases(loaded, source, target, count, runs[-1] if runs else None, faults)


def _is_plan(path: Path) -> bool:
    return path.suffix.lower() == ".md"


def _is_part_of_a_run(path: Path) -> bool:
    return path.stem in ("run", "results", "summary") and path.with_name(FILE_NAME).exists()
