import json
import threading
from collections import Counter
from pathlib import Path
from statistics import median

import numpy as np
import pytest

from harness import api
from harness.metrics.intervals import wilson
from harness.metrics.sequential import draw
from tests.support.experiments import by_chance, planned, tried
from tests.support.model_server import Hang, ModelServer, error

GRID = {"agent.prompt": ["v1.md", "v2.md"], "agent.model": ["small", "large"]}


@pytest.fixture
def server():
    with ModelServer(by_chance) as running:
        yield running


def asked(server):
    return Counter((seen.model, seen.system, seen.user) for seen in server.requests)


def test_each_variant_has_the_numbers_of_its_own_run(space, server):
    plan = planned(space, server, 8, "accuracy(a) | >= 80%", matrix=GRID)
    assert space.harness("check", plan, "--json").json["estimate"]["agent"]["calls"] == 32
    found = space.run(plan=plan)
    variants = found.json["variants"]
    assert len(server.requests) == 32
    assert [v["ranked"]["value"] for v in variants] == sorted(v["ranked"]["value"] for v in variants)[::-1]
    for variant in variants:
        prompt, name = map(variant["settings"].get, GRID)
        alone = space.run(
            "--set",
            f"agent.prompt=plans/{prompt}",
            "--set",
            f"agent.model={name}",
            "--out",
            variant["name"],
            plan=plan,
        )
        assert variant["metrics"] == alone.json["metrics"]
        assert variant is not variants[0] or found.code == alone.code
    assert found.json["best"] is None
    assert (
        found.json["cheapest"]
        == min((v for v in variants if v["standing"] != "behind"), key=lambda v: v["cost"])["name"]
    )

    listed = space.harness("history", plan, "--json").json["runs"]
    assert [run["variant"] for run in listed] == [variant["name"] for variant in reversed(variants)]
    assert api.show(plan) == api.show(found.json["folder"]) == api.show(variants[0]["folder"])
    assert space.harness("report", plan, "--json").json == found.json
    again = space.run("--out", found.json["folder"], plan=plan)
    assert (again.code, "harness resume" in again.err) == (2, True)


def test_each_variant_is_judged_again_on_its_own_answers(space, server):
    plan = planned(space, server, 3, "accuracy(a)", small=0, large=100, matrix=GRID)
    first, again = space.run(plan=plan), space.run("--answers-from", plan, plan=plan)
    assert len(server.requests) == 12
    assert [(v["name"], v["metrics"]) for v in again.json["variants"]] == [
        (v["name"], v["metrics"]) for v in first.json["variants"]
    ]
    assert again.json["notes"] == []


def test_a_function_is_not_given_the_prompts_and_a_miss_names_the_leader(space, server):
    plan = planned(space, server, 2, "accuracy(a) | >= 80%", matrix=GRID)
    run = api.run(plan, agent=lambda case: {"a": 0})
    assert ["varies agent.prompt" in warning.message for warning in run.warnings] == [True]
    with pytest.raises(AssertionError, match=r"(?s)v1\.md leads.*Worst rows"):
        run.assert_passed()


def test_after_a_kill_only_the_calls_in_flight_are_repeated(space, server):
    plan, stuck = planned(space, server, 6, matrix=GRID, concurrency=3), threading.Semaphore(0)

    def hang_after_ten(seen):
        if next(n for n, each in enumerate(server.requests) if each is seen) < 10:
            return by_chance(seen)
        stuck.release()
        return Hang()

    server.respond = hang_after_ten
    with space.start("run", plan, "--out", "grid") as process:
        assert all(stuck.acquire(timeout=120) for _ in range(3))
        process.kill()
    server.respond = by_chance
    found = space.harness("resume", "grid", "--json").json
    assert [variant["rows"]["pending"] for variant in found["variants"]] == [0] * 4
    assert Counter(asked(server).values()) == {1: 21, 2: 3}


def test_variants_share_the_budget_and_keep_step(space, server):
    matrix = {"agent.prompt": ["v1.md", "v2.md"]}
    plan = planned(space, server, 10, matrix=matrix, concurrency=1)
    a_call = space.run("--limit", 1, plan=plan).json["variants"][0]["spent"]
    found = space.run("--set", f"budget={a_call * 7.5:.12f}", "--out", "out", plan=plan)
    assert (found.code, [v["rows"]["pending"] for v in found.json["variants"]]) == (3, [6, 6])
    assert space.harness("resume", found.json["variants"][0]["folder"]).code == 3
    assert space.harness("resume", "out", "--set", "budget=1").code == 0
    assert len(server.requests) == 2 + 20


@pytest.mark.parametrize(
    ("keys", "flags", "said"),
    [
        ({"matrix": {"agent.prompt": "v1.md, v2.md"}}, (), "must list the values"),
        ({"matrix": {"agent.prompt": ["v1.md", "v3.md"]}}, (), "plans/v3.md cannot be read"),
        ({"matrix": {"agent.promt": ["v1.md"]}}, (), 'Did you mean "prompt"'),
        ({"matrix": {"budget": [1, 2]}}, (), "all variants share budget"),
        ({"matrix": GRID, "rank_by": "f2(a)"}, (), 'no metric "f2(a)"'),
        ({"matrix": GRID, "rank_by": "f1(a, positive=1)"}, ("--stop-early",), "needs a mean"),
        ({"matrix": GRID}, ("--batch",), "a matrix cannot"),
        ({}, ("--stop-early",), "nothing to be behind"),
    ],
)
def test_bad_input_calls_nothing_and_leaves_nothing(space, server, keys, flags, said):
    found = space.run(*flags, plan=planned(space, server, 3, "f1(a, positive=1)", **keys))
    assert (found.code, server.requests, Path("reports").exists()) == (2, [], False)
    assert said in found.err
    assert "--set agent" not in found.err


