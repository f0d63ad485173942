"""The one way to anything that costs time or money: stored replies, then budget, retries and journal."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from harness.core.calls import Failure, Outcomes, Purpose, Reply, Request, Service
from harness.core.errors import RunStopped
from harness.core.language import msg
from harness.core.secrets import Secrets
from harness.models.pacing import with_retries
from harness.store.journal import SUM_OF_STEPS, Entry, RowJournal
from harness.store.store import Store

_SECONDS_OF_AN_EMPTY_TURN = 0.0001
_MOST_TURNS = 12


async def until_idle() -> None:
    """Until the loop has nothing else to do, or for about as many turns as a request takes to leave."""
    for _ in range(_MOST_TURNS):
        started = time.perf_counter()
        await asyncio.sleep(0)
        if time.perf_counter() - started < _SECONDS_OF_AN_EMPTY_TURN:
            return


GRACE_SECONDS = 5.0
_DOUBT = 10


class Control:
    def __init__(self, budget: float | None, spent: float) -> None:
        self._budget = budget
        self.spent = spent
        self.reason: str | None = None
        self.has_begun = False
        """Until then no call is in flight, and a model's download may be blocking the loop."""
        self._stopping = asyncio.Event()
        self._grace_is_over = asyncio.Event()
        self._landed = asyncio.Event()
        self._in_flight, self._replies = Counter[str](), Counter[str]()
        self._dearest: dict[str, float] = {}

    def stop(self, reason: str, grace: float | None = GRACE_SECONDS) -> None:
        """No call starts after this. Those in flight are paid for, so they get `grace` seconds to land."""
        self.reason = self.reason or reason
        self._stopping.set()
        if grace is not None:
            asyncio.get_running_loop().call_later(grace, self._grace_is_over.set)

    @contextmanager
    def heeding(self, secrets: Secrets) -> Iterator[None]:
        """One row's RunStopped stops them all."""
        try:
            yield
        except RunStopped as stopped:
            if not self.reason:
                self.stop(secrets.hide(str(stopped)))

    async def oversee(self, work: Coroutine[Any, Any, None]) -> None:
        """Until the work ends, or the grace after a stop does."""
        working = asyncio.create_task(work)
        cut_short = asyncio.create_task(self._grace_is_over.wait())
        await asyncio.wait([working, cut_short], return_when=asyncio.FIRST_COMPLETED)
        cut_short.cancel()
        working.cancel()
        with self.heeding(Secrets()), suppress(asyncio.CancelledError):
            await working

    async def wait(self, seconds: float) -> None:
        """The pause before a try. Raises RunStopped rather than let one start."""
        if seconds > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), seconds)
        if self.reason:
            raise RunStopped(self.reason)

    def _check_budget(self) -> None:
        if self._budget is not None and self.spent >= self._budget:
            spending = msg(
                "the budget of ${budget:g} is spent (${spent:.4g} so far)", self._budget, self.spent
            )
            self.stop(msg("{problem}. Raise `budget` in the plan.", spending), grace=None)

    async def paying(
        self, service: Service, call: Callable[[], Awaitable[Reply | Failure]]
    ) -> Reply | Failure:
        """Under a budget, a call starts beside others only if there is room for what they all may cost."""
        while (
            self._budget is not None and self._in_flight.total() and not self._has_room(service, self._budget)
        ):
            self._landed.clear()
            await self._landed.wait()
        self._check_budget()
        self._in_flight[service.name] += 1
        try:
            if isinstance(outcome := await call(), Reply):
                self.spent += (cost := outcome.cost or 0)
                self._replies[service.name] += 1
                self._dearest[service.name] = max(self._dearest.get(service.name, 0), cost)
            return outcome
        finally:
            self._in_flight[service.name] -= 1
            self._landed.set()

    def _has_room(self, service: Service, budget: float) -> bool:
        """A service's first call goes alone. While few have landed, the next may well be dearer."""
        calls = self._in_flight + Counter([service.name])
        if not all(self._replies[name] for name in calls):
            return False
        may_cost = (n * self._dearest[name] * (1 + _DOUBT / self._replies[name]) for name, n in calls.items())
        return self.spent + sum(may_cost) <= budget


def request_hash(fingerprint: str, service: Service, request: Request) -> str:
    """A run replays by the first half alone, as `resume` may move a model. Another run needs all of it."""
    return fingerprint + service.addressee(request) if service.addressee else fingerprint


@dataclass
class RowCaller:
    store: Store
    control: Control
    secrets: Secrets
    journal: RowJournal
    earlier: Callable[[Purpose, str], Reply | None] | None = None
    """With `reuse`, takes another run's reply to a request with that hash."""
    ended_in_reuse: bool = False
    _started_over: set[Purpose] = field(default_factory=set)
    _steps: Counter[Purpose] = field(default_factory=Counter)

    async def __call__(self, purpose: Purpose, service: Service, request: Request) -> Reply | Failure:
        step, fingerprint = self._steps[purpose], request.fingerprint()
        for stored in self.journal.chain(purpose)[step : step + 1]:
            if self._stands(stored, fingerprint):
                self._steps[purpose] += 1
                return stored.outcome
        whole, reused = request_hash(fingerprint, service, request), None
        if self.earlier and service.addressee and purpose not in self._started_over:
            reused = self.earlier(purpose, whole)
        self.ended_in_reuse = reused is not None
        outcome = reused or await self._call(purpose, service, request)
        self.keep(purpose, outcome, whole, request.news())
        return outcome

    def stored(self, purpose: Purpose) -> Outcomes:
        return self.journal.outcomes(purpose)

    def start_over(self, purpose: Purpose) -> None:
        self._started_over.add(purpose)

    def _stands(self, stored: Entry, fingerprint: str) -> bool:
        outcome, purpose = stored.outcome, stored.purpose
        is_settled = isinstance(outcome, Reply) or (outcome.code == "NO_TOOLS" and purpose != "step")
        return (
            is_settled and stored.request_hash.startswith(fingerprint) and purpose not in self._started_over
        )

    async def _call(self, purpose: Purpose, service: Service, request: Request) -> Reply | Failure:
        return await self.control.paying(service, lambda: with_retries(service, request, self.control.wait))

    def keep_turn(self, outcome: Reply | Failure, news: list[tuple[str, str]]) -> None:
        """A turn that was replayed is not kept again, which would void its verdict."""
        step = self._steps["agent"]
        if [entry.outcome for entry in self.journal.chain("agent")[step : step + 1]] == [outcome]:
            self._steps["agent"] += 1
        else:
            self.keep("agent", outcome, SUM_OF_STEPS, news)

    def keep(
        self, purpose: Purpose, outcome: Reply | Failure, fingerprint: str, news: list[tuple[str, str]]
    ) -> None:
        step = self._steps[purpose]
        self._steps[purpose] += 1
        sent = self._without_secrets(news)
        entry = Entry(purpose, step, self.journal.attempts(purpose, step), fingerprint, sent, outcome)
        self.journal.add(self.store.append(self.journal.place, entry))

    def _without_secrets(self, news: list[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
        return tuple((role, self.secrets.hide(text)) for role, text in news)
