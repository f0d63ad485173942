"""A run in passes: rows park at their model calls, which then go to the provider's batch API together."""

import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from secrets import token_hex
from tempfile import TemporaryFile
from typing import IO

from harness.core.calls import CallError, Failure, Parked, Purpose, Reply, Request, Service
from harness.core.errors import RunStopped
from harness.core.language import joined, msg
from harness.core.secrets import Secrets
from harness.core.text import shown
from harness.models.batch import (
    LONGEST_CALL,
    PRICE_SHARE,
    BatchClient,
    BatchResult,
    NotFound,
    RemoteBatch,
    is_too_large,
    open_batch_client,
    pauses,
)
from harness.models.chat import ChatRequest
from harness.models.errors import Refusal
from harness.models.wires import Form
from harness.plan.plan import Role
from harness.run.batch_ledger import Batch, Chunk, Item, Ledger, how_to_abandon, model_hash, open_batches
from harness.run.caller import Control, RowCaller, request_hash
from harness.run.estimate import batch_cost, request_tokens
from harness.run.runner import Job, MakeCaller
from harness.store.journal import Entry, Place, RowJournal
from harness.store.usage import usage_of


@dataclass
class BatchState:
    job: Job
    control: Control
    ledger: Ledger
    clients: dict[Role, BatchClient]
    parked: set[Place] = field(default_factory=set)
    answered: set[Place] = field(default_factory=set)
    """The rows for which a batch has given an outcome, be that a failure."""
    weaker_forms: dict[tuple[Place, Purpose], Form] = field(default_factory=dict)
    _faults: Counter[tuple[Place, Purpose]] = field(default_factory=Counter)

    @property
    def how_to_leave(self) -> str:
        folder = shown(self.job.store.folder)
        argument = f'"{folder}"' if " " in folder else folder
        return msg("You may leave with Ctrl-C, and come back with: harness resume {argument}", argument)

    def keep(self, custom_id: str | None, item: Item, outcome: Reply | Failure) -> None:
        self.ledger.settle(custom_id, item, outcome)
        self.answered.add(item.place)
        self._faults.pop((item.place, item.purpose), None)
        self.weaker_forms.pop((item.place, item.purpose), None)
        if isinstance(outcome, Reply):
            self.control.spent += outcome.cost or 0

    def fail(self, custom_id: str, item: Item, error: CallError, retries: int) -> None:
        """Within `retries`, nothing is journalled, so the row asks again in the next pass."""
        self._faults[item.place, item.purpose] += 1
        tries = self._faults[item.place, item.purpose]
        if error.may_pass and tries <= retries:
            self.ledger.settle(custom_id, item, None)
            return
        message = error.failure.message
        message = msg("{problem} (tried {tries} times)", message, tries) if tries > 1 else message
        self.keep(custom_id, item, Failure(code=error.failure.code, message=message))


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
        clients = {
            role: await open_batch_client(job.plan.config(role), stack, secrets, control.wait)
            for role in job.roles
            if job.plan.is_batched(role)
        }
        yield BatchState(job, control, Ledger(job.store), clients)


@dataclass
class _ParkingCaller(RowCaller):
    state: BatchState = field(kw_only=True)

    def _stands(self, stored: Entry, fingerprint: str) -> bool:
        """A row that a batch has answered goes on from there: it is not being tried again."""
        return self.journal.place in self.state.answered or super()._stands(stored, fingerprint)

    async def _call(self, purpose: Purpose, service: Service, request: Request) -> Reply | Failure:
        role = self.state.job.plan.role_in(purpose)
        if not (client := self.state.clients.get(role)) or not isinstance(request, ChatRequest):
            return await super()._call(purpose, service, request)
        place = self.journal.place
        form = (
            None
            if request.schema is None
            else self.state.weaker_forms.get((place, purpose), client.model.best_form)
        )
        sent = self._without_secrets(request.news())
        whole = request_hash(request.fingerprint(), service, request)
        item = Item(place, purpose, self._steps[purpose], whole, sent, form)
        body = client.model.content(request, form or "no_schema")
        self.state.ledger.spool(role, item, request_tokens(request), body)
        self.state.parked.add(place)
        raise Parked


async def submit_all(state: BatchState) -> None:
    """What has to stay behind is dropped: its rows park again in the next pass."""
    for role, client in state.clients.items():
        await _submit_role(state, role, client)
    state.ledger.unspool()


async def _submit_role(state: BatchState, role: Role, client: BatchClient) -> None:
    connection, ledger = client.endpoint.connection, state.ledger
    so_far = usage_of(state.job.store, role)
    while chunk := ledger.chunk(role, client.api.most_requests, client.most_bytes):
        forecast = batch_cost(connection, role, chunk.requests, chunk.tokens, so_far)
        if not _is_affordable(state, chunk, forecast):
            return
        size = (chunk.requests, chunk.bytes, forecast)
        refusal = await _submit(
            state, client, Batch(f"h{token_hex(8)}", role, model_hash(connection), *size), chunk
        )
        if refusal and chunk.requests > 1:
            client.most_bytes = chunk.bytes // 2
            continue
        if refusal:
            state.keep(None, ledger.first_item(chunk), refusal.of_row().failure)
        ledger.unspool(chunk)
        if client.is_one_at_a_time:
            return


