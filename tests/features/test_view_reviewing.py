"""Labelling, settling and correcting, through a real server."""

import html
import http.client
import json
import re
import shutil
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlencode

import openpyxl
import pytest

from harness import api
from harness.core.text import digest
from harness.features.calibrate.reviews import Labels
from harness.store.database import sole_writer
from harness.store.runs import UNENDED
from harness.store.store import Store
from tests.features.runs import WITH_RULE, judge, judged_run, orders
from tests.report.pages import MARKUP, browser, is_too_wide  # noqa: F401
from tests.support.judging import FACTS, by_the_words, plan_of
from tests.support.model_server import ModelServer
from tests.support.viewing import Viewer
from tests.support.workspace import CLARITY, KEY, Workspace, model

REASON = "Only the judge says this."


def by_a_panel(seen):
    verdict = json.loads(by_the_words(seen))
    return json.dumps(verdict | {"clarity": 2} if seen.model == "strict" else verdict)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("reviewing"))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(space.root)
        patch.setenv("TEST_KEY", KEY)
        verdicts = judge(lambda i, _: {"clarity": int(i) % 5 + 1, "polite": True, "reason": REASON})
        with ModelServer(verdicts) as server:
            judged_run(space, server, {i: MARKUP + i for i in orders(30)}, "orders", WITH_RULE)
            panel = {name: model(server, name) for name in ("strict", "mild")}
            plan = plan_of(space, server, CLARITY + FACTS, "judge(clarity)", judge=by_a_panel, panel=panel)
            space.run("--out", "panel", plan=plan)
        rows = [[i, f"Post {i}", "007", 3, "是", '{"code": "008"}'] for i in (1, 2, 3)]
        labels = [f"ground_truth.{name}" for name in ("code", "stars", "spam")]
        space.sheet([["id", "post", *labels, "answer"], *rows], "posts.v1.xlsx")
        keys = {"dataset": "posts.v1.xlsx", "agent": {"recorded": "answer"}}
        space.run("--out", "posts", plan=space.plan("accuracy(code)", name="posts.md", **keys))
    with Viewer(space.root) as viewer:
        yield space, viewer


class Reviewer:
    """Sends what a browser would."""

    def __init__(self, viewer, folder, name="first"):
        self.viewer, self.path, self.name = viewer, viewer.run_path(folder), name

    def get(self, rest):
        cookie = f"harness-{self.viewer.port}={self.viewer.token}; harness-reviewer={self.name}"
        return self.viewer.ask(self.path + rest, Cookie=cookie).text

    def post(self, rest, page="", **fields):
        hidden = re.findall(r'<input type="hidden" name="([a-z]+)" value="([^"]*)"', page)
        form = {name: html.unescape(value) for name, value in hidden} | fields
        return self.viewer.ask(self.path + rest, urlencode(form))


def case_on(page):
    found = re.search(r'<h1 id="case">Case (\w+)', page)
    return found and found[1]


@pytest.fixture
def copy_of(served, request, monkeypatch):
    monkeypatch.chdir(served[0].root)
    return lambda run: str(shutil.copytree(run, f"reports/{run}/{digest(request.node.name)}"))


def stored(folder):
    with Store.open(Path(folder)) as store:
        return {(r.reviewer, r.queue, r.label.id, r.label.name): r.label.level for r in Labels(store).reviews}


def test_no_verdict_and_no_other_label_is_sent_before_the_last_answer(served, copy_of):
    run = copy_of("orders")
    first, second = (Reviewer(served[1], run, name) for name in ("one", "two"))
    first.post("/label", first.get("/label"), q0=0, q1=2)
    second.post("/label", page := second.get("/label"), q0=1)
    for blind in (page, second.get("/label?at=0"), second.get("/label?at=5")):
        assert case_on(blind) == case_on(page) and "Vague." in blind and "It is polite." in blind
        assert REASON not in blind and 'class="vote' not in blind and MARKUP not in blind
    second.post("/label", page, q0=1, q1=4)
    told = second.get("/label?at=0")
    assert REASON in told and "one <b>2</b>" in told
    assert case_on(second.get("/label")) == api.calibrate(run, sample=1, reviewer="two").sampled[0]


