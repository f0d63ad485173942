import subprocess
import sys
import weakref
from pathlib import Path

import pytest
from pytest import approx

from harness.core.result import Grade, Pair
from harness.metrics.tally import RepeatTally, Tally
from tests.metrics.rows import compared, measured, of_pairs, of_rows, plan_of, row


def counts(measurement):
    value = measurement.value
    return value if value is None else round(value, 4), measurement.n, measurement.missing


def test_four_right_of_twenty_two_flagged_is_the_designs_example():
    given = [True] * 22 + [False] * 24 + [None] * 4
    found = of_pairs("precision(f) | >= 90%", given, [True] * 4 + [False] * 46)
    assert counts(found) == (0.1818, 22, 4)
    assert (round(found.low, 3), round(found.high, 3), found.met) == (0.073, 0.385, False)


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        ("accuracy(f)", (0.5, 4, 1)),
        ("exact_match(f)", (0.5, 4, 1)),
        ("kappa(f)", (0.2, 4, 1)),
        ("precision(f, positive=1)", (0.5, 2, 1)),
        ("recall(f, positive=1)", (0.5, 2, 1)),
        ("f1(f, positive=1)", (0.5, 3, 1)),
        ('precision(f, average="macro")', (0.75, 4, 1)),
        ("band_agreement(f, [2])", (0.5, 4, 1)),
        ("mae(f)", (0.3333, 3, 1)),
        ("pearson(f)", (0.5, 3, 1)),
    ],
)
def test_an_answer_that_lacks_the_field_is_wrong_or_left_out_and_always_shown(measure, expected):
    assert counts(of_pairs(measure, [1, None, 2, 1], [1, 1, 2, 2])) == expected


def test_a_value_that_is_no_number_is_missing():
    given, right = ["64", "high", True, 70], [60, 60, 60, "n/a"]
    assert counts(of_pairs("mae(f)", given, right)) == (4, 1, 3)
    assert counts(of_pairs("band_agreement(f, [60])", given, right)) == (0.3333, 3, 3)


def test_a_sheets_text_equals_the_answers_value():
    assert of_pairs("kappa(f)", [64, True, 1.5], ["64", "TRUE", "1.50"]).value == 1
    assert counts(of_pairs("precision(f)", [True, "true", 1], ["TRUE", False, True])) == (0.5, 2, 0)


@pytest.mark.parametrize(
    "measure", ["precision(f)", "kappa(f)", "pearson(f)", "kendall(f)", "mean(latency)", "judge(clarity)"]
)
def test_no_data_is_none_and_neither_meets_nor_misses_its_target(measure):
    found = of_pairs(f"{measure} | >= 1", [False, False], [False, False])
    assert (found.value, found.low, found.high, found.met) == (None, None, None, None)


def test_a_target_is_met_on_its_line_and_is_none_if_absent():
    assert of_pairs("accuracy(f) | >= 50%", [1, 2], [1, 1]).met is True
    assert of_pairs("accuracy(f)", [1, 2], [1, 1]).met is None


def test_unmeasured_rows_count_only_for_what_code_computed():
    plan = plan_of(
        "accuracy(f)", "accuracy(verdict.toxic)", "pass_rate()", "mean(score)", "format_compliance()"
    )
    by_code = {(plan.metrics[2].field, plan.metrics[2].truth): [Pair(1, 2)]}
    results = [
        compared(plan, 1, (1, 1), score=1, is_well_formed=True),
        row(2, "evaluator_error", pairs=by_code, is_well_formed=False),
        row(3, "agent_error"),
        row(4, "pending"),
        compared(plan, 5, status="failed", score=0.5),
    ]
    expected = [(0.5, 2, 0), (1, 1, 1), (0.5, 2, 1), (0.75, 2, 1), (0.5, 2, 0)]
    assert [counts(each) for each in measured(plan, results)] == expected


def test_elements_are_pooled_and_a_case_is_one_cluster():
    plan = plan_of("precision(items[id].bad)")
    results = [compared(plan, 1, (True, True)), compared(plan, 2, (True, True), *[(True, False)] * 8)]
    found, as_cases = (
        measured(plan, results)[0],
        of_pairs("precision(f)", [True] * 10, [True] * 2 + [False] * 8),
    )
    assert counts(found) == counts(as_cases) == (0.2, 10, 0)
    assert found.low < as_cases.low < as_cases.high < found.high


def test_an_extra_element_counts_only_as_a_false_positive():
    plan = plan_of(*(f"{name}(items[id].bad)" for name in ("precision", "f1", "recall", "accuracy")))
    extras = [Pair(value, None, "x", is_extra=True) for value in (True, False, None)]
    found = measured(plan, [compared(plan, 1, (True, True), *extras)])
    assert [counts(each) for each in found] == [(0.5, 2, 0), (0.6667, 2, 0), (1, 1, 0), (1, 1, 0)]


def test_label_sets_ignore_order_and_pool_their_labels():
    given, right = [["复古", "清新"], ["极简", "最低价"]], [["清新", "复古"], ["极简"]]
    found = [counts(of_pairs(f"{name}(f)", given, right)) for name in ("precision", "recall", "exact_match")]
    assert found == [(0.75, 4, 0), (1, 3, 0), (0.5, 2, 0)]
    assert counts(of_pairs("exact_match(f)", [None, [], "a"], [[], [], ["a"]])) == (0.6667, 3, 1)


