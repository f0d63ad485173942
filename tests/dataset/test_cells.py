import json

import openpyxl
import pytest

from harness.core.values import same
from tests.support.datasets import read, write_rows, write_text


@pytest.fixture(params=["d.xlsx", "d.csv"])
def path(request, tmp_path):
    return tmp_path / request.param


@pytest.mark.parametrize(
    "text",
    ["007", "None", "N/A", "null", "1234567890123456789", "1.10", "1e5", "+86", "01/02/2024", " a ", "[b] c"],
)
def test_flat_text_stays_as_it_is(path, text):
    assert read(write_rows(path, [["q", "n"], [text, 1]])).sound("input") == [{"q": text, "n": 1}]


def test_a_long_id_stays_whole(path):
    ids = ["1234567890123456789", "1234567890123456788", "007"]
    assert read(write_rows(path, [["id", "q"], *([key, "x"] for key in ids)])).sound("id") == ids


@pytest.mark.parametrize(("name", "cell"), [("d.xlsx", 1234567890123456789), ("d.csv", "1.23457E+18")])
def test_a_long_number_that_a_spreadsheet_rounded_is_named(tmp_path, name, cell):
    assert "last digits are lost" in read(write_rows(tmp_path / name, [["id", "q"], [cell, "x"]])).error
    (warning,) = read(write_rows(tmp_path / name, [["order", "q"], [cell, "x"]])).warnings
    assert "A2" in warning and "last digits are lost" in warning


@pytest.mark.parametrize(
    ("cell", "answer"),
    [(64, 64), (64.0, 64), (True, True), ("TRUE", True), ("true", True), (" False", False)],
)
def test_ground_truth_has_the_type_of_the_answer(path, cell, answer):
    (truth,) = read(write_rows(path, [["q", "ground_truth.x"], ["a", cell]])).sound("ground_truth")
    assert json.dumps(truth["x"]) == json.dumps(answer)


def test_a_number_stored_as_text_still_equals_the_answer(path):
    (truth,) = read(write_rows(path, [["q", "ground_truth"], ["a", "70.50"]])).sound("ground_truth")
    assert same(truth, 70.5)


@pytest.mark.parametrize("cell", ["85%", "1,07.5", "¥30", '["a", "b"', "{'a': 1}"])
def test_ground_truth_that_was_not_meant_as_text_is_warned_of_once(path, cell):
    (warning,) = read(write_rows(path, [["q", "ground_truth.x"], ["a", cell], ["b", cell]])).warnings
    assert "B2" in warning and "read as text" in warning


def test_json_in_a_flat_cell_is_a_value(path):
    rows = [["items", "ground_truth.styles"], ['[{"id": 1}]', '["复古", "清新"]']]
    (case,) = read(write_rows(path, rows)).cases
    assert (case.input, case.ground_truth) == ({"items": [{"id": 1}]}, {"styles": ["复古", "清新"]})


def test_json_typed_over_several_lines_loads(path):
    rows = [["system.question"], ['\u3000{\r\n "q": "a\r\nb",\r\n\t"n": 1\r\n}\xa0']]
    assert read(write_rows(path, rows)).sound("input") == [{"q": "a\r\nb", "n": 1}]


def test_every_broken_cell_is_named_as_the_spreadsheet_shows_it(tmp_path):
    rows = [["owner", "system.question"], *(["li", '{"q": 1}'] for _ in range(8))]
    rows[2], rows[4][1], rows[8][1] = [], '{"q": 1 "n": 2}', '{"q": 1'
    assert read(write_rows(tmp_path / "d.xlsx", rows)).errors == [
        "d.xlsx, Sheet1!B5: system.question is not JSON: a comma is missing at character 9.",
        "d.xlsx, Sheet1!B9: system.question is not JSON: it ends too soon, at character 8: "
        "a closing bracket or a value is missing.",
    ]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ('{"a"：1}', "the full-width sign ： must be :"),
        ('{"a": 1，"b": 2}', "the full-width sign ， must be ,"),
        ('｛"a": 1｝', "the full-width sign ｛ must be {"),
        ("{“a”: 1}", "the curly quote “ must be a straight one"),
        ('{"a": "b”, "c": 1}', "a curly quote ” stands for a straight one"),
        ('{"a":\u30001}', "special space (U+3000)"),
        ("{'a': 1}", "the single quote must be a double one"),
        ('{"a": True}', "True must be true"),
        ('{"a": 1,}', "a comma too many at character 8"),
        ('{"a": "C:\\Users"}', "a backslash must be written twice"),
        ('{"a": NaN}', "NaN is not a JSON number"),
        ('{"a": 1, "a": 2}', 'the key "a" appears twice'),
        ("[1]", "must be a JSON object"),
        ("hello", "it must start with {"),
    ],
)
def test_mistyped_json_is_explained(tmp_path, cell, cause):
    assert cause in read(write_rows(tmp_path / "d.xlsx", [["system.question"], [cell]])).error


@pytest.mark.parametrize("header", ["system.question", "q", "id", "ground_truth.x"])
def test_an_error_saved_in_a_csv_is_named(tmp_path, header):
    error = read(write_text(tmp_path / "d.csv", f"{header},n\n#N/A,1\n")).error
    assert error.startswith("d.csv, A2: ") and "holds the error #N/A" in error


@pytest.mark.parametrize(("cell", "cause"), [("=B1&B2", "never calculated"), ("#N/A", "the error #N/A")])
def test_a_last_row_without_a_value_is_named_and_not_skipped(tmp_path, cell, cause):
    book = openpyxl.Workbook()
    for row in ["system.question", '{"q": 1}', cell]:
        book.active.append([row])
    book.save(tmp_path / "d.xlsx")
    error = read(tmp_path / "d.xlsx").error
    assert error.startswith("d.xlsx, Sheet!A3: ") and cause in error


def test_the_zero_that_stands_in_for_a_formula_is_no_ground_truth(tmp_path):
    path = write_rows(tmp_path / "d.xlsx", [["q", "ground_truth"], ["a", "=60+4"]])
    assert "B2: this cell holds a formula that was never calculated" in read(path).error


@pytest.mark.parametrize("name", ["d.xlsx", "d.csv"])
@pytest.mark.parametrize("typed", ["１２．５％", "１，２０", "￥30"])
def test_a_label_typed_as_a_full_width_number_stays_text_and_is_pointed_out(tmp_path, name, typed):
    found = read(write_rows(tmp_path / name, [["q", "ground_truth.price"], ["a", typed]]))
    assert found.sound("ground_truth") == [{"price": typed}]
    assert f'B2: "{typed}" is read as text' in found.warnings[0]
