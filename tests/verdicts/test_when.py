import json

import openpyxl
import pytest

from tests.support.judging import plan_of, said, tagged, verdict_requests
from tests.support.workspace import CLARITY

CASES = [
    {"sample_id": 1, "say": "long one", "ground_truth": {"fact": "red", "on": "TRUE"}},
    {"sample_id": 2, "say": "two", "ground_truth": {"fact": "", "on": "FALSE"}},
    {"sample_id": 3, "say": "three"},
]
RULE = "## Hard rules\n| Rule | Requirement | When |\n|-|-|-|\n| part | It has the fact. | {} |\n"
RUBRIC = "## Rubric: part\nWhen: {}\n- 5: Good.\n- 1: Bad.\nPass: 3\n"
CHECKLIST = "## Checklist: part\nIs it so?\n- When: {}\n- Kind.\nPass: 100%\n"
PARTS = [
    *(RULE, RUBRIC, CHECKLIST),
    "## 硬规则\n| 规则 | 要求 | 适用条件 |\n|-|-|-|\n| part | 写到了。 | {} |\n",
    "## 评分标准：part\n**适用条件**：{}\n- 5 分：好\n- 1 分：差\n\n及格：3\n",
]


def harsh(seen):
    """It fails `part`, even where it is not asked to."""
    kind = seen.schema["properties"].get("part", {"type": "integer"})["type"]
    part = {"boolean": False, "integer": 1, "array": [False]}[kind]
    return json.dumps({"reason": "No.", "clarity": 4 if tagged(seen, "answer") else 1, "part": part})


def when(space, server, prompt, *metrics):
    plan_of(space, server, prompt, *metrics, cases=CASES, judge=harsh)


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("check", ["`ground_truth.fact`", "text.split()[1] == 'one'"])
def test_a_row_with_nothing_left_to_judge_makes_no_call_and_is_not_counted(space, server, part, check):
    when(space, server, part.format(check), "rate(part)")
    ran = space.run()
    assert [ran.metric("rate(part)")[key] for key in ("value", "n", "missing")] == [0, 1, 0]
    assert [row["status"] for row in ran.results] == ["failed", "passed", "passed"]
    assert all('"id": "1"' in seen.user for seen in server.requests if seen.model == "judge")


@pytest.mark.parametrize("part", PARTS[:3])
def test_a_part_that_is_not_asked_is_in_neither_task_nor_schema_nor_verdict(space, server, part):
    when(space, server, CLARITY + part.format("ground_truth.on"), "judge(clarity)")
    ran = space.run()
    asked = [
        ('"part"' in said(seen), "part" in seen.schema["properties"]) for seen in verdict_requests(server)
    ]
    assert sorted(asked) == [(False, False), (False, False), (True, True)]
    assert ["part" in row["verdict"] for row in ran.results] == [True, False, False]


def test_a_judge_that_chose_the_arguments_is_told_what_does_not_apply_to_the_answer(space, server):
    when(
        space, server, "---\narguments: [say]\n---\n" + CLARITY + RUBRIC.format("len(text) > 5"), "rate(part)"
    )
    assert space.run().metric("rate(part)")["n"] == 1
    told = [
        ("leave it out" in said(seen), "part" in seen.schema["properties"])
        for seen in verdict_requests(server)
    ]
    assert sorted(told) == [(False, True), (True, False), (True, False)]


def test_what_reads_a_part_that_is_not_asked_does_not_apply_either(space, server):
    rules = "## Hard rules\n| Rule | Check | When |\n|-|-|-|\n| high | `verdict.part > 3` | |\n"
    rules += "| short | `len(text) < 4` | `ground_truth.on` |\n"
    measures = ("rate(high)", "rate(short)", "mean(verdict.part)", "accuracy(verdict.part, truth=on)")
    when(space, server, rules + CLARITY + RUBRIC.format("ground_truth.on"), *measures)
    ran = space.run()
    assert [(ran.metric(each)["n"], ran.metric(each)["missing"]) for each in measures] == [(1, 0)] * 4
    assert [row["status"] for row in ran.results] == ["failed", "passed", "passed"]


