import json
import re
import signal
import sys
from collections import Counter
from itertools import count

import pytest

from harness.models.providers.anthropic import AnthropicBatches
from harness.models.providers.openai import OpenAiBatches
from tests.support.batch_server import BatchServer, Expire
from tests.support.model_server import Drop, Raw, error
from tests.support.workspace import CLARITY, KEY, agent_and_judge, model, row_of

DIRECT = f"---\nmode: direct\n---\n{CLARITY}"
STABLE = ("id", "repeat", "status", "score", "errors", "text", "checks", "verdict", "reading")
PRICE = {"input": 1000, "output": 1000}
on_both = pytest.mark.parametrize("provider", ["openai", "anthropic"])
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


@pytest.fixture(autouse=True)
def _no_waiting(monkeypatch):
    monkeypatch.setattr("harness.models.batch.FIRST_PAUSE", 0)
    monkeypatch.setattr("harness.run.batch.SECONDS_TO_APPEAR", 0)


def answer(case):
    return json.dumps(
        {"n": case["n"], "even": case["n"] % 3 == 0, "said": "露营\u2028清单"}, ensure_ascii=False
    )


def verdict(seen):
    n = row_of(seen)["input"]["n"]
    return "Hard to say." if n % 7 == 3 and len(seen.messages) == 1 else json.dumps({"clarity": n % 5 + 1})


healthy = agent_and_judge(answer, verdict)


def number(seen):
    return json.loads(seen.user)["n"] if seen.model == "agent" else row_of(seen)["input"]["n"]


def set_up(space, server, provider, rows=6, *, is_judged=False, connection=None, **keys):
    space.cases([{"sample_id": n, "n": n, "ground_truth": {"even": n % 2 == 0}} for n in range(rows)])
    agent, judge = (
        model(server, name, provider, price=PRICE, **connection or {}) for name in ("agent", "judge")
    )
    judging = {"evaluator": judge, "prompt": DIRECT} if is_judged else {}
    space.plan("precision(even)", *["judge(clarity)"] * is_judged, **{"agent": agent} | judging | keys)


def run(space, *arguments):
    return space.run("--batch", "--out", "run", *arguments)


def resume(space, *arguments):
    return space.harness("resume", "run", "--json", *arguments)


def stable(ran):
    return [{key: row[key] for key in STABLE} for row in ran.results]


def sizes(server):
    return [len(batch.requests) for batch in server.batches]


def assert_each_row_was_paid_for_once(ran, server, rows=6):
    assert (ran.code, ran.json["usage"]["agent"]["calls"]) == (0, rows), ran.err
    assert [json.loads(row["text"])["n"] for row in ran.results] == list(range(rows))
    assert sorted(number(seen) for seen in server.batched if seen.model == "agent") == list(range(rows))


def is_create(method, path):
    return method == "POST" and path.endswith("/batches")


def never_polled(server):
    """The next run stops with its batch still open."""
    server.intercept = lambda method, path: error(503, "Away.") if "batch_" in path else None


def restored(server):
    server.intercept, server.after_create = lambda method, path: None, lambda batch: None


def strangers_batch(server, provider, rows=6):
    turns = {"input" if provider == "openai" else "messages": [{"role": "user", "content": '{"n": 99}'}]}
    return server.add(provider, {f"theirs-{n}": {"model": "other", **turns} for n in range(rows)})


@on_both
def test_a_batch_run_gives_the_plain_runs_numbers_at_half_the_price(space, provider):
    with BatchServer(healthy) as server:
        set_up(space, server, provider, 20, is_judged=True, repeats=2)
        plain = space.run()
        plain_calls = len(server.requests)
        batched = run(space)
    assert batched.code == plain.code == 0
    assert stable(batched) == stable(plain)
    assert batched.json["metrics"] == plain.json["metrics"]
    assert (sizes(server), len(server.requests)) == ([40, 40, 6], plain_calls)
    assert Counter(json.dumps(s.body) for s in server.batched) == Counter(
        json.dumps(s.body) for s in server.requests
    )
    for role in ("agent", "evaluator"):
        usage = plain.json["usage"][role]
        assert batched.json["usage"][role] == usage | {"cost": pytest.approx(usage["cost"] / 2)}
    assert "batch of 40 (batch_0)" in batched.err and "harness resume run" in batched.err
    assert server.keys == {f"Bearer {KEY}"}


@on_both
def test_the_test_server_speaks_as_the_sdks_own_types_do(space, provider):
    from anthropic.types.messages import MessageBatch
    from openai.types import Batch

    with BatchServer(healthy) as server:
        set_up(space, server, provider)
        run(space)
    shape = Batch if provider == "openai" else MessageBatch
    assert shape.model_validate(server.look_at(server.batches[0])).id == "batch_0"


