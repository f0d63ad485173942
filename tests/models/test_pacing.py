import asyncio
import random
import selectors
import time
from collections import Counter

import pytest

from benchmarks.pacing import BY_THE_MINUTE
from harness.core.calls import CallError, Reply, Service, Usage, within
from harness.core.errors import RunStopped
from harness.core.secrets import Secrets
from harness.models.pacing import Pacer, with_retries
from harness.run.caller import Control
from harness.run.connect import open_agent, open_models
from tests.models.calling import asking, at, plan_of


@pytest.fixture
def simulate(monkeypatch):
    """Runs a coroutine on a clock that jumps to the next timer instead of sleeping."""
    now = [1000.0]
    monkeypatch.setattr(random, "uniform", random.Random(0).uniform)

    class Skipping(selectors.DefaultSelector):
        def select(self, timeout=None):
            assert timeout is not None, "every task waits, and none for a timer"
            now[0] += timeout
            return super().select(0)

    def run(coroutine):
        with monkeypatch.context() as patch:
            patch.setattr(time, "monotonic", lambda: now[0])
            patch.setattr(time, "perf_counter", lambda: now[0])
            with asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(Skipping())) as runner:
                return runner.run(coroutine)

    return run


class Provider:
    """Takes so many calls in each second, or any number."""

    def __init__(self, a_second=None, *, latency=0.2, tokens=100, retry_after=None):
        self.a_second, self.latency, self.tokens, self.retry_after = a_second, latency, tokens, retry_after
        self.starts, self.widths, self.refused, self._in_flight, self._taken = [], [], 0, 0, Counter()

    async def send(self, request):
        return await within(self.latency + 0.1, self._answer(request))

    def is_full(self, now):
        return self._taken[int(now)] == self.a_second

    async def _answer(self, request):
        now = time.monotonic()
        if request.messages[0].text == "poison" or self.is_full(now):
            self.refused += 1
            raise CallError("RATE_LIMITED", "slow down", may_pass=True, retry_after=self.retry_after)
        self._taken[int(now)] += 1
        self._in_flight += 1
        self.starts.append(now)
        self.widths.append(self._in_flight)
        await asyncio.sleep(self.latency)
        self._in_flight -= 1
        return Reply(text="ok", usage=Usage(input_tokens=self.tokens - 10, output_tokens=10))

    @property
    def rate(self):
        return (len(self.starts) - 1) / (self.starts[-1] - self.starts[0])

    def service(self, **limits):
        return Service("model", self.send, 8, limiter=Pacer(**limits))


async def rows(service, texts, width=64, wait=asyncio.sleep):
    waiting, outcomes = iter(texts), []

    async def take():
        for text in waiting:
            outcomes.append(await with_retries(service, asking(text), wait))

    await asyncio.gather(*(take() for _ in range(width)))
    return outcomes


def test_rpm_spaces_the_calls_so_that_none_is_refused(simulate):
    provider = Provider(20)
    simulate(rows(provider.service(rpm=1200), ["row"] * 400))
    assert (len(provider.starts), provider.refused) == (400, 0)
    assert 19 <= provider.rate <= 20


@pytest.mark.parametrize(
    "text", ["far fewer bytes than tokens", "far more bytes than tokens " * 1000], ids=len
)
def test_tpm_holds_by_the_reported_tokens_however_wrong_the_estimate(simulate, text):
    provider = Provider(tokens=1000)
    simulate(rows(provider.service(tpm=600_000), [text] * 600, width=8))
    assert 9.3 <= provider.rate <= 10


def test_tpm_holds_before_any_reply_has_come(simulate):
    provider = Provider(latency=100)
    simulate(rows(provider.service(tpm=60_000), ["word" * 1000] * 20))
    assert 0.6 <= provider.rate <= 1


def test_waiting_for_a_turn_is_in_neither_deadline_nor_latency(simulate):
    replies = simulate(rows(Provider().service(rpm=1), ["row"] * 3))
    assert [reply.seconds for reply in replies] == [0.2] * 3


def test_without_a_limit_nothing_waits(simulate):
    pauses, provider = [], Provider()

    async def wait(seconds):
        pauses.append(seconds)

    simulate(rows(provider.service(), ["row"] * 128, wait=wait))
    assert (pauses, max(provider.widths)) == ([0] * 128, 64)


@pytest.mark.parametrize("retry_after", [None, 0.1])
@pytest.mark.parametrize(("a_second", "latency"), [(5, 0.01), (20, 0.2), (100, 0.2), (10, 3)])
def test_an_unstated_limit_is_found_and_held_and_no_row_is_lost(simulate, a_second, latency, retry_after):
    provider, count = Provider(a_second, latency=latency, retry_after=retry_after), a_second * 100
    simulate(rows(provider.service(), ["row"] * count))
    assert len(provider.starts) == count
    assert provider.rate >= 0.9 * a_second


