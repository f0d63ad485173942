import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class WebService(ThreadingHTTPServer):
    """Gives every POST the reply that `answers` last set, a chunk for each piece."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/chat"
        self.received = []
        self.answers("ok")

    def answers(self, *pieces, status=200, kind="application/json", headers=None, is_cut=False):
        self.pieces, self.status, self.is_cut = pieces, status, is_cut
        self.headers = {"Content-Type": kind, **(headers or {})}

    def streams(self, *pieces, is_cut=False):
        self.answers(*pieces, kind="text/event-stream", is_cut=is_cut)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.raw = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.received.append(
            {"path": self.path, "headers": self.headers, "body": json.loads(self.raw)}
        )
        self.send_response(self.server.status)
        for name, value in {**self.server.headers, "Transfer-Encoding": "chunked"}.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(OSError):
            for piece in self.server.pieces:
                for part in [piece] if isinstance(piece, str | bytes) else piece:
                    data = part.encode() if isinstance(part, str) else part
                    self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
            self.wfile.write(b"" if self.server.is_cut else b"0\r\n\r\n")
        self.close_connection = self.server.is_cut

    def log_message(self, *_):
        pass


@pytest.fixture
def service():
    with WebService() as server:
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
