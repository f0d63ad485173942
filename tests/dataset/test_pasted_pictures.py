import io

import openpyxl
import pytest
from openpyxl.drawing.image import Image

from tests.support.pictures import picture, pictures_read, workbook, wps_workbook

A, B, C = map(picture, (1, 2, 3))
ROWS = [["id", "photo", "note"], [1, "", "a"], [2, "", "b"], [3, "", "c"]]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "d.xlsx"


def said(faults):
    return "\n".join(map(str, faults.errors + faults.warnings))


@pytest.mark.parametrize("way", ["over", "inside", "wps"])
def test_each_row_has_its_own_picture_and_a_blank_cell_none(path, way):
    cells = {"B4": B, "B2": A}
    wps_workbook(path, ROWS, cells) if way == "wps" else workbook(path, ROWS, **{way: cells.items()})
    found, faults = pictures_read(path, "photo")
    assert (found, said(faults)) == ([[A], [], [B]], "")


def test_several_in_a_cell_are_in_reading_order(path):
    over = [("B2", B, 70, 2), ("B2", A, 2, 8), ("B3", A), ("B3", C)]
    found, faults = pictures_read(workbook(path, ROWS, over), "photo")
    assert found == [[A, B], [A, C], []]
    assert [(w.where[-2:], "on top of each other" in w.message) for w in faults.warnings] == [("B3", True)]


def test_a_picture_whose_corner_pokes_into_other_cells_is_of_the_cell_that_holds_most_of_it(path):
    found, faults = pictures_read(workbook(path, ROWS, [("B1", A, 0, 70), ("A3", B, 135, 72)]), "photo")
    assert (found, said(faults)) == ([[A], [], [B]], "")


def test_a_picture_half_in_two_rows_is_refused(path):
    _, faults = pictures_read(workbook(path, ROWS, [("B2", A, 0, 50), ("B4", B)]), "photo")
    assert len(faults.errors) == 1 and "lies across two rows" in said(faults)


def test_pictures_larger_than_their_cells_are_of_the_cells_they_were_pasted_at(path):
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    for cell, content in (("B2", A), ("B3", B), ("B4", C)):
        book.active.add_image(Image(io.BytesIO(content)), cell)
    book.save(path)
    found, faults = pictures_read(path, "photo")
    assert found == [[A], [B], [C]]
    assert len(faults.warnings) == 1 and "B2: this picture reaches into other cells" in said(faults)


def test_a_picture_in_a_merged_cell_is_of_each_of_its_rows(path):
    found, faults = pictures_read(workbook(path, ROWS, [("B2", A, 0, 50)], merges=["B2:B3"]), "photo")
    assert (found, said(faults)) == ([[A], [A], []], "")


@pytest.mark.parametrize(
    ("cell", "why"), [("C3", "dataset.images"), ("E3", "dataset.images"), ("B9", "no case")]
)
def test_a_picture_elsewhere_is_left_out_with_a_warning_and_a_logo_without(path, cell, why):
    over = [("B1", C), ("B2", A), (cell, picture(2, (20, 10)))]
    found, faults = pictures_read(workbook(path, ROWS, over), "photo")
    assert found == [[A], [], []]
    assert [(w.where[-2:], why in w.message) for w in faults.warnings] == [(cell, True)]


def test_a_picture_that_a_deleted_row_left_flat_is_not_the_next_rows(path):
    book = openpyxl.load_workbook(workbook(path, ROWS, [("B2", A), ("B2", B)]))
    anchor = book.active._images[1].anchor
    anchor.to.row, anchor.to.rowOff = anchor._from.row, 0
    book.save(path)
    found, faults = pictures_read(path, "photo")
    assert found == [[A], [], []] and "has no size" in said(faults)


def test_a_sheet_may_hold_nothing_but_pictures(path):
    found, faults = pictures_read(workbook(path, [["photo"], [], []], [("A2", A), ("A3", B)]), "photo")
    assert (found, said(faults)) == ([[A], [B]], "")


def test_a_file_that_a_cell_names_wins_over_its_preview_and_a_caption_does_not(path):
    path.with_name("c.png").write_bytes(C)
    rows = [["id", "photo"], [1, "c.png"], [2, "见图"]]
    assert pictures_read(workbook(path, rows, [("B2", A, 0, 5), ("B3", B)]), "photo")[0] == [[C], [B]]


def test_a_picture_in_a_cell_of_another_input_names_the_key_to_set(path):
    _, faults = pictures_read(workbook(path, ROWS, inside=[("B2", A), ("C3", B)]), "photo")
    assert [e.message for e in faults.errors] == [
        "this cell holds a picture. List its column in dataset.images."
    ]
