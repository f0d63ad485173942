"""HTTP to a model's server, and the reading of a response, whole or streamed, up to a size."""

import ssl
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from ipaddress import ip_address, ip_network
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from harness.core.calls import CallError
from harness.core.errors import RunStopped
from harness.core.language import msg
from harness.core.limits import MAX_TEXT_BYTES
from harness.core.secrets import expanded
from harness.core.strict_json import parse_json
from harness.models.errors import PROXY_ADVICE, causes, is_from_socks, is_untrusted
from harness.models.providers import LOOPBACK, Endpoint
from harness.models.wires import DONE, Json, Wire

if TYPE_CHECKING:
    from aiohttp import ClientResponse, ClientSession
    from yarl import URL

CONNECT_TIMEOUT = 10
MOST_ERROR_BYTES = 64 * 1024
# Escapes make an answer within the limit several times larger, and a stream wraps every token.
MOST_BODY_BYTES = 4 * MAX_TEXT_BYTES
MOST_STREAM_CHARACTERS = 16 * MAX_TEXT_BYTES
JSON_CONTENT = {"content-type": "application/json"}
_SECONDS_KEPT_ALIVE = 5


class TooLarge(Exception):
    pass


@dataclass(frozen=True)
class Client:
    endpoint: Endpoint
    session: "ClientSession"
    chat_url: "URL" = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    """Not the session's: aiohttp sends those to a proxy too, outside the encrypted tunnel."""

    def post(self, content: bytes) -> AbstractAsyncContextManager["ClientResponse"]:
        return self._request("POST", self.chat_url, data=content, headers=JSON_CONTENT)

    def call(self, method: str, path: str, **given: Any) -> AbstractAsyncContextManager["ClientResponse"]:
        return self._request(method, _url(self.endpoint, path), **given)

    @asynccontextmanager
    async def _request(self, method: str, url: "URL", **given: Any) -> AsyncIterator["ClientResponse"]:
        """The response, whatever its status. A broken connection, now or as it is read, is a CallError."""
        import aiohttp

        given["headers"] = self.headers | given.get("headers", {})
        try:
            async with self.session.request(method, url, allow_redirects=False, **given) as response:
                yield response
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, ssl.SSLError) as error:
            raise self._explained(error) from None
        except Exception as error:
            if not is_from_socks(error):
                raise
            message = msg(
                "the SOCKS proxy made no connection to {host} ({problem}). {advice}",
                self.endpoint.host,
                error,
                PROXY_ADVICE,
            )
            raise CallError("UNREACHABLE", message, may_pass=True) from None

    def _explained(self, error: Exception) -> Exception:
        from aiohttp import ClientConnectorError, ClientHttpProxyError, ConnectionTimeoutError

        host, role = self.endpoint.host, self.endpoint.role
        chain = list(causes(error))
        if is_untrusted(error):
            cause = getattr(chain[-1], "verify_message", msg("it could not be verified"))
            return RunStopped(
                msg(
                    "{name}: the certificate of {host} is not trusted: {cause}. "
                    "If your company signs its own, set {role}.ca_file to its authority's PEM file.",
                    self.endpoint.name,
                    host,
                    cause,
                    role,
                )
            )
        if isinstance(error, ClientConnectorError | ConnectionTimeoutError | ClientHttpProxyError):
            detail = getattr(chain[-1], "strerror", None) or type(chain[-1]).__name__
            message = msg(
                "no connection to {host} could be made ({cause}). Check {role}.base_url and the network.",
                host,
                detail,
                role,
            )
            return CallError("UNREACHABLE", message, may_pass=True)
        message = msg(
            "the connection to {host} broke before the reply was whole ({kind}).",
            host,
            type(chain[-1]).__name__,
        )
        return CallError("CALL_FAILED", message, may_pass=True)


@asynccontextmanager
async def open_client(endpoint: Endpoint) -> AsyncIterator[Client]:
    import aiohttp

    url = _url(endpoint, endpoint.provider.wire.path)
    headers = {"accept": "application/json", "user-agent": "prompt-harness"}
    headers |= {name.lower(): value for name, value in endpoint.provider.headers(endpoint).items()}
    headers |= {name.lower(): expanded(value) for name, value in endpoint.connection.headers.items()}
    proxy = proxy_for(url)
    trust = endpoint.trust or (usual_trust() if url.scheme == "https" else None)
    # No limit on connections: `concurrency` is the limit.
    options: dict[str, Any] = {"ssl": trust or True, "limit": 0, "keepalive_timeout": _SECONDS_KEPT_ALIVE}
    connector: Callable[..., aiohttp.BaseConnector] = aiohttp.TCPConnector
    if proxy and proxy.startswith("socks"):
        from aiohttp_socks import ProxyConnector

        connector, proxy = partial(ProxyConnector.from_url, proxy, rdns=True), None
    async with aiohttp.ClientSession(
        connector=connector(**options),
        proxy=proxy,
        timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_TIMEOUT),
        cookie_jar=aiohttp.DummyCookieJar(),
    ) as session:
        yield Client(endpoint, session, url, headers)


