import json
import threading

import pytest

from tests.support.model_server import PROVIDERS, CallTool, Hang, ModelServer, error
from tests.support.workspace import CLARITY, model

TURNS = ["I am Room 12.", "Send towels.", "Which room am I?"]
LEADS = f"---\narguments: [message]\nmax_calls: 3\n---\n{CLARITY}"
TEXT = {"format": "text"}


def texts(seen):
    return [text for _, text in seen.messages]


def plays_the_user(seen):
    if seen.model == "agent":
        return f"reply {len(seen.messages) // 2 + 1}"
    if not seen.may_call_tools:
        return '{"clarity": 5}'
    return CallTool(arguments={"message": TURNS[len(seen.messages) // 2]})


def led(space, server, provider="compatible"):
    space.cases([{"sample_id": 1}])
    agent, judge = (model(server, name, provider, retries=0) for name in ("agent", "judge"))
    return space.plan("mean(clarity)", agent=agent, evaluator=judge, prompt=LEADS, output=TEXT)


def to_agent(server):
    return [texts(seen) for seen in server.requests if seen.model == "agent"]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_the_evaluator_leads_three_turns_and_the_agent_keeps_its_history(space, provider):
    with ModelServer(plays_the_user) as server:
        ran = space.run(plan=led(space, server, provider))

    assert to_agent(server)[-1] == [TURNS[0], "reply 1", TURNS[1], "reply 2", TURNS[2]]
    (row,) = ran.results
    assert (row["status"], row["text"], row["steps"]) == ("passed", "reply 3", 3)
    assert [ran.json["usage"][role]["calls"] for role in ("agent", "evaluator")] == [3, 4]


@pytest.mark.parametrize("is_scripted", [False, True])
def test_a_kill_in_the_middle_of_a_turn_repeats_that_call_alone(space, is_scripted):
    is_in_second_turn = threading.Event()

    def hangs(seen):
        if seen.model == "agent" and seen.last == TURNS[1]:
            is_in_second_turn.set()
            return Hang()
        return plays_the_user(seen)

    with ModelServer(hangs) as server:
        plan = led(space, server)
        if is_scripted:
            space.cases([{"sample_id": 1, "turns": TURNS}])
        with space.start("run", plan, "--out", "run") as process:
            assert is_in_second_turn.wait(60)
            process.kill()
        midway = space.harness("report", "run", "--json")
        server.respond = plays_the_user
        resumed = space.harness("resume", "run", "--json")

    assert (midway.code, midway.json["rows"]["pending"]) == (3, 1)
    assert [said[-1] for said in to_agent(server)] == [TURNS[0], TURNS[1], TURNS[1], TURNS[2]]
    assert to_agent(server)[-1] == [TURNS[0], "reply 1", TURNS[1], "reply 2", TURNS[2]]
    assert (resumed.code, resumed.results[0]["text"]) == (0, "reply 3")
    assert resumed.json["usage"]["evaluator"]["calls"] == (1 if is_scripted else 4)
    assert "reply 1" in json.dumps(server.requests[-1].body)


@pytest.mark.parametrize(
    "misbehaves",
    [
        lambda seen: '{"clarity": 5}',
        lambda seen: CallTool(arguments={}),
        lambda seen: error(500) if len(seen.messages) > 1 else plays_the_user(seen),
    ],
    ids=["never calls", "says nothing", "fails midway"],
)
def test_a_dialogue_that_the_evaluator_spoils_is_not_scored_and_can_be_resumed(space, misbehaves):
    with ModelServer(lambda s: plays_the_user(s) if s.model == "agent" else misbehaves(s)) as server:
        spoilt = space.run(plan=led(space, server))
        (row,) = spoilt.results
        server.respond = plays_the_user
        resumed = space.harness("resume", spoilt.json["folder"], "--json")

    assert (row["status"], row["text"]) == ("evaluator_error", None)
    assert (resumed.code, resumed.results[0]["text"]) == (0, "reply 3")


def test_a_program_gets_the_history_and_one_id_for_each_conversation(space):
    space.write(
        "bot.py",
        """
        import json

        def answer(inputs):
            print(json.dumps(inputs), file=open("log", "a"))
            return "ok"
        """,
    )
    space.cases([{"shop": "inn", "turns": ["Hi", {"role": "user", "content": "Bye"}]}])
    space.run(plan=space.plan(agent={"python": "bot.py:answer"}, output=TEXT, repeats=2, concurrency=1))

    calls = [json.loads(line) for line in (space.root / "log").read_text().splitlines()]
    ids = [call.pop("conversation_id") for call in calls]
    assert ids[0] == ids[1] != ids[2] == ids[3]
    history = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "ok"}]
    assert calls[:2] == [
        {"shop": "inn", "message": "Hi", "history": []},
        {"shop": "inn", "message": "Bye", "history": history},
    ]


@pytest.mark.parametrize(
    ("user", "first", "second"),
    [
        (None, '{"shop": "inn", "message": "Hi"}', "Bye"),
        ("{{ shop }}: {{ message }}", "inn: Hi", "inn: Bye"),
        ("At the {{ shop }}", "At the inn\n\nHi", "Bye"),
    ],
)
def test_what_a_model_is_told_in_each_turn(space, user, first, second):
    space.cases([{"shop": "inn", "turns": ["Hi", "Bye"]}])
    with ModelServer(lambda _: "ok") as server:
        space.run(plan=space.plan(agent=model(server, "agent", user=user), output=TEXT))

    assert to_agent(server)[-1] == [first, "ok", second]


@pytest.mark.parametrize(
    ("case", "told"),
    [
        ({"turns": [{"role": "assistant", "content": "Hi"}]}, "the user's messages alone"),
        ({"turns": ["Hi", ""]}, "is empty"),
        ({"turns": ["Hi"], "history": []}, "Rename this input"),
    ],
)
def test_a_faulty_script_is_found_before_a_call(space, case, told):
    space.write("bot.py", "def answer(inputs): ...")
    space.cases([case])
    checked = space.harness("check", space.plan(agent={"python": "bot.py:answer"}))

    assert checked.code == 2
    assert told in checked.err + checked.out
