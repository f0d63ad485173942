import json
import random
import signal
import sqlite3
import sys
import threading
from collections import Counter
from contextlib import closing

import pytest
from filelock import FileLock

from harness.models import pacing
from tests.support.model_server import Drop, Hang, ModelServer, Say, error
from tests.support.workspace import CLARITY, KEY, agent_and_judge, model, row_of

SHORT = "## Hard rules\n| Rule | Check |\n|-|-|\n| short | `output.n < {}` |\n\n"
STABLE = ("id", "repeat", "status", "score", "errors", "text", "checks", "verdict", "reading")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def answer(case):
    return json.dumps({"n": case["n"], "even": case["n"] % 3 == 0})


def verdict(seen):
    n = row_of(seen)["input"]["n"]
    is_first_try = seen.messages[-1][0] == "tool"
    return "Hard to say." if n % 7 == 0 and is_first_try else json.dumps({"clarity": n % 5 + 1})


healthy = agent_and_judge(answer, verdict)


def set_up(space, server, rows, *, connection=None, prompt=CLARITY, **keys):
    space.cases([{"sample_id": n, "n": n, "ground_truth": {"even": n % 2 == 0}} for n in range(rows)])
    agent, judge = (model(server, name, **connection or {}) for name in ("agent", "judge"))
    return space.plan(
        "judge(clarity)", "precision(even)", agent=agent, evaluator=judge, prompt=prompt, **keys
    )


def stable(ran):
    return [{key: row[key] for key in STABLE} for row in ran.results]


@posix_only
def test_kill_9_at_twenty_moments_loses_nothing_and_repeats_only_calls_in_flight(space):
    draw, in_flight, process = random.Random(9), 4, None
    moment, lock = None, threading.Lock()

    def respond(seen):
        with lock:
            if process and len(server.requests) >= moment:
                process.kill()
        return healthy(seen)

    with ModelServer(respond) as server:
        set_up(space, server, 200, concurrency=in_flight)
        unbroken = space.run()
        needed = len(server.requests)
        server.requests.clear()
        for kill in range(20):
            moment = len(server.requests) + draw.randint(1, 28)
            process = space.start(*(("resume", "out") if kill else ("run", "plan.md", "--out", "out")))
            process.communicate()
            assert process.returncode == -signal.SIGKILL
            repeated = len(server.requests) - len({json.dumps(seen.body) for seen in server.requests})
            assert repeated <= kill * in_flight
        process = None
        assert space.harness("report", "out").code == 3
        resumed = space.harness("resume", "out", "--json")
    assert stable(resumed) == stable(unbroken)
    assert resumed.json["usage"] == unbroken.json["usage"]
    assert len(server.requests) - needed <= 20 * in_flight


def test_a_fifth_of_calls_failing_changes_no_metric(space, monkeypatch):
    monkeypatch.setattr(pacing, "LONGEST_BACKOFF", 0.001)
    faults = (
        [error(429, "slow down", {"retry-after": "0"})] * 5
        + [error(500, "oops")] * 5
        + [Drop()] * 5
        + [Hang()]
    )
    tries, is_faulty = Counter(), False

    def respond(seen):
        body = json.dumps(seen.body)
        tries[body] += 1
        draw = random.Random(f"{body}{tries[body]}")
        return draw.choice(faults) if is_faulty and draw.random() < 0.2 else healthy(seen)

    with ModelServer(respond) as server:
        set_up(space, server, 300, connection={"timeout": 2}, concurrency=32)
        clean, needed = space.run(), len(server.requests)
        is_faulty = True
        faulty = space.run()
    assert len(server.requests) > 2.2 * needed
    assert (faulty.json["metrics"], faulty.json["rows"]) == (clean.json["metrics"], clean.json["rows"])


@posix_only
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_reports_and_resumes_with_no_call_repeated(space, stop):
    def respond(seen):
        if seen.model == "agent" and json.loads(seen.user)["n"] == 10 and process.poll() is None:
            process.send_signal(stop)
        return healthy(seen)

    with ModelServer(respond) as server:
        set_up(space, server, 200)
        process = space.start(
            "run", "plan.md", "--out", "out", preexec_fn=lambda: signal.signal(2, signal.SIG_DFL)
        )
        printed, _ = process.communicate()
        assert (process.returncode, "harness resume out" in printed) == (3, True)
        assert space.harness("resume", "out").code == 0
    assert len(server.requests) == len({json.dumps(seen.body) for seen in server.requests})