def test_latency_is_null_and_the_estimate_is_halved(space):
    with BatchServer(healthy) as server:
        set_up(space, server, "openai")
        space.plan("mean(latency)", agent=model(server, "agent", "openai", price=PRICE, stream=True))
        full, half = (
            space.harness("check", "plan.md", "--json", "--set", f"batch={b}") for b in (False, True)
        )
        ran = run(space)
    assert half.json["estimate"]["agent"]["cost"] == full.json["estimate"]["agent"]["cost"] / 2
    assert ran.value("mean(latency)") is None and "a batch has no latency" in ran.err


def test_another_kind_of_agent_is_called_as_usual_and_a_failed_call_only_once(space):
    def respond(seen):
        return error(400, "No.") if (seen.model, number(seen)) == ("agent", 1) else healthy(seen)

    with BatchServer(respond) as server:
        set_up(space, server, "anthropic", is_judged=True, agent=model(server, "agent"))
        ran = run(space)
    assert sorted(map(number, server.requests)) == list(range(6))
    assert (sizes(server), ran.json["rows"]["agent_error"], ran.json["rows"]["passed"]) == ([5, 1], 1, 2)


def test_a_template_that_differs_each_time_is_still_sent_once(space):
    with BatchServer(lambda seen: '{"even": true, "clarity": 3}') as server:
        agent = model(server, "agent", "openai", user="{{ n }} {{ range(9999) | random }}")
        set_up(space, server, "openai", is_judged=True, agent=agent)
        assert (run(space).code, sizes(server)) == (0, [6, 6])


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        (lambda server: {"agent": model(server, "agent")}, "nothing to batch"),
        (lambda server: {"is_judged": True, "prompt": CLARITY}, "Put `mode: direct`"),
    ],
)
def test_a_plan_that_cannot_be_batched_is_refused_before_any_call(space, keys, advice):
    with BatchServer(healthy) as server:
        set_up(space, server, "openai", batch=True, **keys(server))
        for ran in (space.harness("check", "plan.md", "--json"), space.run()):
            assert ran.code == 2 and advice in ran.out
    assert not server.requests and not server.keys


def test_a_plan_without_a_model_has_nothing_to_batch(space):
    ran = space.recorded([{"a": 1}], [{"a": 1}], "accuracy(a)", batch=True)
    assert ran.code == 2 and "nothing to batch" in ran.err


@on_both
def test_failed_and_expired_items_are_sent_again_within_retries(space, provider):
    tries = Counter()

    def respond(seen):
        tries[n := number(seen)] += 1
        faults = {
            0: [Expire()],
            1: [error(500, "Oops."), Expire()],
            2: [Expire()] * 3,
            3: [error(400, "No.")],
        }
        return (faults.get(n, [])[tries[n] - 1 :] or [healthy(seen)])[0]

    with BatchServer(respond) as server:
        set_up(space, server, provider, connection={"retries": 2})
        ran = run(space)
        assert (ran.code, sizes(server)) == (3, [6, 3, 2])
        assert [row["id"] for row in ran.results if row["status"] == "agent_error"] == ["2", "3"]
        assert "tried 3 times" in ran.file("report.md")
        assert (resume(space).code, sizes(server)) == (0, [6, 3, 2, 2])


@on_both
def test_unreadable_verdicts_and_a_refused_schema_go_as_in_a_plain_run(space, provider):
    def respond(seen):
        if seen.schema:
            return error(400, "json_schema is not supported.")
        return "Hard to say." if (seen.model, number(seen)) == ("judge", 1) else healthy(seen)

    with BatchServer(respond) as server:
        set_up(space, server, provider, is_judged=True)
        plain, batched = space.run(), run(space)
        assert stable(batched) == stable(plain) and batched.json["rows"]["evaluator_error"] == 1
        usage = [ran.json["usage"]["evaluator"] | {"cost": 0} for ran in (plain, batched)]
        assert usage[0] == usage[1] and not server.batched[-1].schema
        server.respond = healthy
        assert resume(space).code == 0


@on_both
def test_a_fault_that_will_not_pass_stops_the_run_and_keeps_what_was_answered(space, provider):
    def respond(seen):
        return error(402, f"No credit on {KEY}.") if number(seen) >= 4 else healthy(seen)

    with BatchServer(respond) as server:
        set_up(space, server, provider)
        ran = run(space)
        assert ran.code == 3 and "balance or spending limit" in ran.out and KEY not in ran.out + ran.err
        server.respond = healthy
        assert (resume(space).code, sizes(server)) == (0, [6, 2])


