import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from harness.core import limits
from harness.dataset.pictures.fetch import is_public
from harness.store.store import Store
from tests.support.datasets import write_rows
from tests.support.pictures import picture, pictures_read

A, B = picture(1), picture(2)
PUBLIC = "93.184.216.34"


@pytest.fixture(autouse=True)
def answers(monkeypatch):
    """What the resolver says, in turn. Even a broken guard could reach nothing but the loopback address."""
    said, connect = [], socket.socket.connect

    def resolve(host, port, *_, **__):
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (said.pop(0) if said else "127.0.0.1", port))]

    def connect_to_loopback(self, address):
        if address[0] != "127.0.0.1":
            pytest.fail(f"a connection to {address} was tried")
        return connect(self, address)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr(socket.socket, "connect", connect_to_loopback)
    monkeypatch.setattr("urllib.request.getproxies", dict)
    return said


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.paths.append(self.path)
        name, _, target = self.path.partition("/pictures/")[2].partition("?to=")
        self.send_response(302 if target or name == "loop" else 404 if name == "gone" else 200)
        self.send_header("location", target or self.path)
        self.end_headers()
        with suppress(OSError):
            self.wfile.write({"a": A, "w_1,h_2": B}.get(name, b"<html>"))
            while name == "endless" or (name == "slow" and not self.server.closing.wait(0.02)):
                self.wfile.write(b" " * (1 if name == "slow" else 1 << 20))


@pytest.fixture
def web():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths, server.closing = [], threading.Event()
        server.at = lambda name, host="cdn.test": f"http://{host}:{server.server_port}/pictures/{name}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


def fetched(folder, *cells, hosts=("CDN.test",)):
    path = write_rows(folder / "d.csv", [["q", "photo"], *enumerate(cells)])
    found, faults = pictures_read(path, "photo", hosts=hosts)
    return "\n".join(map(str, faults.errors)) or found


def test_a_cell_may_hold_several_addresses_or_none(tmp_path, web):
    a, b = web.at("a"), web.at("w_1,h_2")
    cells = f"{a},{b}", f" {b} \n{a}", " ", web.at("moved?to=a")
    assert fetched(tmp_path, *cells) == [[A, B], [B, A], [], [A]]


def test_an_address_is_fetched_once_and_only_for_the_cases_that_are_run(space, web):
    space.cases([{"photo": web.at(name)} for name in ("a", "a", "gone")])
    space.write("echo.py", "def echo(case): return {'n': len(case['photo'])}")
    dataset = {"path": "cases.xlsx", "images": ["photo"], "image_hosts": [f"cdn.test:{web.server_port}"]}
    plan = space.plan(dataset=dataset, agent={"python": "echo.py:echo"})
    assert space.harness("check", plan).code == 0
    assert space.run("--limit", 2, "--out", "run").results[1]["output"]["n"] > len(A)
    assert "has changed" not in space.harness("report", "run", "--plan", plan).err
    assert web.paths == ["/pictures/a"]
    assert "data:image/webp" in Path("run/report.html").read_text(encoding="utf-8")


def test_an_experiments_variants_share_each_fetch(space, web):
    space.cases([{"photo": web.at("a")}], answer=["{}"])
    dataset = {"path": "cases.xlsx", "images": ["photo"], "image_hosts": ["cdn.test"]}
    ran = space.run(
        plan=space.plan(dataset=dataset, agent={"recorded": "answer"}, matrix={"repeats": [1, 2]})
    )
    assert web.paths == ["/pictures/a"]
    for variant in ran.json["variants"]:
        with Store.open(Path(variant["folder"])) as store:
            assert [store.image(each.case.images[0].hash) for each in store.cases()] == [A]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("gone", "answered 404"),
        ("page", "is not a PNG"),
        ("endless", "larger than the limit"),
        ("slow", "did not arrive"),
        ("loop", "redirected more than"),
        ("a?to=file:///a.png", "no http"),
    ],
)
def test_what_a_server_cannot_give_is_an_error_of_its_row(tmp_path, web, monkeypatch, name, cause):
    monkeypatch.setattr(limits, "IMAGE_SECONDS", 0.2 if name == "slow" else 30)
    error = fetched(tmp_path, web.at(name))
    assert "row 2" in error and cause in error


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "intranet.test", "2130706433"])
def test_an_unlisted_private_host_is_asked_nothing_even_after_a_redirect(tmp_path, web, host):
    for address in (web.at("a", host), web.at(f"moved?to={web.at('a', host)}")):
        assert "dataset.image_hosts" in fetched(tmp_path, address)
    assert [path.partition("?")[0] for path in web.paths] == ["/pictures/moved"]


def test_a_resolvers_second_answer_and_another_port_are_refused(tmp_path, web, answers):
    answers.append(PUBLIC)
    assert "dataset.image_hosts" in fetched(tmp_path, web.at("a"), hosts=())
    assert "dataset.image_hosts" in fetched(tmp_path, web.at("a"), hosts=["cdn.test:1"])
    assert (answers, web.paths) == ([], [])


def test_a_proxy_serves_listed_hosts_alone(tmp_path, web, answers, monkeypatch):
    monkeypatch.setattr("urllib.request.getproxies", lambda: {"http": f"127.0.0.1:{web.server_port}"})
    answers.append(PUBLIC)
    assert "private network" in fetched(tmp_path, web.at("a", "other.test"))
    assert fetched(tmp_path, web.at("a")) == [[A]]
    assert web.paths == [web.at("a")]


def test_only_the_public_internet_is_public():
    private = """0.0.0.0 10.0.0.1 100.64.0.1 127.1 169.254.169.254 172.16.0.1 192.0.0.192 192.168.0.1
        224.0.0.1 :: ::1 ::10.0.0.1 ::ffff:127.0.0.1 64:ff9b::a00:1 2002:a00:1::
        fd00::1 fe80::1%eth0 fec0::1 ff0e::1"""
    assert [address for address in private.split() if is_public(address)] == []
    assert all(map(is_public, [PUBLIC, f"::ffff:{PUBLIC}", f"64:ff9b::{PUBLIC}", "2606:4700::1111"]))
