"""The one retry loop, and what keeps the calls to a model within its rate limit."""

import asyncio
import math
import random
import time
from collections import deque
from dataclasses import dataclass
from functools import partial

from harness.core.calls import CallError, Failure, Pace, Reply, Request, Service, Wait
from harness.core.errors import RunStopped
from harness.core.language import msg
from harness.models.chat import ChatRequest, UserMessage

DEFAULT_RETRIES = 8
LONGEST_BACKOFF = 4.0
LONGEST_RETRY_AFTER = 300
LONGEST_THROTTLED = 300
"""Seconds in which an endpoint lets no call through, after which the run stops."""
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
                _check_throttling(error, service)
            replies_seen = pace.replies
            if not error.may_pass or faults > service.retries:
                return _given_up(error.failure, tries)
        else:
            pace.replies += 1
            pace.failures_in_a_row, pace.throttled_since = 0, None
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
                    msg(
                        "{name} asks for a wait of {minutes:.0f} minutes. Resume the run after that. "
                        "The cause: {problem}",
                        service.name,
                        error.retry_after / 60,
                        error,
                    )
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
        raise RunStopped(
            msg(
                "{name} was not reached in {n} tries running: {problem}",
                service.name,
                pace.failures_in_a_row,
                error,
            )
        )


def _check_throttling(error: CallError, service: Service) -> None:
    pace, now = service.pace, time.monotonic()
    if pace.throttled_since is None:
        pace.throttled_since = now
    elif now - pace.throttled_since >= LONGEST_THROTTLED:
        raise RunStopped(
            msg(
                "{name} has let no call through for {minutes:.0f} minutes. "
                "Resume the run once its limit allows. The cause: {problem}",
                service.name,
                LONGEST_THROTTLED / 60,
                error,
            )
        )


def _given_up(failure: Failure, tries: int) -> Failure:
    if tries == 1:
        return failure
    return Failure(code=failure.code, message=msg("{problem} (tried {tries} times)", failure.message, tries))


# Calls reach a server less evenly than they leave, so the whole of a limit would now and then exceed it.
SHARE_OF_LIMIT = 0.97
KEPT_AFTER_429 = 0.8
# That wait is a brake already, and what it lost can be made up only by many calls at once.
KEPT_AFTER_RETRY_AFTER = 0.9
GROWTH_A_REPLY = 0.15
# Slow calls leave in bunches, and are refused long before the limit is reached on average.
ROOM_ABOVE_SERVED = 1.3
SHORTEST_REST, LONGEST_REST = 0.2, 1.0
_LONGEST_BETWEEN_CUTS = 1.0
_SECONDS_REMEMBERED = 3.0
_TIMER_SLACK = 0.01
_SHORTEST_SLEEP = 0.001
_LONGEST_SLEEP = 0.1  # a reply may give tokens back meanwhile, or end a lockout
_LOCKED_OUT_AFTER = 1.5
_LONGEST_BETWEEN_PROBES = 8.0
_IMAGE_TOKENS = 1000
_FIRST_ANSWER_TOKENS = 500


@dataclass
class Turn:
    size: float = 0
    """The request's tokens, going by its bytes."""
    booked: float = 0


class Pacer:
    def __init__(self, rpm: int | None = None, tpm: int | None = None) -> None:
        self._requests, self._tokens = _Allowance(), _Allowance()
        self._window, self._lockout = _Window(), _Lockout()
        self._queue = asyncio.Lock()
        self._tokens_by_size = 1.0
        self._replies = 0
        self._latency = 0.0
        self.limit(rpm, tpm)

    def limit(self, rpm: int | None, tpm: int | None) -> None:
        """Of the limits that several roles give, the lowest holds."""
        self._requests.limit(rpm)
        self._tokens.limit(tpm)

    async def admit(self, request: Request, wait: Wait) -> Turn:
        turn, had_to_queue = Turn(), await self._window.enter()
        try:
            if self._requests.is_limited or self._tokens.is_limited or self._lockout.is_on:
                await self._space(turn, request, wait)
            elif had_to_queue:
                await wait(0)
        except BaseException:
            self._window.leave()
            raise
        return turn

    def answered(self, turn: Turn, reply: Reply) -> None:
        self._latency = reply.seconds or 0
        self._lockout.end()
        self._window.grow(self._latency)
        if self._tokens.is_limited:
            usage = reply.usage
            used = usage.input_tokens + usage.output_tokens if usage else turn.size + _tokens_in(reply.text)
            self._tokens.spend(used - turn.booked)
            self._replies += 1
            self._tokens_by_size += (used / turn.size - self._tokens_by_size) / min(self._replies, 10)

    def throttled(self, turn: Turn, retry_after: float | None) -> float:
        """A refusal comes back at once. Were its place free as soon, every waiting row would be refused."""
        self._tokens.spend(-turn.booked)
        if not retry_after:
            self._lockout.refused()
        if not self._lockout.is_on:  # or else the window would be shut when the next minute begins
            self._window.cut(KEPT_AFTER_RETRY_AFTER if retry_after else KEPT_AFTER_429)
        return min(max(self._latency / 2, SHORTEST_REST), LONGEST_REST)

    def release(self) -> None:
        self._window.leave()

    async def _space(self, turn: Turn, request: Request, wait: Wait) -> None:
        limits = (self._requests, self._tokens, self._lockout)
        async with self._queue:
            await wait(0)
            while (delay := max(each.delay for each in limits)) > _SHORTEST_SLEEP:
                await wait(min(delay, _LONGEST_SLEEP))
            if self._tokens.is_limited:
                turn.size = max(1, _size(request))
                turn.booked = turn.size * self._tokens_by_size + (
                    0 if self._replies else _FIRST_ANSWER_TOKENS
                )
            self._lockout.probe()
            self._requests.spend(1)
            self._tokens.spend(turn.booked)


