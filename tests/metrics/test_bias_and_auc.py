import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from sklearn import metrics as sk

from harness.metrics.measures.ranking import Ranking
from tests.metrics.rows import compared, of_pairs, plan_of
from tests.metrics.test_paired import change_of, tally_of

TIED = st.integers(0, 3) | st.floats(0, 3).map(lambda x: round(x, 2))


def run_of(plan, actual, expected):
    return [compared(plan, i, pair) for i, pair in enumerate(zip(actual, expected, strict=True))]


@settings(max_examples=40)
@given(st.lists(st.tuples(TIED, st.booleans()), min_size=1, max_size=40))
def test_auc_and_its_curve_agree_with_scikit_learn_whatever_the_ties(units):
    scores, truths = zip(*units, strict=True)
    found = of_pairs("auc(f)", scores, truths)
    if len(set(truths)) == 1:
        assert (found.value, found.low) == (None, None)
        return
    assert found.value == approx(sk.roc_auc_score(truths, scores))
    assert 0 <= found.low <= found.value <= found.high <= 1 and found.low < found.high
    false, true, least = (side[1:] for side in sk.roc_curve(truths, scores, drop_intermediate=False))
    expected = np.transpose([least, true * truths.count(True), false * truths.count(False)])
    assert np.array(Ranking(units).cutoffs()) == approx(expected)


def test_bias_agrees_with_numpy_and_its_interval_with_scipy():
    actual, expected = np.random.default_rng(0).integers(0, 5, (2, 30))
    found = of_pairs("bias(f)", actual.tolist(), expected.tolist())
    assert found.value == approx(np.mean(actual - expected))
    assert (found.low, found.high) == approx(tuple(stats.ttest_rel(actual, expected).confidence_interval()))


@pytest.mark.parametrize("target", ["±2", "+/- 2", "≤ ±2"])
def test_a_target_can_hold_a_bias_on_both_sides(target):
    assert [of_pairs(f"bias(f) | {target}", [x], [0]).met for x in (-3, -2, 2, 3)] == [
        False,
        True,
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("a", "b", "is_worse"), [(0, 5, True), (0, -5, True), (-5, 0, False), (5, -1, False)]
)
def test_a_bias_regresses_away_from_zero_whatever_its_target(a, b, is_worse):
    plan, noise = plan_of("bias(f) | <= 2"), np.random.default_rng(0).normal(size=(2, 20))
    tally = tally_of(plan, *(run_of(plan, each.tolist(), [0] * 20) for each in (noise[0] + a, noise[1] + b)))
    change = tally.changes()[-1]
    assert change.p < 0.01 and change.low < b - a < change.high
    assert tally.regression_test().is_significant == is_worse


def test_two_aucs_are_compared_by_the_order_of_their_scores_and_not_the_scale():
    plan, truths = plan_of("auc(f)"), [True, False] * 20
    sharp, blunt = np.random.default_rng(0).normal(size=(2, 40)) + np.outer([3, 0.3], truths)
    a, same, worse = (run_of(plan, x.tolist(), truths) for x in (sharp, sharp * 100 + 500, blunt * 100 + 500))
    assert (change_of(plan, a, same).delta, change_of(plan, a, same).p) == (0, 1)
    change = change_of(plan, a, worse)
    assert change.delta == approx(sk.roc_auc_score(truths, blunt) - sk.roc_auc_score(truths, sharp))
    assert change.p < 0.01 and change.low < change.delta < change.high < 0


def test_a_score_fails_no_row_and_its_labels_may_be_in_peoples_words(space):
    answers = [{"risk": x} for x in (0.9, 0.4, 0.4, 0.1, "high")]
    ran = space.recorded(answers, [{"bad": x} for x in ("是", 1, "N", False, True)], "auc(risk, truth=bad)")
    metric = ran.metric("auc(risk, truth=bad)")
    assert (metric["value"], metric["n"], metric["missing"], metric["worst"]) == (0.875, 4, 1, ["2", "3"])
    assert [row["errors"] for row in ran.results] == [[], [], [], [], ["MISSING_FIELD"]]


def test_a_label_that_is_neither_true_nor_false_is_named(space):
    ran = space.recorded([{"risk": 1}], [{"bad": "maybe"}], "auc(risk, truth=bad)")
    assert ran.code == 2 and 'needs true or false, and "maybe" is neither' in ran.err
