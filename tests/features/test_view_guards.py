"""What `harness view` refuses, and what it never does. Every server here listens on 127.0.0.1 alone."""

import gzip
import json
import os
import re
import shutil
import socket
import sys
import time
from pathlib import Path

import pytest

from harness.features.view.guards import MOST_BYTES, Access
from harness.features.view.server import addresses, application
from harness.store.database import sole_writer
from harness.store.store import Store
from tests.checks.test_unmeasured import rules
from tests.support.viewing import Viewer, drawn
from tests.support.workspace import Workspace

SECRET = "outside every run"
MARKS = "open({!r}, 'a').close()\n"


@pytest.fixture(scope="module")
def viewer(tmp_path_factory):
    """Its run was made by a program, and scored by a function and by Checks that the dataset wrote."""
    outside = tmp_path_factory.mktemp("guards")
    (space := Workspace(outside / "space")).root.mkdir()
    marks = MARKS.format(str(outside / "ran"))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(space.root)
        patch.setenv("HARNESS_CACHE", str(outside / "cache"))
        space.write("agent.py", f"{marks}print('{{\"n\": 1}}')")
        space.write("scorers.py", f"{marks}def doubled(n):\n    return 2 * n")
        space.cases([{"q": n, "ground_truth": {"checks": [f"output.n == {n}"]}} for n in (1, 2)])
        keys = {"agent": {"command": [sys.executable, "agent.py"]}, "functions": "scorers.py"}
        space.plan("rate(r0)", prompt=rules("holds(ground_truth.checks)", "doubled(output.n) == 2"), **keys)
        assert space.run("--out", "reports/plan/1").json["rows"]["failed"] == 1
    (outside / "ran").unlink()
    (outside / "secret.md").write_text(SECRET)
    browser = outside / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {outside}/opened\n')
    browser.chmod(0o755)
    with Viewer(space.root, "--host", "127.0.0.1", BROWSER=str(browser), DISPLAY="", TERM="") as viewer:
        yield viewer


@pytest.fixture
def copy(viewer):
    yield Path(shutil.copytree(viewer.root / "reports/plan/1", viewer.root / "reports/plan/copy"))
    shutil.rmtree(viewer.root / "reports/plan/copy")


def test_the_browser_is_opened_at_the_printed_address(viewer):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{32}", viewer.address)
    opened, deadline = viewer.root.parent / "opened", time.monotonic() + 60
    while not (opened.exists() and opened.read_text()) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert opened.read_text().strip() == viewer.address


def test_no_route_answers_without_the_token(viewer):
    routes = {
        (route.method, route.resource.canonical) for route in application(Access("", 0)).router.routes()
    }
    assert len(routes) > 20
    for method, path in routes:
        path = re.sub(r"\{\w+\}", "view.css", path.replace("/runs/{run}", viewer.run_path("reports/plan/1")))
        for query, cookie in [("", ""), ("?token=", ""), ("?token=%E4%B8%AD", f"harness-{viewer.port}=x")]:
            refused = viewer.ask(path + query, {} if method == "POST" else None, Cookie=cookie)
            assert refused.status == 403 and "Set-Cookie" not in refused.headers


def test_the_token_becomes_a_cookie_and_leaves_the_address(viewer):
    for path, leads_to in {
        "/compare?run=a&": "/compare?run=a",
        "//other.example/?": "/other.example/",
    }.items():
        answered = viewer.ask(f"{path}token={viewer.token}", Cookie="", Accept="text/html")
        assert (answered.status, answered.headers["Location"]) == (303, leads_to)
    cookie = f"harness-{viewer.port}={viewer.token}; HttpOnly; Path=/; SameSite=Lax"
    assert answered.headers["Set-Cookie"] == cookie
    assert viewer.ask(f"/?token={viewer.token}", Cookie="").status == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Sec_Fetch_Site": "cross-site", "Sec_Fetch_Dest": "document"}, 200),
        *(
            ({"Host": host}, 403)
            for host in ("other.example", "127.0.0.1.other.example", "192.0.2.1", "[", "")
        ),
        ({"Host": "other.example@127.0.0.1"}, 403),
        *(({"Origin": origin}, 403) for origin in ("http://other.example", "null", "http://127.0.0.1:1")),
        ({"Sec_Fetch_Site": "same-site", "Sec_Fetch_Dest": "script"}, 403),
    ],
)
def test_a_foreign_host_or_origin_is_refused_even_with_the_token(viewer, headers, status):
    answered = viewer.ask("/", **headers)
    assert answered.status == status
    assert "script-src 'self';" in answered.headers["Content-Security-Policy"]


@pytest.mark.parametrize("up", ["../", "%2e%2e/", "..%2f", "%252e%252e%252f", "..\\", "..%5c"])
def test_a_path_that_climbs_is_refused(viewer, up):
    for start in ("/", "/static/", viewer.run_path("reports/plan/1") + "/"):
        assert viewer.ask(f"{start}{up}secret.md").status == 400


