"""The one retry loop, for models and agents alike."""

import random
import time
from functools import partial

from harness.core.calls import CallError, Failure, Pace, Reply, Request, Service, Wait
from harness.core.errors import RunStopped

DEFAULT_RETRIES = 8
LONGEST_BACKOFF = 4.0
LONGEST_RETRY_AFTER = 300
MOST_UNREACHABLE = 20
# With many rows in flight, one moment without a network would otherwise stop the run.
_RETRIES_BEFORE_STOPPING = 2
# A row that only stands in a queue backs off slowly, or a run would end with its last rows asleep.
_QUEUED_TRIES_A_STEP = 16


async def with_retries(service: Service, request: Request, wait: Wait) -> Reply | Failure:
    """Raises RunStopped for a cause that every other row would meet too."""
    pace = service.pace
    tries = faults = throttles = 0
    replies_seen = pace.replies
    while True:
        await _hold(pace, wait, _backoff(max(faults + throttles, tries // _QUEUED_TRIES_A_STEP)))
        tries += 1
        try:
            reply = await _try(service, request, wait)
        except CallError as error:
            _check_reach(error, service, tries)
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


async def _try(service: Service, request: Request, wait: Wait) -> Reply:
    if not (limiter := service.limiter):
        return await _send(service, request)
    turn = await limiter.admit(request, partial(_hold, service.pace, wait))
    try:
        reply = await _send(service, request)
        limiter.answered(turn, reply)
        return reply
    except CallError as error:
        if error.failure.code == "RATE_LIMITED":
            await wait(random.uniform(0.5, 1) * limiter.throttled(turn, error.retry_after))
        raise
    finally:
        limiter.release()


async def _send(service: Service, request: Request) -> Reply:
    """Passes on a Retry-After to the endpoint's other rows."""
    try:
        return await service.send(request)
    except CallError as error:
        if error.may_pass and error.retry_after:
            if error.retry_after > LONGEST_RETRY_AFTER:
                raise RunStopped(
                    f"{service.name} asks for a wait of {error.retry_after / 60:.0f} minutes. "
                    f"Resume the run after that. The cause: {error}"
                ) from None
            service.pace.wait_until = max(service.pace.wait_until, time.monotonic() + error.retry_after)
        raise


def _backoff(setbacks: int) -> float:
    return random.uniform(0.5, 1) * min(LONGEST_BACKOFF, 0.25 * 2.0 ** min(setbacks, 10)) if setbacks else 0


async def _hold(pace: Pace, wait: Wait, pause: float) -> None:
    """For the pause, and for as long as the endpoint has asked."""
    while True:
        until = pace.wait_until
        await wait(max(pause, until - time.monotonic()))
        if pace.wait_until == until:  # or else another row was told to wait while this one slept
            return
        pause = 0


def _check_reach(error: CallError, service: Service, tries: int) -> None:
    pace = service.pace
    pace.failures_in_a_row = pace.failures_in_a_row + 1 if error.failure.code == "UNREACHABLE" else 0
    if pace.failures_in_a_row >= MOST_UNREACHABLE and tries > min(service.retries, _RETRIES_BEFORE_STOPPING):
        raise RunStopped(f"{service.name} was not reached in {pace.failures_in_a_row} tries running: {error}")


def _given_up(failure: Failure, tries: int) -> Failure:
    if tries == 1:
        return failure
    return Failure(code=failure.code, message=f"{failure.message} (tried {tries} times)")
