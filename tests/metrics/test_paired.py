import json
from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from harness.core.result import Grade
from harness.metrics.paired import PairedTally, Regression
from tests.metrics.rows import PANDALM, compared, measured, plan_of, row

CLASS_MEASURES = [
    "accuracy(f)",
    "kappa(f)",
    *(
        f"{name}(f, {how})"
        for name in ("precision", "recall", "f1")
        for how in ("positive=1", 'average="macro"')
    ),
]
MEASURES = [
    *CLASS_MEASURES,
    *(f"{name}(f)" for name in ("mae", "rmse", "pearson", "spearman", "kendall")),
    "percentile(latency, 70)",
    "mean(latency)",
    "judge(clarity)",
]


def tally_of(plan, a, b):
    """Each run is a list of cases, and each case a Result or a list of its repeats."""
    tally = PairedTally(plan.metrics)
    for both in zip(a, b, strict=True):
        tally.add(*(case if isinstance(case, list) else [case] for case in both))
    return tally


def change_of(plan, a, b):
    return tally_of(plan, a, b).changes()[-1]


def passing(letters):
    """A word a case, and a letter a repeat."""
    outcomes = {"p": ("passed", 1), "f": ("failed", 0), "e": ("agent_error", None)}
    words = letters.split() if " " in letters else letters
    return [
        [replace(row(i, outcomes[x][0], score=outcomes[x][1]), repeat=k) for k, x in enumerate(word)]
        for i, word in enumerate(words)
    ]


def noisy_run(plan, truths, rng, noise):
    return [
        compared(
            plan,
            i,
            *[(int(truth + rng.normal(0, noise)), truth) for truth in case],
            seconds=rng.exponential(noise),
            grades={"clarity": Grade(int(rng.integers(1, 6)))},
        )
        for i, case in enumerate(truths)
    ]


def marked(name, values):
    return [row(i, grades={name: Grade(value)}) for i, value in enumerate(values)]


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("seed", range(2))
def test_p_is_the_share_of_all_swaps_of_cases_that_change_the_measure_as_much(measure, seed):
    rng, plan = np.random.default_rng(seed), plan_of(measure)
    truths = [rng.integers(0, 5, rng.integers(2, 6)).tolist() for _ in range(6)]
    a, b = noisy_run(plan, truths, rng, 0.8), noisy_run(plan, truths, rng, 2)
    swaps = list(product((0, 1), repeat=6))
    values = [measured(plan, [(a, b)[side][i] for i, side in enumerate(swap)])[0].value for swap in swaps]
    deltas = [0 if None in (x, y) else y - x for x, y in zip(values, reversed(values), strict=True)]
    change = change_of(plan, a, b)
    assert (change.a, change.b, change.delta) == approx((values[0], values[-1], deltas[0]))
    assert change.p == np.mean(np.abs(deltas) >= abs(deltas[0]) - 1e-12)


def test_yes_no_rows_get_mcnemars_test_and_bonett_and_prices_interval():
    change = change_of(
        plan_of("pass_rate()"), passing("p" * 45 + "f" * 5), passing("f" * 12 + "p" * 35 + "fff")
    )
    assert (change.a, change.b, change.delta, change.n) == approx((0.9, 0.7, -0.2, 50))
    assert change.p == approx(stats.binomtest(2, 14).pvalue)
    win, loss = 3 / 52, 13 / 52
    error = np.sqrt((win + loss - (win - loss) ** 2) / 52)
    assert (change.low, change.high) == approx(stats.norm.interval(0.95, win - loss, error))


@pytest.mark.parametrize("seed", range(3))
def test_a_means_change_agrees_with_scipy(seed):
    rng = np.random.default_rng(seed)
    a = rng.normal(50, 9, 40)
    b = a + rng.normal(0.5, 2, 40)
    change = change_of(plan_of("mean(length)"), marked("length", a.tolist()), marked("length", b.tolist()))
    assert (change.low, change.high) == approx(tuple(stats.ttest_rel(b, a).confidence_interval()))
    assert change.p == approx(stats.ttest_rel(b, a).pvalue, abs=0.03)
    assert change.approximate


def test_the_order_of_the_cases_changes_nothing_and_swapping_the_runs_only_the_sign():
    rng, plan = np.random.default_rng(1), plan_of(*MEASURES)
    truths = rng.integers(0, 5, (230, 1)).tolist()
    a, b = noisy_run(plan, truths, rng, 1), noisy_run(plan, truths, rng, 1.1)
    tally, backwards = tally_of(plan, a, b), tally_of(plan, a[::-1], b[::-1])
    assert (tally.changes(), tally.regression_test()) == (backwards.changes(), backwards.regression_test())
    for change, mirror in zip(tally.changes()[2:], tally_of(plan, b, a).changes()[2:], strict=True):
        assert (change.low, change.high, change.p) == approx((-mirror.high, -mirror.low, mirror.p))


