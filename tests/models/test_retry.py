import asyncio
import random
import time

import pytest

from harness.core.calls import CallError, Reply, Service
from harness.core.errors import RunStopped
from harness.core.secrets import Secrets
from harness.models.errors import retry_after
from harness.models.pacing import with_retries
from harness.run.connect import open_models
from tests.models.calling import asking, at, in_turn, no_wait, opened, plan_of
from tests.support.model_server import Drop, error

THROTTLED = CallError("RATE_LIMITED", "slow down", may_pass=True)
DOWN = CallError("UNREACHABLE", "no connection", may_pass=True)
OK = Reply(text="ok")


def service_of(*outcomes, retries=8):
    next_outcome = in_turn(*outcomes)

    async def send(request):
        if isinstance(outcome := next_outcome(request), Exception):
            raise outcome
        return outcome

    return Service("agent", send, retries)


def run(service, on_wait=lambda seconds: None):
    async def wait(seconds):
        on_wait(seconds)

    return asyncio.run(with_retries(service, asking(), wait))


def test_pauses_grow_from_a_quarter_second_to_four_with_jitter():
    pauses = []
    run(service_of(DOWN), pauses.append)
    first, *later = pauses
    assert (first, len(set(later))) == (0, 8)
    assert 0.25 <= later[0] <= 0.5
    assert all(2 <= pause <= 4 for pause in later[3:])


def test_a_stopping_run_makes_no_further_try():
    def stop(seconds):
        raise RunStopped("budget")

    service = service_of(OK)
    with pytest.raises(RunStopped):
        run(service, stop)
    assert service.pace.replies == 0


def test_throttling_uses_up_no_retries():
    assert run(service_of(*[THROTTLED] * 50, OK, retries=0)) == OK


def test_a_wait_that_grows_during_a_sleep_is_kept_too():
    service, pauses = service_of(OK), []

    def on_wait(seconds):
        pauses.append(seconds)
        if len(pauses) == 1:
            service.pace.wait_until = time.monotonic() + 200

    run(service, on_wait)
    assert pauses == [0, pytest.approx(200, abs=30)]


def test_twenty_unreachable_tries_running_stop_the_run_and_a_reply_resets_the_count():
    service = service_of(*[DOWN] * 19, OK, DOWN, retries=0)
    assert [run(service) for _ in range(39)].count(OK) == 1
    with pytest.raises(RunStopped, match="20 tries running: no connection"):
        run(service)


def test_one_moment_without_a_network_does_not_stop_many_rows_in_flight():
    service = service_of(*[DOWN] * 64, OK)

    async def rows():
        return await asyncio.gather(*(with_retries(service, asking(), no_wait) for _ in range(64)))

    assert asyncio.run(rows()) == [OK] * 64


def test_retry_after_holds_every_role_of_the_endpoint_and_no_other(serve, provider):
    server, other = serve(error(429, "Slow down", {"retry-after": "200"}), "ok"), serve("ok")

    async def pauses_with(evaluator):
        pauses = []

        async def wait(seconds):
            pauses.append(round(seconds, -2))

        plan = plan_of(at(server, provider), evaluator=evaluator)
        async with open_models(plan, ["agent", "evaluator"], Secrets()) as services:
            for service in services.values():
                assert (await with_retries(service, asking(), wait)).text == "ok"
        return [pause for pause in pauses if pause]

    assert asyncio.run(pauses_with(at(server, provider, model=f"{provider}/judge"))) == [200, 200]
    server.respond = in_turn(error(429, "Slow down", {"retry-after": "200"}), "ok")
    assert asyncio.run(pauses_with(at(other, provider))) == [200]


def test_latency_is_the_successful_trys_own(serve, provider, monkeypatch):
    skipped, clock = [0], time.perf_counter
    monkeypatch.setattr(time, "perf_counter", lambda: clock() + skipped[0])

    def respond(seen):
        if skipped[0]:
            return "ok"
        skipped[0] = 1000
        return error(500)

    async def row():
        async with opened(at(serve(respond), provider)) as service:
            return await with_retries(service, asking(), no_wait)

    assert asyncio.run(row()).seconds < 1000


def test_rows_keep_their_own_replies_when_a_fifth_of_the_calls_fail(serve, provider, stream):
    def respond(seen):
        tries[seen.user] = tries.get(seen.user, 0) + 1
        chance = random.Random(f"{seen.user}/{tries[seen.user]}")
        return chance.choice([error(429), error(500), Drop()]) if chance.random() < 0.2 else seen.user

    async def rows():
        async with opened(at(serve(respond), provider, stream=stream)) as service:
            return await asyncio.gather(*(with_retries(service, asking(text), no_wait) for text in texts))

    tries, texts = {}, [f"row {number}" for number in range(60)]
    assert [reply.text for reply in asyncio.run(rows())] == texts
    assert max(tries.values()) > 1


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "1.5"}, 1.5),
        ({"retry-after-ms": "250", "retry-after": "1"}, 0.25),
        ({"retry-after": "Fri, 01 Jan 2021 00:00:30 GMT", "date": "Fri, 01 Jan 2021 00:00:00 GMT"}, 30),
        ({"retry-after": "Fri, 01 Jan 2021 00:00:30 GMT"}, 0),
        *(({"retry-after": nonsense}, None) for nonsense in ("soon", "-1", "nan", "")),
    ],
)
def test_retry_after_is_read_in_each_form(headers, seconds):
    assert retry_after(headers) == seconds