@pytest.mark.parametrize("part", [RULE, RUBRIC, CHECKLIST.replace("- When", "When")])
@pytest.mark.parametrize("prose", ["the customer is angry", "2024", "verdict.part"])
def test_a_when_that_is_no_check_stays_prose_with_a_warning(space, server, part, prose):
    when(space, server, part.format(prose), "rate(part)")
    ran = space.run()
    assert ran.metric("rate(part)")["n"] == 3 and "only prose" in " ".join(ran.err.split())
    assert prose in verdict_requests(server)[0].system


def test_a_column_of_notes_is_not_taken_for_a_mistyped_when(space, server):
    when(space, server, RULE.format("x").replace("When", "Then"), "rate(part)")
    assert space.run().metric("rate(part)")["n"] == 3


def test_a_run_of_the_first_release_keeps_a_when_as_prose_and_says_so(space, server, monkeypatch):
    when(space, server, RULE.format("ground_truth.on"), "rate(part)")
    with monkeypatch.context() as patch:
        patch.setattr("harness.plan.source.EDITION", 1)
        space.run("--out", "old")
    assert space.harness("report", "old", "--json").metric("rate(part)")["n"] == 3
    ran = space.harness("report", "old", "--plan", "plan.md", "--json")
    assert ran.metric("rate(part)")["n"] == 3 and "When" in ran.err


@pytest.mark.parametrize("part", PARTS[:3])
def test_stored_verdicts_do_not_answer_another_when(space, server, part):
    when(space, server, part.format("ground_truth.on"), "rate(part)")
    space.run("--out", "run")
    when(space, server, part.format("input.say"), "rate(part)")
    ran = space.harness("report", "run", "--plan", "plan.md")
    assert ran.code == 2 and "--answers-from" in ran.err


def test_check_counts_only_the_calls_that_will_be_made_and_finds_a_mistyped_path(space, server):
    when(space, server, RUBRIC.format("ground_truth.on"), "rate(part)")
    forecast = space.harness("check", "plan.md", "--json").json["estimate"]["evaluator"]["calls"]
    server.requests.clear()
    space.run()
    assert forecast == sum(seen.model == "judge" for seen in server.requests)
    when(space, server, RUBRIC.format("ground_truth.fcat"), "rate(part)")
    ran = space.harness("check", "plan.md")
    assert ran.code == 2 and "no case has ground_truth.fcat" in " ".join(ran.err.split())


def test_audit_and_calibrate_leave_out_what_was_not_asked(space, server):
    when(space, server, CLARITY + RUBRIC.format("ground_truth.on"), "rate(part)")
    space.run("--out", "run")
    steadiness = space.harness("audit", "run", "--json").json["steadiness"]
    assert (steadiness["clarity"]["tried"], steadiness["part"]["tried"]) == (2, 0)
    space.harness("calibrate", "run", "--sample", 3, "--out", "labels.xlsx")
    header, *rows = map(list, openpyxl.load_workbook("labels.xlsx").worksheets[0].values)
    for row in rows:
        row[header.index("human.clarity")] = 4
        row[header.index("human.part")] = row[header.index("human.part")] or 1
    assert sorted(str(row[header.index("human.part")]) for row in rows) == ["1", "n/a", "n/a"]
    checks = space.harness(
        "calibrate", "run", "--labels", space.sheet([header, *rows], "done.xlsx"), "--json"
    )
    assert {name: check["n"] for name, check in checks.json["checks"].items()} == {"clarity": 3, "part": 1}
    assert space.harness("calibrate", "run", "--sample", 1).code == 2  # no row lacks a label


@pytest.mark.parametrize("check", ["ground_truth.on", "len(text) > 5"])
def test_a_platform_is_told_the_when_and_its_null_is_read_back(space, server, check):
    when(space, server, RUBRIC.format(check), "rate(part)")
    exported = space.harness("export", "plan.md").out
    assert f"null unless `{check}`" in exported and '"null"' in exported
    space.cases(CASES, verdict=['{"part": 5}', '{"part": null}', '{"part": null}'])
    ran = space.run(
        plan=space.plan("rate(part)", prompt=RUBRIC.format(check), evaluator={"recorded": "verdict"})
    )
    assert [ran.metric("rate(part)")[key] for key in ("value", "n", "missing")] == [1, 1, 0]
    assert ran.json["rows"]["passed"] == 3
