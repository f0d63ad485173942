"""Files from other projects' test suites, against the cells that those projects expect."""

from pathlib import Path

import pytest

from harness.dataset.files import SourceFile
from harness.dataset.sheet import Merge, Unreadable, address, cell_text
from harness.dataset.workbook import Workbook
from tests.support.datasets import read

FOLDER = Path(__file__).parents[3] / "shared" / "data" / "workbooks"
pytestmark = pytest.mark.skipif(
    not FOLDER.is_dir(), reason="the public workbooks are not beside the checkout"
)

ERRORS = ["#DIV/0!", "#NAME?", "#VALUE!", "#NULL!", "#REF!", "#NUM!", "#N/A"]
CELLS = {
    "date_1904.xlsx": {"A1": "2021-01-01", "A3": "255:10:10"},
    "errors.xlsx": {f"A{row}": code for row, code in enumerate(ERRORS, 1)},
    "formula.issue.xlsx": {"A1": "23", "C1": "23", "G13": "2", "J14": "US"},
    "has_x000D_.xlsx": {"A1": "ABC\r\nDEF"},
    "has_x000D_inline.xlsx": {"A1": "ABC\r\nDEF"},
    "richtext-namespaced.xlsx": {
        "A1": "inline string\nLine 2\nLine 3",
        "H1": "shared string\nLine 2\nLine 3",
    },
    "richtext-after-plain.xlsx": {"A2": "tvalrval1rval2"},
    "rph.xlsx": {"A1": "課きく　毛こ"},
    "escaped_x005f_t09.xlsx": {"A1": "SH_x000D_Z002"},
    "number_rows_repeated.ods": {"A1": "A", "A3": "C", "A4": None, "B6": "D", "A7": None, "B8": "D"},
    "SampleSS.strict.xlsx": {"B2": "2nd row 2nd column"},
}
LOADED = {
    "wps_extra.xlsx": (5, "第一列", "普通超链接"),
    "header-row.xlsx": (1, "Column C", 3),
    "inner_string.xlsx": (10, "str25", "str25-0"),
    "iris-google-doc.xlsx": (150, "Sepal.Length", 5.1),
    "issue_174.xlsx": (1, "Material Cost", 1.201),
    "nonstandard-xml-ns-prefix.xlsx": (2, "b", 3),
    "office_bom.csv": (10, "姓名", "姓名0"),
    "strict_iso_paths.xlsx": (75, "Item", "150-031260-001_B"),
}
REFUSED = {
    "pass_protected.xlsx": "the workbook has a password",
    "picture.xlsx": "the workbook is empty",
    "unnamed-duplicated-columns.xlsx": 'D1: the header "var2" is also in B1',
    "number_rows_repeated.ods": "Name one in dataset.sheet",
    "errors.xlsx": "A1: this cell holds the error #DIV/0!",
}


def workbook(name):
    return Workbook(SourceFile(FOLDER / name, name))


@pytest.mark.parametrize("name", CELLS)
def test_cells_are_read_as_their_own_project_expects(name):
    book = workbook(name)
    cells = {
        address(row.number, column): cell.text if isinstance(cell, Unreadable) else cell_text(cell)
        for row in book.sheet(book.visible[0]).rows()
        for column, cell in enumerate(row.cells)
    }
    assert {place: cells.get(place) for place in CELLS[name]} == CELLS[name]


@pytest.mark.parametrize("name", LOADED)
def test_a_table_loads(name):
    count, key, value = LOADED[name]
    inputs = read(FOLDER / name).sound("input")
    assert (len(inputs), inputs[0][key]) == (count, value)


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_that_is_no_dataset_says_why(name):
    assert any(REFUSED[name] in error for error in read(FOLDER / name).errors)


@pytest.mark.parametrize("name", ["any_sheets.xlsx", "any_sheets.xls"])
def test_hidden_sheets_are_told_apart_and_charts_left_out(name):
    book = workbook(name)
    assert (book.visible, book.hidden) == (["Visible"], ["Hidden", "VeryHidden"])


def test_merges_are_found():
    merges = workbook("merge_cells.xlsx").sheet("Sheet1").merges
    assert sorted(merges) == [Merge(1, 0, 1, 1), Merge(2, 0, 4, 0), Merge(2, 1, 4, 3)]
