import json

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn import metrics as sk
from sklearn.preprocessing import MultiLabelBinarizer

from harness.core.result import Grade
from harness.metrics.intervals import binomial_at_most, gamma_quantile, sign_test, t_critical
from tests.metrics.rows import PANDALM, of_pairs, of_rows, row

SCORES = {"precision": sk.precision_score, "recall": sk.recall_score, "f1": sk.f1_score}


@pytest.fixture(params=range(8))
def rng(request):
    return np.random.default_rng(request.param)


def test_class_measures_agree_with_scikit_learn(rng):
    n = rng.integers(20, 60)
    right = rng.choice(["a", "b", "丙", "never given"], n)
    is_kept = (rng.random(n) < 0.6) & (right != "never given")
    given = np.where(is_kept, right, rng.choice(["a", "b", "丙", "never right"], n)).tolist()
    right = right.tolist()
    expected = {
        "accuracy(f)": sk.accuracy_score(right, given),
        "exact_match(f)": sk.accuracy_score(right, given),
        "kappa(f)": sk.cohen_kappa_score(right, given),
    }
    for name, score in SCORES.items():
        expected[f"{name}(f, positive=丙)"] = score(right, given, labels=["丙"], average="micro")
        expected[f'{name}(f, average="macro")'] = score(right, given, average="macro", zero_division=0)
    assert {measure: of_pairs(measure, given, right).value for measure in expected} == approx(expected)


def test_label_sets_agree_with_scikit_learn(rng):
    given, right = (
        [[x for x in rng.permutation(4).tolist() if rng.random() < 0.5] for _ in range(30)] for _ in "ab"
    )
    matrices = [MultiLabelBinarizer(classes=range(4)).fit_transform(side) for side in (right, given)]
    expected = {"exact_match(f)": sk.accuracy_score(*matrices)}
    for name, score in SCORES.items():
        expected[f"{name}(f)"] = score(*matrices, average="micro")
        expected[f"{name}(f, positive=2)"] = score(*matrices, average=None)[2]
        expected[f'{name}(f, average="macro")'] = score(*matrices, average="macro")
    assert {measure: of_pairs(measure, given, right).value for measure in expected} == approx(expected)


@pytest.mark.parametrize("digits", [-1, 3], ids=["tied", "untied"])
def test_numeric_measures_agree_with_scipy_and_scikit_learn(rng, digits):
    right = rng.uniform(40, 100, rng.integers(10, 200)).round(digits)
    given = (right * rng.choice([-1, 1]) + rng.normal(0, 12, len(right))).round(digits)
    expected = {
        "mae(f)": sk.mean_absolute_error(right, given),
        "rmse(f)": sk.root_mean_squared_error(right, given),
        "band_agreement(f, [60, 80])": np.mean(np.digitize(right, [60, 80]) == np.digitize(given, [60, 80])),
        "pearson(f)": stats.pearsonr(right, given).statistic,
        "spearman(f)": stats.spearmanr(right, given).statistic,
        "kendall(f)": stats.kendalltau(right, given).statistic,
    }
    found = {measure: of_pairs(measure, given.tolist(), right.tolist()) for measure in expected}
    assert {measure: each.value for measure, each in found.items()} == approx(expected)
    pearson = found["pearson(f)"]
    assert (pearson.low, pearson.high) == approx(tuple(stats.pearsonr(right, given).confidence_interval()))


def test_a_rate_has_wilsons_interval(rng):
    hits = (rng.random(rng.integers(1, 60)) < rng.random()).tolist()
    found = of_pairs("accuracy(f)", hits, [True] * len(hits))
    wilson = stats.binomtest(sum(hits), len(hits)).proportion_ci(method="wilson")
    assert (found.low, found.high) == approx(tuple(wilson))


def test_a_mean_has_students_interval(rng):
    values = rng.normal(50, 9, rng.integers(2, 40))
    found = of_rows(
        "mean(length)", [row(i, grades={"length": Grade(x)}) for i, x in enumerate(values.tolist())]
    )
    assert found.value == approx(values.mean())
    assert (found.low, found.high) == approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))
    assert found.approximate


def test_a_rubrics_interval_has_one_more_case_at_each_end(rng):
    levels = rng.integers(1, 6, 20).tolist()
    found = of_rows("judge(clarity)", [row(i, grades={"clarity": Grade(x)}) for i, x in enumerate(levels)])
    assert found.value == approx(np.mean(levels))
    assert (found.low, found.high) == approx(
        tuple(stats.ttest_1samp([*levels, 1, 5], 0).confidence_interval())
    )
    assert not found.approximate


def test_mae_has_fay_and_feuers_interval(rng):
    errors = rng.exponential(4, 25)
    found = of_pairs("mae(f)", errors.tolist(), [0] * 25)
    weights = errors / 25
    y, v, most = weights.sum(), (weights**2).sum(), weights.max()
    assert found.low == approx(stats.gamma.ppf(0.025, y * y / v, scale=v / y))
    y, v = y + most, v + most**2
    assert found.high == approx(stats.gamma.ppf(0.975, y * y / v, scale=v / y))


@pytest.mark.parametrize("percent", [5, 50, 95])
def test_a_percentile_agrees_with_numpy_and_its_interval_with_scipy(rng, percent):
    values = rng.lognormal(0, 1, rng.integers(3, 150))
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
    given, right = [each[judge] for each in rows], [each["gold"] for each in rows]
    measures = ["accuracy(f)", *(f'{name}(f, average="macro")' for name in SCORES), "kappa(f)"]
    assert [round(of_pairs(measure, given, right).value, 4) for measure in measures] == published
