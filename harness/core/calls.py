"""What passes between a row and anything that costs time or money."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

from pydantic import BaseModel

from harness.core.language import msg
from harness.core.text import digest, shorten, well_formed

Purpose = str
"""What a chain of calls is for, in a row's journal.

`agent` is a turn of the agent. With tools or in a dialogue, it sums up calls of `step` and `tool`.
`tool_turn` is a turn in which the evaluator may call the agent. Each judge has a `verdict_purpose` for each
question, and each `ScorerCall` has a purpose. `pairwise` and `assistant` are calls beside a run's own.
"""
SOLE_JUDGE = "evaluator"


def verdict_purpose(judge: str = SOLE_JUDGE, question: str = "") -> Purpose:
    return "verdict" if (judge, question) == (SOLE_JUDGE, "") else f"verdict/{judge}/{question}"


def judge_in(purpose: Purpose) -> str:
    return purpose.partition("/")[2].rpartition("/")[0] or SOLE_JUDGE


def is_verdict(purpose: Purpose) -> bool:
    return purpose.startswith("verdict")


def is_score(purpose: Purpose) -> bool:
    return purpose.startswith(("function/", "embedder/"))


Stop = Literal["end", "length", "refusal", "filtered", "too_large", "too_many_steps"]
Adaptation = Literal["json_object", "no_schema", "short_context"]
FailureCode = Literal[
    "CALL_FAILED", "TIMEOUT", "UNREACHABLE", "RATE_LIMITED", "REFUSED_REQUEST", "CONTEXT_OVERFLOW", "NO_TOOLS"
]


class Usage(BaseModel, frozen=True):
    input_tokens: int = 0
    """All of them, the cached ones too."""
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0


class ToolCall(BaseModel, frozen=True):
    id: str
    name: str
    arguments: Any = None
    result: Any = None

    def as_json(self) -> dict[str, Any]:
        """As Checks, the evaluator and the results have it."""
        arguments = {} if self.arguments is None else self.arguments
        return {"name": self.name, "arguments": arguments, "result": self.result}


class Token(NamedTuple):
    """A token of a reply. As a tuple, it is stored without its fields' names."""

    text: str
    logprob: float
    top: tuple[tuple[str, float], ...] = ()
    """(text, log-probability) of the likeliest tokens at this place."""


class Reply(BaseModel, frozen=True):
    text: str = ""
    reasoning: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    stop: Stop = "end"
    usage: Usage | None = None
    cost: float | None = None
    seconds: float | None = None
    raw: Any = None
    """The provider's own form of the reply, which goes back to it unchanged in later turns."""
    adaptations: tuple[Adaptation, ...] = ()
    """What the server could not do."""
    steps: int = 1
    asked: str = ""
    """What the user said, in a dialogue."""
    logprobs: tuple[Token, ...] = ()
    """The tokens of `text`, where the request asked for them and the server gives them."""
    reused: str = ""
    """The start of the earlier run that paid for it, and its number in that run's journal."""


class Failure(BaseModel, frozen=True):
    code: FailureCode
    message: str


class CallError(Exception):
    """One try at a call failed."""

    def __init__(
        self, code: FailureCode, message: str, *, may_pass: bool = False, retry_after: float | None = None
    ) -> None:
        super().__init__(message)
        self.failure = Failure(code=code, message=message)
        self.may_pass = may_pass
        self.retry_after = retry_after


@dataclass
class Pace:
    """What the rows of one endpoint share."""

    wait_until: float = 0.0
    replies: int = 0
    failures_in_a_row: int = 0
    throttled_since: float | None = None
    """The time of the first 429 since the last reply."""


class Request(Protocol):
    def fingerprint(self) -> str:
        """Equal for requests that one stored reply may answer."""

    def news(self) -> list[tuple[str, str]]:
        """(role, text) of what the request adds to the exchange, for the transcript."""


class ScorerCall(NamedTuple):
    """A Check's request to one of the plan's functions, or to its embedder."""

    scorer: Literal["function", "embedder"]
    version: str
    """The hash of the code, or of the model."""
    name: str
    text: str
    """What is sent, as JSON."""

    @property
    def purpose(self) -> Purpose:
        return f"{self.scorer}/{self.fingerprint()}"

    def fingerprint(self) -> str:
        return digest(well_formed(f"{self.version} {self.text}"))

    def news(self) -> list[tuple[str, str]]:
        return [("user", shorten(self.text, 2000))]


Wait = Callable[[float], Awaitable[None]]
"""Sleeps for so many seconds. Raises RunStopped once the run is stopping."""


class Limiter(Protocol):
    """What the rows of one model share: its rate limit."""

    async def admit(self, request: Request, wait: Wait) -> Any:
        """Waits for a try's turn, which lasts until `release`."""

    def answered(self, turn: Any, reply: Reply) -> None: ...

    def throttled(self, turn: Any, retry_after: float | None) -> float:
        """The seconds for which the turn is still to be held."""

    def release(self) -> None: ...


@dataclass(frozen=True)
class Service:
    """A model or an agent, as the caller sees it."""

    name: str
    send: Callable[[Any], Awaitable[Reply]]
    """One try at a Request. Raises CallError, or RunStopped for a cause that will not pass."""
    retries: int
    pace: Pace = field(default_factory=Pace)
    limiter: Limiter | None = None
    addressee: Callable[[Any], str] | None = None
    """A hash of what shapes a reply and is not in the request's fingerprint. None if that is unknown."""


Outcomes = tuple[Reply | Failure, ...]


class Parked(Exception):
    """The row's call is to go in a batch. The row is replayed once that has ended."""


class Caller(Protocol):
    """One row's way to every call. A reply that is already stored comes back without one."""

    async def __call__(self, purpose: Purpose, service: Service, request: Request) -> Reply | Failure: ...


class JournalledCaller(Caller, Protocol):
    def stored(self, purpose: Purpose) -> Outcomes: ...

    def start_over(self, purpose: Purpose) -> None:
        """Its stored replies led nowhere, and are not to be replayed."""


@dataclass(frozen=True)
class Exchange:
    """The stored outcomes of one row's calls, by purpose and in order."""

    agent: Outcomes = ()
    tool_turn: Outcomes = ()
    verdicts: Mapping[Purpose, Outcomes] = field(default_factory=dict)
    scores: Mapping[Purpose, Reply | Failure] = field(default_factory=dict)


before_each_try: ContextVar[Callable[[], None]] = ContextVar("before_each_try", default=lambda: None)
"""Counts what is really sent, retries too. It may raise RunStopped, and then nothing is."""


async def within(seconds: float, call: Coroutine[Any, Any, Reply]) -> Reply:
    """Times one try, under a deadline for all of it: a reply that drips never trips a read timeout."""
    try:
        before_each_try.get()()
    except BaseException:
        call.close()
        raise
    started = time.perf_counter()
    try:
        async with asyncio.timeout(seconds):
            reply = await call
    except TimeoutError:
        message = msg(
            "there was no complete reply within {seconds:g} s. If it needs longer, raise `timeout`.", seconds
        )
        raise CallError("TIMEOUT", message, may_pass=True) from None
    return reply.model_copy(update={"seconds": round(time.perf_counter() - started, 4)})
