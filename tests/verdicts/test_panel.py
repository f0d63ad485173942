import json
import threading
from collections import Counter
from itertools import count

import pytest

from tests.support.judging import FACTS, by_the_words, items_of, plan_of, said, verdict_requests
from tests.support.model_server import PROVIDERS, Hang, error
from tests.support.workspace import CLARITY, KEY, model, row_of

PROMPT = f"## Hard rules\n| Rule | Requirement |\n|-|-|\n| polite | Is polite. |\n\n{CLARITY}Pass: 4"
METRICS = ("judge(clarity)", "rate(polite)", "rate(clarity)")
CASES = [{"sample_id": n, "say": f"answer {n}"} for n in (1, 2)]
VOTES = {"a": [(5, True), (2, True)], "b": [(4, True), (4, False)], "c": [(3, False), (4, False)]}


def voting(seen):
    level, polite = VOTES[seen.model][int(row_of(seen)["id"]) - 1]
    return json.dumps({"reason": f"Says {seen.model}.", "polite": polite, "clarity": level})


def panel_of(server, names, wire="compatible"):
    return [model(server, name, wire) for name in names]


@pytest.mark.parametrize("wire", PROVIDERS)
def test_levels_are_averaged_and_booleans_go_by_majority(space, server, wire):
    plan_of(space, server, PROMPT, *METRICS, cases=CASES, judge=voting, panel=panel_of(server, "abc", wire))
    ran = space.run()
    assert list(map(ran.value, METRICS)) == pytest.approx([(4 + 10 / 3) / 2, 0.5, 0.5])
    assert ran.results[0]["verdict"] == {"reason": "Says b.", "polite": True, "clarity": 4}
    assert ran.results[0]["verdicts"][f"{wire}/c"]["clarity"] == 3
    assert Counter(seen.model for seen in server.requests) == dict.fromkeys(["agent", *"abc"], 2)


def test_a_tie_fails(space, server):
    plan_of(space, server, PROMPT, *METRICS, cases=CASES, judge=voting, panel=panel_of(server, "ab"))
    assert [row["checks"]["polite"] for row in space.run().results] == [True, False]


@pytest.mark.parametrize("wire", PROVIDERS)
def test_each_sample_is_a_call_of_its_own(space, server, wire):
    said_so_far = iter([(5, [True, True, False]), (4, [True, False, False]), (2, [False, True, False])])

    def judge(_):
        return json.dumps(dict(zip(("clarity", "facts_kept"), next(said_so_far), strict=True)))

    plan_of(
        space,
        server,
        CLARITY + FACTS,
        "judge(clarity)",
        "mean(facts_kept)",
        judge=judge,
        wire=wire,
        samples=3,
    )
    ran = space.run("--limit", 1)
    assert ran.results[0]["checks"] == pytest.approx({"clarity": 11 / 3, "facts_kept": 2 / 3})
    assert [seen.model for seen in server.requests] == ["agent", "judge", "judge", "judge"]


@pytest.mark.parametrize("fault", ["No idea.", error(400, "Not today.")])
def test_resume_asks_only_the_member_that_gave_no_verdict(space, server, fault):
    def judge(seen):
        return fault if is_broken and (seen.model, row_of(seen)["id"]) == ("a", "2") else voting(seen)

    is_broken = True
    plan_of(space, server, PROMPT, *METRICS, cases=CASES, judge=judge, panel=panel_of(server, "abc"))
    ran = space.run("--out", "run")
    assert [row["status"] for row in ran.results] == ["passed", "evaluator_error"]
    assert (ran.code, ran.value("judge(clarity)")) == (3, 4) and "compatible/a" in ran.results[1]["why"][0]
    is_broken, server.requests = False, []
    assert space.harness("resume", "run", "--json").value("judge(clarity)") == pytest.approx(11 / 3)
    assert [seen.model for seen in server.requests] == ["a"]


