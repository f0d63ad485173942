"""The pages of two runs with repeats, picks, labels and an audit."""

import html
import json
import re
import shutil

import pytest
from playwright.sync_api import expect

from harness.core.calls import Reply, ToolCall
from harness.features.compare.compare import RunPair
from harness.features.compare.comparison import Comparison
from harness.features.compare.section import ComparisonSection
from harness.features.compare.side_by_side import SideBySide, sameness, telling_rows
from harness.report.render.embedded import Records
from harness.report.render.page import page_of_several, write_page
from harness.report.words import load_words
from harness.store.store import Store
from tests.report import compared as case
from tests.report import pages
from tests.report.pages import follow_every_link, is_too_wide, listed
from tests.report.runs import plan_of, row, sheet_of, text_of
from tests.support.workspace import KEY, Workspace

browser, visit = pages.browser, pages.visit


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """What each command printed lies in a file of its name."""
    space = Workspace(tmp_path_factory.mktemp("compared"))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(space.root)
        patch.setenv("TEST_KEY", KEY)
        patch.delenv("HARNESS_LANG", raising=False)
        space.write("compare.txt", case.compared_runs(space))
        shutil.copytree("a", "c")
        space.write("rank.txt", space.harness("compare", "a", "c", "b", "--out", "board").out)
        space.write("report.txt", space.harness("report", "b").out)
    return space.root


def said_in(root, name):
    if name.endswith(".xlsx"):
        text = " ".join(str(cell) for row in sheet_of(root / "b", "Summary").values for cell in row if cell)
    else:
        text = text_of(root, name)
    if name.endswith(".html"):
        text = html.unescape(re.sub(r"<[^>]*>", " ", text.partition("<main>")[2].partition("</main>")[0]))
    return " ".join(text.replace("\\", "").split())


OF_A_COMPARISON = {
    "preference": "the evaluator prefers A, 11 to 1",
    "rows": "B wins 2 cases and loses 2, with 11 tied",
    "alerts": "By people's labels",
    "lost_targets": "A met the target of judge(清晰), and B misses it",
    "critical": "1 critical case now fails",
    "metrics": "-1.112 to +1.067",
    "own figures": "A's whole run: 4.579, met",
    "regressed": "Regressed (2)",
    "fixed": "Fixed (1)",
    "improved": "Scored higher, with the same result (1)",
    "changed": "Changed, and left out (1)",
    "only_a": "Only in A (1)",
    "only_b": "Only in B (1)",
    "unmeasured_b": "Not measured in B, and left out (2)",
    "win rate": "win rate is 18.8%",
    "order effect": "Position bias",
    "splits": "the two orders disagreed (2)",
    "differences": "请用简洁的语气",
}
OF_A_LEADERBOARD = {
    "leader": "a leads, with 88.2% on Pass rate",
    "notes": "b could not measure 6 rows",
    "ranking": "59.6% to 95.2%",
    "method": "Holm's correction",
}
OF_A_RUN = {
    "baseline": "Regressed (2)",
    "agreement": "agrees with people on 66.7% of 3 labelled rows",
    "bias": "it scores them 0.5 higher than people do",
    "steadiness": "4 of 4 answers got the same score when judged again",
    "audit": "9 of 16 damaged answers scored lower",
}


@pytest.mark.parametrize(
    ("sections", "outputs"),
    [
        (OF_A_COMPARISON, ["compare.txt", "b/comparison.md", "b/comparison.html"]),
        (OF_A_LEADERBOARD, ["rank.txt", "board/leaderboard.md", "board/leaderboard.html"]),
        ({"metrics": "4.51", "runs": "Spent"}, ["board/leaderboard.md", "board/leaderboard.html"]),
        (OF_A_RUN, ["b/report.md", "b/report.html", "b/results.xlsx"]),
        ({name: OF_A_RUN[name] for name in ("agreement", "bias", "steadiness", "audit")}, ["report.txt"]),
    ],
)
def test_every_output_of_a_command_carries_each_of_its_sections(root, sections, outputs):
    texts = {output: said_in(root, output) for output in outputs}
    assert [
        (output, name) for output in outputs for name in sections if sections[name] not in texts[output]
    ] == []


