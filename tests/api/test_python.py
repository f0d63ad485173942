"""A function and cases that are given from Python."""

import asyncio
import re
import threading
from functools import partial

import numpy as np
import pandas as pd
import pytest

from harness import api
from tests.support.workspace import ROOT

CASES = [{"id": n, "n": n, "ground_truth": {"even": n % 2 == 0}} for n in range(1, 5)]


@pytest.fixture
def plan(space):
    return space.write(
        "plan.md", "## Metrics\n| Metric | Measure | Target |\n|-|-|-|\n| Right | `accuracy(even)` | >= 90% |"
    )


def is_even(case):
    return {"even": case["n"] % 2 == 0}


async def is_even_later(case):
    await asyncio.sleep(0)
    return is_even(case)


class Holder:
    lock = threading.Lock()

    def __call__(self, case):
        return is_even_later(case)


def test_the_pytest_file_in_the_docs_has_ten_lines_and_passes(space):
    text = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.S)[1]
    assert len(text.splitlines()) <= 10
    options = ["-q", "-p", "no:cacheprovider", "-c", space.write("pytest.ini", ""), "--import-mode=importlib"]
    assert pytest.main([space.write("test_from_the_docs.py", text), *options]) == 0
    assert (
        pytest.main([space.write("test_spoilt.py", text.replace('"free" in', '"free" not in')), *options])
        == 1
    )


@pytest.mark.parametrize("agent", [partial(is_even_later), Holder()])
def test_any_callable_is_an_agent_and_the_plan_needs_no_keys(plan, agent):
    run = api.run(plan, agent=agent, cases=CASES)
    run.assert_passed()
    assert (run.summary.rows.passed, run.summary.provenance.dataset) == (4, "<cases>")


def test_they_take_the_place_of_the_plans_own_and_the_run_opens_like_any_other(space):
    own = {"model": "openai/x", "params": {"temperature": 0}, "user": "{{ n }}"}
    plan = space.plan("accuracy(even) | >= 90%", agent=own, dataset={"path": "gone.xlsx", "sheet": "A"})
    run = api.run(plan, agent=lambda case: {"even": True}, cases=iter(CASES))
    assert api.show(run, 1)[0]["input"]["n"] == 1
    space.write(
        "easier.md", "## Metrics\n| Metric | Measure | Target |\n|-|-|-|\n| R | `accuracy(even)` | >= 50% |"
    )
    assert space.harness("report", run.folder).code == 1
    assert space.harness("report", run.folder, "--plan", "easier.md").code == 0


def test_a_miss_names_the_target_and_the_worst_rows_and_a_notebook_keeps_text_as_text(plan):
    run = api.run(plan, agent=lambda case: {"even": "<script>"}, cases=CASES)
    with pytest.raises(AssertionError, match=r"(?s)Right +0%.*90%.*Worst rows.*<script>"):
        run.assert_passed()
    assert "Right" in (html := run._repr_html_()) and "&lt;script&gt;" in html and "<script>" not in html


def test_a_regression_that_meets_its_targets_opens_the_failure_in_the_plans_language(space):
    plan = space.plan("accuracy(even)", language="zh")
    cases = [{"id": n, "n": n, "ground_truth": is_even({"n": n})} for n in range(8)]
    old = api.run(plan, agent=is_even, cases=cases)
    with pytest.raises(AssertionError, match=r"^出现退步：A 更好"):
        api.run(
            plan, agent=lambda case: {"even": case["n"] % 2 == 1}, cases=cases, baseline=old
        ).assert_passed()


def test_an_exception_is_the_agents_error_and_resume_takes_the_function_again(space, plan):
    release, asked = threading.Event(), []

    async def leaves():
        raise SystemExit(1)

    def agent(case):
        asked.append(n := case["n"])
        if release.is_set() or n == 4:
            return is_even(case)
        return next(iter(())) if n == 1 else leaves() if n == 2 else release.wait()

    run = api.run(plan, agent=agent, cases=CASES, overrides={"agent.timeout": 0.5})
    release.set()
    assert list(run.results().status) == ["agent_error"] * 3 + ["passed"]
    with pytest.raises(AssertionError, match=r"test_python.py:\d+: StopIteration"):
        run.assert_passed()
    refused = space.harness("resume", run.folder)
    assert refused.code == 2 and "api.resume(run, agent=function)" in refused.err
    asked.clear()
    api.resume(run, agent=agent).assert_passed()
    assert sorted(asked) == [1, 2, 3]


def test_a_dataframes_gaps_numpy_numbers_and_times_arrive_as_plain_json(plan):
    frame = pd.DataFrame(
        {
            "id": ["a", "b"],
            "n": [2, np.nan],
            "weight": np.array([0.1, 2.5], "float32"),
            "at": pd.to_datetime(["2024-01-02 03:04", None]),
            "vector": [np.array([1, 2]), {"on": np.True_, "day": np.datetime64("2024-01-02", "ns")}],
            "ground_truth.even": [True, None],
        }
    ).set_index("id")
    seen = []
    run = api.run(plan, agent=lambda case: seen.append(case) or {"even": True}, cases=frame, concurrency=1)
    assert repr(seen) == repr(
        [
            {"id": "a", "n": 2, "weight": 0.1, "at": "2024-01-02T03:04:00", "vector": [1, 2]},
            {
                "id": "b",
                "n": None,
                "weight": 2.5,
                "at": None,
                "vector": {"on": True, "day": "2024-01-02T00:00:00"},
            },
        ]
    )
    right = run.summary.metrics[-1]
    assert (right.value, right.n, list(run.results().id)) == (1, 1, ["a", "b"])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"cases": []}, "there are no cases"),
        ({"cases": "cases.xlsx"}, "give a list of dicts"),
        ({"cases": [CASES[0], "hello"]}, "<cases>:2: a case must be a dict"),
        ({"cases": [{"n": object()}]}, "<cases>:1: the case holds a value of the type object"),
        ({"cases": CASES[:1] * 2}, "<cases>:2: .* the same id"),
        ({"agent": "agent.py:f"}, "give a function"),
        ({"cluster": "tcp://127.0.0.1:1"}, "cannot go to a cluster"),
    ],
)
def test_bad_input_is_named_and_leaves_no_run(space, plan, given, message):
    with pytest.raises(api.BadInput, match=message):
        api.run(plan, **{"agent": is_even, "cases": CASES} | given)
    assert not (space.root / "reports").exists()
