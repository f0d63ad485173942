import random
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks.patterns import (
    CAUSES,
    moderation_plan,
    patterns_of,
    share_found,
    share_of_false_alarms,
    simulated_run,
)
from harness.core.calls import Reply
from harness.core.case import Case
from harness.core.errors import Faults
from harness.core.result import Answer, Finding, Grade, Pair, Result
from harness.core.strict_json import to_json
from harness.plan.load import load_plan
from harness.plan.source import PlanSource

PLAN = moderation_plan()
RULES = """
## Hard rules
| Rule | Requirement | Check | Error |
|---|---|---|---|
| short | Short. | `len(output.reason) <= 40` | TOO_LONG |
"""


def ruled_plan():
    values = {"dataset": "cases.csv", "agent": {"recorded": "answer"}, "evaluator": {"prompt": "judge.md"}}
    source = PlanSource(path=Path("plan.md").absolute(), values=values, body="", files={"judge.md": RULES})
    return load_plan(source, Faults())


def answer_of(output):
    return Answer((Reply(),), to_json(output), output, None)


def decided(row, actual, expected, output=None, **case):
    facts = {"field": "should_filter", "actual": actual, "expected": expected}
    return Result(
        Case(id=str(row), **case),
        repeat=0,
        status="passed" if actual == expected else "failed",
        answer=answer_of({"should_filter": actual, **(output or {})}),
        pairs={key: [Pair(actual, expected)] for key in PLAN.comparisons},
        findings=() if actual == expected else (Finding("WRONG_CHOICE", "differs", facts),),
    )


def worded(row, length, extra=None, **case):
    is_short = length <= 40
    return Result(
        Case(id=str(row), **case),
        repeat=0,
        status="passed" if is_short else "failed",
        answer=answer_of({"reason": "x" * length, **(extra or {})}),
        grades={"short": Grade(is_short, is_short)},
        findings=() if is_short else (Finding("TOO_LONG", "rule", {"rule": "short"}),),
    )


def unanswered(row, **case):
    finding = Finding("TIMEOUT", "agent_failed", {"message": "late"})
    return Result(Case(id=str(row), **case), 0, "agent_error", findings=(finding,))


def conditions(results, plan=PLAN):
    return [pattern.condition for pattern in patterns_of(plan, results)]


def test_a_pattern_has_its_rows_and_the_rate_among_the_others():
    wrong = {*range(12), 30, 31}
    scores = [row % 8 if row < 14 else row for row in range(55)]
    [pattern] = patterns_of(
        PLAN, [decided(i, i in wrong, False, {"dimension_a": scores[i]}) for i in range(55)]
    )
    assert (pattern.code, pattern.subject) == ("WRONG_CHOICE", "should_filter")
    assert pattern.condition == "output.dimension_a < 10"
    assert pattern.ids == tuple(map(str, range(12)))
    assert (pattern.hits, pattern.failures) == (12, 14)
    assert (pattern.rate_with, pattern.rate_without) == (12 / 14, 2 / 41)
    assert pattern.p <= 0.01


@pytest.mark.parametrize("cause", CAUSES)
def test_a_planted_cause_comes_first(cause):
    assert share_found(PLAN, cause, 15) >= 0.8


def test_errors_at_random_seldom_give_a_pattern():
    assert share_of_false_alarms(PLAN, 55, 50) <= 0.1


@pytest.mark.parametrize(
    ("with_cause", "without", "condition"),
    [
        ({"metadata": {"来源": "外包"}}, {"metadata": {"来源": "内部"}}, 'metadata.来源 == "外包"'),
        ({"input": {"user": {"new": True}}}, {"input": {"user": {"new": False}}}, "input.user.new == true"),
        ({"input": {}}, {"input": {"title": "A title"}}, "input.title == null"),
        ({"input": {"items": [{}] * 7}}, {"input": {"items": [{}] * 2}}, "len(input.items) >= 5"),
        ({"metadata": {"likes": "1200"}}, {"metadata": {"likes": "30"}}, "metadata.likes >= 1000"),
    ],
)
def test_a_condition_reads_as_a_check_would(with_cause, without, condition):
    results = [decided(i, i < 10, False, **(with_cause if i < 10 else without)) for i in range(40)]
    assert conditions(results) == [condition]


def test_two_causes_are_both_found_and_the_stronger_is_first():
    tags = [("a",)] * 20 + [("b",)] * 10 + [()] * 70
    results = [
        decided(i, i < 30, False, tags=(*tags[i], *["x"] * (i % 2), *["y"] * (i % 3))) for i in range(100)
    ]
    assert conditions(results)[:2] == ['"a" in tags', '"b" in tags']


