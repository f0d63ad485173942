"""What a judge is sent."""

import json
import re

import pytest

from tests.support.judging import plan_of, verdict_requests
from tests.support.workspace import CLARITY

RULES = """
## Hard rules
| Rule   | Requirement      | Check                       | Error |
|--------|------------------|-----------------------------|-------|
| short  | Is short.        | `len(text) < 99`            | LONG  |
| right  | Equals the gold. | `text == ground_truth.gold` | WRONG |
| polite | Is polite.       |                             | RUDE  |

"""
CASES = [{"say": "ANSWER", "hint": "INPUT", "ground_truth": {"gold": "GOLD"}}]
SECRETS = {"input": "INPUT", "answer": "<answer>", "ground_truth": "GOLD", "agent_prompt": "ORDERS"}


def sent(space, server, prompt, *arguments):
    plan_of(space, server, prompt, cases=CASES, judge=lambda _: '{"polite": true, "clarity": 4}')
    ran = space.run("--set", f"agent.prompt={space.write('agent.md', 'ORDERS')}", "--out", "run", *arguments)
    assert ran.json["rows"]["evaluator_error"] == 0
    return verdict_requests(server)[-1]


@pytest.mark.parametrize("mode", ["agent", "direct"])
@pytest.mark.parametrize("sees", [None, ["answer"], ["input", "answer"], ["agent_prompt", "ground_truth"]])
def test_a_judge_is_shown_only_what_it_is_to_see(space, server, mode, sees):
    front = f"---\nmode: {mode}\n{f'sees: {sees}' if sees else ''}\n---"
    sent(space, server, front + RULES + CLARITY)
    space.harness("audit", "run")
    expected = set(sees or ("input", "answer", "ground_truth"))
    for seen in verdict_requests(server):
        text = json.dumps([seen.system, seen.messages])
        assert {name for name, word in SECRETS.items() if word in text} == expected
        assert ("right" in text) == ({"ground_truth", "answer"} <= expected)


def test_other_things_to_see_need_new_verdicts(space, server):
    sent(space, server, RULES + CLARITY)
    plan_of(space, server, f"---\nsees: answer\n---{RULES}{CLARITY}", cases=CASES)
    assert "--answers-from" in space.harness("report", "run", "--plan", "plan.md").err


def test_what_code_computes_is_not_sent_as_a_rule(space, server):
    system = sent(space, server, f"Be fair.\n{RULES}{CLARITY}\nPass: 4").system
    assert system.startswith("Be fair.\n\n## Hard rules\n| Rule | Requirement | Check | Error |\n|-|-|-|-|\n")
    assert "| polite | Is polite. | | RUDE |" in system and "- 1: Wrong." in system
    assert not any(word in system for word in ("len(text)", "Equals the gold", "Pass"))


def test_a_table_of_checks_alone_is_left_out_with_its_heading(space, server):
    assert sent(space, server, RULES.replace("| polite", "\n\n#") + CLARITY).system.count("Hard rules") == 0


@pytest.mark.parametrize(
    ("reason", "fields"),
    [("before", ["reason", "clarity"]), ("after", ["clarity", "reason"]), ("none", ["clarity"])],
)
def test_the_reason_stands_where_the_prompt_says(space, server, reason, fields):
    seen = sent(space, server, f"---\nreason: {reason}\n---\n{CLARITY}")
    assert list(seen.schema["properties"]) == re.findall(r'^- "(\w+)"', seen.user, re.M) == fields


def test_the_text_and_the_schema_list_the_same_codes(space, server):
    plan_of(space, server, RULES + CLARITY, cases=CASES, judge=lambda _: '{"polite": true, "clarity": 4}')
    with (space.root / "plan.md").open("a") as plan:
        plan.write("\n## Errors\n| Code | Meaning |\n|-|-|\n| RUDE | Impolite. |\n| VAGUE | |\n| LONG | |\n")
    space.run()
    (seen,) = verdict_requests(server)
    listed = re.findall(r"^  - (\w+)", seen.user, re.M)
    assert listed == seen.schema["properties"]["errors"]["items"]["enum"] == ["RUDE", "VAGUE"]


def test_an_audit_says_that_there_is_no_tool_to_call(space, server):
    sent(space, server, f"Call `agent` first.\n{CLARITY}")
    server.requests.clear()
    space.harness("audit", "run")
    assert server.requests and all("no tool this time" in s.user and not s.tools for s in server.requests)


def test_an_empty_answer_is_called_so(space, server):
    plan_of(space, server, CLARITY, cases=[{"say": " "}, {"say": "x"}], judge=lambda _: '{"clarity": 1}')
    space.run("--concurrency", 1)
    assert ["no answer at all" in seen.last for seen in verdict_requests(server)] == [True, False]
