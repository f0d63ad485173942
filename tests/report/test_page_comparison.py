import csv
import json

import pytest
from playwright.sync_api import expect

from harness import api
from harness.features.compare.compare import RunPair
from harness.features.compare.comparison import Difference
from harness.features.compare.section import ComparisonSection
from harness.store.store import Store
from tests.report import pages
from tests.report.pages import MARKUP, is_too_wide, listed

browser, visit = pages.browser, pages.visit

PLAN = """---
dataset: cases.csv
agent: {recorded: answer}
---
# Triage
## Metrics
| Metric | Measure | Target |
|---|---|---|
| Right team | `accuracy(team)` | >= 80% |
"""


def spelt(answer):
    return answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)


def compared(folder, answers_a, answers_b):
    """Each maps a case's id to its answer. The right team is always billing."""
    for name, answers in (("a", answers_a), ("b", answers_b)):
        with (folder / "cases.csv").open("w", encoding="utf-8", newline="") as file:
            cases = ([i, "A message", "billing", spelt(a or "")] for i, a in answers.items())
            csv.writer(file).writerows([["id", "message", "ground_truth.team", "answer"], *cases])
        (folder / "plan.md").write_text(PLAN)
        api.run(folder / "plan.md", out=folder / name)
    api.compare(folder / "a", folder / "b", out=folder)
    return folder / "comparison.html"


LONG = " ".join(f"word{i * 7 % 500}" for i in range(4000))
CHINESE = "".join(chr(0x4E00 + i * 7 % 900) for i in range(3000))
EDITS = {
    "ends": (f"one {LONG} small end", f"two {LONG} big end", ["one", "small", "two", "big"]),
    "inserted": (
        f"a {LONG[:6000]} b",
        f"c {'new ' * 900}{LONG[:6000]} d",
        ["a", "b", "c" + " new" * 900, "d"],
    ),
    "chinese": (f"甲{CHINESE}已发货", f"乙{CHINESE}未发货", ["甲", "已", "乙", "未"]),
    "emoji": ("hi 👨‍👩‍👧, 👍🏽, 🇨🇳", "hi 👨‍👩‍👦, 👍🏿, 🇨🇦", ["👨‍👩‍👧", "👍🏽", "🇨🇳", "👨‍👩‍👦", "👍🏿", "🇨🇦"]),
    "accents": ("un café noir, Ελλάδα", "un cafè noir, Ελλάδος", ["café", "Ελλάδα", "cafè", "Ελλάδος"]),
    "fenced": ('{"b": [1], "a": 2}', '```json\n{"a":2,"b":[1]}\n```', ["```json", "```"]),
    "unlike": (LONG, CHINESE, [LONG, CHINESE]),
}


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    a, b = ({name: edit[side] for name, edit in EDITS.items()} for side in (0, 1))
    return compared(tmp_path_factory.mktemp("edits"), a, b)


def test_only_the_words_that_differ_are_marked_wherever_they_lie(visit, edited):
    page = visit(edited)
    marks = page.locator("#list tr", has=page.get_by_text("ends", exact=True)).locator("del, ins")
    assert marks.all_text_contents() == EDITS["ends"][2]
    assert all(len(cell) < 300 for cell in marks.locator("..").all_text_contents())
    for name, (a, b, expected) in EDITS.items():
        page.goto(f"{edited.as_uri()}#row={name}")
        expect(page.locator("#detail-title")).to_contain_text(name)
        marks = page.locator(".answer del, .answer ins").all_text_contents()
        assert [mark.strip() for mark in marks] == expected, name
        assert name == "fenced" or page.locator(".answer").all_text_contents() == [a, b]


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    right, wrong = {"team": "billing", "note": "客户被重复扣款"}, {"team": "sales", "note": "客户被重复扣款"}
    a = dict.fromkeys(range(30), right) | {12: wrong}
    b = dict.fromkeys(range(30), right) | dict.fromkeys(range(1, 12), wrong)
    b |= {13: {"note": "客户被多次扣款", "team": "billing"}, 14: right | {"note": MARKUP}, 15: None}
    return compared(tmp_path_factory.mktemp("runs"), a, b)


def test_the_change_is_drawn_on_its_side_of_zero(visit, example):
    page = visit(example)
    assert page.inner_text(".headline").startswith("A is better")
    line = page.locator(".metrics tr", has_text="Right team")
    interval, zero = (line.locator(part).bounding_box() for part in (".interval", ".mark"))
    assert interval["x"] + interval["width"] < zero["x"]
    assert line.locator(".signed").all_inner_texts() == ["met", "missed"]
    assert "A's whole run: 96.7%, met" in page.inner_text(".metrics .judged")


def test_regressed_rows_come_first_and_each_kind_of_change_is_a_filter(visit, example):
    page = visit(example)
    assert listed(page)[:12] == [str(i) for i in range(1, 13)]
    page.select_option("#change", "fixed")
    assert listed(page) == ["12"]
    assert page.locator("#list del, #list ins").all_inner_texts() == ["sales", "billing"]


def test_a_long_list_of_ids_expands(visit, tmp_path):
    page = visit(
        compared(tmp_path, *(dict.fromkeys(range(25), answer) for answer in ('{"team": "billing"}', "{}")))
    )
    ids = page.locator(".with-ids .cited a:visible")
    assert ids.count() == 20
    page.get_by_text("5 more").press("Enter")
    assert ids.all_inner_texts() == [str(i) for i in range(25)]
    ids.last.click()
    expect(page.locator("#detail-title")).to_contain_text("Row 24")


def test_two_answers_stand_side_by_side_and_the_order_of_keys_is_no_difference(visit, example):
    page = visit(example, "#row=13")
    a, b = (answer.bounding_box() for answer in page.locator(".answer").all())
    assert a["y"] == b["y"]
    assert a["x"] + a["width"] < b["x"]
    assert page.locator(".answer del, .answer ins").all_inner_texts() == ["重复", "多次"]


def test_marking_differences_keeps_each_answer_whole_and_as_text(visit, example):
    page = visit(example, "#row=14", viewport={"width": 360, "height": 700})
    notes = [json.loads(text)["note"] for text in page.locator(".answer").all_inner_texts()]
    assert notes == ["客户被重复扣款", MARKUP]
    assert page.locator("img").count() == 0
    assert not is_too_wide(page)


def test_a_side_without_an_answer_says_why(visit, example):
    page = visit(example, "#row=15")
    expect(page.locator("#detail-body .badge")).to_have_text(["passed", "agent error"])
    assert page.locator(".answer").count() == 1


def test_runs_that_share_no_case_still_have_a_page(visit, tmp_path):
    page = visit(compared(tmp_path, {1: {"team": "billing"}}, {2: {"team": "billing"}}))
    assert page.inner_text(".outcome") == "Cannot tell"
    assert page.locator("#list td:first-child .badge").all_inner_texts() == ["only in B", "only in A"]


def test_a_change_of_prompt_is_shown_line_by_line_and_as_text(visit, example, tmp_path):
    with Store.open(example.with_name("a")) as a, Store.open(example.with_name("b")) as b:
        pair = RunPair(a, b)
        prompt = Difference(what="agent_prompt", a="v1", b="v2", diff=f" Route it.\n-Be kind.\n+{MARKUP}")
        comparison = pair.comparison().model_copy(update={"differences": (prompt,)})
    ComparisonSection(pair.plan, comparison, tmp_path).write([])
    page = visit(tmp_path / "comparison.html")
    assert page.locator(".diff del, .diff ins").all_inner_texts() == ["-Be kind.", f"+{MARKUP}"]
