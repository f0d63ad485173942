import asyncio
import itertools
import socket
import ssl

import pytest
import trustme

from harness.core.errors import BadInput, RunStopped
from harness.core.secrets import Secrets
from harness.run.connect import open_agent
from tests.agents.calling import call, plan_for

KEY = "dummy-key-0123456789"


def http_plan(folder, service, agent=None, **http):
    return plan_for(folder, {"http": {"url": service.url, **http}, **(agent or {})})


def opened(plan):
    async def agent():
        async with open_agent(plan, None, Secrets()) as agent:
            return agent

    return asyncio.run(agent())


def test_the_input_is_posted_and_the_whole_reply_is_the_answer(tmp_path, service):
    service.answers('```json\n{"好": 1}\n```')
    [reply] = call(http_plan(tmp_path, service), {"title": "露营", "n": 2})
    assert service.received[0]["body"] == {"title": "露营", "n": 2}
    assert service.received[0]["headers"]["Content-Type"] == "application/json"
    assert reply.text == '```json\n{"好": 1}\n```'
    assert reply.seconds > 0


def test_a_lone_expression_keeps_its_type(tmp_path, service):
    body = {"items": "{{ items }}", "n": "{{ input.items | length }}", "say": "共 {{ items }}", "on": True}
    call(http_plan(tmp_path, service, body=body), {"items": ["帐篷", 2]})
    assert service.received[0]["body"] == {"items": ["帐篷", 2], "n": 2, "say": '共 ["帐篷", 2]', "on": True}


def test_a_row_is_never_a_template(tmp_path, service, monkeypatch):
    monkeypatch.setenv("TOKEN", KEY)
    title = "满减 {# {{7*7}} {x} ${TOKEN}"
    call(http_plan(tmp_path, service, body={"q": "<{{ title }}>", "k": "${TOKEN}"}), {"title": title})
    assert service.received[0]["body"] == {"q": f"<{title}>", "k": KEY}


def test_each_call_has_its_own_id_in_body_and_headers(tmp_path, service):
    plan = http_plan(tmp_path, service, body={"id": "{{ call_id }}"}, headers={"X-Id": "{{ call_id }}"})
    call(plan, {}, {})
    first, second = service.received
    assert first["body"]["id"] == first["headers"]["X-Id"] != second["body"]["id"]


def test_a_stored_request_outlives_a_new_key_and_holds_none(tmp_path, service, monkeypatch):
    body = {"q": "{{ q }}", "id": "{{ call_id }}", "k": "${TOKEN}", "api_key": "written-in-the-plan"}
    plan = http_plan(tmp_path, service, body=body)
    monkeypatch.setenv("TOKEN", KEY)
    before = opened(plan).request({"q": "甲"})
    monkeypatch.setenv("TOKEN", "another-dummy-key")
    after = opened(plan)
    assert before.fingerprint() == after.request({"q": "甲"}).fingerprint()
    assert before.fingerprint() != after.request({"q": "乙"}).fingerprint()
    assert before.news() == [
        ("user", '{"q": "甲", "id": "{{ call_id }}", "k": "${TOKEN}", "api_key": "[hidden]"}')
    ]


@pytest.mark.parametrize("status", [200, 500])
def test_an_echoed_key_is_hidden_but_a_models_name_is_not(tmp_path, service, monkeypatch, status):
    monkeypatch.setenv("APP", KEY)
    monkeypatch.setenv("MODEL", "qwen-plus-latest")
    plan = http_plan(tmp_path, service, headers={"X-App": "Bearer ${APP}"}, body={"model": "${MODEL}"})
    service.answers(f"qwen-plus-latest saw {KEY}", status=status)
    secrets = Secrets()
    [outcome] = call(plan, {}, secrets=secrets)
    assert service.received[0]["headers"]["X-App"] == f"Bearer {KEY}"
    assert getattr(outcome, "text", str(outcome)).endswith("qwen-plus-latest saw [hidden]")
    assert secrets.hide(KEY) == "[hidden]"


def test_the_address_may_come_from_the_environment(tmp_path, service, monkeypatch):
    plan = plan_for(tmp_path, {"http": "${AGENT_URL}?v=1"})
    monkeypatch.setenv("AGENT_URL", service.url)
    call(plan, {})
    assert service.received[0]["path"] == "/chat?v=1"
    monkeypatch.setenv("AGENT_URL", "no-scheme/chat")
    with pytest.raises(BadInput, match=r"plan.md:3: agent.http.url"):
        call(plan, {})