def _is_affordable(state: BatchState, chunk: Chunk, forecast: float) -> bool:
    """While other batches wait, what they really cost may yet leave room."""
    budget, spent, waiting = (
        state.job.plan.settings.budget,
        state.control.spent,
        open_batches(state.job.store),
    )
    if budget is None or spent + sum(batch.forecast for batch in waiting) + forecast <= budget:
        return True
    if waiting:
        return False
    raise RunStopped(
        msg(
            "the {role}'s batch of {n:,} would cost about ${forecast:.4g}, which is past the budget of "
            "${budget:g} (${spent:.4g} so far). It was not sent. Raise `budget` in the plan.",
            chunk.role,
            chunk.requests,
            forecast,
            budget,
            spent,
        )
    )


async def _submit(state: BatchState, client: BatchClient, batch: Batch, chunk: Chunk) -> Refusal | None:
    """A refusal comes back only where the batch is too large."""
    try:
        with TemporaryFile(dir=state.job.store.folder) as file:
            client.api.write(file, state.ledger.bodies(chunk, batch.name))
            file.flush()
            return await client.retrying(
                msg("sending a batch"), lambda: _try(state, client, batch, chunk, file)
            )
    except OSError as error:
        raise RunStopped(
            msg("a batch cannot be written: {cause}. Make room on the disk.", error.strerror)
        ) from None
    except NotFound as stop:
        advice = msg(
            "If it has no batch API, run without --batch. Otherwise check {role}.base_url.", batch.role
        )
        raise RunStopped(msg("{problem} {advice}", stop, advice)) from None


async def _try(
    state: BatchState, client: BatchClient, batch: Batch, chunk: Chunk, file: IO[bytes]
) -> Refusal | None:
    try:
        file_id = await client.upload(batch.name, file)
        if newest := await client.newest():
            batch = batch._replace(after_id=newest.id, after_created=newest.created)
        await state.control.wait(0)
        await _create(state, client, state.ledger.intend(batch, chunk), file, file_id)
    except Refusal as refusal:
        if is_too_large(refusal):
            return refusal
        raise
    return None


async def _create(
    state: BatchState, client: BatchClient, batch: Batch, file: IO[bytes], file_id: str | None
) -> None:
    batch_id: str | None
    try:
        batch_id = await client.create(batch.name, file, file_id)
    except (Refusal, CallError) as error:
        batch_id = await find(state, client, batch) if _may_have_arrived(error) else None
        if not batch_id:
            state.ledger.close(batch)
            raise
    state.ledger.confirm(batch, batch_id)


def _may_have_arrived(error: Refusal | CallError) -> bool:
    """A gateway may time out, or a reply be lost, after the provider has taken the batch."""
    if isinstance(error, Refusal):
        return error.status == 408 or (error.status >= 500 and error.status not in (501, 529))
    return error.failure.code != "UNREACHABLE"


SECONDS_TO_APPEAR = 20
"""A provider may still be taking in a batch whose sender has gone."""


async def find(state: BatchState, client: BatchClient, batch: Batch) -> str | None:
    """Its id, or None if it never arrived. Raises RunStopped where that cannot be told."""
    endpoint = client.endpoint
    state.job.tell(
        msg(
            "{name}: finding out whether a batch of {n:,} reached {host}.",
            endpoint.name,
            batch.requests,
            endpoint.host,
        )
    )
    try:
        return await _search(state, client, batch)
    except RunStopped as stop:
        raise RunStopped(
            msg(
                "{problem} So it is not known whether a batch of {n:,} reached {host}, "
                "and it was not sent again. Resume later. {advice}",
                stop,
                batch.requests,
                endpoint.host,
                how_to_abandon(batch),
            )
        ) from None


async def _search(state: BatchState, client: BatchClient, batch: Batch) -> str | None:
    """A batch without a name shows whose it is only by its results, so it is waited for."""
    is_recent = time.time() - batch.intended < LONGEST_CALL + SECONDS_TO_APPEAR
    deadline = time.monotonic() + SECONDS_TO_APPEAR * is_recent
    listing = partial(client.later_than, batch.after_id, batch.after_created)
    others: set[str] = set()
    backoff, has_told = pauses(), False
    while True:
        is_last_look = time.monotonic() >= deadline
        later = await client.retrying(msg("listing batches"), listing)
        if named := [remote for remote in later if remote.name == batch.name]:
            return named[0].id
        alike = [remote for remote in later if not remote.name and remote.size in (0, batch.requests)]
        for remote in alike:
            if remote.has_ended and remote.id not in others:
                if await client.retrying(
                    msg("reading {id}", remote.id), partial(_is_ours, client, remote, batch)
                ):
                    return remote.id
                others.add(remote.id)
        unended = [remote.id for remote in alike if not remote.has_ended]
        if is_last_look and not unended:
            return None
        if unended and not has_told:
            has_told = True
            state.job.tell(
                msg(
                    "It may be {unended}: the results will show. {advice}",
                    joined(msg(" or "), unended),
                    state.how_to_leave,
                )
            )
        await state.control.wait(next(backoff))


