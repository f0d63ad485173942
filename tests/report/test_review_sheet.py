"""The sheet for people, and the names in it."""

import io
from pathlib import Path

import openpyxl
import pytest
from PIL import Image

from harness.core.errors import Faults
from harness.plan.load import load_plan
from harness.plan.source import PlanSource
from tests.report.runs import DOWN, plan_of, records, row, sheet_of, text_of, written


def test_the_workbook_opens_on_the_failures_with_no_json_in_a_cell(tmp_path):
    plan = plan_of(tmp_path, "accuracy(ok)", output={"required": ["note"]})
    answers = [{"ok": True, "note": "a"}, DOWN, {"ok": False, "note": "b", "more": {"k": [1, 2]}}]
    written(
        tmp_path, plan, [row(plan, i, a, {"ok": True}, input={"post": "=1"}) for i, a in enumerate(answers)]
    )
    book = openpyxl.load_workbook(tmp_path / "results.xlsx")
    assert book.active is book.worksheets[-1]
    assert [sheet.title for sheet in book if sheet.sheet_view.tabSelected] == ["Review"]
    failed, down, passed = records(book.active)
    assert list(failed.items()) == [
        *{"ID": "2", "Result": "failed", "Why": "ok is false, expected true.", "post": "=1"}.items(),
        *{
            "ok (expected)": "true",
            "ok (actual)": "false",
            "note (actual)": "b",
            "Answer": "more: k: 1, 2",
        }.items(),
    ]
    assert (down["Result"], down["ok (actual)"], passed["ID"]) == ("agent error", None, "0")


def test_each_row_has_its_own_pictures_under_the_sheets_own_headers(space):
    for colour in ("red", "blue", "lime"):
        Image.new("RGB", (40, 30), colour).save(space.root / f"{colour}.png")
    space.sheet(
        [
            ["序号", "封面", "是否过滤", "备注", "回答"],
            [1, "red.png", "否", "看过", '{"should_filter": false}'],
            [2, "blue.png, lime.png", "是", "", '{"should_filter": false}'],
        ]
    )
    columns = {
        "序号": "sample_id",
        "封面": "cover",
        "是否过滤": "ground_truth.should_filter",
        "备注": "metadata.note",
    }
    dataset = {"path": "cases.xlsx", "columns": columns, "images": ["cover"]}
    space.plan("accuracy(should_filter)", dataset=dataset, agent={"recorded": "回答"}, language="zh")
    folder = Path(space.run().json["folder"])
    sheet = openpyxl.load_workbook(folder / "results.xlsx").active
    assert list(sheet.values) == [
        ("序号", "结果", "原因", "封面", "是否过滤（期望）", "是否过滤（实际）", "备注"),
        ("2", "未通过", "是否过滤 为 否，应为 是。", None, "是", "否", None),
        ("1", "通过", None, None, "否", "否", "看过"),
    ]
    pixels = [
        (each.anchor._from.row, Image.open(io.BytesIO(each._data())).getpixel((9, 9)))
        for each in sheet._images
    ]
    assert [(line, pixel.index(max(pixel))) for line, pixel in pixels] == [(1, 2), (1, 1), (2, 0)]
    assert not list(folder.glob(".workbook*"))


def test_an_answer_is_shown_in_the_words_of_its_labels(space):
    space.sheet(
        [["id", "ground_truth.a", "ground_truth.b", "answer"], [1, "keep", "Y", '{"a": true, "b": false}']]
    )
    dataset = {"path": "cases.xlsx", "values": {"ground_truth.a": {"keep": False, "drop": True}}}
    space.plan("accuracy(a)", "accuracy(b)", dataset=dataset, agent={"recorded": "answer"})
    (record,) = records(sheet_of(Path(space.run().json["folder"]), "Review"))
    assert list(record.values())[3:] == ["keep", "drop", "Y", "N"]
    assert 'a is "drop", expected "keep".' in record["Why"]


def test_a_reason_has_the_labels_words_where_the_field_is_named_as_its_header(space):
    space.sheet([["题", "过滤", "回答"], ["甲", "是", '{"过滤": false}']])
    dataset = {"path": "cases.xlsx", "columns": {"题": "题", "过滤": "ground_truth.过滤"}}
    space.plan("accuracy(过滤)", dataset=dataset, agent={"recorded": "回答"}, language="zh")
    assert "过滤 为 否，应为 是。" in space.run().file("report.md")


def with_fields(plan, text, edition=2):
    source = PlanSource(**dict(plan.source) | {"body": f"{plan.source.body}\n\n{text}", "edition": edition})
    return load_plan(source, faults := Faults()), faults


@pytest.mark.parametrize("head", ["## Fields\n| Field | Name |", "## 三、字段\n| 字段 | 显示名 |"])
def test_display_names_are_for_people_and_programs_keep_the_keys(tmp_path, head):
    table = f"{head}\n|-|-|\n| `ok` | Allowed |\n| post | Text |\n| items[id].n | Count |"
    plan, _ = with_fields(plan_of(tmp_path, "accuracy(ok)", "accuracy(items[id].n)"), table)
    answer, truth = ({"ok": n, "items": [{"id": "a", "n": n}]} for n in (1, 2))
    written(tmp_path, plan, [row(plan, 1, answer, truth, input={"post": "Hi"})])
    (record,) = records(sheet_of(tmp_path, "Review"))
    assert (record["Text"], record["Allowed (expected)"], record["Count (actual)"]) == ("Hi", 2, "a: 1")
    assert record["Why"] == "Allowed is 1, expected 2.\nCount [a] is 1, expected 2."
    assert {"post", "ok (expected)"} <= records(sheet_of(tmp_path))[0].keys()
    assert "Allowed" not in text_of(tmp_path, "results.jsonl")


@pytest.mark.parametrize(
    ("text", "edition", "warnings"),
    [
        ("The answer has `ok` | `reason`.", 2, 0),
        ("| Field | Type | Meaning |\n|-|-|-|\n| ok | bool | a | b |", 2, 1),
        ("| Field | Name |\n|-|-|\n| ok | Allowed |", 1, 0),
    ],
)
def test_what_an_older_plan_has_under_that_heading_stays_prose(tmp_path, text, edition, warnings):
    plan, faults = with_fields(plan_of(tmp_path, "accuracy(ok)"), f"## Fields\n{text}", edition)
    assert (plan.field_names, len(faults.errors), len(faults.warnings)) == ({}, 0, warnings)


def test_a_field_or_a_truth_of_two_measures_has_one_column(tmp_path):
    plan = plan_of(tmp_path, "accuracy(ok)", "mae(n)", "auc(n, truth=ok)")
    written(tmp_path, plan, [row(plan, 1, {"ok": True, "n": 2}, {"ok": True, "n": 1})])
    assert list(sheet_of(tmp_path, "Review").values)[1][3:] == ("true", "true", 1, 2)
