"""What `harness view` shows, through a real server and a real browser."""

import html
import json
import re
import shutil
import threading
import time
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from harness.features.view import index_cache
from harness.features.view.catalogue import Catalogue
from harness.features.view.reviewing import queues
from harness.features.view.reviewing.labelling import still_reading
from harness.features.view.screens import view_words
from harness.features.view.trends import charts, steps_of
from harness.report.render.page import Page
from harness.report.words import load_words
from harness.store.store import Store
from tests.features.runs import judge, judged_run, orders
from tests.features.test_pairs import picks, the_longer
from tests.report.pages import MARKUP, browser, is_too_wide  # noqa: F401
from tests.support.experiments import by_chance, planned
from tests.support.model_server import ModelServer
from tests.support.pictures import picture
from tests.support.viewing import Viewer, drawn
from tests.support.workspace import KEY, ROOT, Workspace, model

ODD_ID = "甲/../b?&#"


def posts(space, out, wrong, count=30):
    """A Chinese plan with repeats. Its first `wrong` cases fail."""
    cases = [
        {"id": n or ODD_ID, "post": f"Ｐｏｓｔ {n} {MARKUP}", "tags": [f"t{n % 3}"], "images": ["a.png"]}
        | {"ground_truth": {"label": "好坏"[n % 2]}}
        for n in range(count)
    ]
    answers = [json.dumps({"label": "好坏"[(n + (n < wrong)) % 2]}) for n in range(count)]
    space.cases(cases, "posts.xlsx", answer=answers)
    keys = {
        "dataset": {"path": "posts.xlsx", "images": ["images"]},
        "agent": {"recorded": "answer"},
        "repeats": 2,
        "language": "zh",
    }
    return space.run("--out", out, plan=space.plan("accuracy(label) | >= 90%", name="posts.md", **keys))


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("view"))
    with pytest.MonkeyPatch.context() as patch, ModelServer(by_chance) as server:
        patch.chdir(space.root)
        patch.setenv("TEST_KEY", KEY)
        (space.root / "a.png").write_bytes(picture(1))
        posts(space, "reports/posts/1", wrong=2, count=29)
        posts(space, "reports/posts/2", wrong=12)
        plan = planned(space, server, 12, "accuracy(a) | >= 80%", agent={"model": "small", "prompt": "v1.md"})
        second = ("--set", "agent.prompt=plans/v2.md")
        for name, options in {"1": (), "2": second, "few": ("--limit", 2)}.items():
            space.run("--out", f"reports/plan/{name}", *options, plan=plan)
        space.run("--out", "reports/plan/3", *second, "--set", "matrix.agent.model=[small, large]", plan=plan)
        with Viewer(space.root) as viewer:
            yield space, viewer


@pytest.fixture
def space(workspace, monkeypatch):
    monkeypatch.chdir(workspace[0].root)
    return workspace[0]


@pytest.fixture
def viewer(workspace):
    return workspace[1]


@pytest.fixture
def page(browser, viewer):  # noqa: F811
    """It fails its test if it logs anything, or asks another server."""
    page, faults = browser.new_page(viewport={"width": 360, "height": 740}), []
    page.set_default_timeout(30_000)
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda r: r.url.startswith((viewer.origin, "file:")) or faults.append(r.url))
    yield page
    page.close()
    assert not faults


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def figures_of(markup):
    """All that stands above the rows."""
    return text_of(markup.partition('<section id="outcome"')[2].partition('<section id="rows"')[0])


def key(viewer, folder):
    return viewer.run_path(folder).removeprefix("/runs/")


def rows_from(viewer, source, **query):
    return viewer.ask(f"{source}/rows?{urlencode({'query': json.dumps(query)})}").json


def test_a_plan_stands_as_its_latest_whole_run_does(space, viewer):
    text, summary = text_of(viewer.ask("/").text), space.harness("history", "posts.md", "--json").json
    assert summary["runs"][-1]["pass_rate"] == 0.6
    assert "Fail posts.md 60% Pass rate 42.3% to 75.4% (n 60)" in text
    assert "36 passed 24 failed 1 of 3 targets missed" in text
    assert "Latest experiment, led by large" in text and "5 runs" in text


