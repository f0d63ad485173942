"""Works through a run's unmeasured rows. It only fills the store."""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack, ExitStack, closing, suppress
from contextvars import copy_context
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol, Self

from harness.agents.agent import Agent
from harness.core.calls import Parked, Purpose, Reply
from harness.core.case import Case
from harness.core.errors import RunStopped
from harness.core.language import msg
from harness.core.result import Result, Status
from harness.core.secrets import Secrets
from harness.evaluator.loop import AskAgent, Evaluator, Row
from harness.models.model import Models
from harness.plan.plan import Plan, Role
from harness.run.caller import GRACE_SECONDS, Control, RowCaller, until_idle
from harness.run.connect import open_agent, services_of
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

if TYPE_CHECKING:
    from harness.run.scorers import Scorers
    from harness.store.earlier_replies import EarlierReplies

OnRow = Callable[[Status, float], None]
"""Is told each row's status, and the USD spent so far."""
MakeCaller = Callable[[RowJournal], RowCaller]
Order = Iterator[tuple[int, StoredCase, int] | None]
"""The place of a job, a case and a repeat. Each is asked for only when it can start. None is: not yet."""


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
    may_call_scorers: bool = True

    @property
    def roles(self) -> list[Role]:
        return called_roles(self.plan, with_agent=self.may_call_agent)

    @property
    def rows(self) -> int:
        return self.store.facts.cases * self.plan.settings.repeats


def called_roles(plan: Plan, *, with_agent: bool) -> list[Role]:
    return [role for role in (*(["agent"] if with_agent else []), *plan.judging_roles) if plan.calls(role)]


async def fill(jobs: Sequence[Job], control: Control, order: Order | None) -> None:
    secrets = Secrets()
    async with AsyncExitStack() as stack:
        models = Models(stack, secrets)
        workers = [await _Worker.open(job, control, secrets, models, stack) for job in jobs]
        first, control.has_begun = workers[0], True
        if first.job.plan.settings.batch:
            from harness.run.batch import in_passes

            await in_passes(first.job, control, secrets, first.one_pass)
            return
        stack.callback(asyncio.create_task(first.report_meanwhile()).cancel)
        callers = [partial(RowCaller, job.store, control, secrets) for job in jobs]
        if order is None:
            await first.one_pass(callers[0], lambda _: True)
        else:
            rows = (row and (workers[row[0]], row[1], row[2], callers[row[0]]) for row in order)
            await first.take_all(rows, sum(job.rows for job in jobs))


_Rows = Iterator[tuple["_Worker", StoredCase, int, MakeCaller] | None]
_SECONDS_UNTIL_ASKING_AGAIN = 0.02