def test_equal_runs_show_no_change_and_are_not_proved_equal():
    rng, plan = np.random.default_rng(2), plan_of(*MEASURES)
    run = noisy_run(plan, rng.integers(0, 4, (30, 1)).tolist(), rng, 1)
    tally = tally_of(plan, run, run)
    assert tally.regression_test() == Regression(1, False, ())
    for change in tally.changes()[2:]:
        assert (change.delta, change.p) == (0, 1)
        assert (change.approximate and change.low is None) or change.low < 0 < change.high


@pytest.mark.parametrize("cases", [0, 1, 2])
def test_next_to_no_cases_give_no_finding_and_no_nan(cases):
    rng, plan = np.random.default_rng(3), plan_of(*MEASURES)
    tally = tally_of(plan, *(noisy_run(plan, [[1], [3]][:cases], rng, noise) for noise in (0.1, 3)))
    assert not tally.regression_test().is_significant
    assert (tally.row_test().p, tally.row_test().detectable) == (1, None)
    for change in tally.changes():
        assert change.detectable is None
        assert np.isfinite(
            [x for x in (change.delta, change.low, change.high, change.p) if x is not None]
        ).all()


def test_a_case_that_either_run_left_unmeasured_is_in_neither():
    tally = tally_of(plan_of("pass_rate()"), passing("pfep"), passing("epff"))
    change, rows = tally.changes()[-1], tally.row_test()
    assert (change.a, change.b, change.n) == (0.5, 0.5, 2)
    assert (rows.wins, rows.losses, rows.ties) == (1, 1, 0)


def test_precision_counts_the_cases_that_only_one_run_flagged():
    plan = plan_of("precision(f)")
    a, b = ([compared(plan, i, (i < flagged, i < 10)) for i in range(30)] for flagged in (10, 20))
    change = change_of(plan, a, b)
    assert (change.a, change.b, change.n, change.p) == (1, 0.5, 30, 2 / 2**10)


def test_a_value_that_one_run_lacks_has_no_change():
    plan = plan_of("precision(f)")
    a, b = ([compared(plan, i, (flag, True)) for i in range(9)] for flag in (True, False))
    change = change_of(plan, a, b)
    assert (change.a, change.b, change.delta, change.low, change.p) == (1, None, None, None, None)


def test_repeats_of_the_same_answers_are_no_more_evidence():
    tally = tally_of(plan_of("pass_rate()"), passing("ppp " * 20), passing("fff " * 3 + "ppp " * 17))
    assert (tally.changes()[-1].p, tally.regression_test().p, tally.row_test().p) == (0.25, 0.125, 0.25)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("f " * 20 + "p " * 180, "ppp " * 20 + "ppf pfp fpp " * 20 + "ppp " * 120),
        ("p " * 20, "ppf pfp fpp " * 2 + "ppp " * 14),
        ("pee " * 20, "ppf pfp fpp " * 2 + "ppp " * 14),
        ("p " * 20, "fff " * 3 + "ppp " * 17),
    ],
    ids=["equal rates", "three tries show more failures", "lost repeats", "three cases are three"],
)
def test_a_run_is_not_blamed_for_having_more_repeats(a, b):
    tally = tally_of(plan_of("pass_rate()"), passing(a), passing(b))
    change = tally.changes()[-1]
    assert change.low < 0 < change.high and min(change.p, tally.row_test().p) > 0.1
    assert not tally.regression_test().is_significant


@pytest.mark.parametrize("repeats", ["pff", "fpf", "ffp"])
def test_every_repeat_counts_in_any_order_and_on_either_side(repeats):
    plan, once, thrice = plan_of("pass_rate()"), passing("p " * 40), passing(f"{repeats} " * 10 + "ppp " * 30)
    worse, better = tally_of(plan, once, thrice), tally_of(plan, thrice, once)
    assert worse.changes()[-1].high < 0 < better.changes()[-1].low
    assert [tally.changes()[-1].p for tally in (worse, better)] == approx([2 / 2**10] * 2, abs=0.002)
    assert (worse.row_test().losses, worse.regression_test().is_significant) == (10, True)
    assert (better.row_test().wins, better.regression_test().is_significant) == (10, False)


