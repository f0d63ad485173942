import asyncio
import json
import pickle
import socket
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest

from harness.agents.agent import InputRequest
from harness.core.errors import BadInput
from harness.core.secrets import Secrets
from harness.models.pacing import with_retries
from harness.run import cluster as coordinator
from harness.run import cluster_worker
from harness.run.cluster import AgentSpec, Message
from harness.run.connect import open_agent, open_models
from tests.agents.calling import eventually, is_gone, outcome
from tests.models.calling import at, in_turn, plan_of
from tests.support.cluster import Cluster
from tests.support.model_server import ModelServer, error
from tests.support.workspace import Workspace

WORKERS_KEY = "sk-of-the-workers-0123"
AGENT = """
    import os, pathlib, time

    def answer(case):
        with open("calls.txt", "a") as calls:
            print(case["n"], os.getppid(), os.getpid(), file=calls)
        victim = pathlib.Path("victim.txt")
        if case["n"] >= 8 and victim.exists() and victim.read_text() == str(os.getppid()):
            victim.unlink()
            os.kill(os.getppid(), 9)
            time.sleep(600)
        if case.get("does") == "hang":
            time.sleep(600)
        if case.get("does") == "crash":
            os._exit(7)
        return {"even": case["n"] % 2 == 0 or case["n"] % 5 == 0, "score": case["n"]}
"""


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.workers = cluster.add_workers(WORKERS_KEY=WORKERS_KEY)
        yield cluster


