"""What a report says of its evaluator, after the real calibration and audit."""

import json

import pytest

from harness.features.audit.audit import audit
from harness.features.calibrate.calibrate import calibrate
from tests.report import pages
from tests.report.runs import sheet_of, text_of
from tests.support.model_server import ModelServer
from tests.support.workspace import CLARITY, model

browser, visit = pages.browser, pages.visit

POLITE = "## Hard rules\n| Rule | Requirement |\n|-|-|\n| polite | It is polite. |\n"
UNMEASURED = "This evaluator has not been measured: see harness calibrate and harness audit."


@pytest.fixture
def judged(space):
    """Twelve rows, to which the evaluator gives top marks whatever they say."""
    verdict = '{"clarity": 5, "polite": true}'
    with ModelServer(lambda seen: verdict if "<row>" in seen.user else seen.user) as server:

        def run(*metrics, judge="judge", provider="compatible", **keys):
            space.cases([{"id": i, "q": f"It costs {i}0 yuan."} for i in range(1, 13)])
            parties = {"agent": model(server, "agent"), "evaluator": model(server, judge, provider)}
            prompt = f"---\nmode: direct\n---\n{POLITE}\n{CLARITY}"
            return space.run("--out", "out", plan=space.plan(*metrics, prompt=prompt, **parties, **keys))

        yield run


def label(space):
    rows = [[i, 5 if i <= 2 else 2, i != 8] for i in range(1, 9)]
    return calibrate(
        "out", labels=space.sheet([["id", "human.clarity", "human.polite"], *rows], "people.xlsx")
    )


def test_an_unmeasured_evaluator_gets_one_line_and_a_plan_without_one_none(space, judged):
    ran = judged("judge(clarity)", "rate(polite)")
    assert ran.file("report.md").count("harness calibrate") == 1
    assert UNMEASURED in ran.file("report.html")
    assert UNMEASURED in space.harness("report", "out").out
    assert (ran.json["evaluator"]["is_measured"], ran.json["notes"]) == (False, [])
    computed = space.recorded([{"x": 1}], [{"x": 1}], "accuracy(x)")
    assert computed.json["evaluator"] is None
    assert "calibrate" not in computed.file("report.md")


def test_agreement_and_the_corrected_value_stand_beside_their_metric(space, judged, visit):
    judged("judge(clarity) | >= 4", "rate(polite)")
    found = label(space).checks
    ran = space.harness("report", "out", "--json")
    check = ran.json["evaluator"]["checks"][ran.metric("judge(clarity)")["check"]]
    assert (check["n"], check["agreement"], check["bias"]) == (8, 0.25, 2.25)
    assert check["corrected"] == found["clarity"].corrected.model_dump()
    assert (ran.metric("judge(clarity)")["met"], ran.metric("format_compliance()")["check"]) == (True, None)

    page = visit(space.root / "out/report.html")
    clarity, polite = (
        page.locator(f".metrics tr:has-text('{name}') + .judged").inner_text()
        for name in ("clarity", "polite")
    )
    assert "agrees with people on 25% of 8 labelled rows" in clarity
    assert f"Corrected mean: {check['corrected']['value']:.3g} (" in clarity
    assert "That would miss the target. Not audited" in clarity
    assert "87.5% of 8" in polite
    assert "Corrected rate: " in polite
    cells = [cell.value for line in sheet_of(space.root / "out", "Summary") for cell in line]
    assert f"judge(clarity): {clarity}" in cells
    assert f"- judge(clarity): {clarity}" in ran.file("report.md")
    assert clarity in " ".join(space.harness("report", "out").out.split())


def test_a_failed_audit_is_a_note_and_a_check_without_a_metric_has_its_line(space, judged):
    judged("judge(clarity)", language="zh")
    tried = audit("out", sample=3).overall.tried
    text = text_of(space.root / "out")
    assert f"未通过审计：{tried} 条故意改坏的回答中只有 0 条得分降低" in text
    assert f"- polite：尚未与人工标注比对（harness calibrate）。审计：{tried} 条" in text
    assert json.loads(text_of(space.root / "out", "summary.json"))["evaluator"]["audit"] == "fail"


def test_one_model_on_both_sides_is_noted_whatever_its_wire(judged):
    ran = judged("judge(clarity)", judge="agent", provider="openai")
    assert ran.json["evaluator"]["is_same_model"]
    assert "are the same model, openai/agent" in ran.file("report.md")