def test_rows_and_metrics_together_raise_a_false_alarm_in_at_most_5_percent_of_all_swaps():
    plan, swaps = plan_of("mean(length) | <= 9"), list(product((0, 1), repeat=8))
    alarms = Counter()
    for swap in swaps:  # the score and the length disagree on half of the cases
        a, b = (
            [
                row(i, score=side ^ moved, grades={"length": Grade((side ^ moved ^ i % 2) * 1.1**i)})
                for i, moved in enumerate(swap)
            ]
            for side in (0, 1)
        )
        tally = tally_of(plan, a, b)
        found, rows = tally.regression_test(), tally.row_test()
        alarms.update(any=found.is_significant, metric=bool(found.metrics))
        assert found.is_significant or not (rows.p < 0.05 and rows.losses > rows.wins)
    assert 0 < alarms["metric"] < alarms["any"] <= 0.05 * len(swaps)


def test_a_regression_is_one_sided_and_names_the_metrics_at_fault():
    plan = plan_of("mae(f)", "pass_rate()")
    good, bad = ([compared(plan, i, (i + error, i)) for i in range(8)] for error in (1, 2))
    assert tally_of(plan, good, bad).regression_test() == Regression(1 / 2**8, True, ("m0",))
    assert tally_of(plan, bad, good).regression_test() == Regression(1, False, ())


def test_a_metric_that_repeats_another_costs_no_power_and_an_independent_one_does():
    a, b = passing("p" * 20), passing("f" * 5 + "p" * 15)
    assert tally_of(plan_of("pass_rate()", "mean(score)"), a, b).regression_test().p == 1 / 32
    for run, levels in ((a, [5] * 15 + [4] * 5), (b, [5] * 20)):
        for (result,), level in zip(run, levels, strict=True):
            result.grades["clarity"] = Grade(level)
    found = tally_of(plan_of("pass_rate()", "judge(clarity)"), a, b).regression_test()
    assert (found.p, found.is_significant) == (1 - (31 / 32) ** 2, False)


def test_latency_and_a_metric_without_a_direction_are_no_regression():
    plan = plan_of("mean(latency) | <= 1", "mean(length)")
    a, b = (
        [row(i, seconds=i + more, grades={"length": Grade(i + more)}) for i in range(10)] for more in (0, 5)
    )
    for tally in (tally_of(plan, a, b), tally_of(plan, b, a)):
        assert tally.changes()[-1].p < 0.01
        assert not tally.regression_test().is_significant


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        ("kappa(f)", True),
        ("rmse(f)", False),
        ("rate(short)", True),
        ("rate(toxic)", None),
        ("rate(toxic) | <= 5%", False),
        ("rate(toxic) | = 0%", False),
        ("mean(facts) | > 2", True),
        ("mean(length)", None),
        ("mean(words)", False),
        ("percentile(clarity, 10)", True),
        ("mean(score)", True),
        ("percentile(latency, 95)", False),
    ],
)
def test_the_better_direction_comes_from_the_measure_or_else_the_target(measure, expected):
    plan = plan_of(measure)
    assert plan.metrics[-1].is_higher_better is expected


@pytest.mark.parametrize(("n", "each_way"), [(20, 0), (50, 0), (50, 3), (200, 10), (1000, 100)])
def test_the_detectable_change_is_found_about_four_times_in_five(n, each_way):
    a, b = ((first * each_way + second * each_way).ljust(n, "p") for first, second in ("pf", "fp"))
    detectable = tally_of(plan_of("pass_rate()"), passing(a), passing(b)).row_test().detectable
    noise = each_way / n
    wins, losses, _ = np.random.default_rng(0).multinomial(n, [noise, noise + detectable, 0], 4000).T
    assert 0.75 < np.mean(2 * stats.binom.cdf(wins, wins + losses, 0.5) <= 0.05) < 0.9


@pytest.mark.skipif(not PANDALM.exists(), reason="the public data is not beside this checkout")
def test_pandalms_two_judges_differ():
    plan = plan_of("accuracy(f)")
    cases = [json.loads(line) for line in PANDALM.read_text(encoding="utf-8").splitlines()]
    a, b = (
        [compared(plan, i, (x[judge], x["gold"]), score=x[judge] == x["gold"]) for i, x in enumerate(cases)]
        for judge in ("gpt35", "pandalm7b")
    )
    tally = tally_of(plan, a, b)
    rows = tally.row_test()
    assert (rows.wins, rows.losses, round(rows.p, 6)) == (111, 154, 0.009747)
    assert tally.changes()[-1].p == rows.p
    assert tally.regression_test().metrics == ("m0",)
