"""Writes records as a new dataset file: whole or not at all, and never over another file."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel

from harness.authoring.datasets.columns import Columns
from harness.authoring.datasets.grid import Grid, flat_grid, packed_grid
from harness.authoring.datasets.records import Record, Records
from harness.core.errors import BadInput, Fault, Faults
from harness.core.strict_json import to_json
from harness.dataset.names import ID_KEYS, QUESTION, known_name
from harness.plan.files import shown
from harness.report.files import Spool, draft_of

SHEETS = (".xlsx", ".csv", ".tsv")
FORMATS = (*SHEETS, ".jsonl")
_MOST_COLUMNS = 16_384
_SHEET_NAME = re.compile(r"(?!')[^\[\]:*?/\\]{1,31}(?<!')")


class Converted(BaseModel, frozen=True):
    out: str
    cases: int
    columns: tuple[str, ...]
    """Empty for a .jsonl file."""
    input: tuple[str, ...]
    """The keys that reach the agent, unless a plan says otherwise."""
    warnings: tuple[Fault, ...] = ()


def require_free(out: Path, formats: tuple[str, ...]) -> None:
    if out.suffix.lower() not in formats:
        raise BadInput.at(shown(out), f"this kind of file is not written. End it with {', '.join(formats)}.")
    with _writing(out):
        if out.exists() or out.is_symlink():
            raise BadInput.at(shown(out), "this file exists, and is never overwritten. Choose another name.")
        out.parent.mkdir(parents=True, exist_ok=True)
        with draft_of(out) as draft:
            draft.touch()


@contextmanager
def _writing(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput.at(shown(out), f"this file cannot be written: {error.strerror}.") from None


def write_dataset(
    records: Iterable[Record], origin: Records, out: Path, faults: Faults, *, is_flat: bool
) -> Converted:
    """Raises BadInput with all of `faults`, and then leaves no file."""
    suffix = out.suffix.lower()
    with _writing(out), draft_of(out) as draft:
        spool, columns = Spool[Record](out.parent), Columns(origin.router, origin.declared)
        for number, record in enumerate(records, 1 if suffix == ".jsonl" else 2):
            if record.number != number and not _has_id(record):
                moved = "cases without an id are known by their row numbers, which change. Add a sample_id."
                faults.warn(shown(out), moved)
            spool.append(record)
            columns.add(record)
        faults.raise_errors()
        for column in columns.all():
            column.warn_of_stray_text(faults)
        names = []
        if suffix == ".jsonl":
            _write_lines(draft, spool)
        else:
            make, kept = (flat_grid, columns.to_label()) if is_flat else (packed_grid, columns.beside())
            grid = make(spool, kept, all_text=suffix != ".xlsx")
            _write_grid(draft, grid, out, origin.sheet_name or "")
            names = grid.headers
        out.touch(exist_ok=False)  # claims the name, which another program may have taken meanwhile
        draft.replace(out)
    inputs = tuple(column.route.path[0] for column in columns.all() if column.route.part == "input")
    return Converted(
        out=shown(out), cases=len(spool), columns=tuple(names), input=inputs, warnings=tuple(faults.warnings)
    )


def _has_id(record: Record) -> bool:
    return any(known_name(slot.keys[0]) in ID_KEYS and value != "" for slot, value in record.values.items())


def _write_lines(path: Path, records: Iterable[Record]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for record in records:
            question, columns = record.question(), record.columns()
            is_wrapped = columns or QUESTION in map(known_name, question)
            file.write(to_json({QUESTION: question} | columns if is_wrapped else question) + "\n")


def _write_grid(path: Path, grid: Grid, out: Path, sheet_name: str) -> None:
    if len(grid.headers) > _MOST_COLUMNS:
        problem = f"the cases have {len(grid.headers):,} fields, and a sheet holds {_MOST_COLUMNS:,} columns."
        raise BadInput.at(shown(out), f"{problem} Split the dataset.")
    if out.suffix.lower() == ".xlsx":
        from harness.authoring.datasets.workbook import write_workbook

        write_workbook(path, grid, sheet_name if _SHEET_NAME.fullmatch(sheet_name) else "Sheet1")
        return
    # Excel needs the byte-order mark to read UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if out.suffix.lower() == ".tsv" else ",")
        writer.writerow(grid.headers)
        for _, cells in grid.rows:
            writer.writerow(str(cell).upper() if isinstance(cell, bool) else cell for cell in cells)
