"""Works through a run's unmeasured rows. It only fills the store."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any

from harness.agents.agent import Agent
from harness.agents.connect import open_agent
from harness.core.calls import Reply
from harness.core.case import Case
from harness.core.result import Result
from harness.core.secrets import Secrets
from harness.evaluator.judgement import has_no_try_left
from harness.evaluator.loop import AskAgent, Evaluator, Row
from harness.evaluator.recorded import recorded_outcome
from harness.evaluator.scoring import Scorer
from harness.models.connect import open_models
from harness.run.caller import Parked, RowCaller
from harness.run.control import Control
from harness.run.conversation import Conversation
from harness.run.idle import until_idle
from harness.run.job import Job, MakeCaller
from harness.store.entries import Place, RowJournal
from harness.store.results import result_of
from harness.store.store import StoredCase


async def fill(job: Job, control: Control) -> None:
    plan, secrets, roles = job.plan, Secrets(), job.roles
    async with AsyncExitStack() as stack:
        on_models = [role for role in roles if plan.connection(role).model]
        models = await stack.enter_async_context(open_models(plan, on_models, secrets))
        agent = evaluator = None
        if "agent" in roles:
            agent = await stack.enter_async_context(open_agent(plan, models.get("agent"), secrets))
        if "evaluator" in roles:
            evaluator = Evaluator(plan, models["evaluator"], explains=job.store.facts.is_debug)
        worker = _Worker(job, control, secrets, Scorer(plan), agent, evaluator, job.store.facts.started)
        control.has_begun = True
        if plan.settings.batch:
            from harness.run.batches.passes import in_passes

            await in_passes(job, control, secrets, worker.one_pass)
            return
        stack.callback(asyncio.create_task(worker.follow()).cancel)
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

    async def follow(self) -> None:
        if self.job.follower:
            await self._first_rows_are_off.wait()
            await self.job.follower.work()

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
        if self.job.follower:
            self.job.follower.take((position - 1) * self.job.plan.settings.repeats + result.repeat, result)

    async def _finish(self, stored: StoredCase, repeat: int, caller: MakeCaller) -> Result:
        case, store = stored.case, self.job.store
        journal = store.journal(stored.position, repeat)
        is_untouched = self.agent and journal.is_empty
        before = Result(case, repeat, "pending") if is_untouched else result_of(self.scorer, case, journal)
        if before.is_measured:
            return before
        call = caller(journal)
        if (verdicts := journal.exchange.verdict) and has_no_try_left(verdicts):
            call.afresh = "verdict" if before.answer else "tool_turn"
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
