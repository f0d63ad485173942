"""One try at each call to a batch API. Any may raise Refusal or CallError."""

import asyncio
import os
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import IO, Any, TypeVar
from urllib.parse import quote

import httpx2

from harness.core.calls import CallError
from harness.core.strict_json import as_text, parse_json
from harness.core.text import shorten
from harness.models.batches.api import BatchApi, Remote, Result
from harness.models.batches.of_anthropic import AnthropicBatches
from harness.models.batches.of_openai import OpenAiBatches, order
from harness.models.body import TooLarge, json_or_text, read_lines, read_text
from harness.models.client import CONNECT_TIMEOUT, Client
from harness.models.refusal import Refusal
from harness.models.wires.wire import MISSHAPEN

T = TypeVar("T")

LONGEST_CALL = 3600
_TIMEOUT = httpx2.Timeout(None, connect=CONNECT_TIMEOUT, read=300)
_PAGE = 100
_PIECE_BYTES = 256 * 1024


class Provider:
    def __init__(self, client: Client) -> None:
        self._client = client
        is_openai = client.endpoint.connection.provider == "openai"
        self.api: BatchApi = OpenAiBatches() if is_openai else AnthropicBatches()

    async def upload(self, name: str, file: IO[bytes]) -> str | None:
        """The file's id, where the provider takes one. It costs nothing, so it may be done twice."""
        if not self.api.upload_path:
            return None
        return await self._json(
            lambda data: str(data["id"]),
            "post",
            self.api.upload_path,
            body={"purpose": "batch"},
            files=[("file", (f"{name}.jsonl", file, "application/jsonl"))],
            options={"headers": {"Content-Type": "multipart/form-data"}},
        )

    async def create(self, name: str, file: IO[bytes], file_id: str | None) -> str:
        """The batch's id."""
        given: dict[str, Any]
        if file_id:
            given = {"body": order(file_id, name)}
        else:
            headers = {"Content-Length": str(file.seek(0, os.SEEK_END))}
            given = {"content": _pieces(file), "options": {"headers": headers}}
        return await self._json(lambda data: str(data["id"]), "post", self.api.path, **given)

    async def retrieve(self, batch_id: str) -> Remote:
        return await self._json(self.api.remote, "get", f"{self.api.path}/{quote(batch_id, safe='')}")

    async def newest(self) -> Remote | None:
        page, _ = await self._page({"limit": 1})
        return page[0] if page else None

    async def later_than(self, batch_id: str, created: float) -> list[Remote]:
        """The time serves where that batch has been deleted."""
        later: list[Remote] = []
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

    async def results(self, remote: Remote) -> AsyncGenerator[Result, None]:
        """In any order. One that cannot be read is left out."""
        lines = 0
        for path in remote.results:
            async with self._response("get", path) as response:
                async for line in read_lines(response):
                    lines += line.startswith("{")
                    if result := self._result(line):
                        yield result
        if lines < remote.succeeded:
            message = f"only {lines} of its {remote.succeeded} replies came."
            raise CallError("CALL_FAILED", message, may_pass=True)

    def _result(self, line: str) -> Result | None:
        with suppress(*MISSHAPEN):
            return self.api.result(parse_json(line))
        return None

    async def _page(self, query: dict[str, Any]) -> tuple[list[Remote], bool]:
        def read(data: Any) -> tuple[list[Remote], bool]:
            return list(map(self.api.remote, data["data"])), bool(data.get("has_more") and data["data"])

        return await self._json(read, "get", self.api.path, options={"params": query})

    async def _json(self, read: Callable[[Any], T], method: str, path: str, **given: Any) -> T:
        async with self._response(method, path, **given) as response:
            data = json_or_text(await read_text(response))
        try:
            return read(data)
        except MISSHAPEN:
            message = f"this is no batch API's reply: {shorten(as_text(data), 200) or '(nothing)'}."
            raise CallError("CALL_FAILED", message, may_pass=True) from None

    @asynccontextmanager
    async def _response(self, method: str, path: str, **given: Any) -> AsyncIterator[httpx2.Response]:
        given["options"] = {**given.get("options", {}), "timeout": _TIMEOUT}
        try:
            async with asyncio.timeout(LONGEST_CALL), self._client.call(method, path, **given) as response:
                if not response.is_success:
                    said = json_or_text(await read_text(response))
                    raise Refusal.of(response.status_code, said, dict(response.headers))
                yield response
        except TimeoutError:
            raise CallError("TIMEOUT", "there was no complete reply within an hour.", may_pass=True) from None
        except TooLarge:
            raise CallError("CALL_FAILED", "its reply is too large to be a batch API's.") from None


async def _pieces(file: IO[bytes]) -> AsyncIterator[bytes]:
    file.seek(0)
    while piece := file.read(_PIECE_BYTES):
        yield piece