def test_a_trend_marks_what_changed_and_leaves_out_runs_of_some_cases(space):
    def steps(plan):
        return steps_of([run for run in Catalogue().runs() if run.stored.plan_name == plan])

    assert [(s.run.name, s.changes) for s in steps("plan")] == [
        ("1", []),
        ("2", ["prompt"]),
        ("large", ["model"]),
    ]
    assert steps("posts")[1].changes == ["dataset"]
    _, accuracy, *_ = charts(steps("posts"), view_words("en"))
    (met, missed), (target,) = accuracy.readings, accuracy.limits
    assert [(each.figure.value, each.figure.tone) for each in (met, missed)] == [
        ("93.1%", "good"),
        ("60%", "bad"),
    ]
    assert accuracy.zone == (0, target) and met.whisker[0] < met.y < target < met.whisker[1]
    assert (missed.y - target) / (target - met.y) == pytest.approx((0.9 - 0.6) / (27 / 29 - 0.9), rel=0.03)


def test_a_run_a_comparison_and_an_experiment_say_what_their_files_do(space, viewer, tmp_path):
    one, two, large = (key(viewer, f"reports/plan/{name}") for name in ("1", "2", "3/2-large"))
    space.harness("compare", "reports/plan/1", "reports/plan/2", "--out", tmp_path)
    space.harness("compare", *(f"reports/plan/{n}" for n in ("1", "2", "3/2-large")), "--out", tmp_path)
    for path, file in {
        f"/runs/{two}": "reports/plan/2/report.html",
        f"/compare?run={two}&run={one}": tmp_path / "comparison.html",
        f"/compare?run={one}&run={large}&run={two}": tmp_path / "leaderboard.html",
        f"/runs/{large}/experiment": "reports/plan/3/leaderboard.html",
    }.items():
        assert (
            figures_of(drawn(viewer, path).text) == figures_of(Path(file).read_text(encoding="utf-8")) != ""
        )
    assert "A reports/plan/2 B reports/plan/1" in text_of(
        drawn(viewer, f"/compare?run={two}&run={one}&order").text
    )
    assert "Choose from 2 to" in viewer.ask(f"/compare?run={one}&run={one}").text


def test_the_server_lists_the_rows_that_the_one_file_does(space, viewer, page):
    def shown(address):
        seen = []
        page.goto(address)
        links = page.locator("a[data-filter]:not([href^='#row='])").evaluate_all(
            "all => all.map(a => a.hash)"
        )
        one_of_each_kind = {re.sub("=[^&]*", "", link): link for link in links}.values()
        for view in ["#page=3", "#q=post+1&tag=t1", "#q=2&order=dataset", *one_of_each_kind]:
            seen.append(page.evaluate(LISTED, view))
        return seen

    drawn(viewer, path := viewer.run_path("reports/posts/2"))
    served = shown(viewer.link(path))
    assert served == shown((space.root / "reports/posts/2/report.html").as_uri())
    assert len({rows for rows, *_ in served}) > 4


LISTED = """async (view) => {
  const list = document.getElementById("list");
  await new Promise((done) => ((onhashchange = done), (location.hash = view)));
  while (list.ariaBusy !== "false") await new Promise((wake) => setTimeout(wake, 5));
  return [list.textContent, ...["count", "filters"].map((id) => document.getElementById(id).textContent)];
}"""


def test_without_an_index_the_rows_come_from_the_journal(viewer):
    path = viewer.run_path("reports/posts/2")
    index = re.search('data-source="([^"]+)"', drawn(viewer, path).text)[1]
    plain, indexed = (rows_from(viewer, source, start=50, order="dataset") for source in (path, index))
    assert plain["rows"] == indexed["rows"] and (len(plain["rows"]), plain["matching"]) == (10, 60)
    for name in (ODD_ID, plain["rows"][1]["name"], "none"):
        found = [viewer.ask(f"{source}/row?{urlencode({'name': name})}").json for source in (path, index)]
        assert found[0] == found[1] and bool(found[0]) == (name != "none")
    for query in ("query=[", 'query={"size":9999}', 'query={"start":-1}'):
        assert viewer.ask(f"{index}/rows?{query}").status == 400