@pytest.mark.parametrize(
    "fields", [{"q1": 6}, {"q1": "2.5"}, {"q0": "nan"}, {"at": 1}, {"at": "9" * 30}, {"reviewer": " "}]
)
def test_a_bad_form_is_refused_and_keeps_nothing(served, copy_of, fields):
    reviewer = Reviewer(served[1], run := copy_of("orders"))
    assert reviewer.post("/label", reviewer.get("/label"), **{"q0": 1, "q1": 3} | fields).status == 422
    assert not stored(run)


def test_a_run_that_is_still_going_is_not_labelled(served, copy_of):
    reviewer = Reviewer(served[1], run := copy_of("orders"))
    page = reviewer.get("/label")
    with Store.open(Path(run)) as store, sole_writer(store.folder):
        store.keep_facts(store.facts.model_copy(update={"stopped": UNENDED}))
        assert "still going" in reviewer.get("/label")
        assert reviewer.post("/label", page, q0=1).status == 422


def test_a_row_in_both_queues_counts_only_once_the_sample_reaches_it(served, copy_of):
    reviewer = Reviewer(served[1], run := copy_of("panel"))
    drawn = case_on(reviewer.get("/label"))
    page = next(p for n in range(4) if case_on(p := reviewer.get(f"/label?queue=doubtful&at={n}")) == drawn)
    reviewer.post("/label", page, q0=5, **{f"q1.{n}": 1 for n in range(4)})
    assert not api.calibrate(run).checks and api.calibrate(run).doubtful["clarity"].n == 1
    page = reviewer.get("/label")
    assert case_on(page) == drawn and "Count them in the sample" in page
    reviewer.post("/label", page, do="count")
    assert api.calibrate(run).checks["clarity"].n == 1 and not api.calibrate(run).doubtful
    reviewer.post("/label", page, do="undo")
    assert {queue for _, queue, _, _ in stored(run)} == {"doubtful"}


def test_two_reviewers_lose_no_label_to_a_kill_and_get_the_figures_of_their_sheets(served, copy_of):
    space, run = served[0], copy_of("orders")
    viewers, saved, halfway = [Viewer(space.root)], {}, threading.Event()
    levels = {"first": lambda i: (i % 7 > 0, i % 5 + 1), "second": lambda i: (i % 3 > 0, min(5, i % 6 + 1))}

    def work(name):
        for _ in range(2000):
            reviewer = Reviewer(viewers[-1], run, name)
            try:
                if "whole queue" in (page := reviewer.get("/label")):
                    return
                if case := case_on(page):
                    polite, clarity = levels[name](int(case))
                    if reviewer.post("/label", page, q0=int(polite), q1=clarity).status == 303:
                        saved[name, "random", case, "clarity"] = clarity
                if len(saved) >= 25:
                    halfway.set()
            except (OSError, http.client.HTTPException):
                time.sleep(0.05)

    with viewers[0], ThreadPoolExecutor() as pool:
        working = [pool.submit(work, name) for name in levels]
        halfway.wait(120)
        viewers[0].kill()
        before = saved.copy()
        assert 25 <= len(before) < 60 and before.items() <= stored(run).items()
        with Viewer(space.root, port=viewers[0].port) as again:
            viewers.append(again)
            assert [each.result() for each in working] == [None, None]
    by_sheets = shutil.copytree("orders", "by_sheets")
    for name, level in levels.items():
        rows = [["id", "human.polite", "human.clarity"], *([i, *level(i)] for i in range(1, 31))]
        expected = api.calibrate(by_sheets, labels=space.sheet(rows, f"{name}.csv"), reviewer=name)
    assert len(stored(run)) == 120 and expected.checks["clarity"].people.n == 30
    assert api.calibrate(run).model_dump(exclude={"folder"}) == expected.model_dump(exclude={"folder"})


