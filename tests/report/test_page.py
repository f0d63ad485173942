import json
import re
from dataclasses import replace
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from harness.core.result import Said
from harness.report.render import embedded
from tests.report import pages
from tests.report.pages import MARKUP, is_too_wide, listed
from tests.report.runs import CLARITY, DOWN, moderation, plan_of, row, written

browser, visit = pages.browser, pages.visit


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    return moderation(tmp_path_factory.mktemp("run")).folder / "report.html"


def decisions(folder, count, is_wrong):
    plan = plan_of(folder, "accuracy(ok)")
    results = (
        row(plan, i, {"ok": not is_wrong(i)}, {"ok": True}, input={"post": f"post-{i}."})
        for i in range(count)
    )
    return plan, [replace(r, transcript=(Said("agent", "reply", f"said {r.case.id}"),)) for r in results]


def test_the_outcome_and_the_targets_come_first_and_need_no_script(visit, example):
    page = visit(example, java_script_enabled=False)
    assert page.locator("main > section").first.locator(".outcome").inner_text() == "Fail"
    line = page.locator(".metrics tr", has_text="Filter precision").inner_text()
    assert all(text in line for text in ("18.2%", "7.3% to 38.5%", ">= 90%", "missed", "22"))


def test_an_interval_and_its_target_are_drawn_to_scale(visit, example):
    line = visit(example).locator(".metrics tr", has_text="Filter precision")
    track, interval, zone = (line.locator(part).bounding_box() for part in (".track", ".interval", ".zone"))
    places = (interval["x"], interval["x"] + interval["width"], zone["x"])
    assert [(x - track["x"]) / track["width"] for x in places] == pytest.approx(
        [0.073, 0.385, 0.9], abs=0.005
    )


def test_filters_combine_and_outlive_a_reload(visit, example):
    page = visit(example)
    page.select_option("#error", "WRONG_CHOICE")
    page.select_option("#tag", "edge")
    page.select_option("#order", "dataset")
    assert listed(page) == ["6", "11", "16", "21"]
    page.fill("#q", "露营清单 c")
    chosen = listed(page)
    page.get_by_role("link", name="Metrics").click()
    page.reload()
    assert (listed(page), page.input_value("#q"), page.input_value("#tag")) == (chosen, "露营清单 c", "edge")
    page.fill("#q", "no such words")
    expect(page.locator("#no-match")).to_be_visible()
    page.click("#clear")
    assert page.inner_text("#count") == "50 of 50 rows"


def test_a_pattern_leads_to_its_rows_and_back(visit, example):
    ids = json.loads(example.with_name("summary.json").read_bytes())["patterns"][0]["ids"]
    page = visit(example)
    page.locator(".patterns a").first.click()
    expect(page.locator("#count")).to_have_text(f"{len(ids)} of 50 rows")
    assert sorted(listed(page)) == sorted(ids)
    page.go_back()
    expect(page.locator("#count")).to_have_text("50 of 50 rows")


def test_the_worst_row_is_first_with_expected_beside_actual(visit, example):
    cells = visit(example).locator("#list tbody tr").first.locator("td")
    assert re.search(r"failed\s+Score 0.25", cells.nth(0).inner_text())
    assert "should_filterfalse" in cells.nth(2).inner_text()
    assert cells.nth(3).locator(".wrong").all_inner_texts() == ["true"]


def test_rows_can_be_read_by_keyboard_alone(visit, example):
    page = visit(example, "#order=dataset")
    page.keyboard.press("/")
    page.keyboard.type("FORMAT_ERROR")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    assert page.inner_text("#detail-title").startswith("Row 47")
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#detail-title").startswith("Row 48")
    assert "row=48" in page.url
    page.keyboard.press("Escape")
    expect(page.locator(":focus")).to_have_text("48")
    expect(page).not_to_have_url(re.compile("row="))


def test_an_address_that_makes_no_sense_still_shows_a_page(visit, example):
    assert len(listed(visit(example, "#page=-7&row=nobody&order=%zz&constructor=1"))) == 25


def test_the_page_follows_the_system_theme_until_told_otherwise(visit, example):
    def brightness():
        return int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])

    page = visit(example, color_scheme="dark")
    assert brightness() < 50
    page.click("#theme")
    assert brightness() > 200
    page.reload()
    assert brightness() > 200


def test_a_chinese_page_fits_a_phone(visit, tmp_path):
    moderation(tmp_path, language="zh")
    page = visit(tmp_path / "report.html", viewport={"width": 360, "height": 700})
    assert (page.inner_text(".outcome"), page.inner_text("#count")) == ("未通过", "50 条，共 50 条")
    assert not is_too_wide(page)


