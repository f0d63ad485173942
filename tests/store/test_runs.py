"""Finding a plan's runs, whatever their state, and what happens when a run's folder is in trouble."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from harness import api
from tests.support.model_server import Hang, ModelServer
from tests.support.workspace import model


def recorded_plan(space, name, answer):
    folder = Path(name).parent
    (space.root / folder).mkdir(exist_ok=True)
    space.cases([{"ground_truth": {"x": 1}}], str(folder / "cases.xlsx"), answer=[json.dumps({"x": answer})])
    return space.plan("accuracy(x)", name=name, agent={"recorded": "answer"})


def history(space, *plan):
    return [Path(run["folder"]).name for run in space.harness("history", *plan, "--json").json["runs"]]


def as_the_first_release_stored_it(folder):
    with closing(sqlite3.connect(Path(folder, "run.db"))) as database, database:
        database.execute("UPDATE facts SET json = json_remove(json, '$.plan') WHERE name = 'run'")


@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize("is_moved", [False, True])
def test_plans_of_one_name_keep_their_runs_apart(space, monkeypatch, tmp_path_factory, is_old, is_moved):
    for name, answer in (("a", 1), ("b", 2)):
        space.run("--out", f"reports/plan/{name}", plan=recorded_plan(space, f"{name}/plan.md", answer))
        if is_old:
            as_the_first_release_stored_it(f"reports/plan/{name}")
    if is_moved:
        monkeypatch.chdir(shutil.copytree(space.root, tmp_path_factory.mktemp("moved") / "clone"))
    assert [history(space, plan) for plan in ("a/plan.md", "./b/../b/plan.md", "plan")] == [
        ["a"],
        ["b"],
        ["a", "b"],
    ]
    assert history(space) == ["a", "b"] and "a/plan.md" in space.harness("history").out
    again = space.run("--baseline", "a/plan.md", plan="a/plan.md").json
    assert Path(again["comparison"]["a"]).name == "a"


def test_an_old_run_stays_with_a_plan_that_has_moved(space):
    as_the_first_release_stored_it(
        space.run("--out", "reports/r", plan=recorded_plan(space, "a/plan.md", 1)).json["folder"]
    )
    Path("a").rename("c")
    assert history(space, "c/plan.md") == ["r"]


def overwritten(path):
    path.write_bytes(path.read_bytes()[:4096] + b"\xff" * 20_000)


def without_facts(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("DELETE FROM facts")


def with_other_facts(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE facts SET json = '{\"x\"'")


def cut_short(path):
    path.write_bytes(path.read_bytes()[:5000])


@pytest.mark.parametrize("damage", [overwritten, without_facts, with_other_facts, cut_short])
def test_a_damaged_run_stops_nothing_else_and_is_named(space, damage):
    space.run("--out", "reports/other/bad", plan=recorded_plan(space, "other.md", 1))
    damage(Path("reports/other/bad/run.db"))
    assert space.run("--out", "reports/plan/good", plan=recorded_plan(space, "plan.md", 1)).code == 0
    listed = space.harness("history")
    assert listed.code == 0 and "reports/other/bad" in listed.err and history(space) == ["good"]
    for command in ("report", "resume", "show"):
        ran = space.harness(command, "reports/other/bad")
        assert ran.code == 2 and "Restore it from a copy" in " ".join(ran.err.split())


@contextmanager
def stuck_run(space):
    """In a process of its own, with 5 of its 8 rows done."""
    is_stuck, has_rested = threading.Event(), threading.Event()

    def respond(seen):
        if json.loads(seen.user)["n"] == 5 and not is_stuck.is_set():
            has_rested.wait(1)  # so that the reports are under way
            is_stuck.set()
            return Hang()
        return '{"x": 1}'

    space.cases([{"n": n, "ground_truth": {"x": 1}} for n in range(8)])
    with ModelServer(respond) as server:
        space.plan("accuracy(x)", agent=model(server, "agent"), concurrency=1)
        with space.start("run", "plan.md", "--out", "reports/plan/r") as process:
            try:
                assert is_stuck.wait(120)
                yield process
            finally:
                process.kill()


def test_a_run_is_reported_while_it_goes_on_and_listed_once_it_has_crashed(space):
    with stuck_run(space) as process:
        so_far = space.harness("report", "plan.md", "--json")
        assert (so_far.code, so_far.json["rows"]["passed"], so_far.json["rows"]["pending"]) == (3, 5, 3)
        assert "still running" in so_far.json["stopped"] and "harness resume" not in so_far.err
        assert "still running" in space.harness("history", "plan.md").out
        process.kill()
        process.wait()
        assert list(Path("reports/plan/r").glob(".workbook*")) == []
        Path("reports/plan/r/summary.json").unlink()
        (listed,) = space.harness("history", "plan.md", "--json").json["runs"]
        assert (listed["outcome"], listed["rows"]["passed"]) == ("incomplete", 5)
        assert listed["resume"] == "harness resume reports/plan/r"
        assert listed["resume"] in space.harness("history").out
        Path("reports/plan/r/.workbook.left").mkdir()
        Path("reports/plan/r/.report.md.0a1b2c3d").touch()
        assert space.harness("resume", "plan.md").code == 0
    assert [path.name for path in Path("reports/plan/r").glob(".*") if path.name != ".lock"] == []


@pytest.mark.parametrize("command", ["resume", "report", "show"])
def test_a_locked_run_is_not_called_a_full_disk(space, monkeypatch, command):
    monkeypatch.setattr("harness.store.database.SECONDS_FOR_A_LOCK", 0.01, raising=False)
    space.run("--out", "run", plan=recorded_plan(space, "plan.md", 1))
    with closing(sqlite3.connect("run/run.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE" if command == "resume" else "BEGIN EXCLUSIVE")
        said = " ".join(space.harness(command, "run").err.split())
    assert "another program" in said and "disk" not in said and "Restore" not in said


@pytest.mark.parametrize("command", [["show"], ["history"], ["run"], ["dataset", "lint"], ["compare", "x"]])
def test_a_very_long_name_gets_a_message(space, command):
    assert space.harness(*command, "x" * 5000).code in ((0, 2) if command == ["history"] else (2,))
    with pytest.raises(api.BadInput):
        api.show("x" * 5000)


@pytest.mark.skipif(os.name == "nt", reason="it closes a descriptor in the child")
@pytest.mark.parametrize(("closed", "answer", "code"), [("pipe", 1, 0), ("pipe", 2, 1), ("descriptor", 1, 0)])
def test_a_closed_stdout_leaves_the_exit_code_as_it_is(space, closed, answer, code):
    space.cases([{"ground_truth": {"x": 1}}], answer=[json.dumps({"x": answer})])
    space.plan("accuracy(x) | 100%", agent={"recorded": "answer"})
    reading, writing = os.pipe()
    os.close(reading)
    how = {"stdout": writing} if closed == "pipe" else {"preexec_fn": lambda: os.close(1)}
    ran = subprocess.run([sys.executable, "-m", "harness", "run", "plan.md"], stderr=subprocess.PIPE, **how)
    os.close(writing)
    assert ran.returncode == code and b"Error" not in ran.stderr
