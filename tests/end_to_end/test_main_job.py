import asyncio
import json

import pytest

from harness import api
from tests.support.model_server import PROVIDERS, CallTool, ModelServer, Say, error
from tests.support.workspace import CLARITY, agent_and_judge, model, public_data, row_of

POSTS = [
    {
        "sample_id": n,
        "title": f"帖子 {n} 满减 {{# {{{{7*7}}}} {{x}}",
        "tags": ["tag-marker"],
        "metadata": {"source": "metadata-marker"},
        "ground_truth": {"should_filter": n <= 4, "note": "truth-marker"},
    }
    for n in range(1, 51)
]


def moderate(post):
    n = post["sample_id"]
    return "I cannot decide." if n > 46 else json.dumps({"should_filter": n <= 22})


def clear(seen):
    return '{"clarity": 4, "reason": "ok", "errors": []}'


def judged_plan(space, server, *metrics, prompt=CLARITY, provider="compatible", **keys):
    agent, judge = model(server, "agent", provider), model(server, "judge", provider)
    return space.plan(*metrics, agent=agent, evaluator=judge, prompt=prompt, **keys)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_the_worked_example_on_each_wire(space, provider):
    space.cases(POSTS, owner=["column-marker"] * 50)
    with ModelServer(agent_and_judge(moderate, clear)) as server:
        judged_plan(
            space, server, "precision(should_filter) | >= 90%", "recall(should_filter)", provider=provider
        )
        ran = space.run()
    precision = ran.metric("precision(should_filter)")
    assert (ran.code, ran.json["outcome"]) == (1, "fail")
    assert (ran.value("recall(should_filter)"), ran.value("format_compliance()")) == (1, 0.92)
    assert [round(precision[key], 3) for key in ("value", "n", "low", "high")] == [0.182, 22, 0.073, 0.385]
    assert ran.json["errors"] == {"WRONG_CHOICE": 18, "FORMAT_ERROR": 4}
    assert [ran.json["usage"][role]["calls"] for role in ("agent", "evaluator")] == [50, 100]
    assert len(server.requests) == 150
    to_agent = [seen for seen in server.requests if seen.model == "agent"]
    assert not any("marker" in json.dumps(seen.body) for seen in to_agent)
    assert {json.loads(seen.user)["title"] for seen in to_agent} == {post["title"] for post in POSTS}
    assert {row_of(s)["input"]["title"] for s in server.requests if s.model == "judge"} == {
        p["title"] for p in POSTS
    }
    assert all(row["checks"] == {"clarity": 4} for row in ran.results)


def test_direct_mode_takes_two_calls_a_row(space):
    space.cases(POSTS[:3])
    with ModelServer(agent_and_judge(moderate, clear)) as server:
        judged_plan(space, server, "judge(clarity) | >= 4", prompt=f"---\nmode: direct\n---\n{CLARITY}")
        assert space.run().code == 0
    assert len(server.requests) == 6
    assert not any(seen.tools for seen in server.requests)


def test_a_verdict_without_a_call_is_discarded(space):
    def respond(seen):
        return "{}" if seen.model == "agent" else '{"clarity": 5}' if seen.tools else '{"clarity": 2}'

    space.cases(POSTS[:2])
    with ModelServer(respond) as server:
        ran = space.run(plan=judged_plan(space, server, "judge(clarity)"))
    assert ran.value("judge(clarity)") == 2
    assert any("direct" in note for note in ran.json["notes"])


def test_the_evaluator_sets_only_the_listed_arguments(space):
    def respond(seen):
        if seen.model == "agent":
            return seen.user
        return (
            CallTool(arguments={"tone": "curt", "title": "garbled"}) if seen.may_call_tools else clear(seen)
        )

    space.cases(POSTS[:1])
    with ModelServer(respond) as server:
        prompt = f"---\narguments: [tone]\nmax_calls: 2\n---\n{CLARITY}"
        ran = space.run(plan=judged_plan(space, server, prompt=prompt))
    assert ran.results[0]["output"] == {"sample_id": 1, "title": POSTS[0]["title"], "tone": "curt"}
    assert ran.json["usage"]["agent"]["calls"] == 2


