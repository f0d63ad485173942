"""Listens, prints the address, and opens the browser."""

import asyncio
import errno
import json
import socket
import threading
import webbrowser
from contextlib import suppress

from aiohttp import web

from harness.core.errors import BadInput
from harness.core.language import msg
from harness.features.view import comparing, plans, reports, screens
from harness.features.view.catalogue import Catalogue
from harness.features.view.guards import MOST_BYTES, Access, add_headers, guard, is_loopback, seal
from harness.features.view.index_cache import IndexCache
from harness.features.view.reviewing import agreement, labelling, truths
from harness.report.progress import print_news

USUAL_PORT = 7878
_MODULES = (screens, plans, reports, comparing, labelling, agreement, truths)
"""Each has its `routes`."""


def application(access: Access) -> web.Application:
    app = web.Application(
        middlewares=[guard(access, screens.refusal), screens.told_plainly], client_max_size=MOST_BYTES
    )
    app[screens.CATALOGUE] = Catalogue()
    app[screens.INDEX_CACHE] = IndexCache()
    app[screens.WATCHES] = {}
    app.on_response_prepare.append(add_headers)
    for module in _MODULES:
        app.add_routes(module.routes)
    return app


def serve(host: str, port: int | None, *, opens_browser: bool, as_json: bool) -> None:
    """Until Ctrl-C. Without a `port`, it takes the usual one, or if that is taken a free one."""
    with _listening(host, port) as listener, suppress(KeyboardInterrupt):
        access = Access(host, listener.getsockname()[1])
        screens.templates()  # compiled now, so that the address works at once
        own, *for_others = addresses(access)
        print(json.dumps({"address": own}) if as_json else own, flush=True)
        for address in for_others:
            print_news(msg("For colleagues: {address}", address))
        if not is_loopback(host):
            print_news(msg("Whoever has the address can read and label every run. It is not encrypted."))
        print_news(msg("Serving this workspace. Ctrl-C stops it."))
        # A browser in the terminal would not return until it is closed.
        opener = threading.Thread(target=webbrowser.open, args=[own], daemon=True)
        asyncio.run(_answer(access, listener, opener, opens_browser))


async def _answer(
    access: Access, listener: socket.socket, opener: threading.Thread, opens_browser: bool
) -> None:
    seal(but=opener)  # only now: on Windows, a new event loop connects to itself
    runner = web.AppRunner(application(access), access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        if opens_browser:
            opener.start()
        await asyncio.Event().wait()
    finally:
        await runner.cleanup()


def _listening(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if not host.strip():  # which the system would take for every address
        raise BadInput.at("--host", "name an address of this computer, or 0.0.0.0 for all of them.")
    try:
        return socket.create_server((host, USUAL_PORT if port is None else port), family=family)
    except (OSError, TypeError, UnicodeError) as error:
        if getattr(error, "errno", None) not in (errno.EADDRINUSE, errno.EACCES):
            raise BadInput.at(
                f"--host {host}", "name an address of this computer, or 0.0.0.0 for all of them."
            ) from None
        if port is None:
            return _listening(host, 0)
        raise BadInput.at(
            f"--port {port}", "this port cannot be had. Name another, or 0 for a free one."
        ) from None


def addresses(access: Access) -> list[str]:
    """The one for this computer, and then any for others."""
    if not access.is_everywhere:
        return [access.address(access.host)]
    name, is_v6, found = socket.gethostname(), ":" in access.host, []
    with suppress(OSError, UnicodeError):
        found = socket.getaddrinfo(name, None, socket.AF_INET6 if is_v6 else socket.AF_INET)
    numbers = (str(each[4][0]) for each in found)
    names = ["::1" if is_v6 else "127.0.0.1", *(n for n in numbers if not is_loopback(n)), name.lower()]
    return [access.address(each) for each in dict.fromkeys(names)]