def test_a_cookie_from_one_case_does_not_reach_the_next(tmp_path, service):
    service.answers("ok", headers={"Set-Cookie": "session=1"})
    call(http_plan(tmp_path, service), {}, {})
    assert "Cookie" not in service.received[1]["headers"]


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ('{"choices": [{"text": "\\u597d"}]}', "好"),
        ('{"choices": [{"text": {"a": "\\u597d"}}]}', '{"a": "好"}'),
        ('{"choices": [{"text": false}]}', "false"),
        ('{"choices": [{"text": null}]}', ""),
        ('\ufeff{"choices": [{"text": "a\\ud83d"}], "p": NaN}', "a\ufffd"),
    ],
)
def test_the_answer_is_read_at_its_path(tmp_path, service, body, text):
    service.answers(body)
    assert call(http_plan(tmp_path, service, answer="choices.0.text"), {})[0].text == text


@pytest.mark.parametrize(("body", "may_pass"), [("<html>", True), ("{}", True), ('{"txt": "a"}', False)])
def test_a_reply_without_the_path_is_a_failed_call(tmp_path, service, body, may_pass):
    service.answers(body)
    [error] = call(http_plan(tmp_path, service, answer="text"), {})
    assert 'nothing at "text"' in str(error) and body in str(error)
    assert error.may_pass is may_pass


def test_an_error_inside_a_200_is_a_failed_call(tmp_path, service):
    plan = http_plan(tmp_path, service, answer="data", error="code")
    service.answers('{"code": 0, "data": "fine"}')
    assert call(plan, {})[0].text == "fine"
    service.answers('{"code": 5001, "msg": "系统繁忙", "data": "fallback"}')
    assert "系统繁忙" in call(plan, {})[0].failure.message


@pytest.mark.parametrize(
    ("status", "code", "may_pass"),
    [(429, "RATE_LIMITED", True), (503, "CALL_FAILED", True), (400, "REFUSED_REQUEST", False)],
)
def test_a_status_says_whether_another_try_may_help(tmp_path, service, status, code, may_pass):
    service.answers("refund service down", status=status, headers={"Retry-After": "7"})
    [error] = call(http_plan(tmp_path, service), {})
    assert (error.failure.code, error.may_pass, error.retry_after) == (code, may_pass, 7)
    assert str(error) == f"HTTP {status}: refund service down"
    assert len(service.received) == 1


@pytest.mark.parametrize("status", [401, 402])
def test_a_bad_key_or_an_empty_balance_stops_the_run(tmp_path, service, status):
    service.answers(f"bad {KEY}", status=status)
    with pytest.raises(RunStopped, match=rf"HTTP {status}.*bad \[hidden\]"):
        call(http_plan(tmp_path, service, headers={"Authorization": f"Bearer {KEY}"}), {})


def test_a_redirect_is_named_and_not_followed(tmp_path, service):
    service.answers(status=307, headers={"Location": "/chat/"})
    assert "moved to /chat/" in str(call(http_plan(tmp_path, service), {})[0])
    assert len(service.received) == 1


def test_a_dropped_reply_is_no_answer(tmp_path, service):
    service.answers('{"half": ', is_cut=True)
    [error] = call(http_plan(tmp_path, service), {})
    assert error.may_pass and "broke off" in str(error)


def test_a_closed_port_is_unreachable(tmp_path):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        [error] = call(plan_for(tmp_path, {"http": f"http://127.0.0.1:{held.getsockname()[1]}"}), {})
    assert (error.failure.code, error.may_pass) == ("UNREACHABLE", True)


def test_a_reply_that_drips_for_ever_times_out(tmp_path, service):
    service.streams(itertools.repeat(": ping\n\n"))
    [error] = call(http_plan(tmp_path, service, {"timeout": 0.2}), {})
    assert error.failure.code == "TIMEOUT"


def test_an_endless_reply_is_too_large(tmp_path, service):
    service.answers(itertools.repeat("x" * 2**20))
    [reply] = call(http_plan(tmp_path, service), {})
    assert (reply.stop, len(reply.text)) == ("too_large", 2000)


def test_a_companys_certificate_needs_ca_file(tmp_path, service):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    service.socket = context.wrap_socket(service.socket, server_side=True)
    service.url = service.url.replace("http:", "https:")
    with pytest.raises(RunStopped, match=r"agent\.ca_file"):
        call(http_plan(tmp_path, service), {})
    assert call(http_plan(tmp_path, service, {"ca_file": "ca.pem"}), {})[0].text == "ok"


def test_retries_are_8_unless_the_plan_says_otherwise(tmp_path, service):
    assert opened(http_plan(tmp_path, service)).service.retries == 8
    assert opened(http_plan(tmp_path, service, {"retries": 0})).service.retries == 0
