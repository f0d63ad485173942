import socket
import ssl

import pytest
import trustme

from harness.core.errors import RunStopped
from tests.models.calling import SCHEMA, asking, at, call, call_each
from tests.support.model_server import Drip, Drop, Hang, Raw, error

QUOTA = "You exceeded your current quota, please check your plan and billing details."
ARK_CAP = 'Your account has reached the set inference limit. Adjust or close the "Safe Experience Mode".'
UPSTREAM = '{"error": {"message": "Insufficient balance: top up now."}}'
LASTING = {
    "401": (error(401, "Incorrect API key provided"), "TEST_KEY"),
    "403 page": (Raw(403, "<html>Forbidden</html>"), "TEST_KEY"),
    "400 key": (Raw(400, [{"error": {"message": "API key not valid."}}]), "TEST_KEY"),
    "429 quota": (error(429, QUOTA, type="insufficient_quota"), "balance"),
    "429 credit": (error(429, "No.", code="credit_balance_exhausted"), "balance"),
    "429 spend": (error(429, "No.", error_code="enforced_spend_limit_reached"), "balance"),
    "429 free tier": (error(429, "Free allocated quota exceeded.", code="insufficient_quota"), "balance"),
    "402": (error(402, "Pay."), "balance"),
    "400 credit": (error(400, "Your credit balance is too low to access the API."), "balance"),
    "400 own limit": (error(400, "You have reached your specified API usage limits."), "balance"),
    "400 arrears": (error(400, "Access denied.", code="Arrearage"), "balance"),
    "429 Ark": (error(429, ARK_CAP, code="SetLimitExceeded"), "balance"),
    "403 overdue": (error(403, "Your account has an overdue balance.", code="AccountOverdueError"), "Top it"),
    "403 region": (error(403, "Country, region, or territory not supported"), "does not serve this region"),
    "400 region": (error(400, "User location is not supported for the API use."), "not serve this region"),
    "403 alone": (error(403, "Request not allowed"), "this region, the balance, and the key in TEST_KEY"),
    "OpenRouter": (error(400, "Provider returned error", metadata={"raw": UPSTREAM}), "balance.*top up now"),
    "404 model": (error(404, "model: m", type="not_found_error"), "agent.model"),
    "400 model": (error(400, "The model `m` does not exist"), "agent.model"),
    "503 model": (error(503, "No channel", code="model_not_found"), "agent.model"),
    "redirect": (Raw(308, "", {"location": "/v2/"}), "agent.base_url"),
    "only streams": (error(400, "This model only support stream mode, please enable it."), "stream: true"),
    "long wait": (error(429, "Later.", {"retry-after": "3600"}), "60 minutes"),
}
PASSING = {
    "500": error(500, "Oops"),
    "529": error(529, "Overloaded", type="overloaded_error"),
    "502 page": Raw(502, "<html>Bad gateway</html>"),
    "408": Raw(408),
    "429": error(429, "Slow down", code="rate_limit_exceeded"),
    "429 without a code": error(429, QUOTA, status_text="RESOURCE_EXHAUSTED"),
    "DashScope": error(429, "Allocated quota exceeded, please increase it.", code="insufficient_quota"),
    "DashScope link": error(429, f"{QUOTA} See help.aliyun.com/zh/model-studio", code="insufficient_quota"),
    "dropped": Drop(),
    "error in a 200": error(200, "Upstream failed", code=502),
    "false gzip": Raw(200, "not gzip", {"content-encoding": "gzip"}),
}


@pytest.mark.parametrize("cause", LASTING)
def test_a_fault_that_will_not_pass_stops_the_run_at_once_with_its_fix(serve, provider, cause):
    action, fix = LASTING[cause]
    server = serve(action)
    with pytest.raises(RunStopped, match=fix) as stopped:
        call(at(server, provider), asking(schema=SCHEMA))
    assert f"agent {provider}/m" in str(stopped.value)
    assert len(server.requests) == 1


@pytest.mark.parametrize("cause", PASSING)
def test_a_fault_that_may_pass_is_tried_again(serve, provider, cause):
    assert call(at(serve(PASSING[cause], "ok"), provider)).text == "ok"


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "Unsupported parameter: 'temperature' is not supported with this model."),
        error(400, "Unsupported value.", param="temperature"),
        error(400, "不支持temperature参数"),
        Raw(422, {"detail": [{"loc": ["body", "temperature"], "msg": "Extra inputs are not permitted"}]}),
    ],
)
def test_a_refused_parameter_stops_the_run_and_is_named(serve, provider, refusal):
    server = serve(refusal)
    with pytest.raises(RunStopped, match=r"agent\.params\.temperature"):
        call(at(server, provider, params={"n": 1, "temperature": 0}), asking(schema=SCHEMA))
    assert len(server.requests) == 1


