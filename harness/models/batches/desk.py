"""A role's way to its provider's batch API, and what has been learnt of its limits."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import TypeVar

from harness.core.calls import CallError, Wait
from harness.core.errors import RunStopped
from harness.core.secrets import Secrets
from harness.models.batches.provider import Provider
from harness.models.client import Client, open_client
from harness.models.endpoint import Endpoint
from harness.models.model import Model
from harness.models.refusal import Refusal
from harness.models.retry import DEFAULT_RETRIES, LONGEST_RETRY_AFTER
from harness.plan.plan import Plan, Role

T = TypeVar("T")

FIRST_PAUSE = 0.25
LONGEST_PAUSE = 60.0
MOST_TRIES = 15
"""At a call about a batch: they span about two minutes."""

_TOO_LARGE = (
    r"too[_ ](large|big|many (requests in|lines|items))|(token|request|size)_limit_exceeded|enqueued"
    r"|max(imum)?[_ ](\w+[_ ])?(size|requests|number of)|at most \d+ (items|requests)"
)


class NotThere(RunStopped):
    """The provider knows no such batch, file or API."""


class Desk:
    def __init__(self, client: Client, secrets: Secrets, wait: Wait) -> None:
        self.endpoint = client.endpoint
        self.model = Model(self.endpoint, client, secrets)
        self.provider = Provider(client)
        retries = self.endpoint.connection.retries
        self.retries = DEFAULT_RETRIES if retries is None else retries
        self.most_bytes = self.provider.api.most_bytes
        self.is_one_at_a_time = False
        """OpenAI limits the tokens that an account has waiting, in all its batches together."""
        self._wait = wait

    async def patiently(self, doing: str, call: Callable[[], Awaitable[T]]) -> T:
        """Raises RunStopped for a fault that will not pass, or has not."""
        tries, backoff = 0, pauses()
        while True:
            await self._wait(0)
            tries += 1
            try:
                return await call()
            except Refusal as refusal:
                error = self._error(doing, refusal)
            except CallError as failed:
                error = failed
            if not error.may_pass or tries >= MOST_TRIES or (error.retry_after or 0) > LONGEST_RETRY_AFTER:
                raise RunStopped(f"{self.endpoint.name}: {doing} failed: {error}")
            await self._wait(max(next(backoff), error.retry_after or 0))

    def _error(self, doing: str, refusal: Refusal) -> CallError:
        if refusal.status in (404, 405, 410, 501) and not refusal.says(r"\bmodel"):
            raise NotThere(f"{self.endpoint.name}: {doing} failed: {self.endpoint.host} answered {refusal}.")
        if stop := refusal.of_run(self.endpoint, ()):
            raise stop
        error = refusal.of_row()
        said = f"{self.endpoint.host} answered {refusal}."
        return CallError(error.failure.code, said, may_pass=error.may_pass, retry_after=error.retry_after)


def is_too_large(refusal: Refusal) -> bool:
    return refusal.status == 413 or (refusal.status in (400, 422) and refusal.says(_TOO_LARGE))


def pauses() -> Iterator[float]:
    pause = FIRST_PAUSE
    while True:
        yield pause
        pause = min(pause * 1.5, LONGEST_PAUSE)


@asynccontextmanager
async def open_desk(plan: Plan, role: Role, secrets: Secrets, wait: Wait) -> AsyncIterator[Desk]:
    endpoint = Endpoint.of(plan, role)
    unstreamed = endpoint.connection.model_copy(update={"stream": False})
    async with open_client(replace(endpoint, connection=unstreamed)) as client:
        yield Desk(client, secrets, wait)
