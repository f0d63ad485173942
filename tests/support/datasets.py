"""Writes small datasets, and reads them as a run does."""

import csv
from dataclasses import dataclass

import xlsxwriter

from harness.core.errors import Faults
from harness.dataset.cases import DatasetSource, read_cases


@dataclass
class Read:
    cases: list
    errors: list[str]
    warnings: list[str]

    @property
    def error(self):
        (only,) = self.errors
        return only

    def sound(self, part=None):
        """The cases, or one part of each, of a file that has no fault."""
        assert self.errors == []
        return [getattr(c, part) if part else c.model_dump(exclude={"where"}) for c in self.cases]


def read(path, **keys):
    faults = Faults()
    cases = list(read_cases(DatasetSource(path, path.name, **keys), faults))
    return Read(cases, list(map(str, faults.errors)), list(map(str, faults.warnings)))


def write_text(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


def write_rows(path, rows, *, merges=(), **csv_format):
    """As .xlsx, .csv or .tsv, by the path's suffix."""
    if path.suffix == ".xlsx":
        return write_sheets(path, {"Sheet1": rows}, merges=merges)
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, **{"delimiter": "\t" if path.suffix == ".tsv" else ",", **csv_format}).writerows(
            rows
        )
    return path


def write_sheets(path, sheets, *, merges=(), hidden=()):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for merge in merges:
                sheet.merge_range(merge, "")
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
            if name in hidden:
                sheet.hide()
    return path
