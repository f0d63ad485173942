from dataclasses import replace

from harness.core.result import Said
from harness.report.sections.listings import runs
from tests.report.runs import CLARITY, DOWN, drawn, moderation, plan_of, printed, row, shown, written


def test_the_outcome_the_metrics_each_kind_of_failure_and_the_path_fit_80_columns(tmp_path):
    lines = printed(moderation(tmp_path))
    assert lines[1] == "Fail Moderation"
    assert "Filter precision 18.2% >= 90% missed 7.3% to 38.5% 22 4" in lines
    assert {"6 should_filter is true, expected false.", "48 The answer is not JSON."} <= set(lines)
    assert f"Report: {tmp_path / 'report.md'}" in lines


def test_an_incomplete_run_ends_with_the_command_that_finishes_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "my run").mkdir()
    plan = plan_of(tmp_path)
    lines = printed(written(folder, plan, [row(plan, 1, DOWN)]))
    assert lines[-1] == 'To finish it: harness resume "my run"'


def test_an_exchange_shows_each_message_in_order_and_the_evaluators_explanations(tmp_path):
    plan = plan_of(tmp_path, prompt=CLARITY)
    result = row(plan, 1, {"x": 1}, verdicts=[{"clarity": 2, "reason": "Vague.", "errors": []}])
    verdict = replace(
        result.verdict, fields=result.verdict.fields | {"explanations": {"clarity": "No cause."}}
    )
    said = (
        Said("agent", "user", "asked"),
        Said("agent", "reply", "told"),
        Said("evaluator", "reply", "judged"),
    )
    lines = shown(plan, replace(result, verdict=verdict, transcript=said))
    assert " / ".join(filter(None, lines[1:10])) == (
        "To the agent / asked / From the agent / told / From the evaluator / judged"
    )
    assert "clarity 2 failed No cause." in lines
    assert "LOW_SCORE: clarity is 2, below the pass mark of 3." in lines


def test_a_history_shows_a_rate_without_a_target_as_a_percentage(tmp_path):
    plan = plan_of(tmp_path, "accuracy(x)", "mae(x)")
    summary = written(tmp_path, plan, [row(plan, i, {"x": i}, {"x": 1}) for i in (1, 2)]).summary
    assert drawn(runs([summary]))[-1].endswith(" 50% 0.5")
