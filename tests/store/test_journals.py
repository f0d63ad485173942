"""What is paid for: within a budget, and by commands that make no run."""

import errno
import json

import pytest

from tests.support.model_server import INPUT_TOKENS, ModelServer, error
from tests.support.workspace import model

A_CENT_A_CALL = {"input": 0.01 * 1e6 / INPUT_TOKENS, "output": 0}


@pytest.mark.parametrize(("budget", "calls"), [(0.035, 4), (0.195, 20), (0.595, 60)])
def test_a_budget_is_passed_by_one_call_at_most(space, budget, calls):
    space.cases([{"n": n} for n in range(60)])
    with ModelServer(lambda _: "{}") as server:
        space.plan(agent=model(server, "agent", price=A_CENT_A_CALL), budget=budget, concurrency=32)
        ran = space.run()
    assert len(server.requests) == ran.json["rows"]["passed"] == calls
    assert ran.code == (0 if calls == 60 else 3)


def unlabelled(space, server):
    space.cases([{"n": 0, "ground_truth": {"x": "a"}}, *({"n": n} for n in range(1, 6))])
    space.plan("accuracy(x)", agent=model(server, "agent"), assistant=model(server, "helper"), concurrency=1)


def test_suggest_pays_only_for_what_it_has_not_got(space):
    def respond(seen):
        is_refused = len(server.requests) == 3
        return error(401, "Bad key.") if is_refused else json.dumps({"reason": "So.", "labels": {"x": "a"}})

    with ModelServer(respond) as server:
        unlabelled(space, server)
        tries = [space.harness("dataset", "suggest", "plan.md", "--json").json for _ in range(3)]
        assert ([each["suggested"] for each in tries], len(server.requests)) == ([2, 5, 5], 6)
        space.harness("dataset", "suggest", "plan.md", "--set", "assistant.model=compatible/another")
    assert len(server.requests) == 11


def test_generate_pays_only_for_what_it_has_not_got(space):
    def respond(seen):
        case = {"input": {"n": 100 * len(server.requests)}, "ground_truth": {"x": "a"}}
        return error(401, "Bad key.") if len(server.requests) == 3 else json.dumps({"cases": [case]})

    with ModelServer(respond) as server:
        unlabelled(space, server)
        tries = [
            space.harness("dataset", "generate", "plan.md", "--count", 3, "--json").json for _ in range(2)
        ]
    assert ([each["added"] for each in tries], len(server.requests)) == ([2, 3], 4)


def test_a_full_disk_gets_a_message(space, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    with ModelServer(None) as server:
        unlabelled(space, server)
        monkeypatch.setattr("tempfile.TemporaryFile", full)
        ran = space.harness("dataset", "suggest", "plan.md")
    assert ran.code == 3 and "No space left" in ran.err