def test_resume_takes_a_members_new_address_and_keeps_the_others_model(space, server):
    wrong = model(server, "b") | {"base_url": server.url_for("compatible") + "/typo", "retries": 0}
    plan_of(space, server, PROMPT, *METRICS, cases=CASES, judge=voting, panel=[model(server, "a"), wrong])
    assert space.run("--out", "run").code == 3
    plan_of(space, server, PROMPT, *METRICS, cases=CASES, judge=voting, panel=panel_of(server, "ab"))
    assert space.harness("resume", "run", "--json").value("judge(clarity)") == 3.75
    refused = space.harness("resume", "run", "--set", "evaluator.panel.compatible/a.model=compatible/c")
    assert refused.code == 2 and "mix two versions" in refused.err


def test_after_a_kill_only_the_calls_in_flight_are_repeated(space, server):
    calls, is_stuck = count(1), threading.Event()

    def judge(seen):
        if next(calls) == 10:
            is_stuck.set()
            return Hang()
        return by_the_words(seen)

    keys = {"panel": panel_of(server, "ab"), "samples": 2}
    plan_of(space, server, f"{FACTS}Ask: each", "mean(facts_kept)", judge=judge, **keys)
    with space.start("run", "plan.md", "--out", "run", "--concurrency", 1) as process:
        assert is_stuck.wait(120)
        process.kill()
    assert space.harness("resume", "run", "--json").value("mean(facts_kept)") == pytest.approx(11 / 24)
    asked = Counter((seen.model, items_of(seen)) for seen in verdict_requests(server))
    assert sorted(asked.values()) == [2] * 13 + [3]
    assert sum(seen.model == "agent" for seen in server.requests) == 4


def test_members_go_by_name_and_take_the_keys_beside_the_panel(space, server, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "sk-other-0123456789")
    space.write("models.yaml", json.dumps({"named": model(server, "c", api_key_env="OTHER_KEY")}))
    shared = {"base_url": server.url_for("compatible"), "api_key_env": "TEST_KEY", "params": {"seed": 7}}
    panel = [
        "compatible/a",
        {"model": "compatible/b", "base_url": shared["base_url"], "name": "own"},
        "named",
    ]
    plan_of(space, server, PROMPT, *METRICS, cases=CASES[:1], judge=voting, panel=panel, **shared)
    assert list(space.run().results[0]["verdicts"]) == ["compatible/a", "own", "named"]
    keys = {seen.model: seen.headers.get("authorization", "") for seen in verdict_requests(server)}
    assert KEY in keys["a"] and KEY not in keys["b"] and "sk-other" in keys["c"]
    assert {seen.body["seed"] for seen in verdict_requests(server)} == {7}


@pytest.mark.parametrize(
    ("panel", "message"),
    [
        (["nobody", "openai/x"], 'no model "nobody"'),
        (["compatible/a", "openai/x"], "base_url"),
        ([{"timeout": 3}, "openai/x"], "model"),
        ([], "panel"),
    ],
)
def test_a_faulty_member_is_named_before_any_call(space, server, panel, message):
    space.write("models.yaml", "somebody: openai/x")
    plan_of(space, server, PROMPT, *METRICS, cases=CASES, panel=panel)
    ran = space.harness("check", "plan.md")
    assert ran.code == 2 and message in ran.err


def test_the_first_member_leads_a_dialogue_and_all_judge_the_whole_of_it(space, server):
    from tests.support.model_server import CallTool

    def respond(seen):
        if seen.model == "agent":
            return f"Heard {seen.last}."
        return CallTool(None, {"say": f"turn {len(seen.messages)}"}) if seen.may_call_tools else voting(seen)

    prompt = f"---\narguments: say\nmax_calls: 2\n---\n{PROMPT}"
    plan_of(space, server, prompt, *METRICS, cases=CASES[:1], panel=panel_of(server, "ab"))
    server.respond = respond
    assert space.run().value("judge(clarity)") == 4.5
    assert [seen.model for seen in server.requests] == ["a", "agent", "a", "agent", "a", "b"]
    assert all("turn 1" in said(seen) and "turn 3" in said(seen) for seen in verdict_requests(server))


