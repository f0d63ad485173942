"""Finds the error cells of an .xls worksheet, and whether the file has a password."""

import io
from pathlib import Path

from harness.dataset.sheet import Unreadable
from harness.dataset.survey import Survey


def survey_xls(path: Path, name: str) -> Survey:
    import xlrd  # type: ignore[import-untyped]

    survey = Survey()
    with xlrd.open_workbook(path, logfile=io.StringIO(), on_demand=True, ragged_rows=True) as book:
        sheet = book.sheet_by_name(name)
        for row in range(sheet.nrows):
            for column, kind in enumerate(sheet.row_types(row)):
                if kind == xlrd.XL_CELL_ERROR:
                    code = xlrd.error_text_from_code.get(sheet.cell_value(row, column), "#N/A")
                    survey.correct(row + 1, column, Unreadable.error(code))
    return survey


def is_encrypted(path: Path) -> bool:
    """An .xlsx with a password is wrapped in the container of an .xls, so this tells of both."""
    import xlrd

    try:
        xlrd.open_workbook(path, logfile=io.StringIO(), on_demand=True).release_resources()
    except xlrd.XLRDError as error:
        return "encrypted" in str(error) or "EncryptedPackage".encode("utf-16-le") in path.read_bytes()
    return False
