"""An .xlsx, .xls or .ods file as sheets."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from zipfile import ZipFile, ZipInfo

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from harness.core.errors import BadInput
from harness.core.limits import MAX_WORKBOOK_BYTES
from harness.dataset.files import (
    CASE_TOO_LARGE,
    LONGEST_LINE,
    WORKBOOK_TOO_LARGE,
    ZIP_MARK,
    SourceFile,
    first_bytes,
)
from harness.dataset.ods_survey import survey_ods
from harness.dataset.sheet import Cell, Merge, Row, Sheet, is_blank
from harness.dataset.survey import Survey
from harness.dataset.xls_survey import is_encrypted, survey_xls
from harness.dataset.xlsx_survey import survey_xlsx

_PASSWORD = "the workbook has a password. Save a copy without one."


class Workbook:
    """Holds no file open."""

    def __init__(self, file: SourceFile) -> None:
        self._file = file
        self._is_zip = first_bytes(file).startswith(ZIP_MARK)
        self._ods_surveys: list[Survey] = []
        with _damage_named(file.label):
            self._inspect()
            # Given a stream, calamine goes by the content, so that an .xls named .xlsx is read too.
            with file.path.open("rb") as stream:
                self._book = CalamineWorkbook.from_filelike(stream)
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        self.hidden = [sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible]

    def _inspect(self) -> None:
        label = self._file.label
        if not self._is_zip:
            if self._file.path.stat().st_size > MAX_WORKBOOK_BYTES:
                raise BadInput.at(label, WORKBOOK_TOO_LARGE)
            if is_encrypted(self._file.path):
                raise BadInput.at(label, _PASSWORD)
            return
        with ZipFile(self._file.path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise BadInput.at(label, WORKBOOK_TOO_LARGE)
            if any(_has_vast_text(archive, member) for member in archive.infolist()):
                raise BadInput.at(label, f"in one cell, {CASE_TOO_LARGE}")
            if "META-INF/manifest.xml" in archive.namelist():
                if b"encryption-data" in archive.read("META-INF/manifest.xml"):
                    raise BadInput.at(label, _PASSWORD)
                self._ods_surveys = survey_ods(archive, label)

    def sheet(self, name: str) -> Sheet:
        label = self._file.label
        with _damage_named(label):
            survey = self._survey(name)
            survey.require_loadable(label, name)
            grid = self._book.get_sheet_by_name(name)
        merges = [Merge(a[0] + 1, a[1], z[0] + 1, z[1]) for a, z in grid.merged_cell_ranges or ()]
        most_rows = grid.height + len(survey.corrections)
        return Sheet(label, partial(_rows, label, grid, survey), most_rows, name, merges or survey.merges)

    def _survey(self, name: str) -> Survey:
        index = self._book.sheet_names.index(name)
        if self._ods_surveys:
            return self._ods_surveys[index]
        if not self._is_zip:
            return survey_xls(self._file.path, name)
        with ZipFile(self._file.path) as archive:
            return survey_xlsx(archive, index)


def _has_vast_text(archive: ZipFile, member: ZipInfo) -> bool:
    """calamine ends the process when it runs out of memory, so such a cell must not reach it."""
    if member.file_size < LONGEST_LINE or not member.filename.endswith(".xml"):
        return False
    run = 0
    with archive.open(member) as stream:
        while run < LONGEST_LINE and (chunk := stream.read(1 << 20)):
            run = 0 if b"<" in chunk else run + len(chunk)
    return run >= LONGEST_LINE


def _rows(label: str, grid: CalamineSheet, survey: Survey) -> Iterator[Row]:
    # calamine keeps the blank rows above the values, but not the blank columns to their left.
    margin: list[Cell] = [""] * (grid.start[1] if grid.start else 0)
    number = 0
    with _damage_named(label):
        for number, values in enumerate(grid.iter_rows() if grid.start else (), 1):
            if number in survey.corrections:
                yield _patched(number, [*margin, *values], survey)
            elif not all(map(is_blank, values)):
                yield Row(number, [*margin, *values])
    for below in sorted(row for row in survey.corrections if row > number):
        yield _patched(below, [], survey)


def _patched(number: int, cells: list[Cell], survey: Survey) -> Row:
    for column, cell in survey.corrections[number].items():
        cells.extend([""] * (column + 1 - len(cells)))
        cells[column] = cell
    return Row(number, cells)


@contextmanager
def _damage_named(label: str) -> Iterator[None]:
    try:
        yield
    except BadInput:
        raise
    except BaseException as error:
        # Four parsers raise what they like on a damaged file, and a panic in calamine is no Exception.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        detail = str(error) or type(error).__name__
        message = f"the file is damaged, or is not a workbook ({detail}). Save it again as .xlsx."
        raise BadInput.at(label, message) from None