class _Allowance:
    """So much a minute, spent evenly. Idle time is not saved up: providers enforce a limit by the second."""

    def __init__(self) -> None:
        self._seconds_each = 0.0
        self._free_at = 0.0

    def limit(self, a_minute: int | None) -> None:
        if a_minute:
            self._seconds_each = max(self._seconds_each, 60 / (a_minute * SHARE_OF_LIMIT))

    @property
    def is_limited(self) -> bool:
        return self._seconds_each > 0

    @property
    def delay(self) -> float:
        return self._free_at - time.monotonic()

    def spend(self, amount: float) -> None:
        self._free_at = max(self._free_at, time.monotonic() - _TIMER_SLACK) + amount * self._seconds_each


class _Lockout:
    """A server that refuses every call, as when a minute's quota is spent, gets a single one now and then.

    Some count the calls that they refuse, and would never open to rows that all kept trying.
    """

    def __init__(self) -> None:
        self._since = math.inf
        self._next_probe = 0.0
        self.is_on = False

    def refused(self) -> None:
        now = time.monotonic()
        self._since = min(self._since, now)
        self.is_on = now - self._since >= _LOCKED_OUT_AFTER

    def probe(self) -> None:
        if self.is_on:
            now = time.monotonic()
            self._next_probe = now + min((now - self._since) / 2, _LONGEST_BETWEEN_PROBES)

    def end(self) -> None:
        self._since, self._next_probe, self.is_on = math.inf, 0.0, False

    @property
    def delay(self) -> float:
        return self._next_probe - time.monotonic()


class _Window:
    """How many calls may be in flight: any number, until the first 429."""

    def __init__(self) -> None:
        self._cut_at, self._is_cut_tried = 0.0, True
        self._size = math.inf
        self._in_flight = 0
        self._served = self._served_at = 0.0
        """The recent mean of the calls in flight that got a reply."""
        self._waiting: deque[asyncio.Future[None]] = deque()

    async def enter(self) -> bool:
        """Whether it had to queue."""
        if self._has_room:
            self._in_flight += 1
            return False
        let_in = asyncio.get_running_loop().create_future()
        self._waiting.append(let_in)
        try:
            await let_in
        except asyncio.CancelledError:
            if not let_in.cancelled():
                self.leave()
            raise
        return True

    def leave(self) -> None:
        self._in_flight -= 1
        self._let_in()

    def grow(self, seconds: float) -> None:
        now, memory = time.monotonic(), max(_SECONDS_REMEMBERED, seconds)
        self._served = self._served * math.exp((self._served_at - now) / memory) + seconds / memory
        self._served_at = now
        self._is_cut_tried |= now - seconds >= self._cut_at
        self._size += max(GROWTH_A_REPLY, 1 / self._size)
        self._let_in()

    def cut(self, kept: float) -> None:
        """Refusals come far sooner than replies, so the next cut waits for a reply under this one."""
        if not self._is_cut_tried and time.monotonic() < self._cut_at + _LONGEST_BETWEEN_CUTS:
            return
        self._cut_at, self._is_cut_tried = time.monotonic(), False
        self._size = max(1, min(self._size, self._in_flight) * kept, self._served * ROOM_ABOVE_SERVED)

    @property
    def _has_room(self) -> bool:
        return self._in_flight + 1 <= self._size

    def _let_in(self) -> None:
        while self._waiting and self._has_room:
            if not (let_in := self._waiting.popleft()).cancelled():
                self._in_flight += 1
                let_in.set_result(None)


def _size(request: Request) -> float:
    if not isinstance(request, ChatRequest):
        return sum(_tokens_in(text) for _, text in request.news())
    images = sum(len(message.images) for message in request.messages if isinstance(message, UserMessage))
    texts = [request.system, *(message.text for message in request.messages)]
    return sum(map(_tokens_in, texts)) + images * _IMAGE_TOKENS


def _tokens_in(text: str) -> float:
    return len(text.encode(errors="replace")) / 4