def _url(endpoint: Endpoint, path: str) -> "URL":
    from yarl import URL

    base = urlsplit(endpoint.base_url)
    return URL(base._replace(path=endpoint.provider.root(base.path) + path, fragment="").geturl())


@cache
def usual_trust() -> ssl.SSLContext:
    """The system's authorities, or those that SSL_CERT_FILE or SSL_CERT_DIR name, as for an `http` agent."""
    import httpx2

    return httpx2.create_ssl_context()


def proxy_for(url: "URL") -> str | None:
    """The environment's, as http://, https:// or socks5://. A SOCKS proxy is left to look names up.

    aiohttp's own `trust_env` knows no `all_proxy` and sends logins from .netrc. That of httpx refuses a
    proxy of a kind that it does not know, even for a host in `no_proxy`.
    """
    from urllib.request import getproxies

    from yarl import URL

    proxies = getproxies()
    key = url.scheme if proxies.get(url.scheme) else "all"
    proxy, exemptions = proxies.get(key, "").strip(), proxies.get("no", "").lower().split(",")
    if not proxy or url.host in LOOPBACK or any(_is_exempt(url, each.strip()) for each in exemptions):
        return None
    with suppress(ValueError):
        given = URL(proxy if "://" in proxy else f"http://{proxy}")
        if given.host and given.scheme in ("socks", "socks5", "socks5h"):
            return str(given.with_scheme("socks5").with_port(given.port or 1080))
        if given.host and given.scheme in ("http", "https"):
            return str(given)
    raise RunStopped(
        msg(
            "{key}_proxy is no address of an http:// or a socks5:// proxy. Correct it, "
            "or add {host} to no_proxy.",
            key,
            url.host,
        )
    )


def _is_exempt(url: "URL", entry: str) -> bool:
    """An entry of `no_proxy` is `*`, a network, or a name and those under it, with or without a port."""
    host = url.raw_host or ""
    with suppress(ValueError):
        return ip_address(host) in ip_network(entry.replace("[", "").replace("]", ""), strict=False)
    name = entry.removeprefix(f"{url.scheme}://").removeprefix("all://").removesuffix(f":{url.port}")
    name = name.strip("[]").removeprefix("*")
    return entry == "*" or (bool(name) and (host == name or host.endswith(f".{name.removeprefix('.')}")))


def is_success(response: "ClientResponse") -> bool:
    return 200 <= response.status < 300


def headers_of(response: "ClientResponse") -> dict[str, str]:
    return {name.lower(): value for name, value in response.headers.items()}


async def read_text(response: "ClientResponse") -> str:
    """Of an error, only the beginning."""
    content = bytearray()
    while chunk := await response.content.readany():
        content += chunk
        if len(content) > MOST_ERROR_BYTES and not is_success(response):
            break
        if len(content) > MOST_BODY_BYTES:
            raise TooLarge
    return content.decode("utf-8-sig", errors="replace")


async def read_lines(response: "ClientResponse") -> AsyncIterator[str]:
    """Split at line feeds alone: JSON text may hold the other line breaks of Unicode."""
    rest = bytearray()
    async for chunk in response.content.iter_any():
        rest += chunk
        if b"\n" in chunk:
            *lines, rest = rest.split(b"\n")
            for line in lines:
                yield line.decode("utf-8-sig", errors="replace")
        if len(rest) > MOST_STREAM_CHARACTERS:
            raise TooLarge
    yield rest.decode("utf-8-sig", errors="replace")


def is_event_stream(response: "ClientResponse") -> bool:
    media_type = response.headers.get("content-type", "").partition(";")[0]
    return is_success(response) and media_type.strip().lower() == "text/event-stream"


async def read_events(response: "ClientResponse") -> list[str]:
    import httpx2  # for its parser of events

    kind, request = {"content-type": response.headers["content-type"]}, httpx2.Request("POST", "/")
    stream = httpx2.Response(200, headers=kind, content=response.content.iter_any(), request=request)
    events, size = [], 0
    try:
        async for event in httpx2.EventSource(stream, max_event_size=MOST_BODY_BYTES):
            if (size := size + len(event.data)) > MOST_STREAM_CHARACTERS:
                raise TooLarge
            if data := event.data.strip():
                events.append(data)
            if data == "[DONE]":
                break
    except httpx2.SSEError:  # with the content type checked, only an event's size can be at fault
        raise TooLarge from None
    return events


def json_or_text(text: str) -> Any:
    try:
        return parse_json(text)
    except ValueError:
        return text


def assembled(events: list[str], wire: Wire) -> Any:
    """What the server would have sent without streaming, be that an error."""
    errors: list[Json] = []

    def until_error() -> Iterator[Json]:
        for data in events:
            event = DONE if data == "[DONE]" else parse_json(data)
            if event.get("error") or event.get("type") == "error":
                errors.append({"error": event.get("error") or event})
                return
            yield event

    whole = wire.assemble(until_error())
    return errors[0] if errors else whole
