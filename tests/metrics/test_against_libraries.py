import json

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from sklearn import metrics as sk
from sklearn.preprocessing import MultiLabelBinarizer

from harness.core.result import Grade
from harness.metrics.intervals import binomial_at_most, gamma_quantile, sign_test, t_critical
from tests.metrics.rows import PANDALM, compared, measured, of_pairs, of_rows, plan_of, row

SCORES = ("precision", "recall", "f1")
GRID = st.integers(0, 100_000).map(lambda n: n / 1000)

pytestmark = pytest.mark.filterwarnings("ignore:::sklearn", "ignore::scipy.stats.ConstantInputWarning")
quickly = settings(max_examples=30)


def pairs_of(actual, expected, least=1):
    return st.lists(st.tuples(actual, expected), min_size=least, max_size=40)


def values_of(measures, pairs):
    """By measure, with NaN for no data, as the libraries have it."""
    plan = plan_of(*measures)
    found = measured(plan, [compared(plan, i, pair) for i, pair in enumerate(pairs)])
    for each in found:
        ends = [x for x in (each.low, each.value, each.high) if x is not None]
        assert np.isfinite(ends).all() and (np.diff(ends) >= -1e-12).all(), each
    return {each.metric.text: np.nan if each.value is None else each.value for each in found}


@quickly
@given(
    pairs_of(
        st.sampled_from(["a", "b", "丙", "never right"]), st.sampled_from(["a", "b", "丙", "never given"])
    )
)
def test_class_measures_agree_with_scikit_learn(pairs):
    actual, right = zip(*pairs, strict=True)
    assume(set(actual) & set(right))  # values that never meet have no figure
    expected = dict.fromkeys(["accuracy(f)", "exact_match(f)"], sk.accuracy_score(right, actual))
    expected["kappa(f)"] = sk.cohen_kappa_score(right, actual)
    of_one = sk.precision_recall_fscore_support(
        right, actual, labels=["丙"], average="micro", zero_division=np.nan
    )
    of_all = sk.precision_recall_fscore_support(right, actual, average="macro", zero_division=0)
    for i, name in enumerate(SCORES):
        expected |= {f"{name}(f, positive=丙)": of_one[i], f'{name}(f, average="macro")': of_all[i]}
    assert values_of(expected, pairs) == approx(expected, nan_ok=True)


@quickly
@given(pairs_of(*[st.lists(st.integers(0, 3), unique=True)] * 2))
def test_label_sets_agree_with_scikit_learn(pairs):
    binarizer = MultiLabelBinarizer(classes=range(4))
    actual, right = (binarizer.fit_transform(side) for side in zip(*pairs, strict=True))
    used = np.flatnonzero((actual | right).any(0))
    assume(len(used))
    expected = {"exact_match(f)": sk.accuracy_score(right, actual)}
    for how, options in {
        "": {"average": "micro", "zero_division": np.nan},
        ", positive=2": {"average": "micro", "zero_division": np.nan, "labels": [2]},
        ', average="macro"': {"average": "macro", "zero_division": 0, "labels": used},
    }.items():
        scores = sk.precision_recall_fscore_support(right, actual, **options)
        expected |= {f"{name}(f{how})": scores[i] for i, name in enumerate(SCORES)}
    assert values_of(expected, pairs) == approx(expected, nan_ok=True)


@settings(max_examples=60)
@given(
    st.sampled_from([GRID, st.integers(-2, 2), st.sampled_from([60, 80])]).flatmap(
        lambda n: pairs_of(n, n, 2)
    )
)
def test_numeric_measures_agree_with_scipy_and_scikit_learn_whatever_the_ties(pairs):
    actual, right = np.transpose(pairs)
    expected = {
        "mae(f)": sk.mean_absolute_error(right, actual),
        "rmse(f)": sk.root_mean_squared_error(right, actual),
        "band_agreement(f, [60, 80])": np.mean(np.digitize(right, [60, 80]) == np.digitize(actual, [60, 80])),
        "pearson(f)": stats.pearsonr(right, actual).statistic,
        "spearman(f)": stats.spearmanr(right, actual).statistic,
        "kendall(f)": stats.kendalltau(right, actual).statistic,
    }
    assert values_of(expected, pairs) == approx(expected, nan_ok=True, abs=1e-9)


