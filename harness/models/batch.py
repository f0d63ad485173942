"""The providers' batch APIs: many requests at once, at half price, answered within a day."""

import asyncio
import os
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from typing import IO, TYPE_CHECKING, Any, NamedTuple, TypeVar
from urllib.parse import quote

from harness.core.calls import CallError, Wait
from harness.core.errors import RunStopped
from harness.core.language import msg
from harness.core.secrets import Secrets
from harness.core.strict_json import as_text, parse_json
from harness.core.text import shorten
from harness.models.client import (
    CONNECT_TIMEOUT,
    JSON_CONTENT,
    Client,
    TooLarge,
    headers_of,
    is_success,
    json_or_text,
    open_client,
    read_lines,
    read_text,
)
from harness.models.errors import Refusal
from harness.models.model import Model
from harness.models.pacing import LONGEST_RETRY_AFTER
from harness.models.providers import provider_of
from harness.models.settings import ModelConfig
from harness.models.wires import MISSHAPEN, Json

if TYPE_CHECKING:
    from aiohttp import ClientResponse

T = TypeVar("T")

PRICE_SHARE = 0.5
LONGEST_CALL = 3600
_SECONDS_OF_SILENCE = 300
_PAGE = 100
FIRST_PAUSE = 0.25
LONGEST_PAUSE = 60.0
MOST_TRIES = 15
"""At a call about a batch: they span about two minutes."""
_TOO_LARGE = (
    r"too[_ ](large|big|many (requests in|lines|items))|(token|request|size)_limit_exceeded|enqueued"
    r"|max(imum)?[_ ](\w+[_ ])?(size|requests|number of)|at most \d+ (items|requests)"
)


@dataclass(frozen=True)
class RemoteBatch:
    """A batch, as its provider tells of it."""

    id: str
    created: float
    """By the provider's clock."""
    size: int
    """Requests. 0 until the provider has counted them."""
    succeeded: int
    has_ended: bool
    is_cancelled: bool
    results: tuple[str, ...]
    """The paths of JSON Lines files."""
    name: str | None = None
    """Ours for it, where the provider keeps one."""
    refusal: Refusal | None = None
    """Why none of it was tried."""


class BatchResult(NamedTuple):
    custom_id: str
    status: int | None
    """What a plain call's would have been. None if the request was never tried."""
    body: Any


class BatchApi(ABC):
    path: str
    upload_path: str | None = None
    """Where the requests go first, if they do not go with the batch."""
    cursor: str
    most_requests: int
    most_bytes: int

    @abstractmethod
    def write(self, file: IO[bytes], bodies: Iterable[tuple[str, bytes]]) -> None:
        """Each body comes with its custom id."""

    def from_upload(self, file_id: str, name: str) -> Json:
        """What makes a batch of an uploaded file. Needed only with an `upload_path`."""
        raise NotImplementedError

    @abstractmethod
    def remote(self, data: Json) -> RemoteBatch:
        """Raises one of MISSHAPEN."""

    @abstractmethod
    def result(self, line: Json) -> BatchResult:
        """Raises one of MISSHAPEN."""


class NotFound(RunStopped):
    """The provider knows no such batch, file or API."""


