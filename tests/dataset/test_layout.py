import pytest

from tests.support.datasets import read, write_rows, write_sheets, write_text

QUESTIONS = [["system.question", "owner"], ['{"id": "a", "q": "x"}', "li"], ['{"id": "b", "q": "y"}', "wu"]]
FLAT = [["id", "q", "ground_truth.score"], ["a", "x", 1], ["b", "y", 2]]
LAYOUTS = {
    "title rows": lambda rows: [["Moderation, March"], ["Exported:", "Monday"], [], *rows],
    "a title that touches the header": lambda rows: [["审核用例"], *rows],
    "blank rows": lambda rows: [[], rows[0], [], rows[1], ["", " "], rows[2], []],
    "not at A1": lambda rows: [[], [], *(["", "", *row] for row in rows)],
    "blank columns at the end": lambda rows: [[*row, "", ""] for row in rows],
    "two files joined": lambda rows: [*rows[:2], rows[0], rows[2]],
    "the index of pandas": lambda rows: [[index, *row] for index, row in zip(["", 0, 1], rows, strict=True)],
}


@pytest.fixture(params=["d.xlsx", "d.csv"])
def path(request, tmp_path):
    return tmp_path / request.param


@pytest.mark.parametrize("rows", [QUESTIONS, FLAT], ids=["questions", "flat"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_gives_the_cases_of_the_clean_file(path, rows, layout):
    clean = read(write_rows(path, rows)).sound()
    assert len(clean) == 2
    assert read(write_rows(path, LAYOUTS[layout](rows))).sound() == clean


@pytest.mark.parametrize(
    "header", [" System.Question ", "SYSTEM_QUESTION", "ｓｙｓｔｅｍ．question", "system。question\u200b"]
)
def test_the_question_column_is_found_however_it_is_typed(path, header):
    assert read(write_rows(path, [[header], ['{"q": "x"}']])).sound("input") == [{"q": "x"}]


@pytest.mark.parametrize(
    "notes", [[["Read me"], ["One case a row"]], [["system.question", "The case"], FLAT[0]]]
)
def test_a_notes_sheet_first_is_passed_over(tmp_path, notes):
    path = write_sheets(tmp_path / "d.xlsx", {"Notes": notes, "Cases": QUESTIONS})
    assert read(path).sound("id") == ["a", "b"]


def test_a_header_that_is_only_a_guess_is_warned_of(path):
    found = read(write_rows(path, [["My cases"], ["q", "lang"], ["x", "en"], ["y", "zh"]]))
    assert found.sound("id") == ["3", "4"]
    assert "row 2: this row is taken for the header" in found.warnings[0]


@pytest.mark.parametrize("value", ["id", "metadata.json", "Ground truth", "system.question"])
def test_a_value_that_looks_like_a_name_never_becomes_the_header(path, value):
    rows = [["q", "lang"], ["x", "en"], [value, "zh"], ["y", "fr"]]
    assert "either this row or row 3 could be the header" in read(write_rows(path, rows)).error
    numbered = [[key, *row] for key, row in zip(["id", "a", "b", "c"], rows, strict=True)]
    assert read(write_rows(path, numbered)).sound("id") == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("rows", "fault"),
    [
        ([['{"q": 1}'], ['{"q": 2}']], "A1: the header row seems to be missing"),
        ([['{"q": 1}'], ["system.question"], ['{"q": 2}']], "A1: this case is above the header"),
        ([["q", "Q"], ["a", "b"]], 'B1: the header "q" is also in A1'),
        ([["q", "", "n"], ["a", "b", 1]], "B1: this header is blank, but B2 under it is not"),
        ([*FLAT, ["合计", "", 3]], "row 4: this row looks like a total"),
        ([*QUESTIONS, ["", "checked"]], "A4: system.question is blank, but its row is not"),
        ([*FLAT, ["Checked by Li", "", ""]], "row 4: the row has neither input nor ground truth"),
    ],
)
def test_a_layout_that_would_be_misread_is_refused(path, rows, fault):
    assert fault in read(write_rows(path, rows)).error


def test_a_possible_total_in_a_sheet_without_ids_is_warned_of(path):
    found = read(write_rows(path, [["q", "ground_truth"], ["a", 1], ["Total", 1]]))
    assert found.sound("id") == ["2", "3"]
    assert "row 3: this row looks like a total" in found.warnings[0]


def test_a_remark_beside_the_questions_is_left_out_with_a_warning(path):
    found = read(write_rows(path, [["system.question", ""], ['{"q": 1}', "check this"]]))
    assert found.sound("input") == [{"q": 1}]
    assert "B1: this header is blank" in found.warnings[0]


@pytest.mark.parametrize(
    ("header", "merges"),
    [
        ([["id", "q", "ground_truth"], ["", "", "score"]], ["A1:A2", "B1:B2"]),
        ([["", "", "ground_truth"], ["id", "q", "score"]], []),
    ],
)
def test_a_column_under_ground_truth_is_a_label(tmp_path, header, merges):
    two_rows = read(write_rows(tmp_path / "two.xlsx", [*header, *FLAT[1:]], merges=merges))
    assert two_rows.sound() == read(write_rows(tmp_path / "one.xlsx", FLAT)).sound()


def test_a_header_merged_into_a_case_is_refused(tmp_path):
    path = write_rows(tmp_path / "d.xlsx", [["q", "n"], ["", 1], ["x", 2]], merges=["A1:A2"])
    assert "merged into this row" in read(path).error


def test_a_value_merged_across_columns_is_refused(tmp_path):
    path = write_rows(tmp_path / "d.xlsx", [FLAT[0], ["a", "x"]], merges=["B2:C2"])
    assert "C2: this cell is merged with B2" in read(path).error


def test_csv_files_joined_with_their_marks_load(tmp_path):
    path = write_text(tmp_path / "d.csv", '\ufeff"id",q\r\na,x\r\n\ufeff"id",q\r\nb,y\r\n')
    assert read(path).sound("id") == ["a", "b"]
