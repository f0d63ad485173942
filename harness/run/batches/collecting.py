"""Waits for the open batches, and journals what they bring."""

from collections import Counter
from contextlib import aclosing
from functools import partial

from harness.core.calls import CallError, Reply
from harness.core.errors import RunStopped
from harness.models.batches import PRICE_SHARE
from harness.models.batches.api import Remote, Result
from harness.models.batches.desk import Desk, NotThere, is_too_large, pauses
from harness.models.refusal import Refusal
from harness.run.batches.finding import find
from harness.run.batches.ledger import Batch, open_batches
from harness.run.batches.resumption import how_to_abandon
from harness.run.batches.state import BatchState

_PASSING = r"server_error|internal|timeout|overloaded"


async def collect_all(state: BatchState) -> None:
    await _settle_doubts(state)
    if not (waiting := open_batches(state.job.store)):
        return
    for batch in waiting:
        name = state.desks[batch.role].endpoint.name
        state.job.tell(f"{name}: waiting for a batch of {batch.requests:,} ({batch.id}).")
    state.job.tell(f"A batch may take up to 24 hours. {state.how_to_leave}")
    of_role, backoff = Counter(batch.role for batch in waiting), pauses()
    while True:
        stops = [await _poll(state, batch, is_alone=of_role[batch.role] == 1) for batch in waiting]
        for stop in filter(None, stops):
            raise stop
        if not (waiting := open_batches(state.job.store)):
            return
        await state.control.wait(next(backoff))


async def _settle_doubts(state: BatchState) -> None:
    for batch in open_batches(state.job.store):
        if batch.id:
            continue
        if batch_id := await find(state, state.desks[batch.role], batch):
            state.ledger.confirm(batch, batch_id)
        else:
            state.ledger.close(batch)


async def _poll(state: BatchState, batch: Batch, *, is_alone: bool) -> RunStopped | None:
    """A cause to stop comes back, so that whatever else has been paid for is collected first."""
    desk = state.desks[batch.role]
    try:
        remote = await desk.patiently(
            f"asking after {batch.id}", partial(desk.provider.retrieve, batch.id or "")
        )
        if not remote.has_ended:
            return None
        collection = _Collection(state, desk, batch)
        await desk.patiently(f"collecting {batch.id}", partial(collection.read, remote))
    except NotThere as stop:
        advice = "Use the key and the address that it was sent with; results are kept for about 29 days."
        return RunStopped(f"{stop} {advice} {how_to_abandon(batch)}")
    collection.finish(remote, is_alone=is_alone)
    return collection.stop


class _Collection:
    def __init__(self, state: BatchState, desk: Desk, batch: Batch) -> None:
        self._state = state
        self._desk = desk
        self._batch = batch
        self.stop: RunStopped | None = None

    async def read(self, remote: Remote) -> None:
        async with aclosing(self._desk.provider.results(remote)) as results:
            async for result in results:
                self._take(result)

    def _take(self, result: Result) -> None:
        state = self._state
        if result.status is None or not (item := state.ledger.item(result.custom_id)):
            return
        try:
            outcome = self._desk.model.batched_reply(result.status, result.body, item.form)
        except CallError as error:
            state.fail(result.custom_id, item, error, self._desk.retries)
        except RunStopped as stop:
            self.stop = stop
        else:
            if isinstance(outcome, Reply):
                cost = outcome.cost and outcome.cost * PRICE_SHARE
                state.keep(result.custom_id, item, outcome.model_copy(update={"cost": cost}))
            else:
                state.weaker_forms[item.place] = outcome
                state.ledger.settle(result.custom_id, item, None)

    def finish(self, remote: Remote, *, is_alone: bool) -> None:
        """Deals with the requests for which no outcome came."""
        ledger, name = self._state.ledger, self._desk.endpoint.name
        unsettled = ledger.unsettled(self._batch)
        if remote.is_cancelled and unsettled:
            self.stop = RunStopped(f"{name}: {remote.id} was cancelled. A resume sends the rest of it again.")
        elif remote.refusal and not remote.refusal.says(_PASSING):
            self._heed(remote.refusal, is_alone=is_alone)
        elif not self.stop:
            message = f"{remote.id} expired or failed before this request was answered."
            error = CallError("CALL_FAILED", message, may_pass=True)
            for custom_id in unsettled:
                if item := ledger.item(custom_id):
                    self._state.fail(custom_id, item, error, self._desk.retries)
        ledger.close(self._batch)
        self._state.job.tell(
            f"{name}: {remote.id} ended; {remote.succeeded:,} of {self._batch.requests:,} answered."
        )

    def _heed(self, refusal: Refusal, *, is_alone: bool) -> None:
        desk, batch = self._desk, self._batch
        if is_too_large(refusal) and (batch.requests > 1 or not is_alone):
            desk.is_one_at_a_time = True
            desk.most_bytes = batch.bytes // 2 if is_alone else desk.most_bytes
        else:
            self.stop = refusal.of_run(desk.endpoint, desk.endpoint.connection.params) or RunStopped(
                f"{desk.endpoint.name}: {desk.endpoint.host} refused {batch.id}: {refusal}. "
                "Put that right and resume, or run without --batch."
            )