def test_an_oversized_body_is_refused_however_it_is_sent(viewer):
    body = b"x" * (MOST_BYTES + 1)
    assert viewer.ask("/", body).status == 413
    assert viewer.ask("/", iter([body])).status == 413
    assert viewer.ask("/", gzip.compress(body), Content_Encoding="gzip").status == 413
    assert viewer.ask("/", body[1:]).status == 405


def test_no_file_of_a_run_is_served(viewer, copy):
    (copy / "report.html").write_text(SECRET)
    with Store.open(copy) as store:
        store.add_images({"page": b"<script>alert(1)</script>"})
    path = viewer.run_path(copy)
    assert SECRET not in drawn(viewer, path).text
    for each in (
        f"{path}/report.html",
        f"{path}/pictures/page",
        f"{path}/pictures/none",
        "/reports/plan/1/run.db",
    ):
        assert viewer.ask(each).status == 404


@pytest.mark.parametrize("linked", ["", "run.db", "summary.json"])
def test_a_link_out_of_the_workspace_is_not_followed(viewer, copy, linked, tmp_path):
    assert viewer.ask(f"{viewer.run_path(copy)}/rows").status == 200
    (copy / linked).symlink_to(shutil.move(copy / linked, tmp_path / "moved"))
    assert viewer.ask(f"{viewer.run_path(copy)}/rows").status == 404
    assert "reports/plan/copy is a link that leads out" in viewer.ask("/").text
    (copy / linked).unlink()
    copy.mkdir(exist_ok=True)


def test_a_run_cannot_have_a_file_of_ours_shown_as_its_prompt(viewer, copy):
    with Store.open(copy) as store:
        store.keep_plan(store.plan_source.overridden({"evaluator.prompt": viewer.root.parent / "secret.md"}))
    runs = (viewer.run_path(folder).removeprefix("/runs/") for folder in (copy, "reports/plan/1"))
    answered = drawn(viewer, "/compare?run={}&run={}&order".format(*runs))
    assert answered.status == 422 and "the run does not hold" in answered.text
    assert viewer.ask("/").status == 200


def test_a_damaged_run_hides_no_other(viewer, copy):
    (copy / "run.db").write_text("not a database")
    text = viewer.ask("/").text
    assert "copy/run.db: it cannot be opened" in text and viewer.run_path("reports/plan/1") in text


def test_reading_a_run_starts_nothing_and_writes_nothing(viewer, copy):
    def files():
        return {path: path.read_bytes() for path in copy.iterdir()}

    before, path = files(), viewer.run_path(copy)
    index = re.search('data-source="([^"]+)"', drawn(viewer, path).text)[1]
    assert [row["sides"][0]["status"] for row in viewer.ask(f"{index}/rows").json["rows"]] == [
        "failed",
        "passed",
    ]
    assert files() == before and not (viewer.root.parent / "ran").exists()

    summary = json.loads((copy / "summary.json").read_text()) | {"unmeasured": {"CHECK_STOPPED": 1}}
    (copy / "summary.json").write_text(json.dumps(summary))
    refused = viewer.ask(f"{path}/rows")
    assert refused.status == 422 and "`harness view` starts none" in refused.text


def test_a_run_whose_checks_are_untried_is_followed_without_them(viewer, copy):
    (copy / "summary.json").unlink()
    with sole_writer(copy):
        answered = viewer.ask(viewer.run_path(copy))
        assert answered.status == 200 and 'data-reload="running"' in answered.text
        for text in (answered.text, viewer.ask("/").text):
            assert '2</b> <span class="remark">of 2 rows begun' in text


def test_a_team_may_use_this_computers_name_or_any_address(monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "Desk")
    found = [(0, 0, 0, "", (number, 0)) for number in ("127.0.1.1", "192.0.2.7", "192.0.2.7")]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: found)
    access = Access("0.0.0.0", 80, "t")
    assert all(map(access.answers_to, ("localhost", "192.0.2.7", "2001:db8::1", "desk", "desk.local")))
    assert not any(map(access.answers_to, ("other.example", "desk.other.example", "")))
    assert Access("evals.example", 80).answers_to("evals.example")
    assert addresses(access) == [f"http://{name}/?token=t" for name in ("127.0.0.1", "192.0.2.7", "desk")]


def test_a_port_that_is_taken_is_bad_input(viewer, space):
    ran = space.harness("view", "--port", viewer.port, "--no-open")
    assert ran.code == 2 and "Name another, or 0 for a free one" in ran.err
    assert space.harness("view", "--host", "").code == 2


@pytest.mark.skipif(os.name == "nt", reason="it sends a signal")
def test_an_empty_workspace_speaks_as_it_is_asked_and_ends_cleanly(tmp_path):
    with Viewer(tmp_path, HARNESS_LANG="zh") as empty:
        assert "还没有运行记录" in empty.ask("/").text
        assert "令牌" in empty.ask("/", Cookie="").text
        empty.process.terminate()
        assert "Ctrl-C 停止" in empty.process.communicate()[1] and empty.process.returncode == 0