async def _is_ours(client: BatchClient, remote: RemoteBatch, batch: Batch) -> bool:
    async with aclosing(client.results(remote)) as results:
        async for result in results:
            return result.custom_id.startswith(f"{batch.name}-")
    return False


_PASSING = r"server_error|internal|timeout|overloaded"


async def collect_all(state: BatchState) -> None:
    await _confirm_sent(state)
    if not (waiting := open_batches(state.job.store)):
        return
    for batch in waiting:
        name = state.clients[batch.role].endpoint.name
        state.job.tell(msg("{name}: waiting for a batch of {n:,} ({id}).", name, batch.requests, batch.id))
    state.job.tell(msg("A batch may take up to 24 hours. {advice}", state.how_to_leave))
    of_role, backoff = Counter(batch.role for batch in waiting), pauses()
    while True:
        stops = [await _poll(state, batch, is_alone=of_role[batch.role] == 1) for batch in waiting]
        for stop in filter(None, stops):
            raise stop
        if not (waiting := open_batches(state.job.store)):
            return
        await state.control.wait(next(backoff))


async def _confirm_sent(state: BatchState) -> None:
    for batch in open_batches(state.job.store):
        if batch.id:
            continue
        if batch_id := await find(state, state.clients[batch.role], batch):
            state.ledger.confirm(batch, batch_id)
        else:
            state.ledger.close(batch)


async def _poll(state: BatchState, batch: Batch, *, is_alone: bool) -> RunStopped | None:
    """A cause to stop comes back, so that whatever else has been paid for is collected first."""
    client = state.clients[batch.role]
    try:
        remote = await client.retrying(
            msg("asking after {id}", batch.id), partial(client.retrieve, batch.id or "")
        )
        if not remote.has_ended:
            return None
        collection = _Collection(state, client, batch)
        await client.retrying(msg("collecting {id}", batch.id), partial(collection.read, remote))
    except NotFound as stop:
        advice = msg("Use the key and the address that it was sent with; results are kept for about 29 days.")
        return RunStopped(msg("{problem} {advice} {cause}", stop, advice, how_to_abandon(batch)))
    collection.finish(remote, is_alone=is_alone)
    return collection.stop


class _Collection:
    def __init__(self, state: BatchState, client: BatchClient, batch: Batch) -> None:
        self._state = state
        self._client = client
        self._batch = batch
        self.stop: RunStopped | None = None

    async def read(self, remote: RemoteBatch) -> None:
        async with aclosing(self._client.results(remote)) as results:
            async for result in results:
                self._take(result)

    def _take(self, result: BatchResult) -> None:
        state = self._state
        if result.status is None or not (item := state.ledger.item(result.custom_id)):
            return
        try:
            outcome = self._client.model.batched_reply(result.status, result.body, item.form)
        except CallError as error:
            state.fail(result.custom_id, item, error, self._client.retries)
        except RunStopped as stop:
            self.stop = stop
        else:
            if isinstance(outcome, Reply):
                cost = outcome.cost and outcome.cost * PRICE_SHARE
                state.keep(result.custom_id, item, outcome.model_copy(update={"cost": cost}))
            else:
                state.weaker_forms[item.place, item.purpose] = outcome
                state.ledger.settle(result.custom_id, item, None)

    def finish(self, remote: RemoteBatch, *, is_alone: bool) -> None:
        """Deals with the requests for which no outcome came."""
        ledger, name = self._state.ledger, self._client.endpoint.name
        unsettled = ledger.unsettled(self._batch)
        if remote.is_cancelled and unsettled:
            self.stop = RunStopped(
                msg("{name}: {id} was cancelled. A resume sends the rest of it again.", name, remote.id)
            )
        elif remote.refusal and not remote.refusal.says(_PASSING):
            self._handle_refusal(remote.refusal, is_alone=is_alone)
        elif not self.stop:
            message = msg("{id} expired or failed before this request was answered.", remote.id)
            error = CallError("CALL_FAILED", message, may_pass=True)
            for custom_id in unsettled:
                if item := ledger.item(custom_id):
                    self._state.fail(custom_id, item, error, self._client.retries)
        ledger.close(self._batch)
        self._state.job.tell(
            msg(
                "{name}: {id} ended; {succeeded:,} of {n:,} answered.",
                name,
                remote.id,
                remote.succeeded,
                self._batch.requests,
            )
        )

    def _handle_refusal(self, refusal: Refusal, *, is_alone: bool) -> None:
        client, batch = self._client, self._batch
        if is_too_large(refusal) and (batch.requests > 1 or not is_alone):
            client.is_one_at_a_time = True
            client.most_bytes = batch.bytes // 2 if is_alone else client.most_bytes
        else:
            self.stop = refusal.of_run(client.endpoint, client.endpoint.connection.params) or RunStopped(
                msg(
                    "{name}: {host} refused {id}: {said}. Put that right and resume, or run without --batch.",
                    client.endpoint.name,
                    client.endpoint.host,
                    batch.id,
                    refusal,
                )
            )
