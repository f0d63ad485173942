"""`reuse: true` takes replies from earlier runs."""

import shutil
import sqlite3
import sys
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness import api
from harness.store.results import stored_plan
from harness.store.store import Store
from tests.support.batch_server import BatchServer
from tests.support.model_server import CallTool, ModelServer, error
from tests.support.workspace import CLARITY, ROOT, agent_and_judge, model, row_of

PRICE = {"input": 1, "output": 5}
PNG = b"\x89PNG\r\n\x1a\n"


@pytest.fixture
def server():
    """No two of its answers are alike."""
    numbers = count()
    with ModelServer(
        agent_and_judge(
            lambda _: f'{{"n": {next(numbers)}}}', lambda _: f'{{"clarity": {next(numbers) % 5 + 1}}}'
        )
    ) as server:
        yield server


def plan(space, server, *metrics, agent=None, prompt=CLARITY, **keys):
    evaluator = model(server, "judge", price=PRICE, **keys.pop("evaluator", {})) if prompt else {}
    agent = model(server, "agent", price=PRICE) | (agent or {})
    space.plan(*metrics, agent=agent, evaluator=evaluator, prompt=prompt, **{"reuse": True} | keys)


def cases(*texts):
    return [{"id": f"case {text} {texts[:n].count(text)}", "text": text} for n, text in enumerate(texts)]


def calls(server, **options):
    """How many a run makes, and the run."""
    before = len(server.requests)
    run = api.run("plan.md", **options)
    return len(server.requests) - before, run


def rows(run):
    return run.results().sort_values(["id", "repeat"])[["id", "text", "score"]].to_dict("records")


def test_a_second_run_makes_no_call_and_keeps_what_it_reused_apart(space, server):
    space.cases(cases("a", "b", "c"))
    plan(space, server, "mean(clarity)", "mean(latency)", reuse=False)
    (made, first), (unasked, second) = calls(server), calls(server)
    assert (made, unasked, first.summary.reused) == (9, 9, None)
    made, run = calls(server, overrides={"reuse": True, "budget": 0})
    now, then = run.summary, second.summary
    assert (made, rows(run), now.metrics, now.outcome) == (0, rows(second), then.metrics, "pass")
    assert (now.cost, now.usage.agent.calls, now.median_latency) == (0, 0, None)
    assert (now.reused.calls, now.reused.median_latency) == (9, then.median_latency)
    assert now.reused.cost == pytest.approx(then.cost)
    assert "9 calls were reused from earlier runs, and 0 were made." in (run.folder / "report.md").read_text()


def test_only_the_edited_cases_are_paid_for_wherever_the_others_have_moved(space, server):
    plan(space, server)
    calls(server, cases=(given := cases("a", "b", "c", "d")))
    given[1]["text"] = "edited"
    assert calls(server, cases=given[::-1])[0] == 3
    assert {row_of(seen)["id"] for seen in server.requests[-3:] if seen.model == "judge"} == {"case b 0"}


def test_a_changed_request_is_never_served(space, server):
    space.write("system.md", "Be brief.")
    (space.root / "a.png").write_bytes(PNG + b"1")
    space.cases([{"picture": "a.png"}])
    tool = {"name": "look", "description": "Looks.", "parameters": {"type": "object"}, "result": "seen"}
    agent = {"prompt": "system.md", "tools": [tool], "params": {"temperature": 0}}
    plan(space, server, agent=agent, prompt=None, dataset={"path": "cases.xlsx", "images": "picture"})
    assert calls(server)[0] == 1
    with ModelServer(server.respond) as other:
        assert calls(other, overrides={"agent.base_url": other.url_for("compatible")})[0] == 1
    server.respond = lambda _: "{}"
    for key, value in {
        "model": "compatible/other",
        "prompt": space.write("other.md", "Be kind."),
        "params.temperature": 0.5,
        "headers": {"x-version": "2"},
        "tools": [tool | {"description": "Peers."}],
    }.items():
        assert calls(server, overrides={f"agent.{key}": value})[0] == 1, key
    assert (
        calls(server, overrides={"agent.timeout": 9, "agent.headers": {"x-api-key": "${TEST_KEY}"}})[0] == 0
    )
    (space.root / "a.png").write_bytes(PNG + b"2")
    assert calls(server)[0] == 1


def test_no_reply_serves_two_identical_cases_repeats_or_samples(space, server):
    direct = f"---\nmode: direct\n---\n{CLARITY}"
    plan(space, server, prompt=direct)
    assert [calls(server, cases=cases("a"))[0] for _ in range(2)] == [2, 0]
    assert calls(server, cases=cases("a"), overrides={"evaluator.samples": 3})[0] == 2
    made, run = calls(server, cases=cases("a", "a"), repeats=2)
    assert made == 6 and len({row["text"] for row in rows(run)}) == 4
    made, again = calls(server, cases=cases("a", "a")[::-1], repeats=2)
    assert (made, rows(again)) == (0, rows(run))


def test_a_resumed_run_takes_no_reply_twice_not_even_its_own(space, server):
    plan(space, server, prompt=None, concurrency=1)
    calls(server, cases=cases("a"))
    _, stopped = calls(server, cases=cases("a", "a", "a"), overrides={"budget": 1e-9})
    assert stopped.summary.rows.pending == 1 and calls(server, cases=cases("a", "a"))[0] == 0
    assert len({row["text"] for row in rows(api.resume(stopped, overrides={"budget": 1}))}) == 3


def test_an_audit_asks_again(space, server):
    server.respond = agent_and_judge(lambda _: '{"says": "It rains."}', lambda _: '{"clarity": 5}')
    plan(space, server)
    _, run = calls(server, cases=cases("a"))
    api.audit(run)
    paid = len(server.requests) - 3
    api.audit(api.run("plan.md", cases=cases("a")))
    assert paid and len(server.requests) == 3 + 2 * paid


