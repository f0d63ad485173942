"""A run in passes: rows park at their model calls, which then go to the provider together."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field

from harness.core.calls import Failure, Parked, Purpose, Reply, Request, Service
from harness.core.secrets import Secrets
from harness.models.batches import is_batched
from harness.models.batches.desk import open_desk
from harness.models.chat import ChatRequest
from harness.plan.plan import Role
from harness.run.batches.collecting import collect_all
from harness.run.batches.ledger import Item, Ledger
from harness.run.batches.state import BatchState
from harness.run.batches.submitting import submit_all
from harness.run.caller import Control, RowCaller
from harness.run.estimate import request_tokens
from harness.run.runner import Job, MakeCaller
from harness.store.journal import Entry, Place, RowJournal

OnePass = Callable[[MakeCaller, Callable[[Place], bool]], Awaitable[None]]
"""Takes each row that is due as far as it can go."""


async def in_passes(job: Job, control: Control, secrets: Secrets, one_pass: OnePass) -> None:
    async with _opened(job, control, secrets) as state:

        def caller(journal: RowJournal) -> RowCaller:
            return _ParkingCaller(job.store, control, secrets, journal, state=state)

        with control.heeding(secrets):
            await collect_all(state)
            await one_pass(caller, lambda _: True)
            while due := state.parked:
                state.parked = set()
                await submit_all(state)
                await collect_all(state)
                await one_pass(caller, due.__contains__)


@asynccontextmanager
async def _opened(job: Job, control: Control, secrets: Secrets) -> AsyncIterator[BatchState]:
    async with AsyncExitStack() as stack:
        desks = {
            role: await stack.enter_async_context(open_desk(job.plan, role, secrets, control.wait))
            for role in job.roles
            if is_batched(job.plan, role)
        }
        yield BatchState(job, control, Ledger(job.store), desks)


@dataclass
class _ParkingCaller(RowCaller):
    state: BatchState = field(kw_only=True)

    def _stands(self, stored: Entry, fingerprint: str) -> bool:
        """A row that a batch has answered goes on from there: it is not being tried again."""
        return self.journal.place in self.state.answered or super()._stands(stored, fingerprint)

    async def _call(self, purpose: Purpose, service: Service, request: Request) -> Reply | Failure:
        role: Role = "agent" if purpose in ("agent", "step", "tool") else "evaluator"
        if not (desk := self.state.desks.get(role)) or not isinstance(request, ChatRequest):
            return await super()._call(purpose, service, request)
        place = self.journal.place
        form = None if request.schema is None else self.state.weaker_forms.get(place, desk.model.best_form)
        sent = self._without_secrets(request.news())
        item = Item(place, purpose, self._steps[purpose], request.fingerprint(), sent, form)
        body = desk.model.content(request, form or "no_schema")
        self.state.ledger.spool(role, item, request_tokens(request), body)
        self.state.parked.add(place)
        raise Parked