def test_a_count_stands_before_ids_so_that_an_id_is_not_read_as_one(root):
    assert "1 critical case now fails: id 9." in text_of(root, "b/comparison.md")


def test_every_count_of_a_comparison_opens_just_its_cases(visit, root):
    links = follow_every_link(visit(root / "b/comparison.html"))
    opened = {pair: sorted(map(int, link["rows"])) for link in links for pair in link["address"].items()}
    assert opened["cases", "regressed"] == opened["cases", "losses"] == [case.FLAKY, case.CRITICAL]
    assert opened["cases", "wins"] == [case.FIXED, case.STILL_FAILS]
    assert opened["cases", "critical"] == [case.CRITICAL]
    assert opened["cases", "left_out"] == list(range(case.NO_ANSWER, case.ONLY_B + 1))
    assert opened["pick", "split"] == [case.STILL_FAILS, case.SPLIT]
    assert [len(opened[pair]) for pair in [("cases", "ties"), ("pick", "a"), ("counted", "judge(清晰)")]] == [
        11,
        11,
        15,
    ]


def test_every_count_of_a_leaderboard_opens_just_its_cases(visit, root):
    links = follow_every_link(visit(root / "board/leaderboard.html"))
    opened = {pair: sorted(map(int, link["rows"])) for link in links for pair in link["address"].items()}
    assert opened["variant", "3.worse"] == [case.FLAKY, case.CRITICAL]
    assert opened["variant", "3.unmeasured"] == [case.NO_ANSWER, case.NO_VERDICT]
    assert opened["change", "split"] == [case.FLAKY, case.FIXED, case.CRITICAL]
    assert len(opened["counted", "3"]) == 15


def test_a_case_opens_on_the_repeat_that_differs_and_the_reader_can_switch(visit, root):
    page = visit(root / "b/comparison.html", f"#row={case.FLAKY}", viewport={"width": 360, "height": 700})
    good, replies = (
        "订单 1 周一发货，本周内送达。",
        page.locator("#transcript .columns > div > :nth-child(3) pre"),
    )
    for texts in (page.locator(".answer"), replies):
        expect(texts).to_have_text([good, "不知道。"])
    assert "Passed 2 of 3 repeats" in page.inner_text("#detail")
    assert page.locator("[aria-pressed=true]").all_inner_texts() == ["Repeat 0", "Repeat 2"]
    page.get_by_role("button", name="Repeat 1: passed").last.press("Enter")
    for texts in (page.locator(".answer"), replies):
        expect(texts).to_have_text([good, good])
    assert page.locator(":focus[aria-pressed=true]").inner_text() == "Repeat 1"
    assert page.locator(".why .badge").all_inner_texts() == ["passed", "passed"]
    assert not is_too_wide(page)
    assert json.loads(text_of(root, "b/comparison.json"))["regressed_cases"][0]["b"] == "不知道。"


def test_a_case_that_still_fails_is_not_called_fixed(visit, root):
    page = visit(root / "b/comparison.html", "#change=fixed")
    assert listed(page) == [str(case.FIXED)]
    page.select_option("#change", label="scored higher (1)")
    assert listed(page) == [str(case.STILL_FAILS)]
    found = json.loads(text_of(root, "b/comparison.json"))
    assert (found["fixed"], found["improved"]) == (["2", "3"], ["3"])