@pytest.fixture
def own(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def space(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    space = Workspace(tmp_path)
    space.write("agent.py", AGENT)
    space.cases([{"n": n, "ground_truth": {"even": n % 2 == 0, "score": 10}} for n in range(40)])
    space.plan("precision(even)", "mae(score)", agent={"python": "agent.py:answer"}, concurrency=4)
    return space


def calls(space):
    """(row, worker, agent's process) of each call."""
    return [tuple(map(int, line.split())) for line in (space.root / "calls.txt").read_text().splitlines()]


def said(ran):
    return " ".join((ran.out + ran.err).split())


def test_a_run_on_two_workers_of_which_one_is_killed_gives_the_plain_runs_numbers(space, own):
    plain = space.run()
    (space.root / "calls.txt").unlink()
    victim, survivor = own.add_workers(2)
    space.write("victim.txt", str(victim.pid))
    spread = space.run("--cluster", own.address)
    assert victim.poll() == -9
    assert {worker for _, worker, _ in calls(space)} == {victim.pid, survivor.pid}
    assert 40 < len(calls(space)) <= 40 + 4
    assert (spread.json["metrics"], spread.json["rows"]) == (plain.json["metrics"], plain.json["rows"])
    assert [row["text"] for row in spread.results] == [row["text"] for row in plain.results]
    assert spread.json["usage"]["agent"]["calls"] == 40


def test_a_hang_or_a_crash_costs_its_row_and_no_process_outlives_the_run(space, shared):
    space.cases([{"n": n, "does": does} for n, does in enumerate(["hang", "crash", "", ""])])
    space.plan(agent={"python": "agent.py:answer", "timeout": 1}, concurrency=2)
    ran = space.run("--cluster", shared.address)
    assert [row["status"] for row in ran.results] == ["agent_error", "agent_error", "passed", "passed"]
    assert [worker for _, worker, _ in calls(space)] == [shared.workers[0].pid] * 4
    assert shared.workers[0].poll() is None
    eventually(lambda: all(is_gone(process) for _, _, process in calls(space)))


def test_a_call_in_flight_ends_with_the_run(space, shared):
    plan = plan_of({"python": "agent.py:answer"}, space.root, cluster=shared.address)

    async def interrupted():
        async with open_agent(plan, None, Secrets()) as agent:
            call = asyncio.create_task(outcome(agent, {"n": 1, "does": "hang"}))
            await asyncio.to_thread(eventually, (space.root / "calls.txt").exists)
            call.cancel()

    asyncio.run(interrupted())
    eventually(lambda: is_gone(calls(space)[0][2]))


def test_latency_is_the_calls_own_and_not_its_wait_for_a_worker(space, shared):
    script = "import time; time.sleep(0.1); print('{}')"
    plan = plan_of({"command": [sys.executable, "-S", "-c", script]}, space.root, cluster=shared.address)

    async def queued():
        async with open_agent(plan, None, Secrets()) as agent:
            started = asyncio.get_running_loop().time()
            replies = await asyncio.gather(*(outcome(agent, {"n": n}) for n in range(8)))
            return replies, asyncio.get_running_loop().time() - started

    replies, seconds = asyncio.run(queued())
    assert all(reply.text == "{}" and reply.seconds >= 0.1 for reply in replies)
    assert sum(reply.seconds for reply in replies) <= 2 * seconds  # the worker has two threads


def test_an_http_agent_gets_the_workers_key_and_the_run_never_sees_it(space, shared, service, monkeypatch):
    monkeypatch.setenv("WORKERS_KEY", "sk-of-the-coordinator")
    service.answers(json.dumps({"echo": WORKERS_KEY}))
    space.plan(agent={"http": {"url": service.url, "headers": {"Authorization": "Bearer ${WORKERS_KEY}"}}})
    ran = space.run("--cluster", shared.address, "--limit", 2)
    assert [call["headers"]["Authorization"] for call in service.received] == [f"Bearer {WORKERS_KEY}"] * 2
    assert [row["output"] for row in ran.results] == [{"echo": "[hidden]"}] * 2


def test_a_model_agent_needs_no_key_on_the_coordinator_which_does_the_retrying(shared):
    async def row(server, pauses):
        async def wait(seconds):
            pauses.append(round(seconds, -2))

        keys = at(server, "compatible", api_key_env="WORKERS_KEY", price={"input": 1, "output": 1})
        keys["headers"] = {"X-Gateway": "${WORKERS_KEY}"}
        plan = plan_of(keys, cluster=shared.address)
        async with (
            open_models(plan, ["agent"], Secrets()) as models,
            open_agent(plan, models["agent"], Secrets()) as agent,
        ):
            return await with_retries(agent.service, agent.request({"n": 1}), wait)

    with ModelServer(in_turn(error(429, "Slow down", {"retry-after": "200"}), "ok")) as server:
        reply = asyncio.run(row(server, pauses := []))
    assert (reply.text, reply.cost > 0, 200 in pauses) == ("ok", True, True)
    assert [seen.headers["authorization"] for seen in server.requests] == [f"Bearer {WORKERS_KEY}"] * 2
    assert server.requests[0].headers["x-gateway"] == WORKERS_KEY


def test_a_worker_is_told_nothing_of_the_evaluator(tmp_path):
    evaluator = {"model": "compatible/judge", "base_url": "http://127.0.0.1:1/v1?key=sk-of-the-judge"}
    spec = AgentSpec.of(plan_of({"command": ["cat"]}, tmp_path, evaluator=evaluator))
    assert b"judge" not in pickle.dumps(spec)


@pytest.mark.parametrize(
    "agent",
    [
        {"http": {"url": "http://127.0.0.1:1", "headers": {"Authorization": "Bearer sk-0123456789"}}},
        {"model": "compatible/m", "base_url": "http://127.0.0.1:1/v1?key=sk-0123456789"},
    ],
)
def test_a_secret_that_is_written_in_the_plan_is_refused_rather_than_sent(space, agent):
    ran = space.run("--cluster", "tcp://127.0.0.1:1", plan=space.plan(agent=agent))
    assert (ran.code, "none is sent to a cluster" in said(ran)) == (2, True)


def test_a_missing_extra_is_named(space, monkeypatch):
    monkeypatch.setattr(coordinator, "find_spec", lambda name: None)
    ran = space.run("--cluster", "tcp://127.0.0.1:1")
    assert (ran.code, "prompt-harness[cluster]" in said(ran)) == (2, True)


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:{}", "pigeon://127.0.0.1:{}", "127.0.0.1:{}x"])
def test_an_address_without_a_scheduler_is_bad_input(space, monkeypatch, address):
    monkeypatch.setattr(coordinator, "SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        ran = space.run("--cluster", address.format(unanswered.getsockname()[1]))
    assert (ran.code, "no Dask scheduler answers" in said(ran)) == (2, True)


def test_no_workers_and_a_worker_without_the_package_are_bad_input(space, own, monkeypatch):
    monkeypatch.setattr(coordinator, "SECONDS_TO_CONNECT", 1.5)
    ran = space.run("--cluster", own.address)
    assert (ran.code, "has no workers. Start some: dask worker" in said(ran)) == (2, True)
    own.add_workers(preload="import sys; sys.modules['harness'] = None")
    ran = space.run("--cluster", own.address)
    assert (ran.code, "Install prompt-harness[cluster]" in said(ran)) == (2, True)


@pytest.mark.parametrize(
    ("agent", "words"),
    [
        ({"python": "gone.py:answer"}, "gone.py cannot be read"),
        ({"command": ["./gone"]}, 'no program "./gone"'),
        ({"http": {"url": "${ONLY_HERE}"}}, "ONLY_HERE is not set"),
    ],
)
def test_what_a_worker_lacks_is_named_with_the_worker(space, shared, monkeypatch, agent, words):
    monkeypatch.setenv("ONLY_HERE", "http://127.0.0.1:1")
    ran = space.run("--cluster", shared.address, plan=space.plan(agent=agent))
    assert (ran.code, words in said(ran), "worker tcp://127.0.0.1:" in said(ran)) == (2, True, True)


def test_a_worker_without_the_plans_folder_says_so(tmp_path, shared):
    plan = plan_of({"command": ["cat"]}, tmp_path / "elsewhere", cluster=shared.address)
    with pytest.raises(BadInput, match=r"has no folder .*elsewhere"):
        asyncio.run(open_agent(plan, None, Secrets()).__aenter__())


@pytest.mark.parametrize(("lost", "words"), [("worker", "has no workers"), ("scheduler", "was lost")])
def test_a_run_that_loses_its_cluster_stops_and_resumes_on_another(
    space, own, shared, monkeypatch, lost, words
):
    monkeypatch.setattr(coordinator, "SECONDS_WITHOUT_WORKERS", 0.2)
    (worker,) = own.add_workers()
    victim = worker if lost == "worker" else own.scheduler
    space.write("agent.py", AGENT.replace("os.kill(os.getppid()", f"os.kill({victim.pid}"))
    space.write("victim.txt", str(worker.pid))
    stopped = space.run("--cluster", own.address)
    assert (stopped.code, words in said(stopped)) == (3, True)
    resumed = space.harness("resume", stopped.json["folder"], "--json", "--set", f"cluster={shared.address}")
    assert len(resumed.results) == resumed.json["usage"]["agent"]["calls"] == 40


def test_a_worker_closes_an_agent_whose_coordinator_has_gone(space, monkeypatch):
    monkeypatch.setattr(cluster_worker, "IDLE_SECONDS", 0.05)
    spec = AgentSpec.of(plan_of({"python": "agent.py:answer"}, space.root))
    message = pickle.dumps(Message(spec, InputRequest({}, '{"n": 1}')))

    async def abandoned(worker):
        await cluster_worker.handle(message, worker)
        await asyncio.to_thread(eventually, lambda: is_gone(calls(space)[0][2]))
        await asyncio.to_thread(eventually, lambda: not worker.prompt_harness_hosts)
        return pickle.loads(await cluster_worker.handle(message, worker))

    assert json.loads(asyncio.run(abandoned(SimpleNamespace())).text)["score"] == 1


def test_a_worker_with_another_version_is_unfit(tmp_path):
    spec = replace(AgentSpec.of(plan_of({"command": ["cat"]}, tmp_path)), version="0.0.1")
    unfit = pickle.loads(asyncio.run(cluster_worker.handle(pickle.dumps(Message(spec)), SimpleNamespace())))
    assert "Install 0.0.1 there" in unfit.faults[0].message
