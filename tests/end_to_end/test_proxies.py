"""Runs under `all_proxy`. The servers are on 127.0.0.2, as 127.0.0.1 bypasses every proxy."""

import os
import select
import socket
import ssl
import struct
import threading
from contextlib import suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer

import pytest
import trustme

from tests.support.batch_server import BatchServer
from tests.support.model_server import ModelServer
from tests.support.workspace import model

HOST = "127.0.0.2"
CALLERS = ("model", "batch", "http")


class Socks5(StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        if self.server.hangs_up:
            return
        read, write = self.rfile.read, self.wfile.write
        wants_login = 2 in read(read(2)[1])
        write(b"\5\2" if wants_login else b"\5\0")
        if wants_login:
            self.server.logins.append((read(read(2)[1]), read(read(1)[0])))
            write(b"\1\0")
        host = socket.inet_ntoa(read(4)) if read(4)[3] == 1 else read(read(1)[0]).decode()
        self.server.hosts.append(host)
        with socket.create_connection((HOST, *struct.unpack("!H", read(2)))) as far, suppress(OSError):
            write(b"\5\0\0\1" + bytes(6))
            other = {far: self.connection, self.connection: far}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


@pytest.fixture
def proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(ModelServer, "host", HOST)
    monkeypatch.setattr("harness.models.batch.FIRST_PAUSE", 0)
    with ThreadingTCPServer(("127.0.0.1", 0), Socks5) as server:
        server.daemon_threads, server.hangs_up, server.hosts, server.logins = True, False, [], []
        server.address = f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def run(space, caller, server, **keys):
    space.cases([{"n": 1}])
    body = {"model": "m", "messages": [{"role": "user", "content": "{{ n }}?"}]}
    http = {"url": f"{server.url_for('compatible')}/chat/completions", "body": body}
    agent = {"http": http} if caller == "http" else model(server, "m", "openai")
    return space.run(plan=space.plan(agent=agent | keys, batch=caller == "batch"))


@pytest.mark.parametrize("caller", CALLERS)
@pytest.mark.parametrize(
    ("scheme", "no_proxy"),
    [("socks5", ""), ("socks", ""), ("socks5h", ""), ("socks5", HOST), ("socks", HOST)],
)
def test_a_run_goes_through_a_socks_proxy_or_round_it(space, proxy, monkeypatch, caller, scheme, no_proxy):
    monkeypatch.setenv("all_proxy", f"{scheme}://{proxy.address}/")
    monkeypatch.setenv("no_proxy", no_proxy)
    with BatchServer(lambda seen: "{}") as server:
        assert run(space, caller, server).json["rows"]["passed"] == 1
    assert set(proxy.hosts) == (set() if no_proxy else {HOST})


@pytest.mark.parametrize("caller", ["model", "http"])
def test_a_socks_proxy_with_a_login_carries_https(space, proxy, monkeypatch, caller):
    monkeypatch.setenv("ALL_PROXY", f"socks5://me:p%40ss@{proxy.address}")
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(HOST).configure_cert(tls)
    authority.cert_pem.write_to_path(space.root / "company.pem")
    with ModelServer(lambda seen: "{}", tls=tls) as server:
        assert "ca_file" in run(space, caller, server).out
        assert run(space, caller, server, ca_file="company.pem").json["rows"]["passed"] == 1
    assert set(proxy.logins) == {(b"me", b"p@ss")}


@pytest.mark.parametrize("caller", ["model", "http"])
@pytest.mark.parametrize("scheme", ["socks5", "socks4"])
def test_a_proxy_that_does_not_work_is_named_without_its_login(space, proxy, monkeypatch, caller, scheme):
    monkeypatch.setenv("all_proxy", f"{scheme}://me:dummy-password@{proxy.address}")
    proxy.hangs_up = True
    with ModelServer(lambda seen: "{}") as server:
        ran = run(space, caller, server, retries=0)
    said = ran.out + ran.err + ran.file("report.md")
    assert ran.code == 3 and "proxy" in said and "dummy-password" not in said and not server.requests