@posix_only
def test_a_full_disk_stops_the_run_and_loses_nothing_stored(space):
    import resource

    def fill_up_at_300_kb():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    with ModelServer(healthy) as server:
        set_up(space, server, 100)
        process = space.start("run", "plan.md", "--out", "out", preexec_fn=fill_up_at_300_kb)
        printed = "".join(process.communicate())
        assert process.returncode == 3
        assert "harness resume" in printed and "Traceback" not in printed
        assert space.harness("resume", "out").code == 0
    assert len(server.requests) - len({json.dumps(seen.body) for seen in server.requests}) <= 8


def test_a_spent_budget_stops_cleanly_and_a_raised_one_is_taken_up(space):
    price = {"price": {"input": 1000, "output": 0}}  # $0.10 a call
    with ModelServer(healthy) as server:
        set_up(space, server, 6, connection=price, budget=0.75, concurrency=1)
        stopped = space.run("--out", "out")
        assert (stopped.code, len(server.requests)) == (3, 8)
        assert "budget" in stopped.json["stopped"]
        set_up(
            space, server, 2, connection=price, budget=10, prompt="## Rubric: clarity\n- 2: Edited.\n- 1: No."
        )
        resumed = space.harness("resume", "out", "--json")
    assert (resumed.code, resumed.json["rows"]["total"], len(server.requests)) == (0, 6, 19)
    assert resumed.json["usage"]["agent"]["cost"] == pytest.approx(0.6)
    assert not any("Edited" in seen.system for seen in server.requests)


def test_a_refused_key_stops_within_one_wave_and_reaches_no_file(space, monkeypatch):
    def respond(seen):
        return error(401, f"Incorrect API key {KEY}") if KEY in str(seen.headers) else healthy(seen)

    with ModelServer(respond) as server:
        set_up(space, server, 100)
        stopped = space.harness("run", "plan.md", "--out", "out")
        assert stopped.code == 3 and len(server.requests) <= 8
        assert "TEST_KEY" in stopped.out and "harness resume out" in stopped.out
        assert KEY not in stopped.out + stopped.err
        assert not any(KEY.encode() in path.read_bytes() for path in (space.root / "out").iterdir())
        monkeypatch.setenv("TEST_KEY", "sk-another-dummy")
        assert space.harness("resume", "out").code == 0


def test_a_refused_parameter_can_be_taken_out_before_resuming(space):
    def respond(seen):
        refusal = error(400, "Unsupported parameter: 'temperature'", param="temperature")
        return refusal if "temperature" in seen.body else healthy(seen)

    with ModelServer(respond) as server:
        set_up(space, server, 3, connection={"params": {"temperature": 0}})
        assert "temperature" in space.run("--out", "out").json["stopped"]
        set_up(space, server, 3)
        assert space.harness("resume", "out").code == 0
        assert space.harness("resume", "out", "--set", "agent.model=compatible/other").code == 2


def test_a_secret_typed_into_a_plan_is_not_stored_and_is_read_again_on_resume(space):
    is_down = True
    with ModelServer(lambda seen: error(500, "down") if is_down else "{}") as server:
        body = {"model": "m", "messages": [{"role": "user", "content": "{{ q }}"}]}
        url = f"{server.url_for('compatible')}/chat/completions?token=query-secret-1"
        space.cases([{"q": "hi"}])
        space.plan(
            agent={
                "retries": 0,
                "http": {"url": url, "body": body, "headers": {"X-Api-Key": "header-secret-2"}},
            }
        )
        assert space.run("--out", "out").json["rows"]["agent_error"] == 1
        is_down = False
        assert space.harness("resume", "out").code == 0
    assert server.requests[-1].headers["x-api-key"] == "header-secret-2"
    assert not any(b"-secret-" in path.read_bytes() for path in (space.root / "out").iterdir())


def test_evaluator_failures_are_unmeasured_and_resume_asks_only_the_evaluator(space):
    is_mended = False

    def judge(seen):
        return '{"clarity": 5}' if is_mended or row_of(seen)["input"]["n"] < 5 else "No idea."

    with ModelServer(agent_and_judge(answer, judge)) as server:
        set_up(space, server, 10)
        ran = space.run("--out", "out")
        assert (ran.code, ran.json["outcome"], ran.json["rows"]["evaluator_error"]) == (3, "incomplete", 5)
        assert [ran.metric("judge(clarity)")[key] for key in ("value", "n", "missing")] == [5, 5, 5]
        assert ran.metric("precision(even)")["n"] == 4
        is_mended, before = True, len(server.requests)
        assert space.harness("resume", "out").code == 0
    assert [seen.model for seen in server.requests[before:]] == ["judge"] * 5


def test_a_failed_call_is_no_answer(space):
    rule = '## Hard rules\n| Rule | Check |\n|-|-|\n| refund | `"refund" in text` |'
    space.cases([{"n": 1}])
    with ModelServer(lambda seen: error(500, "refund service down")) as server:
        ran = space.run(plan=space.plan("rate(refund)", agent=model(server, "agent", retries=0), prompt=rule))
    assert (ran.code, ran.results[0]["status"], ran.results[0]["checks"]) == (3, "agent_error", {})
    assert ran.value("rate(refund)") is None