def test_an_opened_case_shows_its_pick_its_change_its_picture_and_whose_call_failed(visit, root):
    page = visit(path := root / "b/comparison.html")

    def opened(case_id):
        page.goto(f"{path.as_uri()}#row={case_id}")
        expect(page.locator("#detail-title")).to_contain_text(f"Row {case_id} ")
        return " ".join(page.inner_text("#detail-body").split())

    assert "With A shown first A is better: 更完整。 With B shown first B is better" in opened(case.SPLIT)
    assert "prefers A" in opened(20)
    assert "The agent gave no answer" in opened(case.NO_ANSWER)
    assert "The agent answered, but" in (unjudged := opened(case.NO_VERDICT))
    assert "Passed 0" not in unjudged
    assert "What changed in the case" in opened(case.CHANGED)
    assert page.locator("#detail ins").first.inner_text() == "很急。"
    opened(case.ONLY_A)
    page.locator("#detail .picture").press("Enter")
    expect(page.locator("#enlarged img")).to_be_visible()


def test_an_opened_row_shows_its_turns_and_marks_the_tool_calls_that_differ(visit, tmp_path):
    plan, words = plan_of(tmp_path), load_words("en")
    calls = (ToolCall(id="1", name="book", arguments=f'{{"room": {n}}}') for n in (12, 21))
    turns = ("Book room 12.",)
    runs = [[row(plan, 1, Reply(text="Done.", tool_calls=(call,)), turns=turns)] for call in calls]
    assert sameness(runs) == "different"
    SideBySide(telling_rows(runs, plan, words), runs, "different", False).add_to(records := Records(tmp_path))
    write_page(tmp_path / "page.html", page_of_several("Calls", [], records, words, []), records)
    page = visit(tmp_path / "page.html", "#row=1")
    assert page.locator("#detail section", has_text="Input").first.locator("dd").all_inner_texts() == list(
        turns
    )
    assert page.locator("#detail del, #detail ins").all_inner_texts() == ["12", "21"]


def test_one_word_of_a_prompt_is_marked(visit, root):
    assert visit(root / "b/comparison.html").locator(".diff mark").all_inner_texts() == ["亲切", "简洁"]


def test_a_chinese_page_prints_no_english_code(visit, root, tmp_path):
    found = Comparison.model_validate_json(text_of(root, "b/comparison.json"))
    found = found.model_copy(
        update={"winner": "a", "significant": ("清晰",), "alerts": (), "differences": ()}
    )
    with Store.open(root / "a") as a, Store.open(root / "b") as b:
        pair = RunPair(a, b)
        ComparisonSection(pair.plan.model_copy(update={"language": "zh"}), found, tmp_path).write(
            pair.cases()
        )
    page = visit(tmp_path / "comparison.html", f"#row={case.FLAKY}")
    parts = ".hero, .note, .with-ids, #filters label, option:not(#tag *), .badge, .code, .why, #list small"
    words = set(re.findall("[A-Za-z_]{2,}", " ".join(page.locator(parts).all_text_contents())))
    assert words <= {"Agent", "HTTP", "JSON", "judge", "results", "xlsx"}


def test_a_runs_page_has_labels_on_their_rows_and_leads_to_its_comparison(browser, root):
    with browser.new_page() as page:
        page.goto((root / "b/report.html").as_uri())
        page.select_option("#labels", label="label agrees (2)")
        assert listed(page) == ["12 (repeat 0)", "14 (repeat 0)"]
        page.select_option("#labels", label="label differs (1)")
        page.click("#list .open")
        labels = page.locator("#detail section", has_text="People's labels").locator("tbody")
        assert " ".join(labels.inner_text().split()) == "清晰 3 / 4 first: 3, second: 4 5"
        page.keyboard.press("Escape")
        page.get_by_text("Open the comparison").click()
        expect(page.locator("h1")).to_contain_text("run B against run A")
    assert "comparison.html" not in text_of(root, "a/report.html")


def test_a_page_that_was_written_earlier_gains_only_the_link_and_only_once(root, space):
    before = text_of(shutil.copytree(root / "a", space.root / "later"), "report.html")
    space.harness("compare", root / "a", "later", "--out", "apart")
    assert text_of(space.root, "later/report.html") == before
    for _ in range(2):
        space.harness("compare", root / "a", "later")
    link = re.compile('<p class="to-file"><a href="comparison.html">[^<]+</a></p>')
    assert link.subn("<!--later-->", text_of(space.root, "later/report.html")) == (before, 1)
