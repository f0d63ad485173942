import re
import sys

import pytest

from harness.core.case import Case
from harness.core.errors import Faults
from harness.run.connect import input_checker
from harness.run.preflight import check_readiness
from tests.agents.calling import plan_for
from tests.support.model_server import ModelServer
from tests.support.workspace import model

URL = "http://127.0.0.1/never-called"


def checked(plan, for_run=False):
    faults = Faults()
    check_readiness(plan, ["agent"], faults, for_run=for_run)
    return [str(fault) for fault in faults.errors], [str(fault) for fault in faults.warnings]


@pytest.mark.parametrize(
    ("agent", "said"),
    [
        ({"command": ["no-such-program"]}, 'plan.md:3: there is no program "no-such-program"'),
        ({"command": ["python bot.py"]}, "No shell is used"),
        ({"command": ["bot.py"]}, "name its interpreter"),
        ({"command": [sys.executable, "bat.py"]}, "bat.py. Paths start"),
        ({"python": "bot.py"}, "such as agent.py:answer"),
        ({"python": "bat.py:answer"}, "bat.py cannot be read"),
        ({"python": "bot.py:anwser"}, 'Did you mean "answer"?'),
        ({"python": "broken.py:answer"}, "broken.py:2: this is not Python"),
        ({"http": URL, "ca_file": "ca.pem"}, "there is no file ca.pem"),
    ],
)
def test_an_agent_that_cannot_start_is_found_without_a_call(tmp_path, agent, said):
    files = {"bot.py": "def answer(inputs): pass", "broken.py": "a = 1\ndef answer(:"}
    [error], _ = checked(plan_for(tmp_path, agent, files))
    assert said in error


@pytest.mark.parametrize(
    "code", ["async def f(x): pass", "f = str", "from m import g as f", "from m import *"]
)
def test_a_function_is_found_without_running_its_file(tmp_path, code):
    plan = plan_for(tmp_path, {"python": "bot.py:f"}, {"bot.py": f"\ufeffraise SystemExit\r\n{code}"})
    assert checked(plan) == ([], [])


def test_an_unset_variable_warns_in_a_check_and_bars_a_run(tmp_path, monkeypatch):
    plan = plan_for(tmp_path, {"http": {"url": URL, "headers": {"Authorization": "Bearer ${SHOP_KEY}"}}})
    errors, [warning] = checked(plan)
    assert not errors and "SHOP_KEY is not set" in warning
    assert checked(plan, for_run=True) == ([warning], [])
    monkeypatch.setenv("SHOP_KEY", "dummy\n")
    assert checked(plan, for_run=True) == ([], [])
    monkeypatch.setenv("SHOP_KEY", "“dummy”")
    assert "a header cannot carry" in checked(plan, for_run=True)[0][0]


def test_a_key_written_in_the_plan_is_warned_of_but_not_repeated(tmp_path):
    _, [warning] = checked(
        plan_for(tmp_path, {"http": {"url": URL, "headers": {"X-Api-Key": "dummy-12345"}}})
    )
    assert "X-Api-Key looks like a secret" in warning and "dummy" not in warning


@pytest.mark.parametrize(
    "agent",
    [
        {"model": "openai/m", "user": "{{ title }}"},
        {"http": {"url": URL, "body": {"a": ["{{ [title] }}"], "k": "${UNSET}", "id": "{{ call_id }}"}}},
        {"http": {"url": URL, "headers": {"X-Title": "{{ title }}"}}},
    ],
)
def test_a_case_that_cannot_fill_a_template_is_told_why(tmp_path, agent):
    problem = input_checker(plan_for(tmp_path, agent))
    assert problem(Case(id="1", input={"title": "a"})) is None
    assert "'title' is undefined" in problem(Case(id="1", input={"titel": "a"}))


def test_a_case_cannot_add_a_header(tmp_path):
    problem = input_checker(plan_for(tmp_path, {"http": {"url": URL, "headers": {"X-User": "{{ user }}"}}}))
    assert "on one line" in problem(Case(id="1", input={"user": "a\r\nX-Admin: 1"}))


@pytest.mark.parametrize("command", ["check", "run"])
def test_an_input_key_in_the_system_prompt_is_warned_of(space, command):
    space.cases([{"title": "a", "正文": "b", "tag": "c"}])
    prompt = space.write(
        "agent.md", 'Judge {{title}}, {{ input.正文 | trim }}. Say {{"tag": 1}}, or {{other}}.'
    )
    with ModelServer(lambda seen: "{}") as server:
        ran = space.harness(command, space.plan(agent=model(server, "m", prompt=prompt)))
    said = " ".join((ran.out + ran.err).split())
    assert re.findall(r"so \{\{(\w+)\}\} in it is not filled in", said) == ["title", "正文"]
