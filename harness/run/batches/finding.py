"""Finds out whether a batch reached its provider, where no reply said so."""

import time
from contextlib import aclosing
from functools import partial

from harness.core.errors import RunStopped
from harness.models.batches.api import Remote
from harness.models.batches.desk import Desk, pauses
from harness.models.batches.provider import LONGEST_CALL
from harness.run.batches.ledger import Batch
from harness.run.batches.resumption import how_to_abandon
from harness.run.batches.state import BatchState

SECONDS_TO_APPEAR = 20
"""A provider may still be taking in a batch whose sender has gone."""


async def find(state: BatchState, desk: Desk, batch: Batch) -> str | None:
    """Its id, or None if it never arrived. Raises RunStopped where that cannot be told."""
    endpoint = desk.endpoint
    state.job.tell(
        f"{endpoint.name}: finding out whether a batch of {batch.requests:,} reached {endpoint.host}."
    )
    try:
        return await _search(state, desk, batch)
    except RunStopped as stop:
        raise RunStopped(
            f"{stop} So it is not known whether a batch of {batch.requests:,} reached {endpoint.host}, "
            f"and it was not sent again. Resume later. {how_to_abandon(batch)}"
        ) from None


async def _search(state: BatchState, desk: Desk, batch: Batch) -> str | None:
    """A batch without a name shows whose it is only by its results, so it is waited for."""
    is_recent = time.time() - batch.intended < LONGEST_CALL + SECONDS_TO_APPEAR
    deadline = time.monotonic() + SECONDS_TO_APPEAR * is_recent
    listing = partial(desk.provider.later_than, batch.after_id, batch.after_created)
    others: set[str] = set()
    backoff, has_told = pauses(), False
    while True:
        is_last_look = time.monotonic() >= deadline
        later = await desk.patiently("listing batches", listing)
        if named := [remote for remote in later if remote.name == batch.name]:
            return named[0].id
        alike = [remote for remote in later if not remote.name and remote.size in (0, batch.requests)]
        for remote in alike:
            if remote.has_ended and remote.id not in others:
                if await desk.patiently(f"reading {remote.id}", partial(_is_ours, desk, remote, batch)):
                    return remote.id
                others.add(remote.id)
        unended = [remote.id for remote in alike if not remote.has_ended]
        if is_last_look and not unended:
            return None
        if unended and not has_told:
            has_told = True
            state.job.tell(f"It may be {' or '.join(unended)}: the results will show. {state.how_to_leave}")
        await state.control.wait(next(backoff))


async def _is_ours(desk: Desk, remote: Remote, batch: Batch) -> bool:
    async with aclosing(desk.provider.results(remote)) as results:
        async for result in results:
            return result.custom_id.startswith(f"{batch.name}-")
    return False
