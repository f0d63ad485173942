"""The SDK builds a model's first request. That is slow, and the later ones differ only in their content."""

import asyncio
from collections.abc import Awaitable, Callable

import httpx2


class Pattern:
    """The first request's address, credential and version headers."""

    def __init__(self, http: httpx2.AsyncClient) -> None:
        self._http = http
        self._first: httpx2.Request | None = None
        self._headers = httpx2.Headers()
        self._builder: asyncio.Task[object] | None = None
        self._is_built = asyncio.Event()
        http.event_hooks["request"].append(self._learn)

    async def send(self, content: bytes, by_sdk: Callable[[], Awaitable[httpx2.Response]]) -> httpx2.Response:
        if self._builder:
            await self._is_built.wait()
        if like := self._first:
            # Given `content`, the request would work out its headers again.
            stream = httpx2.ByteStream(content)
            request = httpx2.Request(
                like.method, like.url, headers=self._headers, stream=stream, extensions=like.extensions
            )
            request.read()
            return await self._http.send(request, stream=True)
        self._builder = asyncio.current_task()
        try:
            return await by_sdk()
        finally:
            self._builder = None
            self._is_built.set()

    async def _learn(self, request: httpx2.Request) -> None:
        if not self._first and self._builder is asyncio.current_task():
            self._first, self._headers = request, request.headers.copy()
            self._headers.pop("content-length", None)
            self._is_built.set()
