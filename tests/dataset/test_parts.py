import json

import pytest

from tests.support.datasets import read, write_rows, write_text


@pytest.fixture(params=["d.xlsx", "d.csv"])
def path(request, tmp_path):
    return tmp_path / request.param


def lines(tmp_path, *objects):
    return write_text(tmp_path / "d.jsonl", "\n".join(map(json.dumps, objects)))


def test_flat_columns_nest_and_a_blank_label_is_no_label(path):
    rows = [
        ["q", "ground_truth.a.b", "ground_truth.c", "metadata.owner", "tags"],
        ["x", 1, 0, "li", "edge、长文"],
        ["y", "", "", "wu", ""],
    ]
    found = read(write_rows(path, rows))
    assert found.sound("input") == [{"q": "x"}, {"q": "y"}]
    assert found.sound("ground_truth") == [{"a": {"b": 1}, "c": 0}, None]
    assert found.sound("metadata") == [{"owner": "li"}, {"owner": "wu"}]
    assert found.sound("tags") == [("edge", "长文"), ()]


@pytest.mark.parametrize(
    "name",
    [
        *[
            "ground_truth",
            "Ground Truth",
            "groundTruth",
            "GROUND-TRUTH.x",
            "ground_truth。x",
            " ground_truth．x",
        ],
        *["metadata", "Metadata.x", "meta_data", "ｍｅｔａｄａｔａ", "Tags"],
    ],
)
def test_a_reserved_name_never_becomes_input_however_it_is_typed(tmp_path, name):
    members = {"q": "x", name: "secret"}
    for path in [
        lines(tmp_path, members),
        write_rows(tmp_path / "flat.xlsx", [list(members), list(members.values())]),
        write_rows(tmp_path / "inside.csv", [["system.question"], [json.dumps(members)]]),
        write_rows(tmp_path / "beside.csv", [["system.question", name], ['{"q": "x"}', "secret"]]),
    ]:
        (case,) = read(path).sound()
        assert case.pop("input") == {"q": "x"}
        assert "secret" in json.dumps(case)


@pytest.mark.parametrize("value", [{"title": "x", "ground_truth": 1}, [{"id": 1, "Ground Truth": 1}]])
def test_ground_truth_inside_the_input_is_refused_unless_the_plan_allows_it(path, value):
    write_rows(path, [["question"], [json.dumps(value)]])
    found = read(path)
    assert found.cases == []
    assert '"question" holds a ground_truth, which would reach the agent' in found.error
    assert read(path, input=("question",)).sound("input") == [{"question": value}]


def test_dataset_input_lets_a_reserved_key_through_and_hides_no_other(tmp_path):
    path = lines(tmp_path, {"q": "x", "tags": [{"name": "露营"}], "ground_truth": 1})
    assert 'list "tags" under dataset.input' in read(path).error
    (case,) = read(path, input=("tags",)).cases
    assert (case.input, case.tags) == ({"q": "x", "tags": [{"name": "露营"}]}, ())


def test_dataset_input_takes_in_a_column_beside_the_question(path):
    write_rows(path, [["system.question", "Lang"], ['{"q": "x"}', "zh"]])
    assert read(path, input=("lang",)).sound("input") == [{"q": "x", "lang": "zh"}]


def test_dataset_ground_truth_moves_a_key_out_of_the_input(tmp_path):
    path = lines(tmp_path, {"q": "x", "Expected": ["晴"], "ground_truth": {"n": 1}})
    (case,) = read(path, ground_truth=("expected",)).cases
    assert (case.input, case.ground_truth) == ({"q": "x"}, {"expected": ["晴"], "n": 1})


@pytest.mark.parametrize("names", [("expected",), ("expected.a", "expected.b")])
def test_dotted_columns_moved_to_the_ground_truth_nest(path, names):
    write_rows(path, [["q", "expected.a", "expected.b"], ["x", 1, 2]])
    (case,) = read(path, ground_truth=names).cases
    assert (case.input, case.ground_truth) == ({"q": "x"}, {"expected": {"a": 1, "b": 2}})


@pytest.mark.parametrize("key", ["input", "ground_truth", "recorded"])
def test_a_name_in_the_plan_that_no_case_has_is_an_error(path, key):
    error = read(write_rows(path, [["q", "answer"], ["x", "y"]]), **{key: ("anwser",)}).error
    assert error.endswith(f'{key}: there is no column or key "anwser". Did you mean "answer"?')


def test_a_recorded_column_is_exact_text_and_never_input(path):
    answers = [' ```json\n{"a":1}', "", "007"]
    write_rows(path, [["q", "Answer", "status"], *(["x", answer, "ok"] for answer in answers)])
    found = read(path, recorded=("answer",), metadata=("status", "absent"))
    assert found.sound("recorded") == [{"answer": answer} for answer in answers]
    assert found.sound("input") == [{"q": "x"}] * 3
    assert found.sound("metadata") == [{"status": "ok"}] * 3


def test_a_recorded_key_may_hold_json_or_be_absent(tmp_path):
    path = lines(tmp_path, {"q": 1, "out": {"a": "满"}}, {"q": 2, "out": None}, {"q": 3})
    texts = [recorded["out"] for recorded in read(path, recorded=("out",)).sound("recorded")]
    assert texts == ['{"a": "满"}', "", ""]


def test_an_error_cell_for_an_answer_is_a_failed_call(tmp_path):
    found = read(write_text(tmp_path / "d.csv", "q,out\nx,#N/A\n"), recorded=("out",))
    assert found.sound("recorded") == [{"out": ""}]
    assert "B2: read as blank" in found.warnings[0]


def test_only_a_recorded_case_may_lack_input(path):
    write_rows(path, [["out", "ground_truth"], ["x", "y"]])
    assert read(path, recorded=("out",)).sound("input") == [{}]
    assert "the case has no input" in read(path, metadata=("out",)).error


def test_a_label_given_twice_must_agree(path):
    question = '{"q": 1, "ground_truth": {"a": 1}}'
    found = read(write_rows(path, [["system.question", "ground_truth.a"], [question, 1], [question, 2]]))
    assert "B3: ground_truth.a is given twice, as 1 and as 2" in found.error


def test_turns_are_a_list_apart_from_the_input(tmp_path):
    found = read(lines(tmp_path, {"turns": ["你好", "然后呢"]}, {"turns": "你好"}))
    assert [(case.turns, case.input) for case in found.cases] == [(("你好", "然后呢"), {})]
    assert found.error.startswith("d.jsonl:2: turns must be a list")


def test_the_id_is_sample_id_then_id_then_the_row_number(tmp_path):
    path = lines(tmp_path, {"id": "b", "sample_id": 7.0}, {"ID": " b ", "sample_id": None}, {"_id": "c"})
    assert read(path).sound("id") == ["7", "b", "3"]


def test_two_cases_with_one_id_name_both_rows(path):
    found = read(write_rows(path, [["id", "q"], [7, "x"], [8, "y"], [], ["7", "z"]]))
    assert 'row 2 and row 5 have the same id, "7"' in found.error
