"""What a run does to be quick must not show in its results."""

import json
import subprocess
import threading
import time
from pathlib import Path

import openpyxl
import pytest

from harness.report.write import Reporter
from tests.support.model_server import PROVIDERS, ModelServer, error
from tests.support.workspace import CLARITY, KEY, agent_and_judge, model, row_of

CASES, REPEATS = 70, 2
FILES = ("summary.json", "results.jsonl", "report.md", "report.html", "junit.xml")


def answer(case):
    if case["n"] == 40:
        return error(400, "Too long.")
    return json.dumps({"even": case["n"] % 3 == 0, "note": "half an emoji: \ud83d"})


healthy = agent_and_judge(answer, lambda seen: json.dumps({"clarity": row_of(seen)["input"]["n"] % 5 + 1}))


def set_up(space, agent, judge, cases=CASES, **keys):
    space.cases([{"sample_id": n, "n": n, "ground_truth": {"even": n % 2 == 0}} for n in range(cases)])
    return space.plan(
        "judge(clarity)", "precision(even)", agent=agent, evaluator=judge, prompt=CLARITY, **keys
    )


def reports_of(ran):
    book = openpyxl.load_workbook(Path(ran.json["folder"], "results.xlsx"))
    return [*map(ran.file, FILES), [list(sheet.values) for sheet in book]]


@pytest.mark.parametrize("breaks_at", [None, 110])
def test_reports_made_during_a_run_are_those_made_from_its_store(space, monkeypatch, breaks_at):
    """The first case is slow, so more rows finish than are held. The last waits for the reports."""
    far_ahead, caught_up, at_hand, take = threading.Event(), threading.Event(), [], Reporter.take_a_row

    def watched(reporter, result):
        at_hand.append(result is not None)
        if len(at_hand) == (breaks_at or (CASES - 1) * REPEATS):
            caught_up.set()
        if len(at_hand) == breaks_at:
            raise OSError("the disk is full for a moment")
        take(reporter, result)

    def respond(seen):
        n = json.loads(seen.user)["n"] if seen.model == "agent" else None
        if n == 30:
            far_ahead.set()
        elif n in (0, CASES - 1):
            assert (caught_up if n else far_ahead).wait(60)
        return healthy(seen)

    monkeypatch.setattr(Reporter, "take_a_row", watched)
    with ModelServer(respond) as server:
        set_up(space, model(server, "agent"), model(server, "judge"), repeats=REPEATS, concurrency=4)
        ran = space.run()
    during = reports_of(ran)
    assert set(at_hand) == {True, False}
    assert [(row["id"], row["repeat"]) for row in ran.results] == [
        (str(n), repeat) for n in range(CASES) for repeat in range(REPEATS)
    ]
    assert not list(Path(ran.json["folder"]).glob(".workbook*"))
    assert during == reports_of(space.harness("report", ran.json["folder"], "--json"))


@pytest.mark.parametrize("is_lost", [False, True])
def test_a_large_runs_reports_are_written_by_a_second_process_or_else_afterwards(space, monkeypatch, is_lost):
    started, popen, finish = [], subprocess.Popen, Reporter.finish
    finished_here = []

    def respond(seen):
        while seen.model == "agent" and json.loads(seen.user)["n"] == 50 and not started:
            time.sleep(0.01)
        if is_lost and started:
            started[0].kill()
        return healthy(seen)

    def watched(command, *others, **options):
        process = popen(command, *others, **options)
        started.extend([process] if "harness.features.live_reports" in command else [])
        return process

    monkeypatch.setattr("harness.features.live_reports.ROWS_FOR_A_PROCESS", CASES)
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    monkeypatch.setattr(subprocess, "Popen", watched)
    monkeypatch.setattr(Reporter, "finish", lambda *given: finished_here.append(1) or finish(*given))
    with ModelServer(respond) as server:
        set_up(space, model(server, "agent"), model(server, "judge"), concurrency=2)
        ran = space.harness("run", "plan.md", "--out", "big")
    assert len(finished_here) == is_lost
    assert not Path("big/run.db-wal").exists() and Path("big/run.db").read_bytes()[18] == 1
    during = [Path("big", name).read_text(encoding="utf-8") for name in FILES]
    assert space.harness("report", "big").out == ran.out
    assert during == [Path("big", name).read_text(encoding="utf-8") for name in FILES]


def test_two_roles_on_one_server_each_send_their_own_key(space, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "sk-dummy-for-the-judge")
    with ModelServer(healthy) as server:
        set_up(space, model(server, "agent"), model(server, "judge", api_key_env="OTHER_KEY"), cases=4)
        space.run()
    assert {(seen.model, seen.headers["authorization"]) for seen in server.requests} == {
        ("agent", f"Bearer {KEY}"),
        ("judge", "Bearer sk-dummy-for-the-judge"),
    }


def test_two_roles_with_one_key_share_a_connection(space):
    threads = set()

    def respond(seen):
        threads.add(threading.current_thread())  # the server has one for each connection
        return healthy(seen)

    with ModelServer(respond) as server:
        set_up(space, model(server, "agent"), model(server, "judge"), cases=4, concurrency=1)
        space.run()
    assert (len(server.requests), len(threads)) == (12, 1)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_the_command_in_its_own_process_gives_the_same_figures(space, provider):
    with ModelServer(healthy) as server:
        set_up(space, model(server, "agent", provider), model(server, "judge", provider), cases=6)
        out, err = space.start("run", "plan.md", "--json").communicate()
        assert (json.loads(out)["metrics"], err) == (space.run().json["metrics"], "")