class BatchClient:
    """A role's way to its provider's batch API, and what has been learnt of its limits.

    Each call is one try, which may raise Refusal or CallError. `retrying` repeats it.
    """

    def __init__(self, client: Client, api: BatchApi, secrets: Secrets, wait: Wait) -> None:
        self._client = client
        self._secrets = secrets
        self._wait = wait
        self.api = api
        self.endpoint = client.endpoint
        self.model = Model(self.endpoint, client, secrets)
        retries = self.endpoint.connection.retries
        self.retries = self.endpoint.provider.retries if retries is None else retries
        self.most_bytes = api.most_bytes
        self.is_one_at_a_time = False
        """OpenAI limits the tokens that an account has waiting, in all its batches together."""

    async def retrying(self, doing: str, call: Callable[[], Awaitable[T]]) -> T:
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
                raise RunStopped(msg("{name}: {cause} failed: {problem}", self.endpoint.name, doing, error))
            await self._wait(max(next(backoff), error.retry_after or 0))

    def _error(self, doing: str, refusal: Refusal) -> CallError:
        if refusal.status in (404, 405, 410, 501) and not refusal.says(r"\bmodel"):
            raise NotFound(
                msg(
                    "{name}: {cause} failed: {host} answered {said}.",
                    self.endpoint.name,
                    doing,
                    self.endpoint.host,
                    refusal,
                )
            )
        if stop := refusal.of_run(self.endpoint, ()):
            raise stop
        error = refusal.of_row()
        said = msg("{host} answered {said}.", self.endpoint.host, refusal)
        return CallError(error.failure.code, said, may_pass=error.may_pass, retry_after=error.retry_after)

    async def upload(self, name: str, file: IO[bytes]) -> str | None:
        """The file's id, where the provider takes one. It costs nothing, so it may be done twice."""
        from aiohttp import FormData

        if not self.api.upload_path:
            return None
        with _reopened(file) as content:
            form = FormData({"purpose": "batch"})
            form.add_field("file", content, filename=f"{name}.jsonl", content_type="application/jsonl")
            return await self._json(_id_in, "POST", self.api.upload_path, data=form)

    async def create(self, name: str, file: IO[bytes], file_id: str | None) -> str:
        """The batch's id."""
        if file_id:
            return await self._json(_id_in, "POST", self.api.path, json=self.api.from_upload(file_id, name))
        with _reopened(file) as content:
            return await self._json(_id_in, "POST", self.api.path, data=content, headers=JSON_CONTENT)

    async def retrieve(self, batch_id: str) -> RemoteBatch:
        return await self._json(self.api.remote, "GET", f"{self.api.path}/{quote(batch_id, safe='')}")

    async def newest(self) -> RemoteBatch | None:
        page, _ = await self._page({"limit": 1})
        return page[0] if page else None

    async def later_than(self, batch_id: str, created: float) -> list[RemoteBatch]:
        """The time serves where that batch has been deleted."""
        later: list[RemoteBatch] = []
        has_more = True
        while has_more:
            page, has_more = await self._page(
                {"limit": _PAGE} | ({self.api.cursor: later[-1].id} if later else {})
            )
            for remote in page:
                if remote.id == batch_id or remote.created < created:
                    return later
                later.append(remote)
        return later

    async def results(self, remote: RemoteBatch) -> AsyncGenerator[BatchResult, None]:
        """In any order. One that cannot be read is left out."""
        lines = 0
        for path in remote.results:
            async with self._response("GET", path) as response:
                async for line in read_lines(response):
                    lines += line.startswith("{")
                    if result := self._result(line):
                        yield result
        if lines < remote.succeeded:
            message = msg("only {lines} of its {succeeded} replies came.", lines, remote.succeeded)
            raise CallError("CALL_FAILED", message, may_pass=True)

    def _result(self, line: str) -> BatchResult | None:
        with suppress(*MISSHAPEN):
            return self.api.result(parse_json(line))
        return None

    async def _page(self, query: dict[str, Any]) -> tuple[list[RemoteBatch], bool]:
        def read(data: Any) -> tuple[list[RemoteBatch], bool]:
            return list(map(self.api.remote, data["data"])), bool(data.get("has_more") and data["data"])

        return await self._json(read, "GET", self.api.path, params=query)

    async def _json(self, read: Callable[[Any], T], method: str, path: str, **given: Any) -> T:
        async with self._response(method, path, **given) as response:
            data = self._secrets.hide_in(json_or_text(await read_text(response)))
        try:
            return read(data)
        except MISSHAPEN:
            message = msg(
                "this is no batch API's reply: {data}.", shorten(as_text(data), 200) or msg("(nothing)")
            )
            raise CallError("CALL_FAILED", message, may_pass=True) from None

    @asynccontextmanager
    async def _response(self, method: str, path: str, **given: Any) -> AsyncIterator["ClientResponse"]:
        from aiohttp import ClientTimeout

        given["timeout"] = ClientTimeout(sock_connect=CONNECT_TIMEOUT, sock_read=_SECONDS_OF_SILENCE)
        try:
            async with asyncio.timeout(LONGEST_CALL), self._client.call(method, path, **given) as response:
                if not is_success(response):
                    said = self._secrets.hide_in(json_or_text(await read_text(response)))
                    raise self.endpoint.provider.refusal(response.status, said, headers_of(response))
                yield response
        except TimeoutError:
            raise CallError(
                "TIMEOUT", msg("there was no complete reply within an hour."), may_pass=True
            ) from None
        except TooLarge:
            raise CallError("CALL_FAILED", msg("its reply is too large to be a batch API's.")) from None


async def open_batch_client(
    config: ModelConfig, stack: AsyncExitStack, secrets: Secrets, wait: Wait
) -> BatchClient:
    provider = provider_of(config.settings)
    assert provider.batch_api
    unstreamed = replace(config, settings=config.settings.model_copy(update={"stream": False}))
    client = await stack.enter_async_context(open_client(provider.endpoint(unstreamed, stack)))
    return BatchClient(client, provider.batch_api, secrets, wait)


def _id_in(data: Any) -> str:
    return str(data["id"])


def _reopened(file: IO[bytes]) -> IO[bytes]:
    """From its start. aiohttp closes what it has sent, and another try needs the file again."""
    copy = os.fdopen(os.dup(file.fileno()), "rb")
    copy.seek(0)
    return copy


def is_too_large(refusal: Refusal) -> bool:
    return refusal.status == 413 or (refusal.status in (400, 422) and refusal.says(_TOO_LARGE))


def pauses() -> Iterator[float]:
    pause = FIRST_PAUSE
    while True:
        yield pause
        pause = min(pause * 1.5, LONGEST_PAUSE)
