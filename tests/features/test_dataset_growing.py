import itertools
import json
from pathlib import Path

import openpyxl
import pytest
from openpyxl.comments import Comment
from openpyxl.styles import Font, PatternFill

from tests.support.datasets import read
from tests.support.model_server import PROVIDERS, ModelServer, error
from tests.support.workspace import model

OLD = [
    {"id": 1, "text": "late", "ground_truth": {"topic": "delivery"}},
    {"id": 2, "text": "退款", "ground_truth": {"topic": "refund"}, "tags": ["retired"]},
    {"id": 7, "text": "money", "ground_truth": {"topic": "refund"}},
]


def log(space, *lines):
    return space.write("log.jsonl", "\n".join(map(json.dumps, lines)))


def add(space, *arguments):
    return space.harness("dataset", "add", *arguments, "--json")


def written(ran, **keys):
    return read(Path(ran.json["out"]), **keys)


@pytest.mark.parametrize("name", ["posts.v1.xlsx", "posts.v1.csv"])
def test_a_log_adds_its_new_inputs_and_nothing_else_reaches_the_agent(space, name):
    before = Path(space.cases(OLD, name)).read_bytes()
    lines = [
        {"id": 1, "Text": "=1+1", "response": "two", "source": "web"},
        {"id": "r9", "request": {"text": "007", "user": 5}},
        {"text": " 退款\n"},
        {"text": "=1+1"},
        {"event": "heartbeat"},
        {"text": None},
        {"text": " "},
    ]
    ran = add(space, name, log(space, *lines))

    assert [ran.json[key] for key in ("ids", "duplicates", "skipped", "cases")] == [["8", "r9"], 2, 3, 5]
    assert "log.jsonl" in ran.err and "event" in ran.err
    assert ran.json["out"] == name.replace("v1", "v2") and Path(name).read_bytes() == before
    assert written(ran).sound()[:3] == read(Path(name)).sound()
    first, second = written(ran).cases[3:]
    assert (first.input, first.ground_truth) == ({"id": 8, "text": "=1+1"}, None)
    assert first.metadata == {"response": "two", "earlier_source": "web", "source": "log.jsonl:1"}
    assert second.input == {"id": "r9", "text": "007"}
    again = add(space, ran.json["out"], "log.jsonl")
    assert (again.code, again.json["out"], again.json["duplicates"]) == (0, None, 4)


def test_a_plan_says_which_columns_are_labels(space):
    space.sheet([["问题", "类别"], ["晚了", "物流"]])
    space.plan(
        "accuracy(类别)", dataset={"path": "cases.xlsx", "ground_truth": ["类别"]}, agent={"command": ["cat"]}
    )
    rows = [["线上日志"], [], ["时间", "问题", "类别"], ["9:00", "退钱", "退款"], ["9:01", "在吗", ""]]
    ran = add(space, "plan.md", space.sheet(rows, "log.xlsx"))
    cases = written(ran, ground_truth=("类别",)).cases
    assert [(case.id, case.input, case.ground_truth) for case in cases] == [
        ("2", {"问题": "晚了"}, {"类别": "物流"}),
        ("3", {"问题": "退钱"}, {"类别": "退款"}),
        ("4", {"问题": "在吗"}, None),
    ]


def kept_by_a_person(*more_rows):
    book = openpyxl.Workbook()
    sheet = book.active
    rows = [
        ["三月样本"],
        ["id", "text", "渠道", "Ground Truth.topic"],
        [1, "晚了", "App", "物流"],
        [2, "退钱", None, "退款"],
    ]
    for row in [*rows, *more_rows]:
        sheet.append(row)
    sheet.merge_cells("A1:D1")
    sheet.merge_cells("C3:C4")
    sheet["D2"].fill = PatternFill("solid", "112233")
    sheet["B4"].font = Font(italic=True)
    sheet["B3"].comment = Comment("问过客服", "小李")
    sheet.column_dimensions["B"].width = 44
    sheet.auto_filter.ref = "A2:D4"
    book.create_sheet("说明")["A1"] = "=COUNTA(Sheet!A:A)"
    return book