def test_three_repeats_are_three_calls_and_show_flaky_cases(space):
    replies = iter(["{}", "{}", "{}", "{}", "no", "{}"])
    space.cases([{"id": "steady"}, {"id": "flaky"}])
    with ModelServer(lambda seen: Say(next(replies))) as server:
        ran = space.run("--repeats", 3, "--concurrency", 1, plan=space.plan(agent=model(server, "agent")))
    assert [ran.json["repeats"][key] for key in ("pass_at_k", "pass_hat_k", "flaky")] == [1, 0.5, ["flaky"]]


def test_out_never_overwrites_and_one_process_writes_a_run(space):
    space.recorded(["{}"], [None])
    assert space.run("--out", "out").code == 0
    stored = (space.root / "out/run.db").read_bytes()
    assert space.run("--out", "out").code == 2
    assert (space.root / "out/run.db").read_bytes() == stored
    with FileLock(space.root / "out/.lock"):
        process = space.start("resume", "out")
        assert "another process" in process.communicate()[1]
        assert process.returncode == 2


def test_report_scores_again_under_new_checks_and_points_to_answers_from(space):
    with ModelServer(healthy) as server:
        set_up(space, server, 10, prompt=SHORT.format(5) + CLARITY)
        space.run("--out", "first")
        calls = len(server.requests)
        keys = {"agent": model(server, "agent"), "evaluator": model(server, "judge")}
        space.plan(
            "rate(short) | >= 90%", "judge(clarity)", prompt=SHORT.format(8) + CLARITY + "Pass: 3", **keys
        )
        rescored = space.harness("report", "first", "--plan", "plan.md", "--json")
        assert (rescored.code, rescored.value("rate(short)"), len(server.requests)) == (1, 0.8, calls)
        assert rescored.json["errors"]["LOW_SCORE"] == 4

        space.plan("judge(clarity)", prompt=CLARITY.replace("Plain", "Very plain"), **keys)
        refused = space.harness("report", "first", "--plan", "plan.md")
        assert refused.code == 2 and "--answers-from first" in refused.err

        space.cases([{"sample_id": n, "n": n if n else 99} for n in range(10)])
        again = space.run("--answers-from", "first", "--out", "second")
        assert {seen.model for seen in server.requests[calls:]} == {"judge"}
        assert (again.code, again.json["rows"]["passed"], again.json["usage"]["agent"]["calls"]) == (3, 9, 0)
        assert space.harness("resume", "second", "--json").json["usage"]["agent"]["calls"] == 1


def test_a_runaway_check_or_an_oversized_answer_costs_its_own_row(space):
    rule = '## Hard rules\n| Rule | Check |\n|-|-|\n| r | `not matches("^(a|aa)+$", output.t)` |'
    answers = '[{"t": "a" * 90 + "!"}, "x" * 5_000_000, "[" * 200 + "]" * 200, {"t": "b"}]'
    space.write("a.py", f"def f(case): return {answers}[case['n']]")
    space.cases([{"n": n} for n in range(4)])
    ran = space.run(plan=space.plan(agent={"python": "a.py:f"}, prompt=rule))
    assert [row["errors"] for row in ran.results] == [
        ["CHECK_STOPPED"],
        ["FORMAT_ERROR"],
        ["FORMAT_ERROR"],
        [],
    ]


def test_a_newer_format_or_another_file_is_refused(space):
    space.recorded(["{}"], [None])
    space.run("--out", "out")
    with closing(sqlite3.connect(space.root / "out/run.db")) as database:
        database.execute("PRAGMA user_version = 99")
    refused = space.harness("report", "out")
    assert refused.code == 2 and "Upgrade" in refused.err
    space.write("out/run.db", "not a database, " * 100)
    assert space.harness("resume", "out").code == 2


def test_the_evaluator_cannot_give_the_code_of_a_check_that_passed(space):
    rules = "## Hard rules\n| Rule | Requirement | Check | Error |\n|-|-|-|-|\n"
    rules += "| short | Short. | `len(text) < 99` | TOO_LONG |\n| kind | Kind. | | RUDE |\n"
    verdict = {"kind": False, "reason": "Curt.", "errors": ["TOO_LONG", "too_long", "OFF_TOPIC"]}
    space.cases([{"id": 1}], answer=["{}"], verdict=[json.dumps(verdict)])
    ran = space.run(
        plan=space.plan(agent={"recorded": "answer"}, evaluator={"recorded": "verdict"}, prompt=rules)
    )
    assert ran.json["errors"] == {"RUDE": 1, "OFF_TOPIC": 1}
