"""Asks a model for a reply of some shape: ask, read, say what was wrong, ask again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from harness.core.calls import Failure, JournalledCaller, Purpose, Reply, Service
from harness.models.chat import ChatRequest, ToolResult, UserMessage

MOST_TRIES = 3
_LASTING_FAILURES = ("CONTEXT_OVERFLOW", "REFUSED_REQUEST")

T = TypeVar("T")


@dataclass(frozen=True)
class Unreadable:
    problem: str
    """What was wrong, in words that the model can act on."""
    is_final: bool = False
    """Asking again would not help."""


def has_no_try_left(outcomes: Sequence[Reply | Failure]) -> bool:
    last = outcomes[-1]
    if isinstance(last, Failure):
        return last.code in _LASTING_FAILURES
    return len(outcomes) >= MOST_TRIES or last.stop == "filtered"


@dataclass(frozen=True)
class Ask(Generic[T]):
    request: ChatRequest
    read: Callable[[Reply], T | Unreadable]
    again: Callable[[str], str]
    """What to say about a problem."""
    salvage: Callable[[Reply], T | None] = lambda _: None
    """The last resort, once no try is left."""
    no_call: str = ""
    """The result of a tool call. A server may ignore that tools are off, then refuse an unanswered call."""
    sends_spoilt_reply: bool = True
    """Two long replies would fill a small model's context."""

    async def of(
        self, service: Service, call: JournalledCaller, purpose: Purpose
    ) -> T | Unreadable | Failure:
        if self._led_nowhere(call.stored(purpose)):
            call.start_over(purpose)
        request, replies = self.request, list[Reply]()
        while isinstance(reply := await call(purpose, service, request), Reply):
            replies.append(reply)
            if not isinstance(reading := self.read(reply), Unreadable):
                return reading
            if reading.is_final or has_no_try_left(replies):
                return self._salvaged(replies) or reading
            request = self._next(request, reply, self.again(reading.problem))
        return reply

    def _led_nowhere(self, stored: Sequence[Reply | Failure]) -> bool:
        if not (replies := [outcome for outcome in stored if isinstance(outcome, Reply)]):
            return False
        last = self.read(replies[-1])
        is_over = isinstance(last, Unreadable) and (last.is_final or has_no_try_left(stored))
        return is_over and not self._salvaged(replies)

    def _salvaged(self, replies: Sequence[Reply]) -> T | None:
        return next(filter(None, map(self.salvage, reversed(replies))), None)

    def _next(self, request: ChatRequest, spoilt: Reply, complaint: str) -> ChatRequest:
        if not self.sends_spoilt_reply:
            return replace(request, messages=(UserMessage(f"{self.request.messages[0].text}\n{complaint}"),))
        results = [ToolResult(call, self.no_call) for call in spoilt.tool_calls]
        return replace(request, messages=(*request.messages, spoilt, *results, UserMessage(complaint)))


def reader(parse: Callable[[Reply], T]) -> Callable[[Reply], T | Unreadable]:
    """From a function whose ValueError says what is wrong."""

    def read(reply: Reply) -> T | Unreadable:
        try:
            return parse(reply)
        except ValueError as error:
            return Unreadable(str(error))

    return read