def test_markup_is_shown_as_text_wherever_it_stands(visit, tmp_path):
    plan = plan_of(tmp_path, f"`{MARKUP}` | `accuracy(kind)` | ", prompt=CLARITY)
    plan = plan.model_copy(update={"title": MARKUP, "goal": f"![a](a.png) [b](b.html) **bold** {MARKUP}"})
    text = {MARKUP: MARKUP + "x" * 300}
    verdicts = [{"clarity": 1, "reason": MARKUP, "errors": [MARKUP]}]
    result = row(plan, MARKUP, {"kind": MARKUP}, {"kind": "a"}, verdicts=verdicts, input=text, tags=(MARKUP,))
    result = replace(result, transcript=(Said("agent", "reply", MARKUP + "\x1b\u202e"),))
    written(tmp_path, plan, [result, row(plan, "plain", MARKUP, verdicts=verdicts)], stopped=MARKUP)
    page = visit(tmp_path / "report.html")
    page.locator(".by-tag th a").click()
    expect(page.locator("#list .open")).to_have_text([MARKUP])
    page.click(".to-transcript")
    assert page.inner_text("#transcript pre") == MARKUP + "␛\ufffd"
    assert (page.inner_text("h1"), page.inner_text(".goal strong")) == (MARKUP, "bold")
    assert page.locator("img, .goal a").count() == 0
    assert page.title().startswith(MARKUP)
    assert not is_too_wide(page)


def test_laying_out_an_answer_changes_none_of_its_values(visit, tmp_path):
    answer = '{"id": 12345678901234567890, "a": 1.50, "a": [], "b": {"c": "x, {\\"y\\""}}'
    plan = plan_of(tmp_path, "pass_rate()")
    written(tmp_path, plan, [row(plan, 1, answer)])
    page = visit(tmp_path / "report.html", "#row=1")
    shown = page.inner_text(".answer")
    assert shown.count("\n") == 7
    assert "".join(shown.split()) == "".join(answer.split())
    page.get_by_role("button", name="Show as given").click()
    assert page.inner_text(".answer") == answer


def test_rows_that_were_not_measured_are_neither_passed_nor_failed(visit, tmp_path):
    plan = plan_of(tmp_path, "Clarity | `judge(clarity)` | >= 4", prompt=CLARITY)
    unjudged = row(plan, 2, {"a": 1}, verdicts=["No idea."] * 3)
    written(tmp_path, plan, [row(plan, 1, DOWN), unjudged, row(plan, 3, None)])
    page = visit(tmp_path / "report.html", "#row=2")
    assert page.locator("#list .badge").all_inner_texts() == ["agent error", "evaluator error", "not run"]
    assert page.inner_text(".outcome") == "Incomplete"
    assert "no data" in page.locator(".metrics tr", has_text="Clarity").inner_text()
    assert "No idea." in page.inner_text("#detail")


def test_a_run_without_rows_has_a_page(visit, tmp_path):
    written(tmp_path, plan_of(tmp_path, "mae(total)"), [])
    assert visit(tmp_path / "report.html").inner_text("#count") == "This run has no rows."


def test_earlier_runs_give_a_trend_in_the_order_of_time(visit, tmp_path):
    def summary(wrong, days_ago):
        latest = written(tmp_path, *decisions(tmp_path, 10, lambda i: i < wrong)).summary
        return latest.model_copy(update={"started": latest.started - timedelta(days_ago)})

    yesterday, last_week = summary(4, 1), summary(7, 7)
    plan, results = decisions(tmp_path, 10, lambda i: i < 1)
    written(tmp_path, plan, results, earlier=[yesterday, last_week])
    page = visit(tmp_path / "report.html")
    assert page.get_attribute(".trend svg", "aria-label") == "30% → 60% → 90%"
    assert "was 60%" in page.locator(".metrics tr", has_text="accuracy").inner_text()


def test_a_thousand_rows_are_all_searched_and_only_a_page_is_drawn(visit, tmp_path):
    written(tmp_path, *decisions(tmp_path, 1_000, lambda i: i % 10 == 0))
    page = visit(tmp_path / "report.html")
    assert page.inner_text("#count") == "1,000 of 1,000 rows"
    page.click("#next")
    assert listed(page) == [str(i) for i in range(250, 500, 10)]
    page.fill("#q", "post-999.")
    page.click(".to-transcript")
    assert page.inner_text("#transcript pre") == "said 999"


def test_a_full_page_keeps_the_failed_rows_and_says_what_it_lacks(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(embedded, "MOST_CHARACTERS", 10_000)
    written(tmp_path, *decisions(tmp_path, 100, lambda i: i >= 95))
    page = visit(tmp_path / "report.html")
    assert listed(page)[:6] == ["95", "96", "97", "98", "99", "0"]
    shown = int(page.inner_text("#count").split()[0])
    assert f"{100 - shown} rows are left out" in page.inner_text("#left-out")


def test_recorded_tool_calls_are_shown_beside_the_answer(visit, space):
    trace = {
        "answer": "Sunny.",
        "calls": [{"name": "weather", "arguments": {"city": "台北"}, "result": "28°C"}],
    }
    space.cases([{"sample_id": 1}], trace=[json.dumps(trace)])
    space.plan(agent={"recorded": "trace", "trace": True}, output={"format": "text"})
    folder = space.run().json["folder"]
    page = visit(space.root / folder / "report.html")
    page.locator("#list .open").click()
    for text in (space.harness("show", folder, 1).out, page.locator("#detail-body").inner_text()):
        assert "weather(" in text and "台北" in text and "28°C" in text