def test_neither_a_failure_nor_an_unreadable_verdict_is_kept(space, server):
    plan(space, server, agent={"retries": 0})
    sound = server.respond
    spoilt = agent_and_judge(lambda case: error(500) if case["text"] == "a" else "{}", lambda _: "Who knows?")
    server.respond = spoilt
    assert list(calls(server, cases=cases("a", "b"))[1].results().status) == [
        "agent_error",
        "evaluator_error",
    ]
    server.respond = sound
    made, run = calls(server, cases=cases("a", "b"))
    assert (made, run.summary.rows.measured) == (3, 2)
    assert calls(server, cases=cases("a", "b"))[0] == 0


def test_a_function_is_called_again_and_its_judge_is_not(space, server):
    plan(space, server)
    asked = []
    options = {"agent": lambda case: asked.append(case) or {}, "cases": cases("a")}
    assert [calls(server, **options)[0] for _ in range(2)] == [2, 0] and len(asked) == 2


def test_an_agents_steps_are_reused_one_by_one(space, server):
    server.respond = lambda seen: "{}" if "sunny" in str(seen.body["messages"]) else CallTool()
    plan(space, server, agent={"tools": [{"name": "weather", "result": "sunny"}]}, prompt=None)
    calls(server, cases=cases("a"))
    made, run = calls(server, cases=cases("a"))
    assert (made, run.summary.reused.calls, run.summary.median_latency) == (0, 2, None)


def test_damaged_and_locked_runs_are_skipped_and_none_is_written_to(space, server):
    plan(space, server, prompt=None)
    _, first = calls(server, cases=cases("a"), out="elsewhere/first", overrides={"reuse": False})
    _, locked = calls(server, cases=cases("a"), out="elsewhere/locked", overrides={"reuse": False})
    space.write("reports/plan/damaged/run.db", "no database")
    space.write("reports/.replies.db", "no index")
    before = (first.folder / "run.db").stat().st_mtime_ns
    with closing(sqlite3.connect(locked.folder / "run.db")) as viewer:
        viewer.execute("BEGIN EXCLUSIVE")
        made, run = calls(server, cases=cases("a"))
    assert (made, rows(run), (first.folder / "run.db").stat().st_mtime_ns) == (0, rows(first), before)
    for each in (first, locked, run):
        shutil.rmtree(Path(each))
    assert calls(server, cases=cases("a"))[0] == 1


def test_a_batch_sends_only_what_is_new_and_serves_later_runs(space, monkeypatch):
    monkeypatch.setattr("harness.models.batch.FIRST_PAUSE", 0)
    with BatchServer(lambda _: "{}") as server:
        space.plan(agent=model(server, "agent", "openai"), reuse=True)
        runs = [api.run("plan.md", cases=cases(*texts), batch=len(texts) < 3) for texts in ("a", "ab", "abc")]
    assert [(run.summary.usage.agent.calls, run.summary.reused.calls) for run in runs] == [
        (1, 0),
        (1, 1),
        (1, 2),
    ]


def test_an_embedded_model_is_known_by_its_files_and_not_its_address(space, monkeypatch):
    @contextmanager
    def running(*_):
        with ModelServer(lambda _: "{}") as server:
            yield server.url_for("anthropic")

    monkeypatch.setattr("harness.models.embedded.server.LIBRARIES", ())
    monkeypatch.setitem(sys.modules, "harness.models.embedded.gguf_server", SimpleNamespace(running=running))
    space.plan(agent={"model": f"local/{space.write('tuned.gguf', 'weights')}"}, reuse=True)
    assert [api.run("plan.md", cases=cases("a")).summary.reused.calls for _ in range(2)] == [0, 1]
    space.write("tuned.gguf", "other weights")
    assert api.run("plan.md", cases=cases("a")).summary.reused.calls == 0


@pytest.mark.parametrize(("overrides", "reused"), [({}, 1), ({"agent.params": {}}, 0)])
def test_the_first_releases_answers_serve_unless_a_resume_may_have_changed_the_model(
    space, server, overrides, reused
):
    shutil.copytree(ROOT / "tests/released/format_1_audited", "reports/old")
    with Store.open(Path("reports/old")) as old:
        source = old.plan_source.overridden(
            {"models.local.base_url": server.url_for("compatible"), **overrides}
        )
        old.keep_plan(source)
        system, case = stored_plan(old).agent_prompt.text, old.case_at(1).case
    server.respond = lambda _: "{}"
    agent = model(server, "local", prompt=space.write("system.md", system), user="{{ message }}")
    space.plan(agent=agent, reuse=True)
    assert api.run("plan.md", cases=[case.input]).summary.reused.calls == reused


def test_an_experiments_variants_serve_later_ones_and_its_cases_can_be_chosen(space, server):
    server.respond = lambda seen: '{"a": 1}' if "good" in seen.user else "?"
    plan(space, server, prompt=None, matrix={"agent.params.temperature": [0, 1]})
    given = [{"id": 1, "text": "good", "tags": "edge"}, {"id": 2, "text": "bad"}]
    assert calls(server, cases=given, tag="edge")[0] == 2
    made, whole = calls(server, cases=given)
    assert (made, whole.summary.reused.calls) == (2, 1)
    for named in (whole, "plan.md"):
        made, again = calls(server, cases=given, failed=named)
        assert (made, again.summary.rows.total, again.summary.rows.failed) == (0, 1, 1)
    assert all(variant.latency for variant in again.leaderboard.variants)
    with pytest.raises(AssertionError, match="Format compliance"):
        again.assert_passed()
    assert "Format compliance" in again._repr_html_()
