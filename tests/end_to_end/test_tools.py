import json
import random
from pathlib import Path

import openpyxl
import pytest

from tests.support.model_server import PROVIDERS, CallTool, ModelServer, error
from tests.support.workspace import CLARITY, model, public_data

ORDERS = {"A1": {"status": "shipped"}}
LOOKUP = {
    "name": "lookup",
    "description": "Finds an order.",
    "parameters": {"order_id": "string"},
    "result": "{{ orders[order_id] }}",
}


def rules(**checks):
    lines = "".join(f"| {name} | It holds. | `{check}` |\n" for name, check in checks.items())
    return f"## Hard rules\n| Rule | Requirement | Check |\n|-|-|-|\n{lines}\n"


def looks_up(arguments, name="lookup"):
    return lambda seen: CallTool(name, arguments) if seen.last == seen.user else f"I found {seen.last}"


def run_with(space, server, tools, prompt="", provider="compatible", **agent):
    space.cases([{"sample_id": 1, "ask": "Where is A1?", "orders": ORDERS, "own": [LOOKUP]}])
    agent = model(server, "agent", provider, user="{{ ask }}", tools=tools, **agent)
    return space.run(plan=space.plan(agent=agent, output={"format": "text"}, prompt=prompt))


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_tools_result_reaches_the_agent_and_the_checks(space, provider):
    prompt = rules(a="tools == ['lookup']", b="calls[0].result.status == 'shipped'", c="steps == 2")
    with ModelServer(looks_up({"order_id": "A1"})) as server:
        ran = run_with(space, server, [LOOKUP], prompt, provider, price={"input": 1, "output": 0})
        space.harness("resume", ran.json["folder"])

    (row,) = ran.results
    assert row["checks"] == {"a": True, "b": True, "c": True}
    assert row["text"] == 'I found {"status": "shipped"}'
    assert row["calls"] == [{"name": "lookup", "arguments": {"order_id": "A1"}, "result": ORDERS["A1"]}]
    usage = ran.json["usage"]["agent"]
    assert usage["calls"] == len(server.requests) == 2
    assert row["cost"] == pytest.approx(usage["cost"]) == pytest.approx(usage["input_tokens"] / 1e6)


def test_every_step_is_shown_and_judged_and_can_be_reused(space):
    act = looks_up({"order_id": "A1"})
    with ModelServer(lambda seen: act(seen) if seen.model == "agent" else '{"clarity": 4}') as server:
        space.cases([{"sample_id": 1, "ask": "Where is A1?", "orders": ORDERS}])
        agent = model(server, "agent", user="{{ ask }}", tools=[LOOKUP])
        prompt = f"---\nmode: direct\n---\n{CLARITY}"
        space.plan(agent=agent, evaluator=model(server, "judge"), output={"format": "text"}, prompt=prompt)
        first = space.run()
        again = space.run("--answers-from", first.json["folder"])

    assert [seen.model for seen in server.requests] == ["agent", "agent", "judge", "judge"]
    assert server.requests[2].user == server.requests[3].user
    assert '"arguments": {"order_id": "A1"}, "result": {"status": "shipped"}' in server.requests[2].user
    for ran in (first, again):
        (shown,) = space.harness("show", ran.json["folder"], "1", "--json").json["rows"]
        roles = [said["role"] for said in shown["transcript"] if said["party"] == "agent"]
        assert roles == ["user", "tool_call", "tool", "reply"]
    header, cells = openpyxl.load_workbook(Path(first.json["folder"], "results.xlsx")).worksheets[1].values
    assert cells[header.index("Tool calls")] == 'lookup({"order_id": "A1"})'


@pytest.mark.parametrize(
    ("name", "arguments", "told"),
    [
        ("lookup", {}, "missing: order_id"),
        ("lookup", {"order_id": "A1", "orders": {}}, "unknown: orders"),
        ("lookup", {"order_id": "Z9"}, "Nothing was found"),
        ("refund", {}, "no tool refund"),
    ],
)
def test_a_wrong_call_is_told_to_the_agent(space, name, arguments, told):
    with ModelServer(looks_up(arguments, name)) as server:
        (row,) = run_with(space, server, [LOOKUP]).results

    assert told in row["text"]
    assert told in row["calls"][0]["result"]["error"]


def test_a_loop_ends_at_max_steps_as_a_failed_answer(space):
    with ModelServer(lambda _: CallTool("lookup", {"order_id": "A1"})) as server:
        (row,) = run_with(space, server, [LOOKUP], rules(calm="not has_loop(calls)"), max_steps=4).results

    assert len(server.requests) == row["steps"] == 4
    assert (row["status"], row["errors"]) == ("failed", ["FORMAT_ERROR", "RULE_BROKEN"])
    assert "max_steps" in row["why"][0]


@pytest.mark.parametrize(
    "head", ["def find(order_id):", "def find(given):\n    order_id = given['order_id']"]
)
def test_a_python_tool_is_run_once_though_the_step_after_it_fails(space, head):
    space.write("shop.py", f"{head}\n    open('log', 'a').write(order_id)\n    return {{'days': 2}}\n")
    tool = {"name": "lookup", "parameters": {"order_id": "string"}, "python": "shop.py:find"}
    act = looks_up({"order_id": "A1"})
    with ModelServer(lambda seen: act(seen) if seen.last == seen.user else error(500)) as server:
        broken = run_with(space, server, [tool], retries=0)
        server.respond = act
        mended = space.harness("resume", broken.json["folder"], "--json")

    assert broken.json["rows"]["agent_error"] == 1
    assert mended.results[0]["calls"][0]["result"] == {"days": 2}
    assert (space.root / "log").read_text() == "A1"
    assert len(server.requests) == 3