def test_every_screen_is_reached_by_keyboard_and_fits_a_phone(viewer, page):
    def press_on(selector, key="Enter"):
        page.wait_for_selector(selector)
        assert not is_too_wide(page) and "ran" not in page.title()
        for _ in range(300):
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return page.keyboard.press(key)
            page.keyboard.press("Tab")
        pytest.fail(selector)

    page.goto(viewer.link())
    assert page.url == f"{viewer.origin}/"
    press_on(".panel:last-child h3 a")
    expect(page.locator("html")).to_have_attribute("lang", "zh-Hans")
    press_on("tbody:first-of-type input", "Space")
    press_on("tbody:last-of-type input", "Space")
    press_on("#choose button")
    press_on(".among a:nth-of-type(2)")
    page.wait_for_selector("#status")
    press_on(".skip")
    press_on("#list .open")
    press_on("#detail .of-case")
    expect(page.locator("h1")).to_have_text(f"用例 {ODD_ID}")
    expect(page.locator(".asked dd", has_text=MARKUP)).to_have_count(1)
    expect(page.locator(".asked img")).to_have_js_property("naturalWidth", 60)
    expect(page.locator(".sightings .badge")).to_have_count(4)
    press_on(".sightings a")
    expect(page.locator("#detail-title")).to_contain_text(ODD_ID)


def test_a_case_is_shown_as_each_run_answered_it(viewer):
    plan = re.findall(r"/plans/\w+", viewer.ask("/").text)[-1]
    text = text_of(viewer.ask(f"{plan}/case?id=5").text)
    assert re.findall("未?通过", text) == ["未通过", "未通过", "通过", "通过"]
    assert viewer.ask(f"{plan}/case?id=29").text.count('class="badge') == 2
    assert viewer.ask(f"{plan}/case?id=30").status == 404


def test_a_run_is_followed_as_it_goes_and_told_from_one_that_was_killed(space, viewer, page):
    go_on = threading.Semaphore(3)
    with ModelServer(lambda seen: go_on.acquire(timeout=120) and '{"a": 0}') as server:
        space.plan(
            "accuracy(a)", name="live.md", dataset="cases.jsonl", agent=model(server, "m"), concurrency=1
        )
        with space.start("run", "live.md", "--out", "reports/live/1") as running:
            try:
                while "3 of 12 rows finished" not in text_of(viewer.ask("/").text):
                    assert running.poll() is None
                    time.sleep(0.3)
                page.goto(viewer.link(viewer.run_path("reports/live/1")))
                expect(page.locator(".key")).to_have_text("3 failed 9 not run", use_inner_text=True)
                go_on.release(2)
                expect(page.locator("#list .badge.bad")).to_have_count(5, timeout=30_000)
                expect(page.locator("#outcome .note").first).to_contain_text("Row 4: a is 0, expected 1")
            finally:
                running.kill()
                go_on.release(20)
    expect(page.locator("#outcome")).to_contain_text("its process ended before it did", timeout=30_000)
    assert "Interrupted live.md" in text_of(viewer.ask("/").text)
    shutil.rmtree("reports/live")


def test_a_page_follows_its_labels_and_warns_where_the_files_were_scored_otherwise(space, viewer):
    with ModelServer(judge(lambda *_: 4)) as server:
        judged_run(space, server, orders(4), "reports/judged/1")
    path, agrees = viewer.run_path("reports/judged/1"), "agrees with people on 100%"
    assert agrees not in drawn(viewer, path).text
    space.sheet([["id", "human.clarity"], *([n, 4] for n in orders(4))], "labels.csv")
    space.harness("calibrate", "reports/judged/1", "--labels", "labels.csv")
    assert agrees in (text := drawn(viewer, path).text) and "under another plan" not in text
    space.harness("report", "reports/judged/1", "--set", "pass_score=0.9")
    assert "under another plan" in drawn(viewer, path).text
    shutil.rmtree("reports/judged")


