"""Works through a run's unmeasured rows. It only fills the store."""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack, suppress
from contextvars import copy_context
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any, Protocol

from harness.agents.agent import Agent
from harness.core.calls import Parked, Reply
from harness.core.case import Case
from harness.core.errors import RunStopped
from harness.core.result import Result, Status
from harness.core.secrets import Secrets
from harness.evaluator.loop import AskAgent, Evaluator, Row
from harness.plan.plan import Plan, Role
from harness.run.caller import GRACE_SECONDS, Control, RowCaller, until_idle
from harness.run.connect import open_agent, open_models
from harness.run.conversation import Conversation
from harness.scoring.recorded import recorded_outcome
from harness.scoring.scorer import Scorer
from harness.store.database import journalling
from harness.store.journal import Place, RowJournal
from harness.store.results import result_of, shapes_by_cases
from harness.store.runs import UNENDED
from harness.store.store import RunFacts, Store, StoredCase
from harness.store.usage import spent
from harness.verdicts.asking import has_no_try_left

OnRow = Callable[[Status, float], None]
"""Is told each row's status, and the USD spent so far."""
MakeCaller = Callable[[RowJournal], RowCaller]


class LiveReports(Protocol):
    """Works on the finished rows while others wait for replies."""

    async def work(self) -> None:
        """Until it is cancelled."""

    def take(self, index: int, result: Result) -> None:
        """Rows come once each, in any order. `index` counts them from 0, a case's repeats together."""


@dataclass(frozen=True)
class Job:
    plan: Plan
    store: Store
    may_call_agent: bool
    on_row: OnRow = field(default=lambda status, spent: None)
    tell: Callable[[str], None] = field(default=lambda news: None)
    """Is told what a batch run waits for."""
    reports: LiveReports | None = None
    spent_elsewhere: float = 0
    """USD, of the same budget."""

    @property
    def roles(self) -> list[Role]:
        return called_roles(self.plan, with_agent=self.may_call_agent)


def called_roles(plan: Plan, *, with_agent: bool) -> list[Role]:
    return [role for role in (*(["agent"] if with_agent else []), *plan.judging_roles) if plan.calls(role)]


async def fill(job: Job, control: Control) -> None:
    plan, secrets, roles = job.plan, Secrets(), job.roles
    async with AsyncExitStack() as stack:
        on_models = [role for role in roles if plan.connection(role).model]
        models = await stack.enter_async_context(open_models(plan, on_models, secrets))
        agent = evaluator = None
        if "agent" in roles:
            agent = await stack.enter_async_context(open_agent(plan, models.get("agent"), secrets))
        if plan.calls_evaluator:
            evaluator = Evaluator(plan, models, explains=job.store.facts.is_debug)
        scorer = Scorer(plan, sets=shapes_by_cases(job.store, plan).sets)
        worker = _Worker(job, control, secrets, scorer, agent, evaluator, job.store.facts.started)
        control.has_begun = True
        if plan.settings.batch:
            from harness.run.batch import in_passes

            await in_passes(job, control, secrets, worker.one_pass)
            return
        stack.callback(asyncio.create_task(worker.report_meanwhile()).cancel)
        await worker.one_pass(partial(RowCaller, job.store, control, secrets), lambda _: True)