def test_the_next_version_of_a_formatted_workbook_keeps_its_look_and_its_other_sheets(space):
    kept_by_a_person().save("cases.xlsx")
    ran = add(space, "cases.xlsx", log(space, {"text": "=1+1", "渠道": "007"}))
    assert ran.json["warnings"] == []
    assert written(ran).sound()[:2] == read(Path("cases.xlsx")).sound()
    assert written(ran).cases[2].input == {"id": 3, "text": "=1+1", "渠道": "007"}
    book = openpyxl.load_workbook(ran.json["out"])
    sheet = book["Sheet"]
    assert [cell.value for cell in sheet[2]][3:] == [
        "Ground Truth.topic",
        "metadata.evidence",
        "metadata.source",
    ]
    assert (sheet["A1"].value, set(map(str, sheet.merged_cells))) == ("三月样本", {"A1:D1", "C3:C4"})
    assert (sheet["B3"].comment.text, sheet.column_dimensions["B"].width) == ("问过客服", 44)
    assert sheet["D2"].fill.fgColor.rgb == sheet["F2"].fill.fgColor.rgb == "00112233"
    assert sheet["B5"].font.italic and sheet.auto_filter.ref == "A2:F5"
    assert [rule.formula1 for rule in sheet.data_validations.dataValidation] == ['"物流,退款"']
    assert book["说明"]["A1"].value == "=COUNTA(Sheet!A:A)"


def test_a_workbook_that_would_be_misread_with_the_new_columns_is_written_plain(space):
    kept_by_a_person(["id", "text", "渠道", "Ground Truth.topic"], [3, "在吗", "Web", "其他"]).save(
        "cases.xlsx"
    )
    ran = add(space, "cases.xlsx", log(space, {"text": "new", "渠道": "App"}))
    assert "without this workbook's formatting" in ran.err
    assert written(ran).sound("id") == ["1", "2", "3", "4"]


def test_a_merge_too_vast_to_hold_is_not_loaded(space):
    book = kept_by_a_person()
    book["说明"].merged_cells.add("B2:XFD1048576")
    book.save("cases.xlsx")
    assert written(add(space, "cases.xlsx", log(space, {"text": "new"}))).sound("id") == ["1", "2", "3"]


def test_a_log_with_other_names_is_refused_with_both(space):
    ran = add(space, space.cases(OLD), log(space, {"query": "late"}))
    assert ran.code == 2 and "(text)" in ran.err and "query" in ran.err
    assert not Path("cases.v2.xlsx").exists()


def test_a_run_gives_its_failed_rows_with_their_labels_and_answers(space):
    fresh = [{"id": n, "text": f"new {n}", "ground_truth": {"topic": t}} for n, t in enumerate("aab", 6)]
    space.cases(fresh)
    with ModelServer(lambda _: '{"topic": "a"}') as server:
        folder = space.run(plan=space.plan("accuracy(topic)", agent=model(server, "agent"))).json["folder"]
    for source in (folder, "plan.md", f"{folder}/results.jsonl"):
        case = written(add(space, space.cases(OLD, "old.xlsx"), source)).cases[3:]
        assert [(each.input, each.ground_truth) for each in case] == [
            ({"id": 8, "text": "new 8"}, {"topic": "b"})
        ]
        assert case[0].metadata["answer"] and case[0].metadata["errors"] == ["WRONG_CHOICE"]
        assert case[0].metadata["source"].endswith(", case 8")


def proposal(text, topic="refund", **more):
    return {"input": {"text": text}, "evidence": "It says so.", "ground_truth": {"topic": topic}, **more}


def generate(space, respond, *arguments, provider="compatible", first=lambda: None):
    space.cases(OLD)
    with ModelServer(lambda seen: respond(seen) if seen.model == "writer" else '{"topic": "x"}') as server:
        writer = model(server, "writer", provider, retries=0)
        plan = Path(space.plan("accuracy(topic)", agent=model(server, "agent"), assistant=writer))
        plan.write_text(plan.read_text() + "\n## Dataset\n| Cases | At least |\n|-|-|\n| tag: long | 4 |\n")
        first()
        ran = space.harness("dataset", "generate", "plan.md", "--json", *arguments)
    return ran, [seen for seen in server.requests if seen.model == "writer"]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_generated_cases_are_aimed_tagged_and_marked(space, provider):
    numbers = itertools.count()

    def respond(_):
        tags = ["long", "Critical"]
        return json.dumps({"cases": [proposal(f"n{next(numbers)}", "Refund", tags=tags) for _ in range(3)]})

    ran, requests = generate(space, respond, "--count", 6, provider=provider, first=space.run)

    assert (ran.code, ran.json["kinds"]) == (0, {"normal": 2, "boundary": 2, "adversarial": 2})
    assert "4 more of: tag: long" in requests[0].user and "WRONG_CHOICE" in requests[0].user
    assert written(ran).sound()[:3] == read(Path("cases.xlsx")).sound()
    last = written(ran).cases[-1]
    assert (last.id, last.ground_truth, last.tags) == (
        "13",
        {"topic": "refund"},
        ("generated", "adversarial", "long"),
    )
    assert (last.unconfirmed_labels, last.evidence) == (["topic"], {"": "It says so."})


