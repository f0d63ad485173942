import json

import pytest

from harness.report.summary import Summary
from harness.store.store import RoleUsage
from tests.report.runs import CLARITY, DOWN, moderation, plan_of, row, text_of, worst_ids, written

RIGHT, WRONG, TRUTH = {"x": True}, {"x": False}, {"x": True}


def test_the_summary_file_holds_the_figures_of_the_run(tmp_path):
    report = moderation(tmp_path)
    summary = json.loads(text_of(tmp_path, "summary.json"))
    precision = next(m for m in summary["metrics"] if m["name"] == "Filter precision")
    assert (summary["outcome"], report.summary.exit_code) == ("fail", 1)
    assert summary["errors"] == {"WRONG_CHOICE": 18, "FORMAT_ERROR": 4}
    assert (precision["n"], precision["missing"], precision["met"]) == (22, 4, False)
    assert [precision[k] for k in ("value", "low", "high")] == pytest.approx([4 / 22, 0.073, 0.385], abs=1e-3)
    assert summary["patterns"][0]["text"].startswith("16 of 18 WRONG_CHOICE rows have output.depth <")
    assert Summary.model_validate(summary) == report.summary


def test_the_summary_holds_what_a_history_shows(tmp_path):
    summary = moderation(tmp_path).summary
    assert (summary.plan, summary.started.year) == ("moderation", 2026)
    assert (summary.pass_rate, summary.median_latency, summary.cost) == pytest.approx((0.56, 3.45, 0.5125))
    assert (summary.provenance.agent.prompt_version, summary.provenance.evaluator.prompt_version) == (
        "7",
        "2",
    )


@pytest.mark.parametrize(
    ("answers", "allowed", "stopped", "exit_code"),
    [
        ([RIGHT] * 10, "0%", None, 0),
        ([RIGHT] * 8 + [WRONG] * 2, "0%", None, 1),
        ([WRONG] * 9 + [DOWN], "0%", None, 3),
        ([RIGHT] * 71 + [DOWN] * 29, "29%", None, 0),
        ([RIGHT] * 70 + [DOWN] * 30, "29%", None, 3),
        ([RIGHT] * 9 + [None], "50%", None, 3),
        ([RIGHT] * 10, "0%", "The budget is spent.", 3),
        ([DOWN] * 3, "100%", None, 3),
    ],
)
def test_an_incomplete_run_outranks_a_missed_target(tmp_path, answers, allowed, stopped, exit_code):
    plan = plan_of(tmp_path, "Right | accuracy(x) | >= 90%", max_unmeasured=allowed)
    rows = [row(plan, i, answer, TRUTH) for i, answer in enumerate(answers)]
    assert written(tmp_path, plan, rows, stopped=stopped).summary.exit_code == exit_code


def test_no_data_is_null(tmp_path):
    plan = plan_of(tmp_path, "accuracy(x)", "mean(latency)")
    written(tmp_path, plan, [row(plan, 1, DOWN, TRUTH)], agent=RoleUsage(calls=1))
    summary = json.loads(text_of(tmp_path, "summary.json"))
    assert {metric["value"] for metric in summary["metrics"]} == {None}
    assert {summary[key] for key in ("pass_rate", "median_latency", "cost")} == {None}
    assert summary["usage"]["agent"]["input_tokens"] is None
    assert (summary["errors"], summary["unmeasured"]) == ({}, {"CALL_FAILED": 1})
    assert json.loads(text_of(tmp_path, "results.jsonl"))["score"] is None


def test_one_unknown_price_leaves_the_total_cost_unknown(tmp_path):
    plan = plan_of(tmp_path, prompt=CLARITY)
    report = written(tmp_path, plan, [], agent=RoleUsage(calls=1, cost=2), evaluator=RoleUsage(calls=1))
    assert report.summary.cost is None


def test_repeats_give_both_pass_rates_and_the_flaky_cases(tmp_path):
    plan = plan_of(tmp_path, "accuracy(x)", repeats=2)
    cases = {"a": (RIGHT, RIGHT), "b": (RIGHT, WRONG), "c": (WRONG, WRONG), "d": (WRONG, RIGHT)}
    rows = [
        row(plan, i, answer, TRUTH, repeat=k) for i, both in cases.items() for k, answer in enumerate(both)
    ]
    report = written(tmp_path, plan, rows)
    repeats = report.summary.repeats
    assert (repeats.pass_at_k, repeats.pass_hat_k, repeats.flaky) == (0.75, 0.25, ("b", "d"))
    assert worst_ids(tmp_path) == ["b", "c", "d"]
    assert "75% (30.1% to 95.4%) passed at least once (pass@2)" in text_of(tmp_path)


def test_results_are_a_line_a_row_whatever_breaks_an_answer_holds(tmp_path):
    plan = plan_of(tmp_path, "accuracy(x)", prompt=CLARITY)
    answer, verdict = {"x": True, "say": "满\u2028\x85\n"}, {"clarity": 4, "reason": "Fine.", "errors": []}
    written(tmp_path, plan, [row(plan, "007", answer, TRUTH, verdicts=[verdict]), row(plan, 8, None)])
    lines = text_of(tmp_path, "results.jsonl").splitlines()
    first, second = map(json.loads, lines)
    assert "满" in lines[0]
    assert (first["id"], first["output"], first["checks"]) == ("007", answer, {"clarity": 4})
    assert (first["verdict"], first["reading"], first["score"]) == (verdict, "strict", 0.875)
    assert (second["status"], second["text"]) == ("pending", None)


@pytest.mark.parametrize(
    "agent", [{"http": "https://me:s3cret@host.test/ask?key=s3cret"}, {"command": ["bot", "--key", "s3cret"]}]
)
def test_a_secret_in_the_agents_address_or_arguments_is_not_reported(tmp_path, agent):
    report = written(tmp_path, plan_of(tmp_path, agent=agent), [])
    assert report.summary.provenance.agent.name in ("https://host.test/ask", "bot")
    assert "s3cret" not in text_of(tmp_path) + text_of(tmp_path, "summary.json")


def test_a_failure_among_the_results_leaves_the_old_reports_whole(tmp_path):
    plan = moderation(tmp_path).plan
    before = {file.name: file.read_bytes() for file in tmp_path.iterdir()}

    def results():
        yield row(plan, 1, DOWN)
        raise OSError("the store is gone")

    with pytest.raises(OSError, match="store"):
        written(tmp_path, plan, results())
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_the_pass_rate_has_the_interval_of_its_measure_in_which_repeats_are_no_new_cases(tmp_path):
    plan = plan_of(tmp_path, "accuracy(x)", "pass_rate()", repeats=2)
    rows = [row(plan, i, {"x": i % 4}, {"x": 1}, repeat=repeat) for i in range(20) for repeat in (0, 1)]
    summary = written(tmp_path, plan, rows).summary
    assert summary.pass_rate_interval == (summary.metrics[-1].low, summary.metrics[-1].high)
    assert "Pass rate: 25% (11.2% to 46.9%)." in text_of(tmp_path)
    assert "95% interval: 11.2% to 46.9%" in text_of(tmp_path, "report.html")
