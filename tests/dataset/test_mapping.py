"""A sheet as a colleague keeps it is read through dataset.columns, and is never edited."""

import pytest

from harness.dataset.mapping import ColumnMapping
from tests.support.datasets import read, write_rows, write_sheets, write_text

KEYS = {"序号": "sample_id", "标题": "title", "是否过滤": "ground_truth.filter", "类别": "ground_truth.kind"}
HEADER = ["序号", "标题", "是否过滤", "类别", "备注"]
BODY = [[1, "加微信", "是", "广告", "小心"], [2, "露营", "否", "正常", ""]]
TWO_ROWS = [["序号", "标题", "标注", "", "备注"], ["", "", "是否过滤", "类别", ""], *BODY]
LAYOUTS = {
    "a merged title": ([["审核样本"], ["制表：运营", "", "日期：3月"], HEADER, *BODY], ["A1:E1"]),
    "two rows": (TWO_ROWS, ["A1:A2", "B1:B2", "C1:D1", "E1:E2"]),
    "two rows under a title": ([["审核样本"], *TWO_ROWS], ["A1:E1", "A2:A3", "B2:B3", "C2:D2", "E2:E3"]),
    "two rows that lost their merges": (TWO_ROWS, []),
    "two rows filled in": ([["序号", "标题", "标注", "标注", "备注"], HEADER, *BODY], []),
    "groups over every column": ([["内容", "", "标注", "", ""], HEADER, *BODY], ["A1:B1", "C1:E1"]),
    "a tall header": ([HEADER, [], *BODY], [f"{column}1:{column}2" for column in "ABCDE"]),
    "a line break": ([["序号", "标题 ", "是否\n过滤", "类别", "备注"], *BODY], []),
    "headings between the rows": ([HEADER, ["一、违规"], BODY[0], ["二、正常"], BODY[1]], ["A2:E2", "A4:E4"]),
    "a total and a signature": ([HEADER, *BODY, [3], ["合计", "", 2], ["已复核"]], []),
    "a remark beside the table": ([HEADER, [*BODY[0], "再看看"], BODY[1]], []),
}


def mapped(path, keys=KEYS, **others):
    return read(path, columns=ColumnMapping(keys), **others)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_gives_the_cases_of_the_plain_sheet(tmp_path, layout):
    rows, merges = LAYOUTS[layout]
    found = mapped(write_rows(tmp_path / "d.xlsx", rows, merges=merges))
    assert found.sound("input") == [{"sample_id": 1, "title": "加微信"}, {"sample_id": 2, "title": "露营"}]
    assert found.sound("ground_truth") == [{"filter": "是", "kind": "广告"}, {"filter": "否", "kind": "正常"}]
    assert found.sound("metadata") == [{"备注": "小心"}, {}]


def test_a_header_under_two_groups_is_named_with_its_group(tmp_path):
    rows = [["标题", "初审", "", "复审", ""], ["", "结论", "人", "结论", "人"], ["x", "是", "甲", "否", "乙"]]
    path = write_rows(tmp_path / "d.xlsx", rows, merges=["A1:A2", "B1:C1", "D1:E1"])
    assert '"初审.结论", "复审.结论"' in mapped(path, {"标题": "t", "结论": "ground_truth"}).error
    for name in ("复审.结论", "复审/结论", "复审 结论"):
        assert mapped(path, {"标题": "t", name: "ground_truth"}).sound("ground_truth") == ["否"]


@pytest.mark.parametrize("header", ["turns", "title", "id", "tags", "ground_truth.kind", '!json ["x"]'])
def test_a_column_that_is_not_named_never_reaches_the_agent_or_takes_a_named_key(tmp_path, header):
    path = write_rows(tmp_path / "d.csv", [[*HEADER[:4], "场景", header], [*BODY[0][:4], "a", '["secret"]']])
    (case,) = mapped(path, KEYS | {"场景": "tags"}).sound()
    assert case.pop("metadata") == {header: ["secret"]} and "secret" not in str(case)


def test_a_mistyped_header_is_one_error_that_names_the_right_one(tmp_path):
    path = write_rows(tmp_path / "d.xlsx", [HEADER, *BODY])
    assert 'no column "是否过虑". Did you mean "是否过滤"' in mapped(path, KEYS | {"是否过虑": "x"}).error


def test_the_sheet_with_the_named_columns_is_the_one_that_is_read(tmp_path):
    path = write_sheets(
        tmp_path / "d.xlsx", {"统计": [["类别", "数量"], ["广告", 1]], "样本": [HEADER, *BODY]}
    )
    assert mapped(path).sound("id") == ["1", "2"]


def test_a_cell_merged_across_is_shared_by_labels_but_never_with_the_input(tmp_path):
    rows = [HEADER, [1, "x", "无"]]
    shared = mapped(write_rows(tmp_path / "d.xlsx", rows, merges=["C2:D2"]))
    assert shared.sound("ground_truth") == [{"filter": "无", "kind": "无"}]
    assert "merged with B2" in mapped(write_rows(tmp_path / "d.xlsx", rows, merges=["B2:C2"])).error


def test_a_recorded_column_and_the_packed_cases_keep_their_meaning(tmp_path):
    path = write_rows(tmp_path / "d.xlsx", [["用例", "答案", "输出"], ['{"q": 1}', "a", "b"]])
    (case,) = mapped(path, {"用例": "system.question", "答案": "ground_truth"}, recorded=("输出",)).sound()
    assert (case["input"], case["ground_truth"], case["recorded"]) == ({"q": 1}, "a", {"输出": "b"})


def test_the_keys_of_json_lines_are_mapped_too(tmp_path):
    path = write_text(tmp_path / "d.jsonl", '{"标题": "x", "类别": "a", "备注": "n"}')
    (case,) = mapped(path, {"标题": "title", "类别": "ground_truth.kind"}).sound()
    assert (case["input"], case["ground_truth"], case["metadata"]) == (
        {"title": "x"},
        {"kind": "a"},
        {"备注": "n"},
    )
    assert 'no line has the key "序号"' in mapped(path, {"标题": "title", "序号": "id"}).error