def test_a_limit_is_held_where_each_refusal_asks_for_a_whole_seconds_wait(simulate):
    class Sliding(Provider):
        def is_full(self, now):
            return len(self.starts) >= self.a_second and now - self.starts[-self.a_second] < 1

    provider = Sliding(30, retry_after=1)
    simulate(rows(provider.service(), ["row"] * 3000))
    assert len(provider.starts) == 3000
    assert provider.rate >= 0.9 * 30


def test_backing_off_spares_the_server_most_refusals(simulate):
    paced, unpaced = Provider(10), Provider(10)
    simulate(rows(paced.service(), ["row"] * 1000))
    simulate(rows(Service("model", unpaced.send, 8), ["row"] * 1000))
    assert paced.refused < unpaced.refused / 3


def test_the_calls_in_flight_recover_once_the_limit_is_lifted(simulate):
    provider = Provider(5)
    service = provider.service()

    async def throttled_then_free():
        await rows(service, ["row"] * 200)
        provider.a_second, provider.widths = None, []
        await rows(service, ["row"] * 1000)

    simulate(throttled_then_free())
    assert (max(provider.widths[:64]) < 32, max(provider.widths)) == (True, 64)


def test_one_row_that_is_always_refused_does_not_slow_the_others(simulate):
    provider = Provider()
    with pytest.raises(RunStopped):
        simulate(rows(provider.service(), ["poison"] + ["row"] * 3000, width=16))
    assert (len(provider.starts), max(provider.widths[-100:])) == (3000, 15)


@pytest.mark.parametrize(("width", "latency"), [(1, 0.2), (8, 0.01), (8, 0.2), (8, 2), (64, 0.2), (64, 5)])
@pytest.mark.parametrize("limit", BY_THE_MINUTE)
def test_a_limit_by_the_minute_loses_no_row_and_little_time(simulate, limit, width, latency):
    provider, window = Provider(latency=latency), BY_THE_MINUTE[limit]()
    provider.is_full = lambda now: not window.admits(now)
    simulate(rows(provider.service(), ["row"] * 150, width))
    assert len(provider.starts) == 150
    assert provider.starts[-1] - provider.starts[0] <= 1.3 * 120


@pytest.mark.parametrize("retry_after", [None, 20])
def test_a_run_stops_only_when_no_call_has_got_through_for_five_minutes(simulate, retry_after):
    provider = Provider(retry_after=retry_after)
    provider.is_full = lambda now: not (1280 < now < 1310 and len(provider.starts) < 3)

    async def until_stopped():
        with pytest.raises(RunStopped, match=r"5 minutes.*slow down"):
            await rows(provider.service(), ["row"] * 20, width=4)
        return time.monotonic()

    assert 300 <= simulate(until_stopped()) - provider.starts[-1] <= 330
    assert len(provider.starts) == 3


def test_a_stopping_run_wakes_the_rows_that_wait_and_starts_no_call(simulate):
    provider = Provider()

    async def stopped():
        control, service, started = Control(None, 0), provider.service(rpm=1), time.monotonic()
        asyncio.get_running_loop().call_later(5, control.stop, "interrupted")
        calls = (with_retries(service, asking(), control.wait) for _ in range(9))
        return await asyncio.gather(*calls, return_exceptions=True), time.monotonic() - started

    outcomes, seconds = simulate(stopped())
    assert [type(outcome) for outcome in outcomes] == [Reply] + [RunStopped] * 8
    assert (len(provider.starts), round(seconds)) == (1, 5)


def test_cancelled_rows_give_their_places_back(simulate):
    provider = Provider(1, latency=5)
    service = provider.service()

    async def cancelled_then_again():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(rows(service, ["row"] * 100), 30)
        provider.a_second = None
        return await rows(service, ["row"] * 5)

    assert [reply.text for reply in simulate(cancelled_then_again())] == ["ok"] * 5


def turns_apart(simulate, *services):
    """The seconds from the first service's turn to the last one's."""

    async def turns():
        started = time.monotonic()
        for service in services:
            await service.limiter.admit(asking(), asyncio.sleep)
        return round(time.monotonic() - started)

    return simulate(turns())


@pytest.mark.parametrize(
    ("evaluator", "seconds"),
    [({}, 10), ({"rpm": 600}, 10), ({"rpm": 3}, 21), ({"model": "compatible/other"}, 0), (None, 0)],
)
def test_roles_on_one_model_and_endpoint_share_its_lowest_limit(simulate, serve, evaluator, seconds):
    async def opened(plan):
        async with open_models(plan, ["agent", "evaluator"], Secrets()) as services:
            return services.values()

    server = serve("ok")
    judge = at(serve("ok"), "compatible") if evaluator is None else at(server, "compatible", **evaluator)
    services = asyncio.run(opened(plan_of(at(server, "compatible", rpm=6), evaluator=judge)))
    assert turns_apart(simulate, *services) == seconds


def test_an_http_agent_is_paced_too(simulate):
    async def opened():
        async with open_agent(plan_of({"http": "http://127.0.0.1:1", "rpm": 6}), None, Secrets()) as agent:
            return agent.service

    service = asyncio.run(opened())
    assert turns_apart(simulate, service, service) == 10