@on_both
@pytest.mark.parametrize(
    ("refusal", "advice"),
    [
        (error(401, f"Bad key {KEY}."), "refused the API key"),
        (error(404, "Not found."), "no batch API"),
        (error(429, "Slow down."), "Slow down."),
    ],
)
def test_a_refused_submit_stops_the_run_with_its_cause(space, provider, refusal, advice):
    with BatchServer(healthy) as server:
        set_up(space, server, provider)
        server.on_offer = lambda requests: refusal
        ran = run(space)
        assert ran.code == 3 and advice in ran.out and KEY not in ran.out + ran.err
        server.on_offer = lambda requests: None
        assert_each_row_was_paid_for_once(resume(space), server)


@on_both
def test_a_cancelled_batch_stops_the_run(space, provider):
    with BatchServer(healthy) as server:
        set_up(space, server, provider)
        server.after_create = lambda batch: setattr(batch, "is_cancelled", True)
        ran = run(space)
        assert (ran.code, sizes(server)) == (3, [6]) and "was cancelled" in ran.out
        restored(server)
        assert_each_row_was_paid_for_once(resume(space), server)


@pytest.mark.parametrize(("provider", "api"), [("openai", OpenAiBatches), ("anthropic", AnthropicBatches)])
def test_requests_are_split_by_the_limits_on_count_and_size(space, monkeypatch, provider, api):
    with BatchServer(healthy) as server:
        set_up(space, server, provider)
        monkeypatch.setattr(api, "most_requests", 4)
        assert_each_row_was_paid_for_once(run(space), server)
        monkeypatch.setattr(api, "most_bytes", 3000)
        assert space.run("--batch", "--set", f"agent.prompt={space.write('long.md', 'x' * 1000)}").code == 0
    assert sizes(server) == [4, 2, 2, 2, 2]


@on_both
def test_a_batch_refused_as_too_large_is_split_and_one_huge_row_fails_alone(space, provider):
    with BatchServer(healthy) as server:
        set_up(space, server, provider)
        space.cases(
            [{"n": n, "pad": "x" * 9000 * (n == 7), "ground_truth": {"even": True}} for n in range(20)]
        )
        server.on_offer = lambda requests: error(413, "Too big.") if len(str(requests)) > 2000 else None
        ran = run(space)
    assert [row["errors"] for row in ran.results if row["status"] == "agent_error"] == [["CONTEXT_OVERFLOW"]]
    assert sorted(map(number, server.batched)) == [n for n in range(20) if n != 7]
    assert len(server.batches) < 10


def test_openais_limit_on_waiting_tokens_is_met_with_smaller_batches_one_at_a_time(space):
    def limit(batch):
        if sum(len(b.requests) for b in server.batches if not (b.has_ended or b.refusal)) > 3:
            batch.refusal = {"code": "token_limit_exceeded", "message": "Enqueued token limit reached."}

    with BatchServer(healthy) as server:
        set_up(space, server, "openai", 10)
        server.after_create = limit
        assert_each_row_was_paid_for_once(run(space), server, 10)
    assert sizes(server) == [10, 5, 2, 2, 2, 2, 2]


@pytest.mark.parametrize("code", ["token_limit_exceeded", "invalid_request"])
def test_a_batch_that_openai_will_never_take_stops_the_run(space, code):
    with BatchServer(healthy) as server:
        set_up(space, server, "openai")
        server.after_create = lambda batch: setattr(batch, "refusal", {"code": code, "message": "Not this."})
        ran = run(space)
    assert ran.code == 3 and "Not this." in ran.out and len(server.batches) <= 3


@on_both
def test_no_batch_is_sent_that_is_forecast_to_pass_the_budget(space, provider):
    with BatchServer(healthy) as server:
        set_up(space, server, provider, is_judged=True, budget=0.7)
        ran = run(space)
        assert (ran.code, sizes(server)) == (3, [6]) and "past the budget of $0.7" in ran.out
        assert (resume(space, "--set", "budget=5").code, sizes(server)) == (0, [6, 6, 1])


def test_batches_that_still_wait_count_against_the_budget(space, monkeypatch):
    monkeypatch.setattr(OpenAiBatches, "most_requests", 2)
    with BatchServer(healthy) as server:
        set_up(space, server, "openai", 20, budget=0.5)
        ran = run(space)
    assert ran.code == 3 and 0.3 < ran.json["usage"]["agent"]["cost"] <= 0.5


@on_both
@pytest.mark.parametrize("loss", [Drop(), error(504, "Gateway timeout."), Raw(200, "<html>")])
def test_a_batch_whose_receipt_is_lost_is_found_among_strangers(space, provider, loss):
    def lose(batch):
        for rows in (6, 6, 2):
            strangers_batch(server, provider, rows)
        return loss

    with BatchServer(lambda seen: "{}" if seen.model == "other" else healthy(seen)) as server:
        set_up(space, server, provider)
        strangers_batch(server, provider)
        server.after_create = lose
        assert_each_row_was_paid_for_once(run(space), server)
    assert len(server.batches) == 5


