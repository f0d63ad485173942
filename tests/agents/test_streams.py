import itertools
import json

import pytest

from harness.core.calls import CallError
from tests.agents.calling import call, plan_for


def event(data, name=None):
    text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
    return (f"event: {name}\n" if name else "") + f"data: {text}\n\n"


@pytest.fixture
def read(tmp_path, service):
    def read(*pieces, is_cut=False, **http):
        service.streams(*pieces, is_cut=is_cut)
        return call(plan_for(tmp_path, {"http": {"url": service.url, **http}}), {})[0]

    return read


def test_a_stream_split_at_every_byte_reads_like_a_whole_one(read):
    text = event({"d": '{"理由": "满'}) + ": ping\n\n" + event({"d": '减"}'}) + event("[DONE]")
    pieces = [bytes([byte]) for byte in ("\ufeff" + text.replace("\n", "\r\n")).encode()]
    assert read(*pieces, answer="d", stream={"done": "[DONE]"}).text == '{"理由": "满减"}'


def test_the_halves_of_a_rare_character_are_joined(read):
    assert read(event('{"d": "\\ud842"}'), event('{"d": "\\udfb7"}'), answer="d").text == "𠮷"


@pytest.mark.parametrize(
    "end",
    [event("end"), "data: end", event({}, "end"), *(event({k: "end"}) for k in ("event", "type", "status"))],
)
def test_done_is_the_data_the_events_name_or_a_field(read, end):
    assert read(event({"d": "a"}), event({"d": "b"}), end, answer="d", stream={"done": "end"}).text == "ab"


def test_the_last_event_may_bring_a_piece_and_nothing_after_it_is_read(read):
    events = event({"d": "a"}), event({"d": "b", "status": "ok"}), itertools.repeat(event({"d": "c"}))
    assert read(*events, answer="d", stream={"done": "ok"}).text == "ab"


def test_last_keeps_the_latest_piece_that_is_not_empty(read):
    events = event({"d": "a"}), event({"d": "ab"}), event({"d": ""}), event({"usage": 3})
    assert read(*events, answer="d", stream={"join": "last"}).text == "ab"


def test_without_a_path_the_data_itself_is_joined(read):
    assert read(event("a"), event("1", "ping"), event(" b"), event("[DONE]")).text == "a b"
    assert read(event("a"), event("bye", "end"), stream={"done": "end"}).text == "a"
    assert read(event("a"), event("all", "result"), stream={"done": "result", "join": "last"}).text == "all"


def test_a_last_event_without_its_blank_line_is_kept(read):
    assert read(event("a"), "data: b\n").text == "ab"


@pytest.mark.parametrize(
    ("pieces", "settings"),
    [
        ([event({"d": "a"})], {"stream": {"done": "[DONE]"}}),
        ([event({"d": "a"})], {"is_cut": True}),
        ([event({"d": "a"}), 'data: {"d": "b'], {}),
        ([], {}),
    ],
)
def test_a_stream_cut_short_is_a_failed_call(read, pieces, settings):
    error = read(*pieces, answer="d", **settings)
    assert isinstance(error, CallError) and error.may_pass


@pytest.mark.parametrize("fault", [event({"err": "模型过载"}), event("模型过载", "error")])
def test_an_error_in_mid_stream_is_a_failed_call(read, fault):
    assert (
        "模型过载" in read(event({"d": "a"}), fault, event("[DONE]"), answer="d", error="err").failure.message
    )


def test_a_path_that_no_event_has_is_named(read):
    error = read(event({"delta": "a"}), event("[DONE]"), answer="d")
    assert 'nothing at "d"' in str(error) and "delta" in str(error)


def test_a_streaming_service_may_give_its_error_as_plain_json(tmp_path, service):
    service.answers('{"err": "no quota"}')
    plan = plan_for(tmp_path, {"http": {"url": service.url, "stream": True, "error": "err"}})
    assert "no quota" in call(plan, {})[0].failure.message


@pytest.mark.parametrize("piece", [event("x" * 2**19), "data: " + "x" * 2**20], ids=["events", "one line"])
def test_an_endless_stream_is_too_large(read, piece):
    assert read(itertools.repeat(piece)).stop == "too_large"


def coze(*answer, end=("conversation.chat.completed", {"last_error": {"code": 0, "msg": ""}})):
    deltas = [event({"type": "answer", "content": piece}, "conversation.message.delta") for piece in answer]
    whole = {"knowledge": "[]", "answer": "".join(answer), "verbose": "{}", "follow_up": "还有别的吗？"}
    first, *rest = (
        event({"type": k, "content": v}, "conversation.message.completed") for k, v in whole.items()
    )
    return [first, *deltas, *rest, event(end[1], end[0]), event('"[DONE]"', "done")]


def dify(*events):
    named = [{"event": "message", "answer": each} if isinstance(each, str) else each for each in events]
    return ["event: ping\n\n", *map(event, named), event({"event": "message_end"})]


DIFY_FAILURES = [
    {"event": "error", "status": 400, "code": "completion_request_error", "message": "模型过载"},
    {"event": "workflow_finished", "data": {"status": "failed", "error": "模型过载"}},
]


def test_keep_replace_and_fail_are_checks_over_the_name_and_the_data(read):
    stream = {
        "keep": 'event == "t" and data.d != "x"',
        "replace": "data.anew",
        "fail": 'data.bad or event == "no"',
    }
    a, b = event({"d": "a"}, "t"), event({"d": "b"}, "t")
    assert read(a, event({"d": "x"}, "t"), event({"d": "y"}), b, answer="d", stream=stream).text == "ab"
    assert read(a, event({"d": "c", "anew": True}), b, answer="d", stream=stream).text == "cb"
    for fault in (event({"bad": "sorry"}), event("sorry", "no")):
        assert "sorry" in read(a, fault, b, answer="d", stream=stream).failure.message
    assert "stream.keep" in read(event({"d": "a"}), answer="d", stream=stream).failure.message


def test_a_check_over_events_is_read_with_the_plan(space):
    space.cases([{"n": 1}])
    http = {"url": "http://127.0.0.1/never-called", "stream": {"keep": "evnt == 'a'"}}
    ran = space.harness("check", space.plan(agent={"http": http}), "--json")
    assert ran.code == 2 and "evnt" in ran.out


@pytest.mark.parametrize(("join", "start"), [("concat", 0), ("concat", 1), ("last", 1)])
def test_coze_without_keep_is_an_error_and_never_a_wrong_text(read, join, start):
    error = read(*coze("a", "b")[start:], answer="content", stream={"join": join})
    assert "agent.http.stream.keep" in error.failure.message


def test_an_error_field_that_holds_nothing_is_no_error(read):
    stream = {"keep": 'event == "conversation.message.delta"'}
    assert read(*coze("a", "b"), answer="content", error="last_error", stream=stream).text == "ab"


def test_dify_is_read_rightly_without_any_check(read):
    assert read(*dify("a", {"event": "message_replace", "answer": "b"}), answer="answer").text == "b"
    for failure in DIFY_FAILURES:
        assert "模型过载" in read(*dify("a", failure), answer="answer").failure.message
    assert read(*dify({"event": "error", "status": 429}), answer="answer").failure.code == "RATE_LIMITED"