def test_a_python_tool_that_raises_is_no_fault_of_the_answer(space):
    space.write("shop.py", "def find():\n    raise OSError('the database is down')\n")
    with ModelServer(looks_up({})) as server:
        (row,) = run_with(space, server, [{"name": "lookup", "python": "shop.py:find"}]).results

    assert row["status"] == "agent_error"
    assert "the database is down" in row["why"][0]


def test_a_cases_own_result_is_no_template(space):
    with ModelServer(looks_up({"order_id": "A1"})) as server:
        (row,) = run_with(space, server, "own").results

    assert row["calls"][0]["result"] == "{{ orders[order_id] }}"


@pytest.mark.parametrize(
    ("tools", "told"),
    [
        ([LOOKUP | {"reslt": 1}], 'Did you mean "result"'),
        ([LOOKUP, LOOKUP], "two tools"),
        ([LOOKUP | {"python": "a.py:f"}], "Keep one"),
        ([LOOKUP | {"result": "{{ order[order_id] }}"}], "no case has input.order."),
        ([LOOKUP | {"result": "{{ a"}], "template is broken"),
        ([LOOKUP | {"parameters": {"n": {"type": "intger"}}}], "is no type"),
        ([{"name": "lookup", "python": "gone.py:f"}], "cannot be read"),
        (LOOKUP, "must be a list"),
        ("ask", "must be a list of tools"),
        (".", "must be a list of tools"),
        ("programs", "a dataset cannot name a function"),
    ],
)
def test_faulty_tools_are_found_before_a_call(space, tools, told):
    space.cases([{"ask": "Hi", "orders": ORDERS, "programs": [{"name": "run", "python": "a.py:f"}]}])
    checked = space.harness("check", space.plan(agent={"model": "openai/gpt-5", "tools": tools}))

    assert checked.code == 2
    assert told in checked.err + checked.out


def test_a_program_reports_its_own_calls_and_usage(space):
    space.write(
        "bot.py",
        """
        def answer(inputs):
            if inputs["n"] == 2:
                return {"answer": "done", "tool_calls": []}
            calls = [{"name": "lookup", "arguments": '{"id": 7}'}, {"name": "pay"}]
            return {"answer": {"ok": True}, "calls": calls, "usage": {"input_tokens": 500}}
        """,
    )
    space.cases([{"n": 1}, {"n": 2}])
    agent = {"python": "bot.py:answer", "trace": True, "price": {"input": 2, "output": 0}}
    prompt = rules(right="in_order([{'name': 'lookup', 'arguments': {'id': 7}}, 'pay'], calls) and output.ok")
    ran = space.run(plan=space.plan(agent=agent, prompt=prompt))

    good, misspelt = ran.results
    assert (good["status"], good["steps"], good["cost"]) == ("passed", 3, 0.001)
    assert ran.json["usage"]["agent"]["input_tokens"] == 500
    assert misspelt["status"] == "agent_error"
    assert "calls: Field required" in misspelt["why"][0]


def test_a_check_on_calls_that_nobody_reports_is_warned_of(space):
    space.cases([{"n": 1}], answer=["{}"])
    checked = space.harness(
        "check", space.plan(agent={"recorded": "answer"}, prompt=rules(few="len(calls) < 3"))
    )

    assert "agent.trace" in checked.err + checked.out


def planted(calls, fault):
    name, arguments = calls[0]
    wrong = {
        "name": [(f"{name}x", arguments)],
        "value": [(name, arguments | {next(iter(arguments)): "wrong"})],
        "extra argument": [(name, arguments | {"colour": 1})],
        "no arguments": [(name, {})],
        "twice": [calls[0], calls[0]],
        "left out": [],
    }
    return wrong[fault] + calls[1:]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_plan_alone_scores_the_berkeley_function_calling_cases(space, provider):
    cases, chance = public_data("labelled/toolcalls_bfcl.jsonl"), random.Random(1)
    space.write("bfcl.jsonl", "\n".join(map(json.dumps, cases)))
    replies, faults = {}, {}
    for case in cases:
        calls = [
            (
                name,
                {
                    key: chance.choice([v for v in values if v != ""])
                    for key, values in given.items()
                    if values != [""]
                },
            )
            for call in case["ground_truth"]["calls"]
            for name, given in call.items()
        ]
        chance.shuffle(calls)
        if chance.random() < 0.3:
            kinds = ["name", "value", "extra argument", "no arguments", "twice", "left out"]
            faults[case["id"]] = fault = chance.choice(kinds) if calls else "needless"
            calls = planted(calls, fault) if calls else [(case["input"]["tools"][0]["name"], {})]
        replies[case["id"]] = [(name.replace(".", "_"), arguments) for name, arguments in calls]

    def respond(seen):
        assert all(name.replace("_", "").isalnum() for name in seen.tools)
        assert not any(f'"type": "{kind}"' in json.dumps(seen.body) for kind in ("dict", "float", "tuple"))
        calls = replies[seen.user.partition(":")[0]] if seen.last == seen.user else []
        return CallTool(*calls[0], more=calls[1:]) if calls else "No tool fits."

    with ModelServer(respond) as server:
        agent = model(
            server, "agent", provider, tools="input.tools", user="{{ id }}: {{ input.messages[0].content }}"
        )
        prompt = rules(right="same_calls(ground_truth.calls, calls)")
        ran = space.run(
            plan=space.plan(
                "rate(right)", dataset="bfcl.jsonl", agent=agent, prompt=prompt, output={"format": "text"}
            )
        )

    assert len(set(faults.values())) == 7
    assert {row["id"] for row in ran.results if row["status"] != "passed"} == set(faults)
    assert ran.value("rate(right)") == pytest.approx(1 - len(faults) / 200)
