"""Pictures from the web. A dataset is not trusted, so its addresses must not lead into a private network."""

import asyncio
import socket
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, suppress
from functools import cache, partial
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

import aiohttp
from yarl import URL

from harness.core import limits
from harness.core.language import msg
from harness.models.client import proxy_for, usual_trust
from harness.models.errors import causes, is_from_socks

_AT_ONCE = 8
_MOST_REDIRECTS = 5
_MOST_FAILURES = 20
_HEADERS = {
    "user-agent": "prompt-harness",
    "accept": "image/png, image/jpeg, image/webp, image/gif, */*;q=0.1",
    "accept-encoding": "identity",
}
_GLOBAL_UNICAST, _NAT64 = ip_network("2000::/3"), ip_network("64:ff9b::/96")
# Python calls them global. The last is where Azure's machines get their settings.
_SPECIAL = tuple(map(ip_network, ("192.0.0.0/24", "224.0.0.0/4", "168.63.129.16/32")))


def is_public(address: str) -> bool:
    try:
        ip = ip_address(address)
    except ValueError:  # such as 2130706433 or 127.1, which the system would connect to
        return False
    if isinstance(ip, IPv6Address):
        inner = IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        return is_public(str(inner)) if inner else ip in _GLOBAL_UNICAST and ip.is_global
    return ip.is_global and not any(ip in network for network in _SPECIAL)


def _is_outside(address: str) -> bool:
    """This machine may have a public address too, and can bind to no other."""
    if not is_public(address):
        return False
    with suppress(OSError), socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET) as probe:
        probe.bind((address, 0))
        return False
    return True


class _Private(OSError):
    pass


def _guarded_socket(found: tuple[Any, ...]) -> socket.socket:
    """Sees the very address that is connected to, so that a resolver's second answer gains nothing."""
    family, kind, protocol, _, (address, *_) = found
    if not _is_outside(address):
        raise _Private
    return socket.socket(family, kind, protocol)


def _refusal(url: URL) -> ValueError:
    return ValueError(
        msg(
            "leads to {host}, which is this machine or in a private network. If you trust that host, "
            "list it in dataset.image_hosts.",
            url.host,
        )
    )


def _url(address: str, base: URL | None = None) -> URL:
    with suppress(ValueError):
        url = (base or URL()).join(URL(address.strip()))
        if url.scheme in ("http", "https") and url.host:
            return url
    raise ValueError(msg("leads to no http:// or https:// address. Correct it."))


class Web:
    def __init__(self, hosts: Iterable[str]) -> None:
        """`hosts` may be private. Each is a name or an IP address, with or without a port."""
        self._hosts = {host.lower().split("://")[-1].rstrip("/") for host in hosts}
        self._is_private = cache(_is_private)
        self._failures = 0

    def check(self, address: str) -> None:
        """Raises ValueError for what `fetch` would refuse at once. Connects to nothing."""
        url = _url(address)
        if not self._is_listed(url) and self._is_private(url.raw_host):
            raise _refusal(url)

    def _is_listed(self, url: URL) -> bool:
        names = {url.host, url.raw_host, url.host_subcomponent}
        return not self._hosts.isdisjoint(names | {f"{name}:{url.port}" for name in names})

    def fetch(self, addresses: Iterable[str], take: Callable[[str, bytes | ValueError], None]) -> None:
        """Gives up after many failures, as each may have taken the whole time limit."""
        waiting = list(addresses)[::-1]

        async def work(session_for: Callable[[URL], aiohttp.ClientSession]) -> None:
            while waiting and self._failures < _MOST_FAILURES:
                address = waiting.pop()
                try:
                    take(address, await _download(address, session_for))
                except ValueError as error:
                    self._failures += 1
                    take(address, error)

        async def work_at_once() -> None:
            async with AsyncExitStack() as stack:
                session = cache(partial(_session, stack))

                def session_for(url: URL) -> aiohttp.ClientSession:
                    # A proxy looks the name up itself, out of the guard's sight.
                    return session(proxy_for(url)) if self._is_listed(url) else session(None, _guarded_socket)

                await asyncio.gather(*(work(session_for) for _ in range(_AT_ONCE)))

        with ThreadPoolExecutor(1) as thread:  # in a notebook, this thread has a loop already
            try:
                thread.submit(asyncio.run, work_at_once()).result()
            finally:
                waiting.clear()


def _is_private(host: str) -> bool:
    try:
        return not all(_is_outside(str(found[4][0])) for found in socket.getaddrinfo(host, None))
    except (OSError, UnicodeError):
        return False  # fetching it will say why


def _session(stack: AsyncExitStack, proxy: str | None, new_socket: Any = None) -> aiohttp.ClientSession:
    connector = aiohttp.TCPConnector(ssl=usual_trust(), socket_factory=new_socket)
    if proxy and proxy.startswith("socks"):
        from aiohttp_socks import ProxyConnector

        connector, proxy = ProxyConnector.from_url(proxy, rdns=True, ssl=usual_trust()), None
    jar = aiohttp.DummyCookieJar()
    session = aiohttp.ClientSession(
        connector=connector, proxy=proxy, cookie_jar=jar, headers=_HEADERS, auto_decompress=False
    )
    stack.push_async_callback(session.close)
    return session


async def _download(address: str, session_for: Callable[[URL], aiohttp.ClientSession]) -> bytes:
    """Raises ValueError, whose text completes "the image ..."."""
    url = _url(address)
    try:
        async with asyncio.timeout(limits.IMAGE_SECONDS):
            for _ in range(_MOST_REDIRECTS + 1):
                async with session_for(url).get(url, allow_redirects=False) as response:
                    if response.status // 100 != 3 or "location" not in response.headers:
                        return await _body(response)
                    url = _url(response.headers["location"], url)
    except TimeoutError:
        raise ValueError(
            msg(
                "did not arrive within {seconds} seconds. Try again, or save it beside the dataset.",
                limits.IMAGE_SECONDS,
            )
        ) from None
    except Exception as error:
        if not (isinstance(error, aiohttp.ClientError | OSError | UnicodeError) or is_from_socks(error)):
            raise
        raise _explained(error, url) from None
    raise ValueError(msg("is redirected more than {most} times. Give its own address.", _MOST_REDIRECTS))


def _explained(error: Exception, url: URL) -> ValueError:
    *_, cause = causes(error)
    if isinstance(cause, _Private):
        return _refusal(url)
    detail = getattr(cause, "strerror", None) or type(cause).__name__
    return ValueError(
        msg(
            "could not be fetched from {host} ({cause}). Check the address and the network. "
            "A proxy is used only for the hosts in dataset.image_hosts.",
            url.host,
            detail,
        )
    )


async def _body(response: aiohttp.ClientResponse) -> bytes:
    """Ends a little past the limit of size, which is held against every picture afterwards."""
    if response.status != 200:
        raise ValueError(
            msg("could not be fetched: the server answered {status}. Check the address.", response.status)
        )
    content = bytearray()
    while len(content) <= limits.MAX_IMAGE_BYTES and (chunk := await response.content.read(1 << 16)):
        content += chunk
    return bytes(content)