def test_the_wrong_decision_and_its_restatements_are_not_its_cause():
    def restated(flag):
        return {"action": "block" if flag else "allow", "total": 20 if flag else 90}

    results = [decided(i, i < 15, False, restated(i < 15)) for i in range(50)]
    assert conditions(results) == []


def test_a_column_that_repeats_the_truth_is_not_a_cause():
    results = [decided(i, True, i < 25, metadata={"label": "bad" if i < 25 else "fine"}) for i in range(50)]
    assert conditions(results) == []


def test_a_wrong_yes_is_searched_only_among_the_rows_whose_truth_is_no():
    noes = [decided(i, i < 10, False, tags=("ad",) if i < 10 else ()) for i in range(30)]
    yeses = [decided(i, True, True, tags=("ad",)) for i in range(30, 60)]
    [pattern] = patterns_of(PLAN, noes + yeses)
    assert pattern.among == "ground_truth.should_filter == false"
    assert (pattern.condition, pattern.rows_with, pattern.rows_without) == ('"ad" in tags', 10, 20)


def test_a_rule_is_explained_by_the_input_and_never_by_what_it_checks():
    lengths = [60 + i if i < 15 else i - 10 for i in range(50)]
    plan = ruled_plan()
    assert conditions([worded(i, n, {"characters": n}) for i, n in enumerate(lengths)], plan) == []
    results = [worded(i, n, input={"lang": "en" if n > 40 else "zh"}) for i, n in enumerate(lengths)]
    assert conditions(results, plan) == ['input.lang == "en"']


def test_rows_without_an_answer_do_not_count_against_a_wrong_answer():
    results = [decided(i, i < 10, False, tags=("edge",) if i < 10 else ()) for i in range(40)]
    results += [unanswered(i, tags=("edge",), input={"size": 900}) for i in range(40, 50)]
    by_code = {pattern.code: pattern for pattern in patterns_of(PLAN, results)}
    assert by_code["WRONG_CHOICE"].rate_with == 1
    assert by_code["TIMEOUT"].ids == tuple(map(str, range(40, 50)))


def test_repeats_of_a_case_are_not_fresh_evidence():
    def repeated(seed):
        return [replace(r, repeat=k) for r in simulated_run(PLAN, seed, 20, None) for k in range(8)]

    assert sum(bool(conditions(repeated(seed))) for seed in range(30)) <= 3


def test_the_same_rows_give_the_same_patterns():
    results = list(simulated_run(PLAN, 1, 200, "tags"))
    assert patterns_of(PLAN, results) == patterns_of(PLAN, results) != []


def test_a_sampled_search_still_counts_every_row():
    results = list(simulated_run(PLAN, 0, 5000, "tags"))
    first = patterns_of(PLAN, results)[0]
    assert first.ids == tuple(r.case.id for r in results if r.findings and "edge" in r.case.tags)
    assert first.rows_with + first.rows_without == 5000


def test_a_wide_sheet_of_many_labels_is_searched_in_bounded_memory():
    chance = random.Random(0)
    results = [
        decided(i, i % 2 == 0, False, metadata={f"c{c}": f"v{chance.randrange(90)}" for c in range(30)})
        for i in range(2000)
    ]
    conditions(results[:50])
    tracemalloc.start()
    conditions(results)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6


@pytest.mark.filterwarnings("error")
def test_odd_values_in_small_runs_break_nothing():
    odd = [None, 0, 5e-324, -1e149, 10**200, 2**60, 2**60 + 1, "", "1e99", True, [], [[1]], {}]
    for seed in range(150):
        chance = random.Random(seed)
        pool = chance.sample(odd, chance.randint(1, 4))
        results = [
            decided(
                i,
                chance.random() < 0.5,
                i % 3 == 0,
                {"y": chance.choice(pool)},
                input={"x": chance.choice(pool)},
            )
            for i in range(chance.randint(0, 30))
        ]
        assert all(pattern.rate_with > pattern.rate_without for pattern in patterns_of(PLAN, results))


def test_numpy_is_not_imported_where_nothing_failed():
    script = """
import sys
from benchmarks.patterns import *
plan = moderation_plan()
assert not patterns_of(plan, (r for r in simulated_run(plan, 0, 55, None) if not r.findings))
assert "numpy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[2])


@pytest.mark.parametrize("kinds", [["blur"], ["blur", "crop", "tint"]])
@pytest.mark.parametrize("spared", [0, 2])
def test_a_category_is_preferred_to_a_threshold_on_the_same_rows_which_is_named(kinds, spared):
    def row(n):
        kind = kinds[n % len(kinds)] if n < 14 + spared else "none"
        return decided(n, n < 14, False, input={"cover": 10 + n, "filter_type": kind})

    (pattern,) = patterns_of(PLAN, map(row, range(55)))
    assert pattern.condition.startswith("input.filter_type")
    assert pattern.others == ("input.cover < 24",)
