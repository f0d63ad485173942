"""What a manager reads, in every file alike."""

import re

import openpyxl
import pytest

from tests.report.runs import CLARITY, DOWN, moderation, plan_of, row, sheet_of, text_of, written

TRUTHS = [{"x": 1}] * 12
RIGHT, WRONG = [{"x": 1}], [{"x": 2}]


def screens(folder):
    """The first 60 lines, the page above its table of metrics, and the Summary's first 40 rows."""
    page = text_of(folder, "report.html").partition("<main>")[2].partition('<table class="metrics">')[0]
    lines = list(openpyxl.load_workbook(folder / "results.xlsx")["Summary"].values)[:40]
    return ["\n".join(text_of(folder).splitlines()[:60]), page, str(lines)]


def test_each_file_opens_with_the_answer_the_targets_and_the_causes(tmp_path):
    moderation(tmp_path)
    for screen in screens(tmp_path):
        for said in (
            "Not ready to ship",
            *("Filter precision", "Filter recall", "Score error", "missed"),
            *("1. WRONG_CHOICE in 18 rows", "should_filter is true, expected false.", "Check the labels of"),
            *("2. FORMAT_ERROR in 4 rows", "Row 47", "Tell the agent to reply"),
        ):
            assert said in screen
        assert "salvaged" not in screen
    assert "█" not in text_of(tmp_path) + str(list(sheet_of(tmp_path, "Summary").values))


@pytest.mark.parametrize(
    ("target", "answer", "facts", "said"),
    [
        (">= 90%", {"x": 1}, {}, "**Ready to ship**: 1 of 1"),
        (">= 90%", {"x": 2}, {}, "**Not ready to ship**"),
        (">= 90%", DOWN, {}, "can ship**: 1 row was not measured."),
        (">= 90%", {"x": 1}, {"limit": 50}, "can ship**: Only some of the cases"),
        ("", {"x": 2}, {}, "can ship**: The plan sets no target"),
    ],
)
def test_only_a_whole_run_that_meets_a_target_of_its_own_is_ready(tmp_path, target, answer, facts, said):
    plan = plan_of(tmp_path, f"Right | accuracy(x) | {target}")
    written(tmp_path, plan, [row(plan, 1, answer, {"x": 1})], **facts)
    assert said in text_of(tmp_path).splitlines()[2]


def test_a_missed_metric_that_fails_no_row_is_a_cause_and_names_its_cases(tmp_path):
    plan = plan_of(tmp_path, "Error | mae(x) | <= 1")
    written(tmp_path, plan, [row(plan, f"c{x}", {"x": x}, {"x": 0}) for x in (3, 0, -9)])
    assert all("hurt it most: c-9, c3." in screen for screen in screens(tmp_path))
    assert "| c-9 | 0 | -9 | -9 |\n| c3 | 0 | 3 | 3 |" in text_of(tmp_path)
    assert len(re.findall("<circle", text_of(tmp_path, "report.html"))) == 3


def test_a_row_is_counted_once_under_its_codes_and_its_score_is_explained(tmp_path):
    plan = plan_of(tmp_path, "accuracy(x)", "accuracy(y)", prompt=CLARITY)
    rows = [
        row(
            plan,
            i,
            {"x": 2, "y": y},
            {"x": 1, "y": 1},
            verdicts=[{"clarity": level, "reason": "", "errors": []}],
        )
        for i, (y, level) in enumerate([(2, 5), (1, 2), (1, 2)])
    ]
    summary = written(tmp_path, plan, rows).summary
    text = text_of(tmp_path)
    assert summary.errors == {"WRONG_CHOICE": 3, "LOW_SCORE": 2}
    assert re.findall(r"^\| ([A-Z_ +]+) \| (\d) \|", text, re.M) == [
        ("WRONG_CHOICE + LOW_SCORE", "2"),
        ("WRONG_CHOICE", "1"),
    ]
    assert "WRONG_CHOICE in 3 rows (2 with other codes too)" in text
    assert "The score of 0.42 is the mean of: x 0, y 1, clarity 0.25." in text


def test_a_score_has_its_curve_and_its_cut_offs(tmp_path):
    plan = plan_of(tmp_path, "auc(risk, truth=bad)")
    cases = [(0.9, True), (0.4, True), (0.4, False), (0.1, False)]
    written(tmp_path, plan, [row(plan, i, {"risk": x}, {"bad": bad}) for i, (x, bad) in enumerate(cases)])
    assert "| >= 0.4 | 2 of 2 | 1 of 2 | 100% (34.2% to 100%) | 66.7% (20.8% to 93.9%) |" in text_of(tmp_path)
    assert 'points="0,100 0.0,50.0 50.0,0.0 100.0,0.0 "' in text_of(tmp_path, "report.html")


def test_a_score_that_falls_as_the_truth_holds_is_cut_from_below(tmp_path):
    plan = plan_of(tmp_path, "auc(quality, truth=bad, higher=false)")
    rows = [row(plan, x, {"quality": x}, {"bad": x < 50}) for x in (10, 30, 80)]
    assert written(tmp_path, plan, rows).summary.metrics[-1].value == 1
    assert "| <= 30 | 2 of 2 | 0 of 1 |" in text_of(tmp_path)


def test_a_regression_against_the_baseline_holds_back_a_run_that_meets_its_targets(space):
    before = space.root / space.recorded(RIGHT * 12, TRUTHS, "accuracy(x) | >= 30%").json["folder"]
    space.recorded(WRONG * 7 + RIGHT * 5, TRUTHS, "accuracy(x) | >= 30%")
    ran = space.run("--baseline", before, "--out", "b")
    assert (ran.code, ran.json["outcome"], ran.json["baseline"]["gate"]) == (1, "pass", "regression")
    before.rename(space.root / "gone")
    assert space.harness("report", "b").code == 0
    for screen in screens(space.root / "b"):
        assert "Not ready to ship" in screen and "100% → 41.7%" in screen and "Regressed (7)" in screen
    assert "| >= 30%: met |" in ran.file("comparison.md")
    assert '| 7 | sample_id: 7 | x: 1 | {"x": 1} | {"x": 2} | x is 2, expected 1. |' in ran.file(
        "comparison.md"
    )

    rescored = space.harness("report", "b", "--set", "pass_score=0", "--json")
    assert rescored.json["baseline"]["gate"] == "outdated" and "41.7% (-" not in rescored.file("report.md")


def test_a_template_of_the_first_release_still_has_the_notes(space):
    names = "title outcome goal execution metrics problems explanation breakdowns unreadable provenance"
    space.write("prompt_templates/report.md", "\n\n".join(f"{{{{ {name} }}}}" for name in names.split()))
    space.recorded(WRONG * 2, TRUTHS[:2], "accuracy(x)")
    text = space.run("--limit", 1).file("report.md")
    assert text.startswith("A plan\n\n**Pass**") and "template" not in text
    assert text.index("1 row, 1 answered") < text.index("limited to the first") < text.index("## Metrics")


def test_a_comparison_that_fails_costs_the_run_neither_its_answers_nor_its_reports(space):
    before = space.recorded(RIGHT, TRUTHS[:1], "accuracy(x)").json["folder"]
    (space.root / "b/comparison.json").mkdir(parents=True)
    ran = space.run("--baseline", before, "--out", "b")
    assert ran.code == 2 and "the comparison cannot be written" in ran.err
    assert (space.root / "b/run.db").exists() and "1 of 1 measured" in text_of(space.root / "b")
