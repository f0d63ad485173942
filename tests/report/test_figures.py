"""A share is a percentage, and no figure has an exponent."""

import re

import pytest

EXPONENT = re.compile(r"\de-\d\d\b")
CHECKS = "## Hard rules\n| Rule | Check |\n|-|-|\n| small | `output.x < 2` |\n"
CHECKLIST = "## Checklist: facts\nIs it named?\n- The day.\n- The place.\n"


def test_small_figures_are_written_out(space):
    truths, measures = [{"x": 1e-5}, {"x": 3e-5}], ("mae(x)", "exact_match(x)")
    a, b = (space.recorded([{"x": x}, {"x": 3e-5}], truths, *measures) for x in (5e-5, 2.52e-5))
    compared = space.harness("compare", a.json["folder"], b.json["folder"]).out
    assert "-0.0000124" in compared and not EXPONENT.search(compared)
    report = b.file("report.md")
    assert "0.0000076" in report and "x is 0.0000252, expected 0.00001." in report


def test_the_mean_of_yes_and_no_is_a_share(space):
    a, b = (space.recorded([{"x": 1}, {"x": x}], [0, 0], "mean(small)", prompt=CHECKS) for x in (1, 3))
    assert b.metric("mean(small)")["is_share"] and "| 50% |" in b.file("report.md")
    compared = space.harness("compare", a.json["folder"], b.json["folder"]).out
    assert re.search(r"mean\(small\)\W+100%\W+50%", compared)


@pytest.mark.parametrize("measure", ["mean(facts)", "percentile(facts, 50)"])
def test_a_checklist_is_a_share(space, measure):
    space.cases([{"sample_id": 1}], answer=["{}"], verdict=['{"facts": [true, false]}'])
    space.plan(measure, agent={"recorded": "answer"}, evaluator={"recorded": "verdict"}, prompt=CHECKLIST)
    ran = space.run()
    assert ran.metric(measure)["is_share"] and "| 50% |" in ran.file("report.md")
    assert re.search(r"facts\W+50%", space.harness("show", ran.json["folder"], 1).out)
    assert re.search(r'"facts", ?"50%"', ran.file("report.html"))