@dataclass(frozen=True)
class _Worker:
    job: Job
    control: Control
    secrets: Secrets
    scorer: Scorer
    agent: Agent | None
    evaluator: Evaluator | None
    scorers: "Scorers | None"
    started: datetime
    earlier: "EarlierReplies | None" = None
    _first_rows_are_off: asyncio.Event = field(default_factory=asyncio.Event)

    @classmethod
    async def open(
        cls, job: Job, control: Control, secrets: Secrets, models: Models, stack: AsyncExitStack
    ) -> Self:
        plan, agent, evaluator, scorers = job.plan, None, None, None
        if plan.calls_scorers and job.may_call_scorers:
            from harness.run.scorers import open_scorers

            scorers = await open_scorers(plan, job.store, stack, secrets)
        services = await services_of(plan, job.roles, models)
        if "agent" in job.roles:
            agent = await stack.enter_async_context(open_agent(plan, services.get("agent"), secrets, models))
        if plan.calls_evaluator:
            evaluator = Evaluator(plan, services, explains=job.store.facts.is_debug)
        scorer = Scorer(plan, readings=shapes_by_cases(job.store, plan).readings)
        earlier = None
        if plan.settings.reuse:
            from harness.store.earlier_replies import EarlierReplies

            earlier = stack.enter_context(closing(EarlierReplies(job.store)))
        return cls(job, control, secrets, scorer, agent, evaluator, scorers, job.store.facts.started, earlier)

    async def report_meanwhile(self) -> None:
        if self.job.reports:
            await self._first_rows_are_off.wait()
            await self.job.reports.work()

    async def one_pass(self, caller: MakeCaller, is_due: Callable[[Place], bool]) -> None:
        rows = (
            (self, stored, repeat, caller)
            for stored in self.job.store.cases()
            for repeat in range(self.job.plan.settings.repeats)
            if is_due(Place(stored.position, repeat))
        )
        await self.take_all(rows, self.job.rows)

    async def take_all(self, rows: _Rows, most: int) -> None:
        """With this plan's concurrency, whosever the rows are."""
        async with asyncio.TaskGroup() as group:
            for _ in range(min(self.job.plan.settings.concurrency, most)):
                group.create_task(self._take(rows))
                # Rows that start together wait for each other at every call, which would count as latency.
                await until_idle()
            self._first_rows_are_off.set()

    async def _take(self, rows: _Rows) -> None:
        with self.control.heeding(self.secrets):
            for row in rows:
                await self.control.wait(0 if row else _SECONDS_UNTIL_ASKING_AGAIN)
                if not row:
                    continue
                worker, stored, repeat, caller = row
                with suppress(Parked):
                    result = await worker._finish(stored, repeat, caller)
                    if worker.scorers and not result.is_measured:
                        call = caller(worker.job.store.journal(stored.position, repeat))
                        call.earlier = worker._earlier_for(stored.case, repeat)
                        result = await worker.scorers.complete(worker.scorer, stored.case, call)
                    worker._pass_on(stored.position, result)
                await asyncio.sleep(0)  # a row that calls nothing must not keep Ctrl-C waiting

    def _pass_on(self, position: int, result: Result) -> None:
        self.job.on_row(result.status, self.control.spent)
        if self.job.reports:
            self.job.reports.take((position - 1) * self.job.plan.settings.repeats + result.repeat, result)

    async def _finish(
        self, stored: StoredCase, repeat: int, caller: MakeCaller, *, may_reuse: bool = True
    ) -> Result:
        case, store = stored.case, self.job.store
        journal = store.journal(stored.position, repeat)
        is_untouched = self.agent and journal.is_empty
        before = Result(case, repeat, "pending") if is_untouched else result_of(self.scorer, case, journal)
        if before.is_measured:
            return before
        call = caller(journal)
        call.earlier = self._earlier_for(case, repeat) if may_reuse else None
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
        result = result_of(self.scorer, case, journal)
        if call.ended_in_reuse and result.status == "evaluator_error":  # as it was in the earlier run
            return await self._finish(stored, repeat, caller, may_reuse=False)
        return result

    def _earlier_for(self, case: Case, repeat: int) -> Callable[[Purpose, str], Reply | None] | None:
        return partial(self.earlier.take, case.id, repeat) if self.earlier else None

    def _fixed_turns(self, case: Case, journal: RowJournal) -> list[Reply]:
        reused = [entry.outcome for entry in journal.chain("agent") if entry.is_reused]
        outcomes = (*reused, None if reused else recorded_outcome(self.job.plan, "agent", case))
        return [outcome for outcome in outcomes if isinstance(outcome, Reply)]


async def _as_they_stand(turns: list[Reply], _: dict[str, Any]) -> list[Reply]:
    return turns


INTERRUPTED = msg("it was interrupted.")
_SECONDS_TO_CLOSE = 5


def execute(job: Job) -> RunFacts:
    """The facts as they now stand, which a full disk may have kept out of the store."""
    return execute_together([job], None)[0]


def execute_together(jobs: Sequence[Job], order: Order | None) -> list[RunFacts]:
    """With the first one's budget and concurrency. Without an order, it alone is run."""
    started = time.monotonic()
    before = [job.store.facts.model_copy(update={"stopped_early": None}) for job in jobs]
    control = Control(jobs[0].plan.settings.budget, sum(spent(j.store) + j.spent_elsewhere for j in jobs))
    with ExitStack() as stack:
        for job, facts in zip(jobs, before, strict=True):
            stack.enter_context(journalling(job.store.connection))
            job.store.keep_facts(facts.model_copy(update={"stopped": UNENDED}))
        if any(job.roles or job.plan.calls_scorers for job in jobs):
            in_thread(lambda: fill(jobs, control, order), control)
        seconds = time.monotonic() - started
        after = [
            facts.model_copy(update={"stopped": control.reason, "seconds": round(facts.seconds + seconds, 3)})
            for facts in before
        ]
        for job, facts in zip(jobs, after, strict=True):
            with suppress(RunStopped):
                job.store.keep_facts(facts)
    return after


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
