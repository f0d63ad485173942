import json

import pytest

from harness.core.calls import Reply, ToolCall, Usage
from harness.core.limits import MAX_TEXT_BYTES
from harness.models import client
from harness.models.chat import ToolResult, UserMessage
from tests.models.calling import SCHEMA, TOOL, asking, at, call, call_each
from tests.support.model_server import CallTool, Raw, Say, error
from tests.support.model_wires import WIRES

EVENTS = {"content-type": "text/event-stream"}


def test_a_reply_has_its_text_tokens_cost_and_seconds(serve, provider, stream):
    server = serve(Say("满减 ok", input_tokens=1000, cached_tokens=400, output_tokens=50))
    price = {"input": 2, "cached_input": 0.5, "output": 10}
    reply = call(at(server, provider, stream=stream, price=price), asking("满减 {{7*7}}"))
    assert (reply.text, reply.stop, reply.adaptations) == ("满减 ok", "end", ())
    assert reply.usage == Usage(input_tokens=1000, cached_tokens=400, output_tokens=50)
    assert reply.cost == pytest.approx(0.0019)
    assert reply.seconds > 0
    [seen] = server.requests
    assert (seen.model, seen.system, seen.messages) == ("m", "Be fair.", [("user", "满减 {{7*7}}")])
    assert seen.body.get("stream", False) == stream


def test_three_equal_requests_are_three_calls(serve, provider):
    replies = call_each(at(serve("a", "b", "c"), provider), [asking()] * 3)
    assert [reply.text for reply in replies] == ["a", "b", "c"]


def test_reasoning_is_kept_apart_and_inline_thinking_stays_in_the_text(serve, provider, stream):
    reply = call(at(serve(Say("<think>a</think>b", reasoning="Let me see.")), provider, stream=stream))
    assert (reply.text, reply.reasoning) == ("<think>a</think>b", "Let me see.")


@pytest.mark.parametrize(
    ("say", "stop"), [(Say(None), "end"), (Say(None, reasoning="Hmm", cut_off=True), "length")]
)
def test_no_content_is_an_empty_reply_and_not_a_failed_call(serve, provider, stream, say, stop):
    reply = call(at(serve(say), provider, stream=stream))
    assert (reply.text, reply.stop) == ("", stop)


def test_a_refusal_is_marked(serve, provider, stream):
    reply = call(at(serve(Say("No.", refusal=True)), provider, stream=stream))
    assert (reply.text, reply.stop) == ("No.", "refusal")


def test_thinking_goes_back_with_the_tool_result_and_the_tools_stay_declared(serve, provider, stream):
    server = serve(CallTool(arguments={"q": "帐篷"}, reasoning="I must call it."), '{"clarity": 4}')
    connection = at(server, provider, stream=stream)
    stored = Reply.model_validate_json(call(connection, asking(tools=(TOOL,))).model_dump_json())
    [made] = stored.tool_calls
    assert (made.name, made.arguments) == ("agent", {"q": "帐篷"})

    call(connection, asking("Hello", stored, ToolResult(made, "42"), tools=(TOOL,), schema=SCHEMA))
    first, second = server.requests
    assert (first.may_call_tools, first.schema) == (True, None)
    assert (second.may_call_tools, second.schema, second.last) == (False, SCHEMA, "42")
    assert second.body["tools"] == first.body["tools"]
    sent = json.dumps(second.body)
    assert sent.count(f'"{made.id}"') == 2
    assert {
        "compatible": '"reasoning_content": "I must call it."',
        "anthropic": '{"type": "thinking", "thinking": "I must call it.", "signature": "x1"}',
        "openai": '"encrypted_content": "x1"',
    }[provider] in sent


def test_a_turn_without_its_raw_form_is_rebuilt_with_each_calls_result(serve, provider):
    server = serve("ok")
    calls = (ToolCall(id="c1", name="agent"), ToolCall(id="c2", name="agent", arguments={"a": 1}))
    later = (Reply(text="Twice.", tool_calls=calls), *(ToolResult(made, made.id) for made in calls))
    call(at(server, provider), asking("Hello", *later, tools=(TOOL,)))
    [seen] = server.requests
    assert ("assistant", "Twice.") in seen.messages
    assert seen.messages[-2:] == [("tool", "c1"), ("tool", "c2")]
    assert json.dumps(seen.body).count('"c2"') == 3
    assert provider != "anthropic" or len(seen.body["messages"]) == 3


