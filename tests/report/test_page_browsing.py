"""Searching, filtering and moving about the list of rows."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from harness.core.calls import Reply, ToolCall
from harness.core.result import Said
from harness.report.render.records import folded, record_of, search_text, transcript_of
from harness.report.row import Row
from harness.report.words import load_words
from tests.report import pages
from tests.report.pages import is_too_wide, listed
from tests.report.runs import CLARITY, DOWN, moderation, plan_of, row, written

browser, visit = pages.browser, pages.visit


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    return moderation(tmp_path_factory.mktemp("run")).folder / "report.html"


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """600 rows, a tag each, and 12 classes. The last row alone fails."""
    folder = tmp_path_factory.mktemp("many")
    plan = plan_of(folder, "accuracy(kind)")
    results = [
        row(
            plan,
            i,
            {"kind": f"class {i % 12 if i < 599 else 0}"},
            {"kind": f"class {i % 12}"},
            tags=(f"t{i}",),
        )
        for i in range(600)
    ]
    return written(folder, plan, results).folder / "report.html"


def choices(page, name):
    return page.locator(f'select[id="{name}"] option').all_text_contents()[1:]


def test_search_covers_all_that_a_row_shows_and_a_server_finds_the_same(visit, tmp_path):
    plan = plan_of(tmp_path, "pass_rate()")
    calling = Reply(text="{}", tool_calls=(ToolCall(id="1", name="look_up", arguments={"q": "kiwi"}),))
    results = [
        row(plan, "turn", {}, turns=("Hello.", "A ＫＩＷＩ, please.")),
        row(plan, "call", calling),
        replace(row(plan, "said", {}), transcript=(Said("agent", "tool", "One kiwi left."),)),
        row(plan, "nested", {}, metadata={"fruit": {"name": "Kiwi"}}),
        row(plan, "other", {}),
        row(plan, "kiwi", {}),
    ]
    written(tmp_path, plan, results)
    page = visit(tmp_path / "report.html")
    rows = [Row(result, plan, load_words("en")) for result in results]
    for q in ("kiwi", " Ｋｉｗｉ "):
        page.fill("#q", q)
        assert listed(page) == ["kiwi", "turn", "call", "said", "nested"]
        found = [
            r.id for r in rows if folded(q).strip() in search_text(record_of([r], 0), transcript_of([r]))
        ]
        assert sorted(found) == sorted(listed(page))
    assert "Turn 2A ＫＩＷＩ, please." in page.inner_text("#list")


def test_a_menu_counts_what_the_other_filters_leave(visit, example):
    page = visit(example)
    assert choices(page, "tag") == ["plain (40)", "edge (10)"]
    page.select_option("#status", "failed")
    assert choices(page, "tag") == ["plain (18)", "edge (4)"]
    assert choices(page, "status") == ["failed (22)", "passed (28)"]
    page.click("#more summary")
    page.get_by_label("should_filter (actual)", exact=True).select_option("true")
    page.get_by_label("clarity", exact=True).select_option("3")
    assert sorted(map(int, listed(page))) == [6, 9, 12, 15, 18, 21]
    assert choices(page, "expected.should_filter") == ["false (6)"]
    page.get_by_role("button", name="Status: failed").click()
    assert choices(page, "expected.should_filter") == ["false (6)", "true (1)"]


def test_back_undoes_one_step_at_a_time(visit, example):
    page = visit(example)
    page.click(".matrix .bad a")
    page.select_option("#tag", "edge")
    page.locator("#q").press_sequentially("21")
    page.locator("#list .open").first.click()
    page.go_back()
    expect(page.locator("#detail")).to_be_hidden()
    assert listed(page)[0] == "21"
    for count in (4, 18, 50):
        page.go_back()
        expect(page.locator("#count")).to_have_text(f"{count} of 50 rows")
    assert page.input_value("#q") == page.input_value("#tag") == ""
    expect(page.locator(".matrix a:focus")).to_be_in_viewport()
    page.go_forward()
    expect(page.locator("#count")).to_have_text("18 of 50 rows")


def test_the_pager_jumps_and_the_open_row_stays_in_sight(visit, many):
    page = visit(many, "#order=dataset", viewport={"width": 1200, "height": 500})
    page.fill("#page", "20")
    page.keyboard.press("Enter")
    expect(page.locator(":focus")).to_have_text("475")
    page.keyboard.press("Enter")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#detail-title")).to_contain_text("Row 474")
    page.keyboard.press("Escape")
    expect(page.locator("#list .open:focus")).to_have_text("474")
    expect(page.locator(":focus")).to_be_in_viewport(ratio=1)
    assert "page=19" in page.url
    page.fill("#page", "999")
    page.keyboard.press("Enter")
    expect(page.locator("#page")).to_have_value("24")


def test_any_of_600_tags_can_be_chosen_and_the_failing_one_is_shown(visit, many):
    page = visit(many)
    assert (
        page.locator(".card", has_text="Failures by tag").locator("tr").first.inner_text().startswith("t599")
    )
    assert choices(page, "tag")[-1].startswith("400 more")
    page.get_by_label("Find: Tag").fill("T58")
    assert len(choices(page, "tag")) == 11
    page.select_option("#tag", "t587")
    assert listed(page) == ["587"]
    page.reload()
    assert (listed(page), page.input_value("#tag")) == (["587"], "t587")


def test_a_wide_matrix_keeps_its_row_labels_on_a_phone(visit, many):
    page = visit(many, viewport={"width": 360, "height": 700})
    line = page.locator(".matrix tbody tr").first
    line.locator("td").last.scroll_into_view_if_needed()
    expect(line.locator("td").first).not_to_be_in_viewport()
    expect(line.locator("th")).to_be_in_viewport(ratio=0.9)
    assert not is_too_wide(page)


def test_an_agents_error_and_an_evaluators_differ_in_colour_and_sign(visit, tmp_path):
    plan = plan_of(tmp_path, "judge(clarity)", prompt=CLARITY)
    written(tmp_path, plan, [row(plan, 1, DOWN), row(plan, 2, {"a": 1}, verdicts=["No idea."] * 3)])
    page = visit(tmp_path / "report.html")
    look = "all => all.map((each) => getComputedStyle(each, '::before')).map((s) => [s.color, s.content])"
    for marks in ("#list .badge", ".key li"):
        agent, evaluator = page.locator(marks).evaluate_all(look)
        assert agent[0] != evaluator[0] and agent[1] != evaluator[1]