def test_cases_of_another_shape_are_rejected_with_the_cause(space):
    unfit = {
        "input.text is 5, where other cases have text": proposal(5),
        "which is none of": proposal("a", "weather"),
        "input is missing": {"ground_truth": {"topic": "refund"}},
        'no other case has the input "answer"': proposal("b") | {"input": {"text": "b", "answer": "refund"}},
    }
    reply = json.dumps({"cases": [*unfit.values(), proposal("late"), proposal("fit")]})
    ran, requests = generate(space, lambda _: reply)

    assert (ran.code, ran.json["added"], len(requests)) == (3, 1, 4)
    assert written(ran).cases[-1].input["text"] == "fit"
    assert all(
        cause in problem["message"] for cause, problem in zip(unfit, ran.json["problems"], strict=False)
    )
    assert ran.json["rejected"] == 16


def test_what_was_written_before_a_failed_call_is_kept(space):
    replies = iter([json.dumps({"cases": [proposal("one")]}), error(500)])
    ran, _ = generate(space, lambda _: next(replies))
    assert (ran.code, len(written(ran).cases)) == (3, 4) and "failed" in ran.json["stopped"]


def test_a_retired_case_is_not_run_and_a_known_failure_counts_apart(space):
    answers = [json.dumps({"a": a}) for a in (0, 0, 1, 1)]
    tags = [["retired"], ["known_failure"], ["Known failure"], []]
    space.cases([{"id": n, "ground_truth": {"a": 1}, "tags": t} for n, t in enumerate(tags)], answer=answers)
    ran = space.run(plan=space.plan("accuracy(a)", agent={"recorded": "answer"}))
    assert [row["id"] for row in ran.results] == ["1", "2", "3"]
    assert ran.value("accuracy(a)") == pytest.approx(2 / 3)
    assert ran.json["known_failures"] == {"failing": ["1"], "passing": ["2"]}


@pytest.mark.parametrize("name", ["posts.xlsx", "posts.csv"])
def test_a_corrected_label_is_shown_and_taken_only_when_asked(space, name):
    late = OLD[0] | {
        "ground_truth": {"topic": "delivery", "urgent": True},
        "metadata": {"model_labelled": ["topic", "urgent"], "evidence": {"topic": "A guess."}},
    }
    space.cases([late, *OLD[1:]], name)
    lines = [
        {"text": "late", "ground_truth": {"topic": "refund"}},
        {"text": "money", "ground_truth": {"topic": "refund"}},
        {"text": "退款"},
    ]
    conflict = {"id": "1", "field": "topic", "old": "delivery", "new": "refund", "where": "log.jsonl:1"}
    kept = add(space, name, log(space, *lines))
    assert (kept.json["out"], kept.json["conflicts"], kept.json["updated"]) == (None, [conflict], 0)
    said = space.harness("dataset", "add", name, "log.jsonl").out
    assert '"delivery"' in said and '"refund"' in said and "--update" in said

    taken = add(space, name, "log.jsonl", "--update")
    assert (taken.json["conflicts"], taken.json["updated"], taken.json["cases"]) == ([conflict], 1, 3)
    first, *others = written(taken).cases
    assert first.ground_truth == {"topic": "refund", "urgent": True}
    assert (first.unconfirmed_labels, first.evidence) == (["urgent"], {})
    assert [case.ground_truth for case in others] == [case["ground_truth"] for case in OLD[1:]]


def test_a_later_line_may_correct_an_earlier_one_or_label_a_case(space):
    space.sheet([["text", "ground_truth"], ["a", "spam"], ["b", ""]])
    lines = [{"text": text, "ground_truth": truth} for text, truth in ["bx", "cx", "cy"]]
    ran = add(space, "cases.xlsx", log(space, *lines), "--update")
    assert written(ran).sound("ground_truth") == ["spam", "x", "y"]