def test_a_secret_in_the_matrix_is_in_no_file(space, server):
    secrets = ["sk-first-0123456789abcdef", "sk-second-0123456789abcdef"]
    found = space.run("--out", "out", plan=planned(space, server, 2, matrix={"agent.headers.X-Key": secrets}))
    written = b"".join(path.read_bytes() + bytes(path) for path in Path("out").rglob("*") if path.is_file())
    assert len({variant["name"] for variant in found.json["variants"]}) == 2
    assert not any(secret.encode() in written + found.out.encode() for secret in secrets)


def test_compare_ranks_errors_upwards_and_never_counts_a_missing_row(space):
    space.cases(
        [{"id": n, "ground_truth": {"x": 0}} for n in range(12)],
        near=[json.dumps({"x": 1 + n % 2}) for n in range(12)],
        far=[json.dumps({"x": 5 + n % 3}) for n in range(12)],
        gaps=[json.dumps({"x": 9}) if n else "" for n in range(12)],
    )
    for name in ("far", "near", "gaps"):
        space.run("--out", name, plan=space.plan("mae(x)", agent={"recorded": name}, rank_by="mae(x)"))
    found = space.harness("compare", "far", "near", "gaps", "--json")
    figures = [(v["name"], v["ranked"]["value"], v["ranked"]["n"]) for v in found.json["variants"]]
    assert (found.code, found.json["best"]) == (0, "near")
    assert figures == [("near", 1.5, 12), ("far", 6, 12), ("gaps", 9, 11)]
    assert found.json["variants"][1]["gap"]["delta"] == 4.5
    assert "winner" in space.harness("compare", "far", "near", "--json").json


def test_a_slow_call_moves_neither_the_drop_nor_the_saving(space, server):
    keys = {"matrix": {"agent.model": ["small", "large"]}, "concurrency": 3}
    first, *_, last = sorted(range(24), key=lambda n: draw(str(n)))
    plan = planned(space, server, 24, "accuracy(a) | >= 75%", critical=[last], small=0, large=100, **keys)
    others_ended = threading.Event()

    def first_is_slow(seen):
        if len(server.requests) > 12:
            others_ended.set()
        assert (seen.model, json.loads(seen.user)["n"]) != ("0", first) or others_ended.wait(60)
        return by_chance(seen)

    server.respond = first_is_slow
    found = space.run("--stop-early", plan=plan)
    leader, dropped = found.json["variants"]
    assert (found.code, found.json["best"], dropped["standing"]) == (0, "large", "dropped")
    stakes = (0.03, 0.06, 0.12, 0.25, 0.5, 0.7, 0.9)
    wins_needed = next(n for n in range(24) if np.mean([(1 + stake) ** n for stake in stakes]) >= 200)
    assert dropped["stopped_early"]["cases"] == wins_needed
    assert len(server.requests) < 40
    assert sum(json.loads(seen.user)["n"] == last for seen in server.requests) == 2
    assert leader["ranked"]["low"] < wilson(1, leader["ranked"]["n"]).low
    for name in ("../leaderboard.md", "../leaderboard.html", "report.md", "report.html", "junit.xml"):
        assert "Stopped early" in (Path(leader["folder"]) / name).read_text(encoding="utf-8"), name
    finished = space.harness("resume", plan, "--json").json
    assert (finished["stopped_early"], finished["best"]) == (False, "large")
    assert list(asked(server).values()) == [1] * 48


def test_a_failing_call_is_no_loss(space, server):
    plan = planned(
        space, server, 14, "accuracy(a)", small=100, large=99, matrix={"agent.model": ["small", "large"]}
    )
    server.respond = lambda seen: error(400, "No.") if seen.model == "99" else by_chance(seen)
    found = space.run("--stop-early", plan=plan).json
    assert (found["best"], found["stopped_early"], found["variants"][1]["standing"]) == (
        None,
        False,
        "untested",
    )


@pytest.mark.parametrize(("old", "new", "code"), [("large", "small", 1), ("small", "large", 0)])
def test_a_run_stops_once_it_is_behind_or_ahead_of_its_baseline(space, server, old, new, code):
    plan = planned(space, server, 20, "accuracy(a)", small=0, large=100, concurrency=2)
    space.run("--set", f"agent.model={old}", "--out", "old", plan=plan)
    found = space.run("--set", f"agent.model={new}", "--baseline", "old", "--stop-early", plan=plan)
    assert (found.code, found.json["outcome"], found.json["comparison"]["incomplete"]) == (code, "pass", [])
    assert len(server.requests) < 20 + 15
    finished = space.harness("resume", found.json["folder"], "--json")
    assert (len(server.requests), "stopped_early" in finished.json) == (40, False)


@pytest.mark.parametrize("stop_early", [False, True])
def test_of_four_equal_variants_one_is_seldom_named_best(stop_early):
    rng = np.random.default_rng(0)
    assert sum(tried([0.7] * 4, 30, rng, stop_early=stop_early).best is not None for _ in range(40)) <= 2


def test_the_median_race_of_90_against_60_takes_under_a_quarter():
    rng = np.random.default_rng(0)
    trials = [tried([0.6, 0.9], 600, rng, stop_early=True) for _ in range(15)]
    assert {trial.best for trial in trials} == {1}
    assert median(trial.share_of_calls for trial in trials) <= 0.25
    assert np.mean([each for trial in trials for each in trial.covered]) >= 0.95