@pytest.mark.parametrize("only_when_off", [False, True])
def test_a_server_without_tools_is_worked_with(space, only_when_off):
    def respond(seen):
        if only_when_off and seen.may_call_tools:
            return CallTool()
        if seen.tools:
            return error(400, "this model does not support tools")
        return "{}" if seen.model == "agent" else clear(seen)

    space.cases(POSTS[:3])
    with ModelServer(respond) as server:
        ran = space.run(plan=judged_plan(space, server, "judge(clarity)"))
    assert (ran.code, ran.value("judge(clarity)")) == (0, 4)
    assert any("tool" in note for note in ran.json["notes"])


def test_a_prose_prompt_with_an_example_object_runs_unedited(space):
    prompt = """\
        ##角色定义
        你是评测员，一次评一条样本。
        ##工具声明
        -{agentId}：调用被测 Agent
        ##输出 Schema
        {
          "sample_id": "1",
          "filter": {"predicted": true, "expected": true},
          "notes": ["一句话"]
        }
        """

    def verdict(seen):
        predicted = None if "cannot decide" in seen.last else '"should_filter": true' in seen.last
        filtered = {"predicted": predicted, "expected": row_of(seen)["ground_truth"]["should_filter"]}
        return json.dumps({"sample_id": "x", "filter": filtered, "notes": []})

    precision = "precision(verdict.filter.predicted, truth=should_filter)"
    recall = "recall(verdict.filter.predicted, truth=verdict.filter.expected)"
    space.cases(POSTS)
    with ModelServer(agent_and_judge(moderate, verdict)) as server:
        ran = space.run(plan=judged_plan(space, server, precision, recall, prompt=prompt))
    assert (ran.value(precision), ran.value(recall)) == (pytest.approx(4 / 22), 1)
    assert "-agent：调用" in next(seen.system for seen in server.requests if seen.model == "judge")


def test_an_agent_cannot_pass_by_leaving_out_scores(space):
    answers = [{"score": 50}] * 7 + [{}, {"score": None}, {"score": "high"}]
    ran = space.recorded(answers, [{"score": 50}] * 10, "mae(score) | <= 5")
    assert (ran.code, ran.value("field_completeness()")) == (1, 0.7)
    assert [ran.metric("mae(score)")[key] for key in ("value", "n", "missing")] == [0, 7, 3]


def test_a_fenced_answer_fails_l1_and_is_still_read(space):
    answers = ['```json\n{"a": 1}\n```', '<think>{"a": 2}</think>{"a": 1}', '{"a": 1}']
    ran = space.recorded(answers, [{"a": 1}] * 3, "accuracy(a)")
    assert (ran.value("accuracy(a)"), ran.value("field_completeness()")) == (1, 1)
    assert [(row["status"], row["score"]) for row in ran.results] == [
        ("failed", 1),
        ("failed", 1),
        ("passed", 1),
    ]
    loose = space.recorded(answers, [{"a": 1}] * 3, "accuracy(a)", output={"format": "loose_json"})
    assert [row["status"] for row in loose.results] == ["passed", "failed", "passed"]


def test_debug_runs_two_rows_and_prints_the_exchange(space):
    def verdict(seen):
        assert "explanations" in seen.schema["properties"]
        return Say('{"clarity": 4, "explanations": {"clarity": "names the [/red] cause"}}')

    space.cases(POSTS)
    with ModelServer(agent_and_judge(moderate, verdict)) as server:
        ran = space.harness("run", judged_plan(space, server), "--debug")
    assert len(server.requests) == 6
    assert all(
        text in ran.out for text in ("names the [/red] cause", "帖子 5", "<answer>", "Rubric: clarity")
    )


def test_check_lists_every_fault_and_a_run_with_them_leaves_nothing(space):
    space.cases([{"q": 1, "expected": 2, "ground_truth": {"score": "high", "label": "spam"}}])
    rules = "## Hard rules\n| Rule | Check |\n|-|-|\n| r | `output.a == ground_truth.lable` |\n"
    metrics = ("precison(label)", "mae(score)", "recall(label)", "accuracy(team)")
    space.plan(*metrics, agent={"python": space.write("a.py", "def f(x): return x") + ":f"}, prompt=rules)
    checked = space.harness("check", "plan.md")
    assert checked.code == 2
    for words in (
        'Did you mean "precision"',
        "needs a number",
        "positive=",
        "ground_truth.team",
        "ground_truth.label",
    ):
        assert words in checked.err
    assert '"expected" looks like an answer' in checked.err
    assert space.run().code == 2
    assert not (space.root / "reports").exists()