@on_both
def test_a_batch_that_never_arrived_is_sent_though_a_strangers_looks_like_it(space, provider):
    def drop_the_first(requests):
        return None if server.batches else strangers_batch(server, provider) and Drop()

    with BatchServer(lambda seen: "{}" if seen.model == "other" else healthy(seen)) as server:
        set_up(space, server, provider)
        server.on_offer = drop_the_first
        assert_each_row_was_paid_for_once(run(space), server)


def test_a_batch_that_is_listed_late_is_not_sent_again(space, monkeypatch):
    monkeypatch.setattr("harness.run.batch.SECONDS_TO_APPEAR", 60)
    looks = count()
    with BatchServer(healthy) as server:
        set_up(space, server, "anthropic")
        server.after_create = lambda batch: Drop()
        server.intercept = lambda method, _: (
            Raw(200, {"data": []}) if method == "GET" and next(looks) < 4 else None
        )
        assert_each_row_was_paid_for_once(run(space), server)


@on_both
def test_where_it_cannot_be_told_whether_a_batch_arrived_only_the_user_can_send_it_again(space, provider):
    def lose(batch):
        server.intercept = lambda method, path: error(403, "No listing.") if method == "GET" else None
        return Drop()

    with BatchServer(healthy) as server:
        set_up(space, server, provider)
        server.after_create = lose
        for ran in (run(space), resume(space)):
            assert (ran.code, sizes(server)) == (3, [6]) and "it is not known whether" in ran.out
        restored(server)
        assert resume(space, "--set", "abandon_batch=other").code == 2
        assert resume(space, "--set", re.search(r"abandon_batch=\w+", ran.out)[0]).code == 0
    assert sizes(server) == [6, 6]


@on_both
def test_a_batch_that_the_provider_no_longer_knows_is_not_sent_again_unasked(space, provider):
    with BatchServer(healthy) as server:
        set_up(space, server, provider)
        server.intercept = lambda method, path: error(404, "Unknown.") if "batch_0" in path else None
        for ran in (run(space), resume(space)):
            assert (ran.code, sizes(server)) == (3, [6]) and "--set abandon_batch=batch_0" in ran.out
        assert resume(space, "--set", "abandon_batch=batch_0").code == 0


def test_the_model_cannot_change_under_a_batch_that_waits(space):
    with BatchServer(healthy) as server:
        set_up(space, server, "openai")
        never_polled(server)
        assert run(space).code == 3
        restored(server)
        changed = resume(space, "--set", "agent.model=openai/other")
        assert changed.code == 2 and "mix two versions" in changed.err
        assert_each_row_was_paid_for_once(resume(space), server)


@on_both
def test_results_that_come_in_part_or_twice_are_journalled_once(space, provider):
    with BatchServer(healthy) as server:
        set_up(space, server, provider)
        server.on_results = lambda text: text[: len(text) // 2]
        stopped = run(space)
        assert stopped.code == 3 and 0 < stopped.json["usage"]["agent"]["calls"] < 6
        server.on_results = lambda text: text * 2
        assert_each_row_was_paid_for_once(resume(space), server)


@posix_only
@on_both
@pytest.mark.parametrize("moment", ["before it arrives", "before its id is stored", "as it is collected"])
def test_kill_9_never_has_a_batch_sent_twice(space, provider, moment):
    def kill(*_):
        process.kill()
        process.wait()
        return Drop()

    with BatchServer(healthy) as server:
        set_up(space, server, provider)
        if moment == "before it arrives":
            server.intercept = lambda method, path: is_create(method, path) and kill()
        elif moment == "before its id is stored":
            server.after_create = kill
        else:
            server.intercept = lambda method, path: path.endswith(("/content", "/results")) and kill()
        with space.start("run", "plan.md", "--batch", "--out", "run") as process:
            process.communicate()
        assert process.returncode == -signal.SIGKILL
        restored(server)
        assert_each_row_was_paid_for_once(resume(space), server)
    assert sizes(server) == [6]


@posix_only
def test_the_user_may_leave_with_ctrl_c_as_told_and_resume(space):
    with BatchServer(healthy) as server:
        set_up(space, server, "openai")
        server.is_holding = True
        with space.start("run", "plan.md", "--batch", "--out", "run") as process:
            assert any("You may leave" in line for line in process.stderr)
            process.send_signal(signal.SIGINT)
            assert "harness resume run" in process.communicate()[0]
        assert process.returncode == 3
        server.is_holding = False
        assert_each_row_was_paid_for_once(resume(space), server)
    assert sizes(server) == [6]
