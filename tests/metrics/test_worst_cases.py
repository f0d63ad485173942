import pytest

from harness.core.result import Grade
from harness.metrics.tally import Tally
from tests.metrics.rows import compared, plan_of, row


def worst_cases(metric, results, most=20):
    tally = Tally([metric], most)
    for result in results:
        tally.add(result)
    return list(tally.measurements()[0].worst)


NUMBERS = {"near": [(12, 11)], "right": [(20, 20)], "far": [(1, 30)], "none": [(None, 5)], "top": [(40, 40)]}
CLASSES = {"right": [("a", "a")], "one": [("a", "b"), ("b", "b")], "two": [("b", "a"), (None, "a")]}


@pytest.mark.parametrize(
    ("measure", "cases", "expected"),
    [
        ("mae(f)", NUMBERS, ["far", "near"]),
        ("rmse(f)", NUMBERS, ["far", "near"]),
        ("bias(f)", NUMBERS, ["far"]),
        ("auc(f)", {"a": [(1, True)], "b": [(2, False)], "c": [(3, False)], "d": [(4, True)]}, [*"abc"]),
        ("band_agreement(f, [15])", NUMBERS, ["far", "none"]),
        ("accuracy(f)", CLASSES, ["two", "one"]),
        ("kappa(f)", CLASSES, ["two", "one"]),
        ("f1(f, average=macro)", CLASSES, ["two", "one"]),
        ("precision(f, positive=a)", CLASSES, ["one"]),
        ("recall(f, positive=a)", CLASSES, ["two"]),
        ("kendall(f)", {"a": [(1, 1)], "b": [(2, 2)]}, []),
        ("pearson(f)", {"a": [(1, 1)], "b": [(1, 2)]}, []),
        ("mae(f)", {}, []),
    ],
)
def test_the_cases_that_hurt_a_metric_come_worst_first(measure, cases, expected):
    plan = plan_of(measure)
    results = [compared(plan, case_id, *pairs) for case_id, pairs in cases.items()]
    assert worst_cases(plan.metrics[-1], results) == expected


@pytest.mark.parametrize("name", ["pearson", "spearman", "kendall"])
def test_a_wild_answer_hurts_a_correlation_most(name):
    plan = plan_of(f"{name}(f)")
    results = [compared(plan, i, (i if i != 8 else -1, i)) for i in range(10)]
    assert worst_cases(plan.metrics[-1], results)[0] == "8"


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        ("judge(clarity)", "123"),
        ("percentile(clarity, 50)", "123"),
        ("rate(clarity)", "21"),
        ("mean(latency)", "54"),
        ("percentile(latency, 90)", "5"),
        ("mean(length)", ""),
        ("mean(length) | >= 3", "12"),
        ("mean(length) | > 4", "123"),
        ("mean(length) | = 2", "543"),
    ],
)
def test_a_quantitys_worst_cases_follow_its_direction(measure, expected):
    results = [
        row(x, seconds=x, grades={"clarity": Grade(x, x > 2), "length": Grade(x)}) for x in (2, 5, 1, 3)
    ]
    results.append(row(4, seconds=4, grades={"clarity": Grade(5, True), "length": Grade(4)}))
    assert worst_cases(plan_of(measure).metrics[-1], results) == list(expected)


def test_the_worst_of_many_alike_are_the_first_and_a_late_worse_one_leads_them():
    plan = plan_of("mae(f)")
    results = [compared(plan, i, (9 if i == 70 else i % 2, 0)) for i in range(100)]
    assert worst_cases(plan.metrics[-1], results, most=3) == ["70", "1", "3"]