def test_a_missing_key_warns_in_check_and_refuses_a_run(space, monkeypatch):
    monkeypatch.delenv("TEST_KEY")
    space.cases(POSTS[:2])
    with ModelServer(clear) as server:
        judged_plan(space, server)
        checked, ran = space.harness("check", "plan.md", "--json"), space.run()
    assert (checked.code, ran.code, server.requests) == (0, 2, [])
    assert "TEST_KEY" in checked.json["warnings"][0]["message"]
    assert checked.json["estimate"]["evaluator"]["calls"] == 4


def test_the_api_works_inside_a_running_loop(space):
    space.cases(POSTS[:3])
    space.write("a.py", "async def f(post): return {'should_filter': True}")
    space.plan("accuracy(should_filter) | >= 90%", agent={"python": "a.py:f"})

    async def notebook():
        return api.run("plan.md", repeats=2)

    run = asyncio.run(notebook())
    assert (run.exit_code, run.summary.outcome) == (0, "pass")
    assert run.results()[["id", "repeat"]].values.tolist() == [[i, r] for i in "123" for r in (0, 1)]
    assert api.report(run).summary.metrics == run.summary.metrics


def test_the_chinese_example_runs_against_a_compatible_server(space):
    def verdict(seen):
        return '{"原因一致": true, "清晰度": 4, "reason": "好"}'

    def answer(post):
        return '{"should_filter": false, "total_score": 80, "reason": "正常"}'

    assert space.harness("init").code == 0
    with ModelServer(agent_and_judge(answer, verdict)) as server:
        keys = {"agent": model(server, "agent"), "evaluator": model(server, "judge")}
        sets = [f"--set={role}.{key}={value}" for role in keys for key, value in keys[role].items()]
        ran = space.run(*sets, plan="plans/moderation.md")
    assert (ran.code, ran.value("recall(should_filter)"), ran.value("judge(清晰度)")) == (1, 0, 4)
    assert "过滤召回率" in ran.file("report.md")


def test_init_never_overwrites(space):
    space.write("space/plans/quickstart.md", "mine")
    assert space.harness("init", "space", "--json").json["kept"] == ["plans/quickstart.md"]
    assert (space.root / "space/plans/quickstart.md").read_text() == "mine"


@pytest.mark.parametrize(
    ("judge", "published"),
    [
        ("gpt35", [0.7107, 0.5879, 0.5736, 0.5755, 0.4958]),
        ("pandalm7b", [0.6677, 0.5738, 0.5750, 0.5743, 0.4354]),
    ],
)
def test_pandalm_figures_are_reproduced(space, judge, published):
    rows = public_data("published/pandalm.jsonl")
    macro = [f'{name}(winner, average="macro")' for name in ("precision", "recall", "f1")]
    measures = ["accuracy(winner)", *macro, "kappa(winner)"]
    ran = space.recorded(
        [{"winner": r[judge]} for r in rows], [{"winner": r["gold"]} for r in rows], *measures
    )
    assert [round(ran.value(measure), 4) for measure in measures] == published


@pytest.mark.parametrize(
    ("name", "published"), [("gpt-4o-mini-2024-07-18", 94.24), ("gpt-3.5-turbo-0125", 80.36)]
)
def test_zeroeval_figures_are_reproduced(space, name, published):
    rows = public_data(f"published/zeroeval_gsm_{name}.jsonl")
    check = "number(output.answer) == number(ground_truth.gold)"
    rule = f"## Hard rules\n| Rule | Check |\n|-|-|\n| right | `{check}` |"
    ran = space.recorded(
        [r["raw"] for r in rows], [{"gold": r["gold"]} for r in rows], "rate(right)", prompt=rule
    )
    assert ran.value("rate(right)") * 100 == pytest.approx(published, abs=0.3)
    assert ran.value("format_compliance()") == 0