def test_a_turn_of_only_thinking_goes_back_in_a_form_that_the_provider_takes(serve, provider):
    server = serve(Say(None, reasoning="Hmm", cut_off=True), "ok")
    empty = call(at(server, provider))
    call(at(server, provider), asking("Hello", empty, UserMessage("Again.")))
    sent = server.requests[1].body
    turns = [
        turn for turn in sent.get("messages") or sent["input"] if turn.get("role") not in ("user", "system")
    ]
    kept = [{"role": "assistant", "content": "", "reasoning_content": "Hmm"}]
    assert turns == (kept if provider == "compatible" else [])


@pytest.mark.parametrize("provider", ["openai", "compatible"])
@pytest.mark.parametrize(("given", "read"), [("", {}), ('{"a": ', '{"a": '), ('{"a": 1}{"a": 2}',) * 2])
def test_arguments_that_are_not_json_are_not_guessed(serve, provider, given, read):
    reply = call(at(serve(CallTool(arguments=given)), provider), asking(tools=(TOOL,)))
    assert reply.tool_calls[0].arguments == read


@pytest.mark.parametrize("provider", ["openai", "compatible"])
@pytest.mark.parametrize(
    "given",
    ['{"a": "b",}', '{"a": "b"}"', "```json\n{'a': 'b'}\n```", '{"a": "b"}' * 2, '"{\\"a\\": \\"b\\"}"'],
)
def test_untidy_arguments_are_read_as_a_verdict_would_be(serve, provider, given):
    reply = call(at(serve(CallTool(arguments=given)), provider), asking(tools=(TOOL,)))
    assert reply.tool_calls[0].arguments == {"a": "b"}


def test_a_tool_call_that_was_cut_off_is_neither_made_nor_sent_back(serve):
    message = {"content": None, "tool_calls": [{"id": "c", "function": {"name": "agent", "arguments": "{"}}]}
    server = serve(Raw(200, {"choices": [{"message": message, "finish_reason": "length"}]}))
    reply = call(at(server, "compatible", price={"input": 1, "output": 1}))
    assert (reply.stop, reply.tool_calls, reply.raw) == ("length", (), {"role": "assistant", "content": ""})
    assert (reply.usage, reply.cost) == (None, None)


def test_content_in_parts_is_split_into_answer_and_reasoning(serve):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Hmm"}]}
    message = {"content": [thought, {"type": "text", "text": "42"}]}
    reply = call(at(serve(Raw(200, {"choices": [{"message": message}]})), "compatible"))
    assert (reply.text, reply.reasoning) == ("42", "Hmm")


def test_commentary_before_the_answer_is_not_the_answer(serve):
    output = [
        {"type": "message", "phase": phase, "content": [{"type": "output_text", "text": text}]}
        for phase, text in (("commentary", "Looking."), ("final_answer", "42"))
    ]
    reply = call(at(serve(Raw(200, {"status": "completed", "output": output})), "openai"))
    assert (reply.text, reply.reasoning, reply.raw) == ("42", "Looking.", output)


def test_a_reply_that_broke_its_schema_is_asked_for_again(serve):
    broken = {"content": [{"type": "text", "text": "{"}], "stop_reason": "schema_enforcement_failed"}
    assert call(at(serve(Raw(200, broken), "{}"), "anthropic"), asking(schema=SCHEMA)).text == "{}"


