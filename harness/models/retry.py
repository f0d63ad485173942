"""The one retry loop, for models and agents alike."""

import random
import time
from collections.abc import Awaitable, Callable

from harness.core.calls import CallError, Failure, Pace, Reply, Request, Service
from harness.core.errors import RunStopped

DEFAULT_RETRIES = 8
LONGEST_BACKOFF = 4.0
LONGEST_RETRY_AFTER = 300
MOST_UNREACHABLE = 20
# With many rows in flight, one moment without a network would otherwise stop the run.
_RETRIES_BEFORE_STOPPING = 2

Wait = Callable[[float], Awaitable[None]]
"""Sleeps for so many seconds. Raises RunStopped once the run is stopping."""


async def with_retries(service: Service, request: Request, wait: Wait) -> Reply | Failure:
    """Raises RunStopped for a cause that every other row would meet too."""
    pace = service.pace
    tries = faults = throttles = 0
    replies_seen = pace.replies
    while True:
        await _wait_for_turn(pace, _backoff(tries), wait)
        tries += 1
        try:
            reply = await service.send(request)
        except CallError as error:
            _share(error, service, tries)
            if error.failure.code != "RATE_LIMITED":
                faults += 1
            else:  # while others get replies, this row is only standing in a queue
                throttles = 0 if pace.replies > replies_seen else throttles + 1
            replies_seen = pace.replies
            if not error.may_pass or faults + throttles > service.retries:
                return _given_up(error.failure, tries)
        else:
            pace.replies += 1
            pace.failures_in_a_row = 0
            return reply


def _backoff(tries: int) -> float:
    return random.uniform(0.5, 1) * min(LONGEST_BACKOFF, 0.25 * 2.0 ** min(tries, 10)) if tries else 0


async def _wait_for_turn(pace: Pace, pause: float, wait: Wait) -> None:
    while True:
        until = pace.wait_until
        await wait(max(pause, until - time.monotonic()))
        if pace.wait_until == until:  # or else another row was told to wait while this one slept
            return
        pause = 0


def _share(error: CallError, service: Service, tries: int) -> None:
    """Passes on to the endpoint's other rows what this failure says of it."""
    pace = service.pace
    pace.failures_in_a_row = pace.failures_in_a_row + 1 if error.failure.code == "UNREACHABLE" else 0
    if pace.failures_in_a_row >= MOST_UNREACHABLE and tries > min(service.retries, _RETRIES_BEFORE_STOPPING):
        raise RunStopped(f"{service.name} was not reached in {pace.failures_in_a_row} tries running: {error}")
    if error.may_pass and error.retry_after:
        if error.retry_after > LONGEST_RETRY_AFTER:
            raise RunStopped(
                f"{service.name} asks for a wait of {error.retry_after / 60:.0f} minutes. "
                f"Resume the run after that. The cause: {error}"
            )
        pace.wait_until = max(pace.wait_until, time.monotonic() + error.retry_after)


def _given_up(failure: Failure, tries: int) -> Failure:
    if tries == 1:
        return failure
    return Failure(code=failure.code, message=f"{failure.message} (tried {tries} times)")
