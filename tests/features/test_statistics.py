from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn.metrics import cohen_kappa_score, confusion_matrix

from benchmarks import alpha
from benchmarks.corrected import POPULATIONS, SIZES, simulate
from harness.metrics.agreement import confusion, corrected_mean, krippendorff_alpha, spearman, weighted_kappa

LEVELS = [1, 2, 3, 4, 5]


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=40)
@given(st.lists(st.tuples(*[st.sampled_from(LEVELS)] * 2), min_size=1))
def test_agreement_matches_the_libraries_even_where_a_level_is_unused(pairs):
    human, judged = zip(*pairs, strict=True)
    kappa = cohen_kappa_score(human, judged, labels=LEVELS, weights="quadratic")
    found = np.array([weighted_kappa(pairs), spearman(pairs)], dtype=float)
    assert found == pytest.approx([kappa, spearmanr(human, judged).statistic], nan_ok=True)
    assert np.array_equal(confusion(pairs, LEVELS), confusion_matrix(human, judged, labels=LEVELS))


def test_scores_that_never_vary_have_no_kappa_or_correlation():
    assert (weighted_kappa([(5, 5)] * 9), spearman([(5, 5)] * 9)) == (None, None)
    assert weighted_kappa([(1, 5), (3, 5)]) == pytest.approx(0)


@pytest.mark.parametrize("labels", SIZES)
@pytest.mark.parametrize(
    "name",
    [
        "Skewed, lenient evaluator",
        "1 to 5, useless evaluator",
        "Yes/no at 90%, lenient evaluator",
        "Yes/no at 97%, close evaluator",
    ],
)
def test_the_corrected_interval_covers_the_populations_human_mean(name, labels):
    coverage, _ = simulate(POPULATIONS[name], labels, trials=800)
    assert coverage >= 0.93


def test_twenty_top_marks_do_not_prove_the_top_mark():
    value, low, high = corrected_mean([(5, 5)] * 20, Counter({5: 600}), (1, 5))
    assert (value, high) == (5, 5)
    assert low < 4.5


def test_with_every_row_labelled_the_corrected_value_is_the_human_mean():
    pairs = [(1, 3), (2, 4), (4, 5), (5, 5)]
    assert corrected_mean(pairs, Counter([3, 4, 5, 5]), (1, 5)).value == pytest.approx(3)


def test_two_labels_give_no_corrected_value():
    assert corrected_mean([(1, 2), (4, 5)], Counter({2: 9, 5: 9}), (1, 5)).value is None


def test_alpha_is_that_of_krippendorffs_example_with_missing_labels():
    """The value is the `krippendorff` package's, with the interval metric."""
    coders = ["123321412   ", "1233224125 3", " 3332342251 ", "12332441251 "]
    units = [[int(level) for level in unit if level != " "] for unit in zip(*coders, strict=True)]
    value, low, high = krippendorff_alpha([[unit] for unit in units if len(unit) > 1])
    assert value == pytest.approx(0.8491071428571428)
    assert low < value < high < 1


def test_agreement_on_a_few_rows_does_not_prove_an_alpha_of_1():
    few, many = (krippendorff_alpha([[(0, 0)], [(1, 1)]] * n) for n in (5, 100))
    assert few.value == many.value == 1
    assert few.low < 0.5 < 0.95 < many.low < 1
    assert krippendorff_alpha([[(2 / 3, 2 / 3)]] * 20) == (None, None, None)


def test_the_repeats_of_a_case_do_not_narrow_alphas_interval_as_cases_would():
    rows = [(1, 1), (2, 3), (5, 5), (4, 2), (3, 3), (4, 4)] * 2
    repeated, separate = (
        krippendorff_alpha([[row] * 3 for row in rows]),
        krippendorff_alpha([[r] for r in rows * 3]),
    )
    assert repeated.value == pytest.approx(separate.value)
    assert repeated.low < separate.low - 0.1


def test_alphas_interval_covers():
    assert alpha.coverage(alpha.POPULATIONS["1 to 5, close reviewers"], 20, 150) > 0.9