def test_params_join_the_request_and_null_removes_a_default(serve):
    server = serve("ok")
    call(at(server, "anthropic", params={"output_config": {"effort": "low"}}), asking(schema=SCHEMA))
    call(at(server, "openai", params={"top_p": 0.5}))
    call(at(server, "openai", params={"store": None}))
    claude, stored_off, bare = server.requests
    assert (claude.body["output_config"]["effort"], claude.schema) == ("low", SCHEMA)
    assert claude.body["max_tokens"] == 8192
    assert claude.body["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert (stored_off.body["store"], stored_off.body["top_p"]) == (False, 0.5)
    assert "store" not in bare.body


def test_a_lone_surrogate_breaks_neither_request_nor_reply(serve, provider, stream):
    server = serve("a\ud800")
    assert call(at(server, provider, stream=stream), asking("b\udc00")).text == "a\ufffd"
    assert server.requests[0].user == "b\ufffd"


def test_an_answer_past_the_limit_is_too_large_and_still_counted(serve, provider):
    reply = call(at(serve("x" * (MAX_TEXT_BYTES + 1)), provider))
    assert (reply.stop, reply.text, reply.usage.output_tokens) == ("too_large", "", 20)


def test_a_body_past_the_limit_is_not_read_on(serve, provider, stream, monkeypatch):
    monkeypatch.setattr(client, "MOST_BODY_BYTES", 10_000)
    server = serve("x" * 50_000)
    assert call(at(server, provider, stream=stream)).stop == "too_large"
    assert len(server.requests) == 1


def test_a_stream_of_small_events_has_a_limit_too(serve, provider, monkeypatch):
    monkeypatch.setattr(client, "MOST_STREAM_CHARACTERS", 1000)
    assert call(at(serve(Raw(200, "data: {}\n\n" * 1000, EVENTS)), provider, stream=True)).stop == "too_large"


def test_a_stream_cut_after_any_event_gives_the_whole_text_or_no_reply(serve, provider):
    wire = WIRES[
        {"openai": "/v1/responses", "anthropic": "/v1/messages"}.get(provider, "/v1/chat/completions")
    ]

    def respond(seen):
        events = list(wire.events(wire.reply(Say('{"score": 10}'), seen)))
        return Raw(200, "".join(events[: int(seen.user)]), EVENTS)

    connection = at(serve(respond), provider, stream=True, retries=0)
    outcomes = call_each(connection, [asking(str(count)) for count in range(10)])
    assert {o.text if isinstance(o, Reply) else o.code for o in outcomes} == {'{"score": 10}', "CALL_FAILED"}


def test_an_error_inside_a_stream_is_tried_again(serve, provider):
    broken = Raw(200, 'data: {"type": "error", "error": {"message": "Overloaded"}}\n\n', EVENTS)
    assert call(at(serve(broken, "ok"), provider, stream=True)).text == "ok"
    assert "Overloaded" in call(at(serve(broken), provider, stream=True, retries=0)).message


@pytest.mark.parametrize("text", ["word " * 6000, "字" * 18000], ids=["en", "zh"])
def test_a_server_that_cuts_the_prompt_silently_is_found_out(serve, text):
    server = serve(Say("ok", input_tokens=4096), Say("ok", input_tokens=9000))
    cut, whole = call_each(at(server, "compatible"), [asking(text)] * 2)
    assert (cut.adaptations, whole.adaptations) == (("short_context",), ())


def refusing(*words, message="This response_format type is unavailable now"):
    return lambda seen: error(400, message) if any(word in json.dumps(seen.body) for word in words) else "{}"


@pytest.mark.parametrize("message", ["This response_format type is unavailable now", "参数有误"])
def test_a_server_without_json_schema_is_asked_for_less_from_then_on(serve, provider, message):
    server = serve(refusing("json_schema", message=message))
    first, second, plain = call_each(at(server, provider), [asking(schema=SCHEMA)] * 2 + [asking()])
    weaker = "no_schema" if provider == "anthropic" else "json_object"
    assert (first.adaptations, second.adaptations, plain.adaptations) == ((weaker,), (weaker,), ())
    assert len(server.requests) == 4


def test_a_server_without_any_json_mode_is_worked_with(serve, provider):
    reply = call(at(serve(refusing("json_schema", "json_object")), provider), asking(schema=SCHEMA))
    assert (reply.text, reply.adaptations) == ("{}", ("no_schema",))


def test_one_refused_row_does_not_cost_the_others_their_schema(serve, provider):
    server = serve(refusing("bad row", message="Bad request"))
    bad, good = call_each(at(server, provider), [asking("bad row", schema=SCHEMA), asking(schema=SCHEMA)])
    assert (bad.code, good.adaptations, server.requests[-1].schema) == ("REFUSED_REQUEST", (), SCHEMA)


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "registry.ollama.ai/library/gemma does not support tools"),
        error(400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
        error(404, "No endpoints found that support tool use."),
        error(500, "tools param requires --jinja flag"),
    ],
)
def test_a_server_without_tools_is_asked_for_them_only_once(serve, provider, refusal):
    server = serve(lambda seen: refusal if seen.tools else "ok")
    first, second, plain = call_each(at(server, provider), [asking(tools=(TOOL,))] * 2 + [asking()])
    assert (first.code, second.code, plain.text) == ("NO_TOOLS", "NO_TOOLS", "ok")
    assert len(server.requests) == 2
