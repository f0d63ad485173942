"""What a dialogue starts from, and what Checks can read of it."""

import json

import pytest

from tests.support.model_server import PROVIDERS, CallTool, ModelServer
from tests.support.workspace import model

EARLIER = [{"role": "user", "content": "I am in 12."}, {"role": "assistant", "content": "Noted."}]
ASKED = {"role": "Human", "content": [{"type": "text", "text": "Where am I?"}]}
TEXT = {"format": "text"}


@pytest.fixture
def server():
    with ModelServer(lambda seen: f"reply {len(seen.messages)}") as started:
        yield started


def rule(check):
    return f"## Hard rules\n| Rule | Check |\n|-|-|\n| holds | `{check}` |\n"


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_model_starts_from_the_earlier_messages(space, server, provider):
    cases = [{"log": EARLIER, "message": "Where am I?"}, {"log": [*EARLIER, ASKED]}]
    cases += [{"log": EARLIER, "turns": ["Where am I?", "Thanks."]}, {"message": "Hello."}]
    space.cases([{"sample_id": number, **case} for number, case in enumerate(cases)])
    space.run(
        plan=space.plan(agent=model(server, "agent", provider, history="log"), output=TEXT, concurrency=1)
    )
    start = [("user", "I am in 12."), ("assistant", "Noted."), ("user", "Where am I?")]
    further = [*start, ("assistant", "reply 3"), ("user", "Thanks.")]
    assert [list(seen.messages) for seen in server.requests] == [*[start] * 3, further, [("user", "Hello.")]]


def test_another_kind_of_agent_gets_them_before_its_own_turns(space):
    space.write("agent.py", "def reply(case):\n    return [each['content'] for each in case['history']]\n")
    space.cases([{"history": EARLIER, "turns": ["a", "b"]}, {"history": [ASKED]}])
    rows = space.run(plan=space.plan(agent={"python": "agent.py:reply", "history": "history"})).results
    assert [json.loads(row["text"])[:3] for row in rows] == [["I am in 12.", "Noted.", "a"], ["Where am I?"]]


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ({"log": "hello", "message": "x"}, "a list of messages"),
        ({"log": ["hello"], "message": "x"}, 'needs a "role"'),
        ({"log": [{"role": "system", "content": "Be kind."}], "message": "x"}, 'those of "system"'),
        ({"log": EARLIER}, "nothing is said"),
        ({"logs": EARLIER, "message": "x"}, 'Did you mean "input.logs"'),
    ],
)
def test_a_history_that_cannot_be_sent_is_found_before_any_call(space, server, case, cause):
    space.cases([case])
    ran = space.run(plan=space.plan(agent=model(server, "agent", history="log")))
    assert (ran.code, server.requests) == (2, []) and cause in ran.err


def test_checks_read_each_turn(space, server):
    server.respond = lambda seen: CallTool("look", {}) if seen.last == "b" else f"reply {len(seen.messages)}"
    space.cases([{"turns": ["a", "b"]}])
    expected = [["a", "reply 1", []], ["b", "reply 5", ["look"]]]
    check = f"[[t.user, t.text, [c.name for c in t.calls]] for t in turns] == {expected}"
    agent = model(server, "agent", tools=[{"name": "look", "description": "Looks.", "result": "ok"}])
    assert (
        space.run(plan=space.plan("rate(holds)", agent=agent, prompt=rule(check), output=TEXT)).value(
            "rate(holds)"
        )
        == 1
    )


def test_a_cases_own_checks_see_the_turns_and_the_agents_prompt(space, server):
    checks = ["len(turns) == 2", 'all(t.text != "reply 1" for t in turns)', 'agent_prompt == "Hi."']
    space.cases([{"turns": ["a", "b"], "ground_truth": {"checks": check}} for check in checks])
    agent = model(server, "agent", prompt=space.write("agent.md", "Hi."))
    ran = space.run(plan=space.plan(agent=agent, prompt=rule("holds(ground_truth.checks)"), output=TEXT))
    assert [row["checks"]["holds"] for row in ran.results] == [True, False, True]


def test_a_word_list_called_turns_is_still_that_list(space):
    space.write("turns.txt", "left\n")
    prompt = "---\nlists: {turns: turns.txt}\n---\n" + rule("found(turns, text)")
    ran = space.recorded(["go left", "stop"], [None] * 2, "rate(holds)", prompt=prompt, output=TEXT)
    assert ran.value("rate(holds)") == 0.5


@pytest.mark.parametrize(
    ("front", "sent"), [("template: true", "Call Li {{ x }}."), ("version: 1", "Call {{ name }}.")]
)
def test_a_prompt_is_filled_from_the_input_only_where_it_says_so(space, server, front, sent):
    space.cases([{"name": "Li {{ x }}", "ground_truth": {"sent": sent}}])
    agent = model(server, "agent", prompt=space.write("agent.md", f"---\n{front}\n---\nCall {{{{ name }}}}."))
    plan = space.plan(
        "rate(holds)", agent=agent, prompt=rule("agent_prompt == ground_truth.sent"), output=TEXT
    )
    assert space.run(plan=plan).value("rate(holds)") == 1
    assert server.requests[0].system == sent


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{{ ground_truth }}", "'ground_truth' is undefined"),
        ("Hi.\n{% if %}", "agent.md:5: the template is broken"),
    ],
)
def test_a_prompt_that_cannot_be_filled_is_found_before_any_call(space, server, text, cause):
    space.cases([{"name": "Li", "ground_truth": "secret"}])
    prompt = space.write("agent.md", f"---\ntemplate: true\n---\n{text}")
    ran = space.run(plan=space.plan(agent=model(server, "agent", prompt=prompt)))
    assert (ran.code, server.requests) == (2, []) and cause in ran.err
