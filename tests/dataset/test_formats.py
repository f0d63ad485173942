import json
from pathlib import Path

import pytest

from tests.support.datasets import read, write_rows, write_sheets, write_text

SAVED = Path(__file__).parent / "saved"
QUESTION = {
    "sample_id": 7,
    "title": '满减 {# {{7*7}} {x}; "a", b\nc',
    "items": ["帐篷", "睡袋"],
    "tags": ["edge"],
    "metadata": {"source": "forum"},
    "ground_truth": {"should_filter": False, "total_score": 71},
}
LINE = json.dumps(QUESTION, ensure_ascii=False)
CASE = {
    "id": "7",
    "input": {"sample_id": 7, "title": QUESTION["title"], "items": ["帐篷", "睡袋"]},
    "ground_truth": {"should_filter": False, "total_score": 71},
    "tags": ("edge",),
    "metadata": {"source": "forum", "owner": "小李"},
    "turns": (),
    "recorded": {},
    "images": (),
}
ROWS = [["system.question", "owner"], [LINE, "小李"]]


@pytest.fixture(params=["xlsx", "xls", "ods"])
def saved(request):
    return SAVED / f"libreoffice.{request.param}"


@pytest.mark.parametrize("name", ["d.xlsx", "d.csv", "d.tsv", "D.CSV"])
def test_a_row_is_a_case(tmp_path, name):
    assert read(write_rows(tmp_path / name, ROWS)).sound() == [CASE]


@pytest.mark.parametrize("question", [QUESTION, LINE])
def test_a_line_may_wrap_its_question_as_a_row_does(tmp_path, question):
    line = json.dumps({"system.question": question, "owner": "小李"})
    assert read(write_text(tmp_path / "d.jsonl", line)).sound() == [CASE]


def test_lines_saved_on_windows_are_numbered_as_an_editor_shows_them(tmp_path):
    text = '\ufeff{"q": "a\u2028b"}\r\n\r\n{"q": "c"}\r\n{"q": }\r\n'
    found = read(write_text(tmp_path / "d.jsonl", text))
    assert [(case.id, case.input["q"]) for case in found.cases] == [("1", "a\u2028b"), ("3", "c")]
    assert found.error.startswith("d.jsonl:4: the line is not JSON: a value is missing")


@pytest.mark.parametrize("text", ['[{"q": 1}]', '{\n "q": 1\n}'])
def test_ordinary_json_is_told_from_json_lines(tmp_path, text):
    assert "one whole object on each line" in read(write_text(tmp_path / "d.jsonl", text)).error


@pytest.mark.parametrize("start", ["", "\ufeff", "sep={}\r\n"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("separator", ",;\t|")
def test_a_csv_loads_with_any_mark_line_end_and_separator(tmp_path, start, end, separator):
    path = write_rows(tmp_path / "d.csv", ROWS, delimiter=separator, lineterminator=end)
    path.write_bytes(start.format(separator).encode() + path.read_bytes())
    assert read(path).sound() == [CASE]


def test_a_space_after_every_comma_is_no_part_of_the_values(tmp_path):
    path = write_text(tmp_path / "d.csv", 'q, note, n\na, "b, c", 1\nd,"e", 2\n')
    assert read(path).sound("input") == [{"q": "a", "note": "b, c", "n": 1}, {"q": "d", "note": "e", "n": 2}]


def test_a_space_after_one_comma_is_part_of_the_value(tmp_path):
    assert read(write_text(tmp_path / "d.csv", "q,code\na, b\n")).sound("input") == [{"q": "a", "code": " b"}]


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16"])
def test_another_encoding_is_never_guessed_but_read_once_named(tmp_path, encoding):
    path = write_text(tmp_path / "d.csv", "标题,n\r\n周末露营,1\r\n", encoding)
    assert "dataset.encoding" in read(path).error
    assert read(path, encoding=encoding).sound("input") == [{"标题": "周末露营", "n": 1}]


def test_an_unknown_encoding_is_named(tmp_path):
    assert 'no encoding "ansi8"' in read(write_text(tmp_path / "d.csv", "q\na\n"), encoding="ansi8").error


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("q,n\na,1\nb,c,2\n", "d.csv, row 3: the row has 3 values, but the header has 2"),
        ('q,n\n"a\nb",1\n"c,2\nd,3\n', "d.csv, row 3: the quotes do not pair up (the row starts at line 4)"),
        ("q;ground_truth\na;1,5\n", 'd.csv, B2: "1,5" may be a number with a decimal comma'),
    ],
)
def test_a_csv_row_that_cannot_be_split_for_sure_is_named(tmp_path, text, fault):
    assert read(write_text(tmp_path / "d.csv", text)).error.startswith(fault)


