"""A workbook that was made for people, with a mapping alone."""

import base64
import io
import json
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter
import yaml
from PIL import Image

from harness import api
from tests.support.model_server import ModelServer
from tests.support.workspace import CLARITY, agent_and_judge, model

COLUMNS = {
    "序号": "sample_id",
    "标题": "title",
    "封面": "cover",
    "场景": "tags",
    "是否过滤": "ground_truth.should_filter",
}
ROWS = [
    (1, "加微信领红包", "引流", "是", "备注甲"),
    (2, "私聊低价代购", "引流", "是", "备注乙"),
    (3, "周末露营清单", "日常", "否", "备注丙"),
    (4, "微信支付教程", "日常", "否", "备注丁"),
]
MEASURES = ("accuracy(should_filter)", "precision(should_filter)", "recall(should_filter)")


def picture(number):
    Image.new("RGB", (20, 20), (number * 50, 0, 0)).save(content := io.BytesIO(), "png")
    return content.getvalue()


def workbook(path, *, with_pictures):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("样本")
        sheet.merge_range("A1:F1", "三月审核样本")
        for column, header in zip("ABCD", COLUMNS, strict=False):
            sheet.merge_range(f"{column}2:{column}3", header)
        sheet.merge_range("E2:F2", "人工")
        sheet.write_row("E3", ["是否过滤", "备注"])
        for row, (number, title, scene, label, note) in enumerate(ROWS, 3):
            sheet.set_row(row, 30)
            sheet.write_row(row, 0, [number, title, "", "", label, note])
            if number % 2:
                sheet.merge_range(row, 3, row + 1, 3, scene)
            if with_pictures:
                sheet.insert_image(row, 2, "p.png", {"image_data": io.BytesIO(picture(number))})


@pytest.fixture
def server():
    with ModelServer(lambda seen: json.dumps({"should_filter": "微信" in seen.user})) as server:
        yield server


@pytest.fixture
def plan(space, server):
    def write(*, with_pictures=False, **dataset):
        workbook(space.root / "样本.xlsx", with_pictures=with_pictures)
        agent = model(server, "agent", prompt=space.write("agent.md", "审核。"))
        dataset = {"path": "样本.xlsx", "columns": COLUMNS} | dataset
        return space.plan(*MEASURES, agent=agent, dataset=dataset, concurrency=1)

    return write


def test_it_gives_the_numbers_of_the_packed_cases_and_the_agent_gets_its_picture_alone(space, server, plan):
    mapped = space.run(plan=plan(with_pictures=True, images=["cover"]))
    assert mapped.err.count("arning") == 0
    for (number, *_), seen in zip(ROWS, server.requests, strict=True):
        assert json.loads(seen.user).keys() == {"sample_id", "title", "cover"}
        sent = json.dumps(seen.body, ensure_ascii=False)
        assert [n for n, *_ in ROWS if base64.b64encode(picture(n)).decode() in sent] == [number]
        assert not any(word in sent for word in ("备注", "是", "否", "引流", "日常"))
    cases = [
        {"sample_id": n, "title": title, "tags": [scene], "ground_truth": {"should_filter": label == "是"}}
        for n, title, scene, label, _ in ROWS
    ]
    packed = space.run(plan=plan(path=space.cases(cases), columns={}))
    assert mapped.value(MEASURES[0]) == 0.5
    assert mapped.json["metrics"] == packed.json["metrics"]
    assert [row["tags"] for row in mapped.results] == [row["tags"] for row in packed.results]


def test_without_a_mapping_check_shows_each_column_and_warns_of_notes_and_labels(space, plan):
    checked = space.harness("check", plan(columns={}))
    assert "Column 备注 -> 备注: the agent gets it." in checked.out
    assert '"备注" looks like a note' in checked.err and '"是否过滤" looks like a label' in checked.err


def test_the_printed_mapping_works_as_it_stands(space, plan):
    plan(with_pictures=True)
    printed = yaml.safe_load(space.harness("dataset", "columns", "样本.xlsx").out)["dataset"]
    assert list(printed["columns"].values()) == [
        *("sample_id", "标题", "封面", "tags", "ground_truth.是否过滤", "metadata.备注")
    ]
    printed["columns"]["是否过滤"] = "ground_truth.should_filter"
    checked = api.check(plan(with_pictures=True, **printed))
    assert (checked.errors, checked.warnings, printed["images"]) == ((), (), ["封面"])


@pytest.mark.parametrize(
    ("columns", "fault"),
    [
        ({"备注": "meta.note"}, "would reach the agent"),
        ({"标题": "t", "备注": "t"}, "both"),
        ({"序号：id": None}, "no key"),
    ],
)
def test_a_mapping_that_would_misplace_a_column_is_refused(plan, columns, fault):
    assert fault in api.check(plan(columns=columns)).errors[0].message


