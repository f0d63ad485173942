"""A Check that has no value: whose fault that is, and what it may cost."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from harness.checks import engine
from harness.checks.syntax import ROW_NAMES, parse_check
from harness.core.values import same
from tests.checks.rows import computed
from tests.checks.test_properties import ANYTHING


def rules(*checks, passing=""):
    rows = (f"| r{n} | `{check}` | {passing} |\n" for n, check in enumerate(checks))
    return "## Hard rules\n| Rule | Check | Pass |\n|-|-|-|\n" + "".join(rows)


@pytest.mark.parametrize(
    ("check", "good", "bad", "why"),
    [
        ("abs(output.x - ground_truth.x) / ground_truth.x <= 0.01", 999, 0, "ground_truth.x is 0"),
        ("output.x % ground_truth.x == 0", 999, "0", "ground_truth.x is 0"),
        ("output.x // ground_truth.x == 1", 999, 0, "ground_truth.x is 0"),
        ("output.x / len(ground_truth.x) > 1", [1], [], "len(ground_truth.x) is 0"),
        ("all(output.x / n > 1 for n in ground_truth.x)", [1], [0, 1], "n is 0"),
        ("abs(output.x - ground_truth.x) < 1", 999, "N/A", "ground_truth.x is no number"),
        ("output.get('x', 0) <= ground_truth.x", 999, "N/A", "ground_truth.x is no number"),
        ("output.x == float(ground_truth.x)", 999, "NaN", "float(ground_truth.x)"),
        ("output.x == max(ground_truth.x)", [999], [], "max(ground_truth.x)"),
        ("output.x in ground_truth.x", [999], 5, "ground_truth.x"),
        ("matches(ground_truth.x, text)", "9+", "(9", "ground_truth.x"),
        ("not in_order(ground_truth.x, calls)", ["a"], [5], "ground_truth.x"),
    ],
)
def test_a_check_that_the_case_makes_uncomputable_is_missing_and_the_report_says_why(
    space, check, good, bad, why
):
    answers, truths = [{"x": 999}, {"x": 999}, {}], [{"x": good}, {"x": bad}, {"x": bad}]
    ran = space.recorded(answers, truths, "rate(r0)", prompt=rules(check))
    assert [ran.metric("rate(r0)")[key] for key in ("value", "n", "missing")] == [1, 1, 2]
    assert why in ran.json["notes"][0] and why in ran.results[1]["why"][0]
    assert "could not be computed" in ran.file("report.md")


def test_a_check_that_allows_for_a_zero_is_computed():
    check = "ground_truth.x == 0 or output.score / ground_truth.x < 1"
    assert computed(check, ground_truth={"x": 0}).value is True


def test_a_wrong_answer_that_leads_a_check_to_a_text_in_the_case_still_fails():
    check, case = "output == ground_truth.x or abs(output - ground_truth.x) < 1", {"x": "N/A"}
    assert computed(check, ground_truth=case, output="N/A").value is True
    assert type(computed(check, ground_truth=case, output=5)) is engine.Broke


@pytest.mark.parametrize("x", ["NaN", "inf", "-1e999"])
@pytest.mark.parametrize("passing", ["", "<= 5", "score"])
def test_a_check_that_gives_no_finite_number_fails_its_row_only(space, x, passing):
    ran = space.recorded(
        [{"x": x}, {"x": "1"}], [1, 1], "mean(r0)", prompt=rules("float(output.x)", passing=passing)
    )
    assert [row["status"] for row in ran.results] == ["failed", "passed"]
    assert space.harness("resume", ran.json["folder"], "--json").value("mean(r0)") == 1


def test_not_a_number_passes_no_comparison_by_its_negation():
    assert isinstance(computed("not float(output.x) > 5", output={"x": "NaN"}), engine.Broke)
    assert computed("min([], default=float('inf')) > 5").value is True


def test_a_check_that_runs_out_of_time_leaves_its_row_unmeasured(space, monkeypatch):
    monkeypatch.setattr(engine, "SECONDS", 0.1)
    prompt = rules("not matches('(a|aa)+$', text)")
    ran = space.recorded(
        ["a" * 5000 + "b", "b"], [1, 1], "rate(r0)", prompt=prompt, output={"format": "text"}
    )
    assert [row["status"] for row in ran.results] == ["evaluator_error", "passed"]
    assert (ran.code, ran.json["errors"], ran.json["unmeasured"]) == (3, {}, {"CHECK_STOPPED": 1})
    assert (ran.value("rate(r0)"), ran.metric("rate(r0)")["missing"]) == (1, 1)
    assert "r0" in ran.results[0]["why"][0] and "0.1 s" in ran.results[0]["why"][0]


@pytest.mark.parametrize(
    ("among", "in_case", "in_answer"),
    [
        ("input.items", "item {}".format, " item {}".format),
        ("input.items", str, float),
        ("input.items", lambda n: {"id": str(n), "a": 1}, lambda n: {"a": 1, "id": n}),
        ("set(input.items)", lambda n: 10**18 + n, lambda n: 10**18 + n),
    ],
)
def test_six_thousand_items_are_looked_up_in_time(among, in_case, in_answer):
    case, answer = ({"items": list(map(spelt, range(6000)))} for spelt in (in_case, in_answer))
    assert computed(f"all(x in {among} for x in output.items)", input=case, output=answer).value is True


CELLS = st.recursive(
    st.sampled_from([None, True, "TRUE", " true", 1, "1", 1.0, 0.3, 0.1 + 0.2, "0.3", "01", "a", "a ", "nan"])
    | st.sampled_from([10**18, str(10**18), 10**18 + 1, 1e18, 10**400, str(10**400), 0, -0.0, 1 - 1e-16]),
    lambda inner: st.lists(inner, max_size=1) | st.dictionaries(st.just("a"), inner),
    max_leaves=2,
)


@given(st.lists(CELLS, max_size=5), st.lists(CELLS, min_size=2, max_size=8))
def test_a_long_list_holds_a_value_just_where_it_holds_the_same_one(cells, values):
    cells += [f"filler {n}" for n in range(50)]
    found = computed("[x in input.cells for x in output]", input={"cells": cells}, output=values).value
    assert found == [any(same(value, cell) for cell in cells) for value in values]


WILD = [
    *("1e999", "1e308", "-1e308", "5e-324", "9" * 400, "9" * 4000, "9" * 5000, '"NaN"', '"-inf"', '"1e999"'),
    *(f'"{"9" * 5000}"', '"\\ud800"', "[" * 98 + "]" * 98, "[" * 5000 + "]" * 5000, "null", "[1e308, 1e308]"),
]
PRONE = [
    *(
        "float(output.a)",
        "[float(output.a)]",
        "output.a * output.a",
        "output.a",
        "number(text)",
        "sum(output.a)",
    ),
    *(
        "{(1, 2): output.a}",
        "{}[output.a * output.a]",
        "output.a == ground_truth.a * 0.5",
        "[output.a * 1e308]",
    ),
]


def is_accepted(text):
    try:
        check = parse_check(text, set(ROW_NAMES) - {"verdict", "metadata", "agent_prompt"})
    except ValueError:
        return False
    return "input" not in text and not check.calls_scorer


def run_on_wild_answers(space, checks, passing):
    answers = [f'{{"a": {value}, "b": [{value}]}}' for value in ("1", *WILD)]
    measures = ("mean(r0)", "percentile(r0, 50)", "mae(a)", "rmse(a)", "pearson(a)", "exact_match(a)")
    listed = "".join(f"## Checklist: c{n}\nIs it?\nItems: `{check}`\n" for n, check in enumerate(checks))
    space.cases(
        [{"ground_truth": {"a": n}} for n in range(len(answers))],
        answer=answers,
        verdict=["{}"] * len(answers),
    )
    prompt = "{% raw %}" + rules(*checks, passing=passing) + listed + "{% endraw %}"
    ran = space.run(
        plan=space.plan(
            *measures, prompt=prompt, agent={"recorded": "answer"}, evaluator={"recorded": "verdict"}
        )
    )
    assert len(ran.results) == len(answers) and ran.json["rows"]["pending"] == 0
    json.loads(ran.file("summary.json"), parse_constant=pytest.fail)


@pytest.mark.parametrize("passing", ["", "<= 5"])
def test_no_wild_answer_costs_more_than_its_row(space, passing):
    run_on_wild_answers(space, PRONE, passing)


@settings(max_examples=4, suppress_health_check=list(HealthCheck), deadline=None)
@given(
    st.lists(ANYTHING.filter(is_accepted), min_size=12, max_size=12), st.sampled_from(["", "<= 5", "score"])
)
def test_no_check_costs_more_than_a_row(space, checks, passing):
    run_on_wild_answers(space, checks, passing)
