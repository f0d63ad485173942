"""Writes records as a new dataset file: whole or not at all, and never over another file."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from harness.core.errors import BadInput, Fault, Faults
from harness.core.language import msg
from harness.core.strict_json import to_json
from harness.core.text import shown
from harness.dataset.columns import QUESTION, is_id, known_name
from harness.dataset.grid import Columns, Grid, flat_grid, packed_grid
from harness.dataset.records import Record, Records, Slot
from harness.features.curate.new_workbook import write_workbook
from harness.features.curate.own_workbook import FormattedWorkbook
from harness.features.curate.pictures import Pasted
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
        raise BadInput.at(
            shown(out), "this kind of file is not written. End it with {formats}.", ", ".join(formats)
        )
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
        raise BadInput.at(shown(out), "this file cannot be written: {cause}.", error.strerror) from None


def write_dataset(
    records: Iterable[Record],
    origin: Records,
    out: Path,
    faults: Faults,
    *,
    is_flat: bool,
    pasted: Pasted | None = None,
    onto: FormattedWorkbook | None = None,
    headers: Mapping[Slot, str] | None = None,
) -> Converted:
    """Raises BadInput with all of `faults`, and then leaves no file."""
    suffix = out.suffix.lower()
    with _writing(out), draft_of(out) as draft:
        pasted = Pasted(origin, out.parent) if pasted is None else pasted
        spool, columns = Spool[Record](out.parent), Columns(origin.router, origin.declared.values())
        for number, record in enumerate(records, 1 if suffix == ".jsonl" else 2):
            if record.number != number and not (onto or _has_id(record)):
                moved = msg(
                    "cases without an id are known by their row numbers, which change. Add a sample_id."
                )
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
            if headers:
                named = zip(grid.columns, grid.headers, strict=True)
                grid = replace(grid, headers=[headers.get(column.slot, name) for column, name in named])
            if onto:
                onto.write(draft, grid, origin.last_row, pasted)
            else:
                _write_grid(draft, grid, out, (origin.table and origin.table.sheet.name) or "", pasted)
            names = grid.headers
        for record in spool if pasted else ():
            pasted.save_beside(out, record)
        if not onto:
            pasted.warn_of_the_rest(faults)
        out.touch(exist_ok=False)  # claims the name, which another program may have taken meanwhile
        draft.replace(out)
    inputs = tuple(column.route.path[0] for column in columns.all() if column.route.part == "input")
    return Converted(
        out=shown(out), cases=len(spool), columns=tuple(names), input=inputs, warnings=tuple(faults.warnings)
    )


def _has_id(record: Record) -> bool:
    return any(is_id(slot.keys[0]) and value != "" for slot, value in record.values.items())


def _write_lines(path: Path, records: Iterable[Record]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for record in records:
            question, columns = record.question(), record.columns()
            is_wrapped = columns or QUESTION in map(known_name, question)
            file.write(to_json({QUESTION: question} | columns if is_wrapped else question) + "\n")


def _write_grid(path: Path, grid: Grid, out: Path, sheet_name: str, pasted: Pasted) -> None:
    if len(grid.headers) > _MOST_COLUMNS:
        problem = msg(
            "the cases have {n:,} fields, and a sheet holds {most:,} columns.",
            len(grid.headers),
            _MOST_COLUMNS,
        )
        raise BadInput.at(shown(out), "{problem} Split the dataset.", problem)
    if out.suffix.lower() == ".xlsx":
        write_workbook(path, grid, sheet_name if _SHEET_NAME.fullmatch(sheet_name) else "Sheet1", pasted)
        return
    # Excel needs the byte-order mark to read UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if out.suffix.lower() == ".tsv" else ",")
        writer.writerow(grid.headers)
        for _, cells in grid.rows:
            writer.writerow(str(cell).upper() if isinstance(cell, bool) else cell for cell in cells)
