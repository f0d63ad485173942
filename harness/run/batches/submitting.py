"""Sends the parked requests, in batches that the provider and the budget allow."""

from secrets import token_hex
from tempfile import TemporaryFile
from typing import IO

from harness.core.calls import CallError
from harness.core.errors import RunStopped
from harness.models.batches.desk import Desk, NotThere, is_too_large
from harness.models.refusal import Refusal
from harness.run.batches.finding import find
from harness.run.batches.ledger import Batch, Parcel, open_batches
from harness.run.batches.resumption import asked
from harness.run.batches.state import BatchState
from harness.run.estimate import batch_cost
from harness.store.usage import usage_of


async def submit_all(state: BatchState) -> None:
    """What has to stay behind is dropped: its rows park again in the next pass."""
    for desk in state.desks.values():
        await _submit_role(state, desk)
    state.ledger.unspool()


async def _submit_role(state: BatchState, desk: Desk) -> None:
    role, connection, ledger = desk.endpoint.role, desk.endpoint.connection, state.ledger
    so_far = usage_of(state.job.store, role)
    while parcel := ledger.parcel(role, desk.provider.api.most_requests, desk.most_bytes):
        forecast = batch_cost(connection, role, parcel.requests, parcel.tokens, so_far)
        if not _is_affordable(state, parcel, forecast):
            return
        size = (parcel.requests, parcel.bytes, forecast)
        refusal = await _submit(
            state, desk, Batch(f"h{token_hex(8)}", role, asked(connection), *size), parcel
        )
        if refusal and parcel.requests > 1:
            desk.most_bytes = parcel.bytes // 2
            continue
        if refusal:
            state.keep(None, ledger.first_item(parcel), refusal.of_row().failure)
        ledger.unspool(parcel)
        if desk.is_one_at_a_time:
            return


def _is_affordable(state: BatchState, parcel: Parcel, forecast: float) -> bool:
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
        f"the {parcel.role}'s batch of {parcel.requests:,} would cost about ${forecast:.4g}, which is past "
        f"the budget of ${budget:g} (${spent:.4g} so far). It was not sent. Raise `budget` in the plan."
    )


async def _submit(state: BatchState, desk: Desk, batch: Batch, parcel: Parcel) -> Refusal | None:
    """A refusal comes back only where the batch is too large."""
    try:
        with TemporaryFile(dir=state.job.store.folder) as file:
            desk.provider.api.write(file, state.ledger.bodies(parcel, batch.name))
            file.flush()
            return await desk.patiently("sending a batch", lambda: _try(state, desk, batch, parcel, file))
    except OSError as error:
        raise RunStopped(f"a batch cannot be written: {error.strerror}. Make room on the disk.") from None
    except NotThere as stop:
        advice = f"If it has no batch API, run without --batch. Otherwise check {batch.role}.base_url."
        raise RunStopped(f"{stop} {advice}") from None


async def _try(
    state: BatchState, desk: Desk, batch: Batch, parcel: Parcel, file: IO[bytes]
) -> Refusal | None:
    try:
        file_id = await desk.provider.upload(batch.name, file)
        if newest := await desk.provider.newest():
            batch = batch._replace(after_id=newest.id, after_created=newest.created)
        await state.control.wait(0)
        await _create(state, desk, state.ledger.intend(batch, parcel), file, file_id)
    except Refusal as refusal:
        if is_too_large(refusal):
            return refusal
        raise
    return None


async def _create(state: BatchState, desk: Desk, batch: Batch, file: IO[bytes], file_id: str | None) -> None:
    batch_id: str | None
    try:
        batch_id = await desk.provider.create(batch.name, file, file_id)
    except (Refusal, CallError) as error:
        batch_id = await find(state, desk, batch) if _may_have_arrived(error) else None
        if not batch_id:
            state.ledger.close(batch)
            raise
    state.ledger.confirm(batch, batch_id)


def _may_have_arrived(error: Refusal | CallError) -> bool:
    """A gateway may time out, or a reply be lost, after the provider has taken the batch."""
    if isinstance(error, Refusal):
        return error.status == 408 or (error.status >= 500 and error.status not in (501, 529))
    return error.failure.code != "UNREACHABLE"