@dataclass(frozen=True)
class _Worker:
    job: Job
    control: Control
    secrets: Secrets
    scorer: Scorer
    agent: Agent | None
    evaluator: Evaluator | None
    started: datetime
    _first_rows_are_off: asyncio.Event = field(default_factory=asyncio.Event)

    async def report_meanwhile(self) -> None:
        if self.job.reports:
            await self._first_rows_are_off.wait()
            await self.job.reports.work()

    async def one_pass(self, caller: MakeCaller, is_due: Callable[[Place], bool]) -> None:
        store, settings = self.job.store, self.job.plan.settings
        every_row = ((stored, repeat) for stored in store.cases() for repeat in range(settings.repeats))
        rows = ((stored, repeat) for stored, repeat in every_row if is_due(Place(stored.position, repeat)))
        async with asyncio.TaskGroup() as group:
            for _ in range(min(settings.concurrency, store.facts.cases * settings.repeats)):
                group.create_task(self._take(rows, caller))
                # Rows that start together wait for each other at every call, which would count as latency.
                await until_idle()
            self._first_rows_are_off.set()

    async def _take(self, rows: Iterator[tuple[StoredCase, int]], caller: MakeCaller) -> None:
        with self.control.heeding(self.secrets):
            for stored, repeat in rows:
                await self.control.wait(0)
                with suppress(Parked):
                    self._pass_on(stored.position, await self._finish(stored, repeat, caller))
                await asyncio.sleep(0)  # a row that calls nothing must not keep Ctrl-C waiting

    def _pass_on(self, position: int, result: Result) -> None:
        self.job.on_row(result.status, self.control.spent)
        if self.job.reports:
            self.job.reports.take((position - 1) * self.job.plan.settings.repeats + result.repeat, result)

    async def _finish(self, stored: StoredCase, repeat: int, caller: MakeCaller) -> Result:
        case, store = stored.case, self.job.store
        journal = store.journal(stored.position, repeat)
        is_untouched = self.agent and journal.is_empty
        before = Result(case, repeat, "pending") if is_untouched else result_of(self.scorer, case, journal)
        if before.is_measured:
            return before
        call = caller(journal)
        if not before.answer and (never_spoke := call.stored("verdict")) and has_no_try_left(never_spoke):
            call.start_over("tool_turn")
        urls = store.image_urls(case)
        if fixed := self._fixed_turns(case, journal):
            ask: AskAgent = partial(_as_they_stand, fixed)
        elif self.agent:
            name = f"{self.started} {stored.position} {repeat}"
            ask = Conversation(self.job.plan, self.agent, call, case, urls, name).ask
        else:
            return before
        if not self.evaluator:
            await ask({})
        elif failure := await self.evaluator.evaluate(
            Row(case, call, ask, bool(fixed or case.turns), tuple(urls.values()))
        ):
            call.keep("verdict", failure, "", [])
        return result_of(self.scorer, case, journal)

    def _fixed_turns(self, case: Case, journal: RowJournal) -> list[Reply]:
        reused = [entry.outcome for entry in journal.chain("agent") if entry.is_reused]
        outcomes = (*reused, None if reused else recorded_outcome(self.job.plan, "agent", case))
        return [outcome for outcome in outcomes if isinstance(outcome, Reply)]


async def _as_they_stand(turns: list[Reply], _: dict[str, Any]) -> list[Reply]:
    return turns


INTERRUPTED = "it was interrupted."
_SECONDS_TO_CLOSE = 5


def execute(job: Job) -> RunFacts:
    """The facts as they now stand, which a full disk may have kept out of the store."""
    store, started = job.store, time.monotonic()
    facts = store.facts
    control = Control(job.plan.settings.budget, spent(store) + job.spent_elsewhere)
    with journalling(store.connection):
        store.keep_facts(facts.model_copy(update={"stopped": UNENDED}))
        if job.roles:
            in_thread(lambda: fill(job, control), control)
        seconds = round(facts.seconds + time.monotonic() - started, 3)
        facts = facts.model_copy(update={"stopped": control.reason, "seconds": seconds})
        with suppress(RunStopped):
            store.keep_facts(facts)
    return facts


def in_thread(begin: Callable[[], Coroutine[Any, Any, None]], control: Control) -> None:
    """Where the work stops early, `control` has the reason."""
    loop = asyncio.new_event_loop()
    done: Future[None] = Future()

    def work() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            try:
                done.set_result(runner.run(control.oversee(begin())))
            except BaseException as error:
                done.set_exception(error)

    threading.Thread(target=copy_context().run, args=[work], name="harness-run", daemon=True).start()
    grace, deadline = GRACE_SECONDS, float("inf")
    while not done.done() and time.monotonic() < deadline:
        try:
            wait([done], timeout=0.2)  # Windows delivers Ctrl-C only between waits
        except KeyboardInterrupt:
            with suppress(RuntimeError):  # the loop has just closed
                loop.call_soon_threadsafe(control.stop, INTERRUPTED, grace)
            deadline = time.monotonic() + (grace + _SECONDS_TO_CLOSE if control.has_begun else 0.5)
            grace = 0
    if done.done():
        done.result()
    else:
        control.reason = control.reason or INTERRUPTED