def test_a_members_bias_on_a_rule_is_a_share(space, server):
    plan_of(space, server, PROMPT, *METRICS, cases=CASES, judge=voting, panel=panel_of(server, "ab"))
    labels = space.sheet([["id", "human.polite"], [1, True], [2, False]], "labels.csv")
    printed = space.harness("calibrate", space.run().json["folder"], "--labels", labels).out
    assert next(line for line in printed.splitlines() if "compatible/a" in line).split()[-1] == "50%"


def test_the_reports_show_each_member_and_where_they_split(space, server):
    plan_of(space, server, PROMPT, *METRICS, cases=CASES, judge=voting, panel=panel_of(server, "abc"))
    ran = space.run("--out", "run")
    polite, clarity = (ran.json["judging"]["judges"][name] for name in ("polite", "clarity"))
    assert clarity["members"]["compatible/a"] == {"mean": 3.5, "passing": 0.5}
    assert [member["passing"] for member in polite["members"].values()] == [1, 0.5, 0]
    assert (clarity["unanimous"], clarity["split"]) == (0, ["1", "2"])
    assert "Split on" in ran.file("report.md") and "Split on" in ran.file("report.html")
    assert "From the evaluator: compatible/c" in space.harness("show", "run", 1).out


def test_a_comparison_says_that_the_judges_or_our_wording_differ(space, server, monkeypatch):
    plan_of(space, server, CLARITY, "judge(clarity)", cases=CASES, judge=lambda _: '{"clarity": 4}')
    space.run("--out", "today")
    space.run("--out", "sampled", "--set", "evaluator.samples=2")
    monkeypatch.setattr("harness.plan.source.EDITION", 1)
    space.run("--out", "then")
    for other, what in (("sampled", "evaluator"), ("then", "wording")):
        differences = space.harness("compare", other, "today", "--json").json["differences"]
        assert [each["what"] for each in differences] == [what]


def test_a_mistyped_key_of_a_member_is_named(space, server):
    plan_of(space, server, PROMPT, cases=CASES, panel=[model(server, "a", timeuot=5), model(server, "b")])
    ran = space.harness("check", "plan.md")
    assert ran.code == 2
    assert "timeuot" in ran.err and '"timeout"' in ran.err


def test_set_reaches_a_member_whose_name_has_a_dot(space, server):
    panel = panel_of(server, ["gpt-4.1", "gpt-4"])
    plan_of(space, server, CLARITY, cases=CASES[:1], panel=panel)
    member = "evaluator.panel.compatible/gpt-4.1"
    ran = space.run("--set", f"{member}.params.seed=7", "--set", f"{member}.headers.X-Tenant=acme-0123456789")
    assert {s.model: s.body.get("seed") for s in verdict_requests(server)} == {"gpt-4.1": 7, "gpt-4": None}
    folder = ran.json["folder"]
    assert b"acme-0123456789" not in (space.root / folder / "run.db").read_bytes()
    assert space.harness("resume", folder, "--set", f"{member}.headers.X-Tenant=acme-0123456789").code == 0


def test_classes_that_are_numbered_go_by_majority_and_other_numbers_are_averaged(space, server):
    def judge(seen):
        return json.dumps(dict.fromkeys(("kind", "points"), 4 if seen.model == "a" else 1))

    parts = {"kind": {"type": "integer", "enum": [1, 2, 3, 4]}, "points": {"type": "integer"}}
    prompt = f"## Output schema\n{json.dumps({'type': 'object', 'properties': parts})}"
    plan_of(space, server, prompt, cases=CASES[:1], judge=judge, panel=panel_of(server, "abc"))
    assert space.run().results[0]["verdict"] == {"kind": 1, "points": 2}


def test_one_key_beside_a_panel_goes_to_no_two_providers(space, server, monkeypatch):
    for name in ("openai", "anthropic"):
        monkeypatch.setenv(f"{name.upper()}_BASE_URL", server.url_for(name))
        monkeypatch.setenv(f"{name.upper()}_API_KEY", f"sk-{name}-0123456789")
    panel = ["openai/a", "anthropic/b"]
    plan_of(space, server, PROMPT, *METRICS, cases=CASES, judge=voting, panel=panel, api_key_env="TEST_KEY")
    assert space.run().value("judge(clarity)") == 3.75
    assert not any(KEY in str(seen.headers) for seen in verdict_requests(server))
