"""Who may ask, what a browser may do with the answer, and what the server itself may never do."""

import ipaddress
import secrets
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import unquote

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from yarl import URL

from harness.core.errors import HarnessError
from harness.core.language import msg

MOST_BYTES = 1024**2
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "style-src-attr 'unsafe-inline'; img-src 'self' data:; connect-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # under `no-referrer`, our own forms would name no Origin
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(ValueError):
        return ipaddress.ip_address(name)
    return None


def is_loopback(name: str) -> bool:
    return address.is_loopback if (address := _address(name)) else name == "localhost"


@dataclass(frozen=True)
class Access:
    """Where the server listens, and what opens it."""

    host: str
    port: int
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))

    @property
    def cookie(self) -> str:
        """A browser shares cookies between ports."""
        return f"harness-{self.port}"

    @property
    def is_everywhere(self) -> bool:
        return bool((address := _address(self.host)) and address.is_unspecified)

    def address(self, name: str) -> str:
        return str(URL.build(scheme="http", host=name, port=self.port, path="/", query={"token": self.token}))

    def answers_to(self, name: str) -> bool:
        """A stranger's site can point its own name here, but cannot be an address or this computer's name."""
        if is_loopback(name) or is_loopback(self.host):
            return is_loopback(name)
        own = socket.gethostname().lower()
        return bool(_address(name)) or name in (self.host.lower(), own, f"{own}.local")

    def opens_with(self, token: str) -> bool:
        return secrets.compare_digest(token.encode(errors="replace"), self.token.encode())


def guard(access: Access, refusal: Callable[[web.Request, int, str], web.Response]) -> Middleware:
    """`refusal` words a status and its cause."""

    @web.middleware
    async def guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
        if fault := _fault(access, request):
            return refusal(request, *fault)
        try:
            await request.read()  # a body that is chunked or compressed states no true length
        except web.HTTPRequestEntityTooLarge:
            return refusal(request, 413, "size")
        if not access.opens_with(request.query.get("token", "")):
            return await handler(request)
        response: web.StreamResponse
        if request.method == "GET" and "text/html" in request.headers.get("Accept", ""):
            rest = str(request.rel_url.without_query_params("token")).lstrip("/")
            response = web.Response(status=303, headers={"Location": f"/{rest}"})
        else:
            response = await handler(request)
        # Strict would withhold it where the address is clicked in a chat.
        response.set_cookie(access.cookie, access.token, httponly=True, samesite="Lax")
        return response

    return guarded


def _fault(access: Access, request: web.Request) -> tuple[int, str] | None:
    host, path = request.headers.get("Host", ""), unquote(request.path)
    if not access.answers_to(_name_in(host)):
        return 403, "host"
    # A picture or a script in another site's page is fetched with no Origin.
    is_embedded = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and (
        request.headers.get("Sec-Fetch-Dest") != "document" or request.method != "GET"
    )
    if is_embedded or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
        return 403, "origin"
    if ".." in path.split("/") or "\\" in path or "\0" in path:
        return 400, "path"
    if (request.content_length or 0) > MOST_BYTES:
        return 413, "size"
    given = (request.query.get("token", ""), request.cookies.get(access.cookie, ""))
    return None if any(map(access.opens_with, given)) else (403, "token")


def _name_in(host: str) -> str:
    """Its port may be a tunnel's."""
    with suppress(ValueError):
        url = URL(f"http://{host}")
        return "" if set(host) & set("@/?#\\") else url.host or ""
    return ""


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


_STARTS = frozenset({"subprocess.Popen", "os.system", "os.exec", "os.fork", "os.posix_spawn", "os.spawn"})


def seal(but: threading.Thread) -> None:
    """From now on this process starts no program and makes no connection, whatever a run holds."""

    def refuse(event: str, _: object) -> None:
        if (event in _STARTS or event == "socket.connect") and threading.current_thread() is not but:
            raise HarnessError(
                msg(
                    "this needs a process of its own, as a dataset's own Checks do until a run has finished "
                    "them all, and `harness view` starts none. Use `harness report` or `harness compare`."
                )
            )

    sys.addaudithook(refuse)
