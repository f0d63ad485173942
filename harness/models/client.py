"""The official SDKs, used only to post bytes: that costs the least CPU, and their replies stay plain JSON."""

import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, cast
from urllib.parse import parse_qsl, urlsplit

import aiohttp
import httpx2

from harness.core.calls import CallError
from harness.core.errors import RunStopped
from harness.models.endpoint import LOOPBACK, Endpoint
from harness.models.http_errors import causes, is_untrusted
from harness.models.pattern import Pattern
from harness.models.wires import wire_for

CONNECT_TIMEOUT = 10
MOST_ERROR_BYTES = 64 * 1024
_NEEDED_HEADERS = frozenset(
    ("host", "accept", "accept-encoding", "content-type", "content-length", "user-agent", "anthropic-version")
)
# aiohttp's own errors, as openai reports a refused connection and a dropped one alike as timeouts.
_NOT_CONNECTED = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError)


@dataclass(frozen=True)
class Client:
    endpoint: Endpoint
    sdk: Any
    """The module: openai or anthropic."""
    sdk_client: Any
    pattern: Pattern
    chat_url: str
    """Whole, as the SDKs take longer to join a path to their base than to send the request."""

    def post(self, content: bytes) -> AbstractAsyncContextManager[httpx2.Response]:
        by_sdk = partial(self._response, "post", self.chat_url, {"content": content})
        return self._closing(self.pattern.send(content, by_sdk))

    def call(self, method: str, path: str, **given: Any) -> AbstractAsyncContextManager[httpx2.Response]:
        return self._closing(self._response(method, path, given))

    @asynccontextmanager
    async def _closing(self, sending: Awaitable[httpx2.Response]) -> AsyncIterator[httpx2.Response]:
        """The response, whatever its status. A broken connection, now or as it is read, is a CallError."""
        try:
            response = await sending
            try:
                yield response
            finally:
                await response.aclose()
        except (self.sdk.APIConnectionError, httpx2.HTTPError, aiohttp.ClientError, ssl.SSLError) as error:
            raise self._explained(error) from None

    async def _response(self, method: str, path: str, given: dict[str, Any]) -> httpx2.Response:
        send = getattr(self.sdk_client, method)
        try:
            response = await send(path, cast_to=httpx2.Response, stream=True, **given)
        except self.sdk.APIStatusError as error:
            response = error.response
        return cast(httpx2.Response, response)

    def _explained(self, error: Exception) -> Exception:
        host, role = self.endpoint.host, self.endpoint.role
        chain = list(causes(error))
        if is_untrusted(error):
            cause = getattr(chain[-1], "verify_message", "it could not be verified")
            return RunStopped(
                f"{self.endpoint.name}: the certificate of {host} is not trusted: {cause}. "
                f"If your company signs its own, set {role}.ca_file to its authority's PEM file."
            )
        if any(isinstance(cause, _NOT_CONNECTED) for cause in chain):
            detail = getattr(chain[-1], "strerror", None) or type(chain[-1]).__name__
            message = (
                f"no connection to {host} could be made ({detail}). Check {role}.base_url and the network."
            )
            return CallError("UNREACHABLE", message, may_pass=True)
        message = f"the connection to {host} broke before the reply was whole ({type(chain[-1]).__name__})."
        return CallError("CALL_FAILED", message, may_pass=True)


@asynccontextmanager
async def open_client(endpoint: Endpoint) -> AsyncIterator[Client]:
    provider, url = endpoint.connection.provider, urlsplit(endpoint.base_url)
    # People paste the whole address of the call as often as its base.
    root = url.path.rstrip("/").removesuffix(wire_for(provider).path)
    options: dict[str, Any] = {
        "api_key": endpoint.key or "none",  # given any key, an SDK looks for no other and for no login
        "default_query": dict(parse_qsl(url.query)),
        "max_retries": 0,
        "timeout": httpx2.Timeout(None, connect=CONNECT_TIMEOUT),
    }
    sdk: Any
    if provider == "anthropic":
        import anthropic

        sdk, make, root = anthropic, anthropic.AsyncAnthropic, root.removesuffix("/v1")
        options["open_telemetry"] = False
    else:
        import openai

        sdk, make = openai, openai.AsyncOpenAI  # type: ignore[assignment]
    async with sdk.DefaultAioHttpClient(**_transport_options(endpoint)) as http:
        base_url = f"{url.scheme}://{url.netloc}{root}"
        client = make(base_url=base_url, http_client=http, **options)
        yield Client(endpoint, sdk, client, Pattern(http), base_url + wire_for(provider).path)


def _transport_options(endpoint: Endpoint) -> dict[str, Any]:
    return {
        "verify": endpoint.trust or _usual_trust(urlsplit(endpoint.base_url).scheme),
        "trust_env": urlsplit(endpoint.base_url).hostname not in LOOPBACK,
        "follow_redirects": False,
        "limits": httpx2.Limits(max_connections=0),  # aiohttp's "no limit": `concurrency` is the limit
        "event_hooks": {
            "request": [_only_with_key(endpoint.key)] if _is_third_party(endpoint) else [],
            "response": [_cut_long_error],
        },
    }


@cache
def _usual_trust(scheme: str) -> ssl.SSLContext:
    """Loading the authorities is slow, and plain HTTP, which follows no redirect here, needs none."""
    return httpx2.create_ssl_context() if scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _is_third_party(endpoint: Endpoint) -> bool:
    return bool(endpoint.connection.base_url) or endpoint.connection.provider == "local"


def _only_with_key(key: str | None) -> Callable[[httpx2.Request], Awaitable[None]]:
    """The SDKs add organisation, project and custom headers from the environment, whoever is called."""

    needed = {name.encode() for name in _NEEDED_HEADERS}
    credential = [(b"Authorization", f"Bearer {key}".encode())] if key else []

    async def strip(request: httpx2.Request) -> None:
        kept = [header for header in request.headers.raw if header[0].lower() in needed]
        request.headers = httpx2.Headers(kept + credential, encoding="utf-8")

    return strip


async def _cut_long_error(response: httpx2.Response) -> None:
    """The SDKs read an error's body to its end."""
    if not response.is_success and isinstance(response.stream, httpx2.AsyncByteStream):
        response.stream = _Beginning(response.stream)


class _Beginning(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            yield chunk
            if (size := size + len(chunk)) > MOST_ERROR_BYTES:
                return

    async def aclose(self) -> None:
        await self._stream.aclose()