def test_a_refused_default_says_how_to_change_it(serve):
    with pytest.raises(RunStopped, match=r"Set agent\.params\.max_tokens"):
        call(at(serve(error(400, "max_tokens: 8192 > 4096, the maximum")), "anthropic"))


def test_a_rows_words_sent_back_beside_an_error_do_not_stop_the_run(serve, provider):
    complaint = {"loc": ["body"], "msg": "Bad value", "input": "insufficient balance at this temperature"}
    failure = call(at(serve(Raw(422, {"detail": [complaint]})), provider, params={"temperature": 0}))
    assert failure.code == "REFUSED_REQUEST"


def test_a_server_error_is_a_failure_after_eight_retries_and_never_an_answer(serve, provider):
    server = serve(error(500, "refund service down"))
    failure = call(at(server, provider))
    assert (failure.code, len(server.requests)) == ("CALL_FAILED", 9)
    assert "refund service down" in failure.message


def test_a_dropped_connection_is_neither_a_timeout_nor_a_server_that_is_down(serve, provider):
    assert call(at(serve(Drop()), provider, retries=0)).code == "CALL_FAILED"


def test_a_huge_error_page_gives_a_short_message(serve, provider):
    failure = call(at(serve(Raw(500, "oops " * 4_000_000)), provider, retries=0))
    assert "oops" in failure.message
    assert len(failure.message) < 600


@pytest.mark.parametrize(
    "content",
    [
        "<html>Log in</html>",
        "",
        {},
        [],
        "null",
        b"\xff\xfe",
        "[" * 5000,
        {"choices": [], "content": 7, "output": "x"},
    ],
    ids=range(8),
)
def test_http_200_that_is_no_reply_is_retried_and_then_named(serve, provider, content):
    server = serve(Raw(200, content))
    failure = call(at(server, provider, retries=1))
    assert (failure.code, len(server.requests)) == ("CALL_FAILED", 2)
    assert "no model's reply" in failure.message


@pytest.mark.parametrize("action", [Drip(), Hang()], ids=["drip", "hang"])
def test_a_reply_that_never_ends_is_retried_and_then_a_timeout(serve, provider, action):
    failure = call(at(serve(action), provider, retries=1, timeout=0.1))
    assert failure.code == "TIMEOUT"
    assert "`timeout`" in failure.message
    assert "tried 2 times" in failure.message


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "Too long.", code="context_length_exceeded"),
        error(400, "prompt is too long: 210000 tokens > 200000 maximum"),
        error(400, "The maximum context length is 4096 tokens. Lower max_tokens."),
        error(400, "Range of input length should be [1, 30720]"),
        error(400, "Too long.", code=400, type="exceed_context_size_error"),
        Raw(413, "<html>Entity too large</html>"),
    ],
)
def test_a_row_past_the_context_fails_alone_and_at_once(serve, provider, refusal):
    server = serve(refusal)
    failure = call(at(server, provider, params={"max_tokens": 9}), asking(schema=SCHEMA))
    assert (failure.code, len(server.requests)) == ("CONTEXT_OVERFLOW", 1)


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "The response was filtered.", code="content_filter"),
        error(400, "Input data may contain inappropriate content.", code="data_inspection_failed"),
        error(400, "Output blocked by content filtering policy"),
        error(400, "Content Exists Risk"),
        error(400, "System detected potentially unsafe or sensitive content in input.", code="1301"),
        error(403, 'Your input was flagged for "violence"'),
    ],
)
def test_a_content_filter_is_that_rows_reply_and_is_not_retried(serve, provider, refusal):
    server = serve(refusal)
    reply = call(at(server, provider, price={"input": 1, "output": 1}), asking(schema=SCHEMA))
    assert (reply.stop, reply.text, reply.cost, len(server.requests)) == ("filtered", "", 0, 1)


def test_a_server_that_is_down_fails_a_row_and_then_stops_the_run(provider):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        connection = {"model": f"{provider}/m", "base_url": f"http://127.0.0.1:{deaf.getsockname()[1]}"}
        assert call(connection).code == "UNREACHABLE"
        with pytest.raises(RunStopped, match=r"agent\.base_url"):
            call_each(connection, [asking()] * 3)


def test_a_companys_certificate_stops_the_run_until_ca_file_names_it(serve, provider, tmp_path):
    authority = trustme.CA()
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    server = serve("ok", tls=tls)
    with pytest.raises(RunStopped, match=r"agent\.ca_file"):
        call(at(server, provider))
    authority.cert_pem.write_to_path(tmp_path / "company.pem")
    assert call(at(server, provider, ca_file="company.pem"), folder=tmp_path).text == "ok"


@pytest.mark.parametrize("refusal", [Raw(404, "No page"), error(500, "not implemented")])
@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_relay_that_lacks_the_providers_wire_is_told_of_compatible(serve, provider, refusal):
    with pytest.raises(RunStopped, match="write compatible/m"):
        call(at(serve(refusal), provider))