def test_a_disagreement_is_settled_and_the_reports_catch_up(served, copy_of):
    run = copy_of("orders")
    for name, clarity in (("first", 1), ("second", 5)):
        reviewer = Reviewer(served[1], run, name)
        reviewer.post("/label", reviewer.get("/label"), q0=1, q1=clarity)
    assert "Settle 1 disagreement<" in reviewer.get("/agreement")
    page = reviewer.get("/settle")
    assert REASON not in page and "It is polite.</p>" not in page
    reviewer.post("/settle", page, q1=2)
    assert api.calibrate(run).checks["clarity"].confusion.counts[1].count(1) == 1
    assert "Write the reports again" in reviewer.get("/agreement")
    assert reviewer.post("/reports").status == 303
    assert "Write the reports again" not in reviewer.get("/agreement")
    assert "People agree with each other on 0% of 1 row" in (served[0].root / run / "report.md").read_text(
        "utf-8"
    )
    reviewer.post("/settle", page, do="undo")
    assert api.calibrate(run).checks["clarity"].people.unsettled == 1


def test_several_corrections_end_in_one_next_version(served, copy_of):
    root, reviewer = served[0].root, Reviewer(served[1], copy_of("posts"))
    old = (root / "posts.v1.xlsx").read_bytes()

    def correct(case, **fields):
        return reviewer.post(
            "/truth", reviewer.get(f"/truth?case={case}"), **{"t0": "007", "t1": "3"} | fields
        )

    assert "must be a number" in correct(1, t1="many").text and correct(1, t0="").status == 422
    correct(1, t0="008"), correct(2, t1="４", t2="否"), correct(3, t1="5"), correct(3, do="undo")
    assert [reviewer.post("/dataset").status for _ in range(2)] == [303, 303]
    assert "posts.v2.xlsx is posts.v1.xlsx with 2 cases corrected" in reviewer.get("/truth")
    rows = [row[2:5] for row in openpyxl.load_workbook(root / "posts.v2.xlsx").active.values]
    assert rows[1:] == [("008", 3, "是"), ("007", 4, "否"), ("007", 3, "是")]
    assert (root / "posts.v1.xlsx").read_bytes() == old and not (root / "posts.v3.xlsx").exists()


def test_a_stored_plan_cannot_have_a_file_written_outside_the_workspace(served, copy_of, tmp_path):
    reviewer = Reviewer(served[1], run := copy_of("posts"))
    shutil.copy("posts.v1.xlsx", tmp_path)
    with sqlite3.connect(f"{run}/run.db") as database:
        moved = json.dumps({"dataset.path": str(tmp_path / "posts.v1.xlsx")})
        change = "UPDATE facts SET json = json_set(json, '$.overrides', json(?)) WHERE name = 'plan'"
        database.execute(change, (moved,))
    database.close()
    reviewer.post("/truth", reviewer.get("/truth?case=1"), t0="008")
    assert "outside the workspace" in reviewer.post("/dataset").text
    assert [path.name for path in tmp_path.iterdir()] == ["posts.v1.xlsx"]


def test_a_phone_labels_by_keyboard_alone_and_waits_for_a_server_that_is_away(served, copy_of, browser):  # noqa: F811
    viewer, run = served[1], copy_of("panel")
    page, faults = browser.new_page(viewport={"width": 375, "height": 700}), []
    page.on("pageerror", faults.append)
    page.goto(viewer.link(viewer.run_path(run) + "/label"))
    page.locator("[name=reviewer]:focus").wait_for()
    page.keyboard.type("第一\n")
    page.locator(".switch a").last.press("Enter")
    page.locator(".switch a[aria-current]", has_text="Split").wait_for()
    page.locator(".ask:focus").wait_for()
    page.context.set_offline(True)
    page.keyboard.type("4yny")
    page.locator("#state.away").wait_for()
    assert not stored(run)
    page.context.set_offline(False)
    page.locator(".verdict").first.wait_for()
    labels = {("第一", "doubtful", "1", "clarity"): 4, ("第一", "doubtful", "1", "facts_kept"): 2 / 3}
    assert stored(run) == labels and page.inner_text("#state") == "Saved" and not is_too_wide(page)
    page.keyboard.press("u")
    page.locator(".ask:focus").wait_for()
    assert not stored(run)
    page.keyboard.type("5yyy")
    page.locator(".verdict").first.wait_for()
    page.keyboard.press("Enter")
    page.locator("h1", has_text="Case 2").wait_for()
    page.close()
    assert not faults