def test_a_short_csv_row_is_read_with_a_warning(tmp_path):
    found = read(write_text(tmp_path / "d.csv", "q,n\na\nb,2\n"))
    assert found.sound("input") == [{"q": "a", "n": ""}, {"q": "b", "n": 2}]
    assert "row 2: the row has only 1 of" in found.warnings[0]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("d.xlsx", b"id,q\n1,a\n", "a CSV renamed to .xlsx. Rename it to .csv"),
        ("d.xls", b"<html><table>", "HTML or XML renamed to .xls"),
        ("d.xlsx", b'{"q": 1}', "Rename it to .jsonl"),
        ("d.csv", b"PK\x03\x04", "a workbook renamed to .csv"),
        ("d.json", b"[]", "this kind of file is not read"),
        ("d.csv", b"", "the file is empty"),
        ("d.csv", b"\xef\xbb\xbf\r\n,,\r\n", "the file is empty"),
        ("d.csv", b"id,q\n", "there are no cases"),
        ("d.jsonl", b"\n", "there are no cases"),
    ],
)
def test_a_file_that_is_not_what_it_seems_says_what_it_is(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    assert cause in read(tmp_path / name).error


def test_a_path_that_is_no_file_is_named(tmp_path):
    assert "no such file" in read(tmp_path / "d.xlsx").error
    assert "this is a folder" in read(tmp_path).error


def test_a_saved_workbook_loads_past_its_notes_title_margin_and_blank_rows(saved):
    found = read(saved)
    assert found.sound("input") == [{"sample_id": 7, "title": "周末露营"}, {"title": "算出"}]
    assert found.sound("id") == ["7", "6"]
    assert found.sound("where") == [f"{saved.name}, Cases!B4", f"{saved.name}, Cases!B6"]
    assert found.sound("metadata") == [{"owner": "小李"}, {"owner": "Zoë"}]
    assert found.warnings == []


def test_cells_keep_their_types_in_every_kind_of_workbook(saved):
    (cells,) = read(saved, sheet="types").sound("input")
    assert json.dumps(cells) == (
        '{"code": "007", "day": "2024-03-01", "moment": "2024-03-01T09:30:00", '
        '"count": 64, "share": 0.25, "flag": true, "nothing": ""}'
    )


def test_error_cells_are_named_in_every_kind_of_workbook(saved):
    found = read(saved, sheet="Errors")
    assert [error.split(". ")[0].partition("!")[2] for error in found.errors] == [
        "B2: this cell holds the error #DIV/0!",
        "A4: this cell holds the error #N/A",
        "B4: this cell holds the error #N/A",
    ]


def test_a_value_merged_downwards_belongs_to_each_row(saved):
    assert [row["topic"] for row in read(saved, sheet="Merged").sound("input")] == ["露营", "露营", "美食"]


def test_a_workbook_under_another_workbook_suffix_is_read(tmp_path, saved):
    path = tmp_path / ("d.xls" if saved.suffix == ".xlsx" else "d.xlsx")
    path.write_bytes(saved.read_bytes())
    assert read(path).sound("id") == ["7", "6"]


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_a_workbook_cut_short_is_called_damaged(tmp_path, saved, share):
    content = saved.read_bytes()
    (tmp_path / saved.name).write_bytes(content[: int(len(content) * share)])
    assert "damaged" in read(tmp_path / saved.name).error


def test_a_mistyped_sheet_gets_the_nearest_name(saved):
    assert 'no sheet "Case". Did you mean "Cases"?' in read(saved, sheet="Case").error


def test_a_text_file_has_no_sheets(tmp_path):
    assert "Remove dataset.sheet" in read(write_rows(tmp_path / "d.csv", ROWS), sheet="Cases").error


def test_of_two_like_sheets_neither_is_guessed(tmp_path):
    path = write_sheets(tmp_path / "d.xlsx", {"v1": ROWS, "v2": [["system.question"], ['{"q": 2}']]})
    assert '"v1", "v2". Name one in dataset.sheet' in read(path).error
    assert read(path, sheet="v2").sound("input") == [{"q": 2}]


def test_a_hidden_sheet_is_read_only_by_name(tmp_path):
    path = write_sheets(tmp_path / "d.xlsx", {"Notes": [["About"], ["this"]], "Old": ROWS}, hidden=["Old"])
    assert "d.xlsx, Old: the cases seem to be on this hidden sheet" in read(path).error
    assert read(path, sheet="Old").sound() == [CASE]