@quickly
@given(pairs_of(GRID, GRID, 4))
def test_pearsons_interval_holds_fishers(pairs):
    actual, right = zip(*pairs, strict=True)
    found = of_pairs("pearson(f)", actual, right)
    assume(found.value is not None and abs(found.value) < 0.999999)
    low, high = stats.pearsonr(right, actual).confidence_interval()
    assert found.low <= low + 1e-9 and high - 1e-9 <= found.high


@quickly
@given(st.lists(st.booleans(), min_size=1))
def test_a_rate_has_wilsons_interval(hits):
    found = of_pairs("accuracy(f)", hits, [True] * len(hits))
    wilson = stats.binomtest(sum(hits), len(hits)).proportion_ci(method="wilson")
    assert (found.low, found.high) == approx(tuple(wilson))


@quickly
@given(st.lists(GRID, min_size=2).filter(np.ptp).map(np.array))
def test_a_mean_has_students_interval(values):
    found = of_rows(
        "mean(length)", [row(i, grades={"length": Grade(x)}) for i, x in enumerate(values.tolist())]
    )
    assert found.value == approx(values.mean())
    assert (found.low, found.high) == approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))
    assert found.approximate


@quickly
@given(st.lists(st.integers(1, 5), min_size=1))
def test_a_rubrics_interval_has_one_more_case_at_each_end(levels):
    found = of_rows("judge(clarity)", [row(i, grades={"clarity": Grade(x)}) for i, x in enumerate(levels)])
    assert found.value == approx(np.mean(levels))
    assert (found.low, found.high) == approx(
        tuple(np.clip(stats.ttest_1samp([*levels, 1, 5], 0).confidence_interval(), 1, 5))
    )
    assert not found.approximate


@quickly
@given(st.lists(GRID, min_size=1).filter(any).map(np.array))
def test_mae_has_fay_and_feuers_interval(errors):
    found = of_pairs("mae(f)", errors.tolist(), [0] * len(errors))
    weights = errors / len(errors)
    y, v, most = weights.sum(), (weights**2).sum(), weights.max()
    assert found.low == approx(stats.gamma.ppf(0.025, y * y / v, scale=v / y))
    y, v = y + most, v + most**2
    assert found.high == approx(stats.gamma.ppf(0.975, y * y / v, scale=v / y))


@quickly
@given(
    st.integers(1, 150).flatmap(lambda n: st.lists(GRID, min_size=n, max_size=n)),
    st.sampled_from([5, 50, 95]),
)
def test_a_percentile_agrees_with_numpy_and_its_interval_with_scipy(values, percent):
    found = of_rows(f"percentile(latency, {percent})", [row(i, seconds=x) for i, x in enumerate(values)])
    bounds = stats.quantile_test(values, p=percent / 100).confidence_interval()
    assert found.value == approx(np.percentile(values, percent))
    assert [found.low, found.high] == [None if np.isnan(bound) else bound for bound in bounds]


@pytest.mark.parametrize("size", [1, 2.5, 19, 1000, 1_000_000])
def test_the_distributions_agree_with_scipy(size):
    assert t_critical(size) == approx(stats.t.ppf(0.975, size))
    for share in (0.025, 0.975):
        assert gamma_quantile(share, size) == approx(stats.gamma.ppf(share, size))
    n = int(size) + 3
    assert binomial_at_most(int(n * 0.95), n, 0.95) == approx(stats.binom.cdf(int(n * 0.95), n, 0.95))
    for wins in (0, n // 2 - 1, n // 2):
        assert sign_test(wins, n - wins) == approx(stats.binomtest(wins, n).pvalue)


@pytest.mark.skipif(not PANDALM.exists(), reason="the public data is not beside this checkout")
@pytest.mark.parametrize(
    ("judge", "published"),
    [
        ("gpt35", [0.7107, 0.5879, 0.5736, 0.5755, 0.4958]),
        ("pandalm7b", [0.6677, 0.5738, 0.5750, 0.5743, 0.4354]),
    ],
)
def test_pandalms_published_figures_are_reproduced(judge, published):
    rows = [json.loads(line) for line in PANDALM.read_text(encoding="utf-8").splitlines()]
    actual, right = [each[judge] for each in rows], [each["gold"] for each in rows]
    measures = ["accuracy(f)", *(f'{name}(f, average="macro")' for name in SCORES), "kappa(f)"]
    assert [round(of_pairs(measure, actual, right).value, 4) for measure in measures] == published
