"""A model on the loopback address that speaks all three wires, whole or streamed.

    with ModelServer(lambda seen: CallTool() if seen.may_call_tools else '{"clarity": 4}') as server:
        base_url = server.url_for("anthropic")

`respond` runs in the connection's own thread. It returns a str, or a Say, CallTool, Raw, Drop, Hang or Drip.
Unless a Say sets other figures, each reply reports INPUT_TOKENS and OUTPUT_TOKENS.
"""

import json
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from tests.support.model_wires import INPUT_TOKENS, OUTPUT_TOKENS, WIRES, CallTool, Say, Seen

__all__ = [
    "INPUT_TOKENS", "OUTPUT_TOKENS", "PROVIDERS",
    "CallTool", "Drip", "Drop", "Hang", "ModelServer", "Raw", "Say", "Seen", "error",
]  # fmt: skip

PROVIDERS = ("openai", "anthropic", "compatible")


@dataclass
class Raw:
    """A str or bytes body goes as it is, any other as JSON."""

    status: int
    body: Any = ""
    headers: dict = field(default_factory=dict)


class Drop:
    """Closes the connection without a reply."""


class Hang:
    """Sends nothing until the client gives up."""


class Drip:
    """Sends a space now and then, for ever."""


def error(status, message="", headers=None, **fields):
    """An error in the shape that all three wires share."""
    return Raw(status, {"error": {"message": message, **fields}}, headers or {})


class ModelServer:
    host = "127.0.0.1"

    def __init__(self, respond, *, tls=None):
        self.respond = respond
        self.requests = []
        self._scheme = "https" if tls else "http"
        self._server = _Server(self)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)

    def url_for(self, provider):
        root = f"{self._scheme}://{self.host}:{self._server.server_address[1]}"
        return root if provider == "anthropic" else f"{root}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.closing.set()
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self._server.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        if self._server.mistakes:
            raise self._server.mistakes[0]


class _Server(ThreadingHTTPServer):
    request_queue_size = 2048

    def __init__(self, model):
        super().__init__((model.host, 0), _Handler)
        self.model = model
        self.closing = threading.Event()
        self.connections = set()
        self.mistakes = []


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        self.server.connections.add(self.connection)
        with suppress(OSError):
            super().handle()
        self.server.connections.discard(self.connection)

    def do_POST(self):
        length = int(self.headers["content-length"])
        content = self.rfile.read(length)
        if len(content) < length:  # the client was killed as it wrote
            self.close_connection = True
            return
        wire = WIRES.get(self.path.partition("?")[0])
        if wire is None:
            self._send(error(404, f"Nothing is at {self.path}."))
            return
        seen = wire.read(json.loads(content), {name.lower(): value for name, value in self.headers.items()})
        self.server.model.requests.append(seen)
        try:
            action = self.server.model.respond(seen)
        except Exception as mistake:  # raised again when the server closes, so that the test fails with it
            self.server.mistakes.append(mistake)
            action = error(400, f"respond() raised {mistake!r}")
        self._act(Say(action) if isinstance(action, str) else action, wire, seen)

    def _act(self, action, wire, seen):
        if isinstance(action, Raw):
            self._send(action)
        elif isinstance(action, Say | CallTool):
            reply = wire.reply(action, seen)
            if seen.body.get("stream"):
                self._send(Raw(200, "".join(wire.events(reply)), {"content-type": "text/event-stream"}))
            else:
                self._send(Raw(200, reply))
        else:
            self.close_connection = True
            if isinstance(action, Hang):
                self.rfile.read(1)
            elif isinstance(action, Drip):
                self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\n\r\n")
                while not self.server.closing.wait(0.02):
                    self.wfile.write(b" ")

    def _send(self, raw):
        body = raw.body if isinstance(raw.body, str | bytes) else json.dumps(raw.body)
        content = body.encode() if isinstance(body, str) else body
        headers = {"content-type": "application/json", "content-length": len(content)}
        headers |= {name.lower(): value for name, value in raw.headers.items()}
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self.wfile.write(f"HTTP/1.1 {raw.status} Status\r\n{head}\r\n".encode() + content)
