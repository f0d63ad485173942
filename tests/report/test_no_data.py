"""No data is neither met nor missed."""

import json
from xml.etree import ElementTree

TRUTHS = [{"x": True}, {"x": False}]
NEVER = [{"x": False}] * 2
TARGET = "precision(x) | >= 90%"


def targets(ran):
    suite = ElementTree.fromstring(ran.file("junit.xml").encode())[0]
    return [child.tag for case in suite for child in case if "precision" in case.get("name")]


def test_a_target_without_data_leaves_the_run_incomplete(space):
    ran = space.recorded(NEVER, TRUTHS, TARGET)
    assert (ran.code, ran.json["outcome"], ran.metric("precision(x)")["met"]) == (3, "incomplete", None)
    assert targets(ran) == ["error"]
    terminal = space.harness("report", ran.json["folder"]).out
    for text in (ran.err, terminal, ran.file("report.md")):
        assert "No data for" in text and "missed" not in text and "resume" not in text


def test_a_target_that_is_missed_still_fails_the_run(space):
    ran = space.recorded(NEVER, TRUTHS, TARGET, "recall(x) | >= 90%")
    assert ran.code == 1 and "1 of 4 targets missed: recall" in ran.file("report.md")


def test_a_debug_run_is_not_held_to_a_target_without_data(space):
    space.recorded(NEVER, TRUTHS, TARGET)
    ran = space.run("--debug")
    assert (ran.code, targets(ran)) == (0, ["skipped"])
    assert "No data for" in ran.file("report.md") and "All targets" not in ran.file("report.md")


def test_an_older_summary_is_read_likewise(space):
    ran = space.recorded(NEVER, TRUTHS, TARGET)
    older = ran.json
    older["metrics"][-1]["met"] = False
    space.write(f"{older['folder']}/summary.json", json.dumps(older))
    assert space.harness("history", "plan.md", "--json").json["runs"][0]["metrics"][-1]["met"] is None


def test_a_target_that_lost_its_data_is_no_regression_and_no_pass(space):
    a, b = (space.recorded(answers, TRUTHS, TARGET).json["folder"] for answers in (TRUTHS, NEVER))
    ran = space.harness("compare", a, b, "--json")
    assert (ran.code, ran.json["lost_targets"], ran.json["metrics"][-1]["met_b"]) == (3, [], None)
    assert "B has no data" in space.harness("compare", a, b).out