@pytest.mark.parametrize("out", ["next.xlsx", "next.csv"])
def test_the_next_version_is_read_through_the_same_mapping(space, plan, out):
    log = space.write(
        "log.jsonl", '{"title": "新帖", "是否过滤": "否"}\n{"标题": "周末露营清单", "是否过滤": false}\n'
    )
    added = api.add(plan(), log, out=out)
    assert (added.added, added.duplicates, added.conflicts) == (1, 1, ())
    linted = api.lint("plan.md", overrides={"dataset": out})
    assert (linted.cases, linted.balance[0].counts) == (5, {"false": 3, "true": 2})


def test_a_plan_packs_its_sheet_into_cases_that_need_no_mapping(plan):
    assert api.pack(plan(), "packed.jsonl").input == ("sample_id", "title", "cover")
    assert api.check(plan(path="packed.jsonl", columns={})).ok


def test_suggested_labels_are_written_in_the_sheets_own_words(space, server, plan):
    server.respond = lambda _: '{"reason": "广告", "labels": {"should_filter": true}}'
    sheet = space.sheet([["标题", "是否过滤"], ["露营", "否"], ["加微信", ""]], "few.csv")
    columns = {"标题": "title", "是否过滤": "ground_truth.should_filter"}
    out = api.suggest(plan(path=sheet, columns=columns), overrides={"assistant": model(server, "a")}).out
    assert (space.root / out).read_text(encoding="utf-8").splitlines()[2].startswith("加微信,是,")


def reviewed(ran):
    header, *rows = openpyxl.load_workbook(Path(ran.json["folder"], "results.xlsx")).active.values
    return sorted((dict(zip(header, row, strict=True)) for row in rows), key=lambda row: row["序号"])


def test_a_header_stands_for_its_key_and_a_reason_is_in_the_sheets_words(space, plan):
    values = {"是否过滤": {"是": False, "否": True}}
    ran = space.run(plan=plan(with_pictures=True, images=["封面"], values=values))
    assert ran.err.count("arning") == 0
    assert reviewed(ran)[0]["Why"] == '是否过滤 is "否", expected "是".'
    assert "标题: 加微信领红包" in ran.file("report.md")


def test_listing_a_header_as_input_never_sends_what_is_mapped_to_a_label(plan):
    assert not api.check(plan(input=["是否过滤"])).ok


def test_a_label_is_shown_once_under_its_header_and_as_its_cell_has_it(space):
    answer = '{"kind": "spam", "price": 3}'
    labels = enumerate(["spam", "SPAM", "广告", "引流", "ham"], 1)
    space.sheet([["序号", "类别", "价格", "答"], *([n, kind, "1,200", answer] for n, kind in labels)])
    dataset = {
        "path": "cases.xlsx",
        "columns": {"序号": "id", "类别": "ground_truth.kind", "价格": "ground_truth.PRICE"},
        "values": {"ground_truth.kind": {"SPAM": "spam", "广告": "spam", "引流": "spam"}},
    }
    space.plan("accuracy(kind)", "mae(price)", dataset=dataset, agent={"recorded": "答"})
    rows = reviewed(space.run())
    assert [list(row.values())[3:] for row in rows] == [
        *([kind, kind, 1200, 3] for kind in ("spam", "SPAM", "广告", "引流")),
        ["ham", "spam", 1200, 3],
    ]
    assert all("价格" in title for title in list(rows[0])[5:])


def test_the_label_sheet_and_a_comparison_use_the_sheets_headers(space, server, plan):
    plan()
    judged = ("--set", f"evaluator={json.dumps(model(server, 'judge', prompt=space.write('j.md', CLARITY)))}")
    for out, answer in (("a", True), ("b", False)):
        server.respond = agent_and_judge(
            lambda _, answer=answer: json.dumps({"should_filter": answer}),
            lambda _: '{"clarity": 5, "reason": "."}',
        )
        space.run(*judged, "--out", out, "--limit", 1)
    assert "是否过滤: 是" in space.harness("compare", "a", "b").out
    api.calibrate("a", sample=1)
    _, row = openpyxl.load_workbook("a/labels.xlsx").active.values
    assert "标题: 加微信领红包" in row[1] and row[2] == "是否过滤: 是"


def test_a_number_typed_as_text_is_no_stray_label(space):
    sheet = space.sheet([["id", "text", "ground_truth.n"], [1, "a", 1], [2, "b", 2], [3, "c", "１２．５"]])
    assert api.pack(sheet, "packed.jsonl").warnings == ()