@pytest.mark.parametrize(
    "measure", ["accuracy(f)", "kappa(f)", "mae(f)", "spearman(f)", "percentile(latency, 50)"]
)
def test_repeating_the_same_answers_adds_no_certainty(measure):
    plan = plan_of(measure)
    once = [compared(plan, i, (i % 4 if i else None, i % 5), seconds=i) for i in range(21)]
    a, b = measured(plan, once)[0], measured(plan, [result for result in once for _ in range(3)])[0]
    assert (b.value, b.n, b.missing, b.low, b.high) == approx((a.value, a.n, a.missing, a.low, a.high))


def test_repeats_are_pooled_in_the_value():
    results = [row(1), row(1, "failed"), row(1, "evaluator_error"), row(2), row(2), row(2, "agent_error")]
    assert counts(of_rows("pass_rate()", results)) == (0.75, 2, 1)


def test_a_broken_check_fails_a_rate_and_is_missing_from_a_mean():
    marks = [Grade(4, True), Grade(12, False), Grade(None, False), Grade(None)]
    results = [row(i, grades={"words": mark}) for i, mark in enumerate(marks)] + [row("does not apply")]
    assert counts(of_rows("rate(words)", results)) == (0.3333, 3, 1)
    assert counts(of_rows("mean(words)", results)) == (8, 2, 2)


def test_the_mean_of_yes_and_no_is_a_rate():
    results = [row(i, grades={"short": Grade(True, True)}) for i in range(20)]
    found = of_rows("mean(short)", results)
    assert (found.value, found.low, found.approximate) == (1, approx(0.8389, abs=1e-4), False)


def test_a_verdicts_fields_are_read_and_its_lists_pooled():
    results = [
        row(1, verdict={"toxic": True, "facts": [1, 2, 6], "items": [{"kept": True}, {"kept": False}, {}]}),
        row(2, verdict={"toxic": "FALSE", "facts": [], "items": [{"kept": True}]}),
        row(3, "evaluator_error"),
    ]
    found = measured(plan_of("rate(toxic)", "mean(facts)", "rate(items[].kept)"), results)
    assert [counts(each) for each in found] == [(0.5, 2, 1), (3, 3, 1), (0.6667, 3, 2)]


def test_a_flawless_sample_claims_no_certainty():
    scores = list(range(20))
    assert of_pairs("mae(f)", scores, scores).high is None
    assert of_pairs("pearson(f)", scores, scores).low < 0.85
    assert of_pairs("spearman(f)", scores, scores).low < 0.85
    assert of_rows("mean(latency)", [row(i, seconds=0.1) for i in scores]).high is None
    assert of_rows("judge(clarity)", [row(i, grades={"clarity": Grade(5)}) for i in scores]).low < 4.5


@pytest.mark.parametrize("measure", ["spearman(f)", "kendall(f)"])
def test_a_rank_correlation_allows_for_a_wild_case_that_was_not_drawn(measure):
    truths, close = list(range(20)), [1, 0, *range(2, 20)]
    found, mirrored = of_pairs(measure, close, truths), of_pairs(measure, [-x for x in close], truths)
    assert found.low < of_pairs(measure, [*close, 0], [*truths, 10]).value < found.value < found.high <= 1
    assert (mirrored.low, mirrored.high) == approx((-found.high, -found.low))


@pytest.mark.parametrize("measure", ["mae(f)", "rmse(f)", "pearson(f)"])
def test_huge_numbers_do_not_overflow(measure):
    found = of_pairs(measure, [9e149, -9e149, 3, 4, 5], [-9e149, 1, 9e149, 3, 4])
    assert found.low < found.value < found.high < 1e151


def test_a_tally_keeps_no_result_and_can_be_read_midway():
    tally, result = Tally(plan_of("pass_rate()").metrics), row(1)
    tally.add(result)
    kept = weakref.ref(result)
    del result
    assert kept() is None
    assert counts(tally.measurements()[-1]) == (1, 1, 0)
    tally.add(row(1, "failed"))
    assert counts(tally.measurements()[-1]) == (0.5, 1, 0)


def test_loading_a_plan_and_measuring_its_rates_and_means_needs_no_numpy():
    code = """
import sys
from tests.metrics.rows import compared, measured, plan_of
plan_of("kappa(f)", "kendall(f)")
plan = plan_of("f1(f)", "rmse(f)", "mean(latency)", "percentile(latency, 95)")
measured(plan, [compared(plan, i, (i, 1), seconds=i) for i in range(9)])
sys.exit("numpy" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2]).returncode == 0


def test_repeats_give_pass_at_k_pass_all_k_and_the_flaky_cases():
    statuses = {"p": "passed", "f": "failed", "e": "agent_error"}
    tally = RepeatTally(3)
    for letters in ("ppp", "fpf", "fff", "ppf", "pfe", "ppe"):
        for letter in letters:
            tally.add(row(letters, statuses[letter]))
    found = tally.repeats()
    assert (found.n, found.missing, found.pass_at_k.value, found.pass_all_k.value) == (4, 2, 0.75, 0.25)
    assert found.flaky == ("fpf", "ppf", "pfe")
    assert RepeatTally(3).repeats().pass_at_k.value is None