def test_a_comparison_keeps_the_picks_that_were_paid_for_and_asks_for_none(space, viewer):
    with ModelServer(judge(lambda *_: 4)) as server:
        judged_run(space, server, orders(8), "reports/picked/a")
        judged_run(space, server, {n: f"{text} Thanks." for n, text in orders(8).items()}, "reports/picked/b")
        server.respond, path = picks(the_longer), viewer.run_path("reports/picked/b")
        assert f'href="{path}/comparison"' not in drawn(viewer, path).text
        space.harness("compare", "reports/picked/a", "reports/picked/b")
        assert f'href="{path}/comparison"' in drawn(viewer, path).text
        space.harness("compare", "reports/picked/a", "reports/picked/b", "--judge")
        server.requests.clear()
        led = viewer.ask(f"{path}/comparison").headers["Location"]
        shown, written = drawn(viewer, led).text, Path("reports/picked/b/comparison.html").read_text("utf-8")
    assert figures_of(shown) == figures_of(written) and "prefers B" in shown and not server.requests
    shutil.rmtree("reports/picked")


def test_a_run_is_found_wherever_out_put_it_in_the_workspace(space, tmp_path, monkeypatch):
    found = ["here", "reports/a/1", "runs/new/1"]
    for folder in (*found, ".hidden/1", "clone/runs/1", "too/deep/for/a/look"):
        shutil.copytree("reports/plan/few", tmp_path / folder)
    (tmp_path / "clone/plans").mkdir()
    (tmp_path / "link").symlink_to(space.root)
    shutil.copytree(ROOT / "tests/released/format_1", tmp_path / "fixture")
    monkeypatch.chdir(tmp_path)
    assert sorted(run.folder.as_posix() for run in Catalogue().runs()) == found


def test_a_large_runs_scan_tells_how_far_it_is_and_ends_by_itself(tmp_path, monkeypatch):
    def slowly(*given):
        turns.acquire(timeout=60)
        return doubts(*given)

    turns, doubts = threading.Semaphore(2), queues.doubts
    monkeypatch.setattr(queues, "doubts", slowly)
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "tests/released/format_1_explained", "reports/old/1")
    (run,) = Catalogue().runs()
    with queues.queues_of(run) as at:
        assert at.rows_so_far() is None
        monkeypatch.setattr(queues, "LARGE", 1)
        while at.rows_so_far() < 3:
            time.sleep(0.01)
        shown = still_reading(run, view_words("en"), at, "review.agreement").text
        assert f"3 of {len(at.results)} rows are read" in shown and "data-live" in shown
        turns.release(100)
        while at.rows_so_far() is not None:
            time.sleep(0.01)
        assert at.doubtful is not None and at._held.rows_scanned == len(at.results)


def test_a_run_of_the_first_release_opens_with_its_labels(space, viewer):
    shutil.copytree(ROOT / "tests/released/format_1", "reports/old/1")
    assert "agrees with people" in drawn(viewer, viewer.run_path("reports/old/1")).text
    assert "No report yet" in viewer.ask("/").text
    shutil.rmtree("reports/old")


def test_an_index_is_made_once_and_again_if_it_is_damaged(space, tmp_path, monkeypatch):
    def fill(index):
        made.append(may_end.wait(60))
        return Page("", [], load_words("en"), [], index.listing.facts)

    def found(on):
        recipe = index_cache.Recipe("run", [Catalogue().runs()[0]], fill)
        if (first := on.find(recipe)).making:
            may_end.set()
            first.making.is_done.wait()
        return first.name, on.find(recipe).name

    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path))
    made, may_end = [], threading.Event()
    nothing, name = found(first := index_cache.IndexCache())
    assert nothing is None and found(index_cache.IndexCache()) == (name, name) and len(made) == 1
    first.path_of(name).write_bytes(b"half of one")
    assert found(first)[1] == name and len(made) == 2

    may_end.clear()
    with Store.open(Catalogue().runs()[0].folder) as store:
        store.keep_note("any", 1)
    meanwhile, newer = found(first)
    assert meanwhile == name != newer

    monkeypatch.setattr(index_cache, "MOST_BYTES", 0)
    monkeypatch.setattr(first, "_code", "another version")
    assert [found(first)[1]] == [path.stem for path in tmp_path.glob("views/*")]
