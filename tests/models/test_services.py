"""Where one service differs from the others that speak its wire."""

import shutil

import pytest

from harness.models.chat import ToolResult
from tests.models.calling import SCHEMA, TOOL, asking, at, call, call_each
from tests.support.model_server import CallTool, Raw, error
from tests.support.workspace import ROOT


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "Tool choice must be auto"),
        error(
            400,
            "Provider returned error",
            metadata={"raw": '{"error": {"message": "Tool choice must be auto"}}'},
        ),
        error(404, "No endpoints found that support the provided 'tool_choice' value."),
    ],
)
def test_where_tools_cannot_be_turned_off_they_are_left_out_of_that_turn_alone(serve, refusal):
    def respond(seen):
        return refusal if "tool_choice" in seen.body else CallTool() if "tools" in seen.body else "{}"

    server, verdict = serve(respond), asking(tools=(TOOL,), schema=SCHEMA)
    first, second, turn = call_each(at(server, "compatible"), [verdict, verdict, asking(tools=(TOOL,))])
    assert (first.text, first.adaptations, second.text, len(turn.tool_calls)) == ("{}", (), "{}", 1)
    assert len(server.requests) == 4


def test_a_server_that_gives_its_reasoning_only_when_asked_is_asked(serve):
    def azure(seen):
        sent = seen.body["input"]
        thoughts = [item for item in sent if item.get("type") == "reasoning"]
        if any("encrypted_content" not in item for item in thoughts):
            return error(404, "Item with id 'rs_1' not found. Items are not persisted when `store` is false.")
        if not thoughts and any("id" in item for item in sent):
            return error(400, "Item 'fc_1' was provided without its required 'reasoning' item.")
        if sent[-1].get("type") == "function_call_output":
            return f"{len(thoughts)} kept"
        thought = {"type": "reasoning", "id": "rs_1", "summary": []}
        if "reasoning.encrypted_content" in seen.body.get("include", ()):
            thought["encrypted_content"] = "abc"
        called = {"type": "function_call", "id": "fc_1", "call_id": "c", "name": "agent", "arguments": "{}"}
        return Raw(200, {"output": [thought, called]})

    connection = at(serve(azure), "openai")
    turns = call_each(connection, [asking(tools=(TOOL,))] * 2)
    later = [asking("Hello", turn, ToolResult(turn.tool_calls[0], "done"), tools=(TOOL,)) for turn in turns]
    assert [reply.text for reply in call_each(connection, later)] == ["0 kept", "1 kept"]


@pytest.mark.parametrize(("total", "written"), [(1030, 1020), (30, 20), (0, 20), (None, 20), ("inf", 20)])
def test_thinking_that_only_the_total_counts_is_paid_for(serve, total, written):
    usage = {"prompt_tokens": 10, "completion_tokens": 20, "total_tokens": total}
    server = serve(Raw(200, {"choices": [{"message": {"content": "ok"}}], "usage": usage}))
    assert call(at(server, "compatible", price={"input": 0, "output": 1e6})).cost == written


def test_the_shipped_qwen_takes_a_budget(space):
    shutil.copy(ROOT / "models.yaml", space.root)
    space.cases([{"n": 1}])
    assert space.harness("check", space.plan(agent={"model": "qwen"}, budget=1)).code == 0
