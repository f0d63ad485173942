import json
import socket
import subprocess
import sys
from contextlib import suppress

import pytest

from harness.core.errors import RunStopped
from harness.models import client
from tests.models.calling import KEY, TOOL, asking, at, call, call_each
from tests.support.model_server import CallTool, Raw, Say, error


@pytest.fixture
def ambient(monkeypatch):
    for prefix in ("OPENAI", "ANTHROPIC"):
        for name in ("API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID", "PROFILE"):
            monkeypatch.setenv(f"{prefix}_{name}", f"ambient-{name}")
        monkeypatch.setenv(f"{prefix}_CUSTOM_HEADERS", "X-Team: ambient\nAuthorization: Bearer ambient")


@pytest.mark.parametrize(("variable", "sent"), [("TEST_KEY", f"Bearer {KEY}"), (None, None)])
def test_a_server_at_a_base_url_gets_only_the_key_that_the_plan_names(
    serve, provider, ambient, variable, sent
):
    server = serve("ok")
    call(at(server, provider, api_key_env=variable))
    headers = server.requests[0].headers
    assert headers.get("authorization") == sent
    assert headers["content-type"] == "application/json"
    assert ("anthropic-version" in headers) == (provider == "anthropic")
    assert "ambient" not in json.dumps(headers)


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_without_a_base_url_the_providers_own_variables_are_used(serve, provider, monkeypatch):
    server = serve("ok")
    monkeypatch.setenv(f"{provider.upper()}_BASE_URL", server.url_for(provider))
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", f" {KEY}\r\n")
    monkeypatch.setenv("OPENAI_ADMIN_KEY", "admin")
    call({"model": f"{provider}/m"})
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"


def test_a_server_that_wants_a_key_gets_the_plan_told_to_name_one(serve, provider):
    with pytest.raises(RunStopped, match=r"agent\.api_key_env"):
        call(at(serve(error(401, "Who?")), provider, api_key_env=None))


def test_a_key_that_the_server_sends_back_is_in_no_reply(serve, provider, stream):
    server = serve(Say(f"a {KEY}", reasoning=KEY), CallTool(arguments={"key": KEY}))
    connection = at(server, provider, stream=stream)
    said, called = call(connection), call(connection, asking(tools=(TOOL,)))
    assert (said.text, called.tool_calls[0].arguments) == ("a [hidden]", {"key": "[hidden]"})
    assert KEY not in said.model_dump_json() + called.model_dump_json()


@pytest.mark.parametrize(
    "action",
    [
        error(500, f"Bad key {KEY}"),
        Raw(500, json.dumps({"error": KEY}).replace("/", "\\/")),
        Raw(200, json.dumps({"echo": KEY}).replace("/", "\\/")),
        Raw(200, f"<p>{KEY}</p>"),
    ],
)
def test_a_key_that_the_server_sends_back_is_in_no_failure(serve, provider, action):
    assert "[hidden]" in call(at(serve(action), provider, retries=0)).message


def test_a_refused_key_is_not_in_the_reason_for_stopping(serve, provider):
    with pytest.raises(RunStopped, match=r"provided: \[hidden\]"):
        call(at(serve(error(401, f"Incorrect API key provided: {KEY}")), provider))


@pytest.mark.parametrize("ending", ["/v1/", "/v1?api-version=1", "{path}"])
def test_a_base_url_may_be_typed_in_the_usual_ways(serve, provider, ending, monkeypatch):
    server = serve("ok")
    monkeypatch.setenv("GATEWAY", server.url_for("anthropic"))
    path = {"openai": "/v1/responses", "anthropic": "/v1/messages"}.get(provider, "/v1/chat/completions")
    assert call(at(server, provider, base_url="${GATEWAY}" + ending.format(path=path))).text == "ok"


def test_a_proxy_is_used_for_all_but_a_server_on_this_machine(serve, provider, monkeypatch):
    monkeypatch.setenv("http_proxy", serve("proxy").url_for("anthropic"))
    monkeypatch.delenv("no_proxy", raising=False)
    monkeypatch.delenv("NO_PROXY", raising=False)
    connection = at(serve("ok"), provider)
    assert call(connection).text == "ok"
    monkeypatch.setattr(client, "LOOPBACK", ())
    with pytest.raises(RunStopped, match="Nothing is at http://"):  # only a proxy is sent the whole address
        call(connection)


def test_no_sdk_or_price_list_is_imported_before_it_is_used():
    code = "import sys, harness.run.connect; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"openai", "anthropic", "genai_prices", "aiohttp", "xllamacpp"} & set(loaded.split())


def test_a_provider_at_its_own_address_gets_what_its_sdk_reads_from_the_environment(serve, monkeypatch):
    server = serve("ok")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url_for("openai"))
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_PROJECT_ID", "ours")
    call_each({"model": "openai/m"}, [asking("a"), asking("a longer one, 更长")])
    first, later = ({**seen.headers, "content-length": 0} for seen in server.requests)
    assert first == later and first["openai-project"] == "ours" and "更长" in server.requests[1].user


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_request_made_without_the_sdk_lacks_only_the_sdks_name(serve, provider, monkeypatch):
    server = serve("ok")
    monkeypatch.setenv(f"{provider.upper()}_BASE_URL", server.url_for(provider))
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
    call({"model": f"{provider}/m"})
    monkeypatch.setenv(f"{provider.upper()}_CUSTOM_HEADERS", "X-Team: ours")
    call({"model": f"{provider}/m"})
    plain, by_sdk = (
        {name: value for name, value in seen.headers.items() if not name.startswith("x-stainless")}
        for seen in server.requests
    )
    assert plain | {"x-team": "ours", "user-agent": by_sdk["user-agent"]} == by_sdk
    assert plain["user-agent"] == "prompt-harness" != by_sdk["user-agent"]


@pytest.fixture
def beyond_this_machine(monkeypatch):
    monkeypatch.setattr(client, "LOOPBACK", ())
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.mark.usefixtures("beyond_this_machine")
@pytest.mark.parametrize(
    ("no_proxy", "is_direct"),
    [
        *((entry, True) for entry in ("*", "a.test, 127.0.0.1", "127.0.0.0/8", "127.0.0.1:{port}")),
        *((entry, False) for entry in ("", "a.test,", "10.0.0.0/8", "127.0.0.1:1", "27.0.0.1")),
    ],
)
def test_no_proxy_exempts_hosts_from_all_proxy(serve, monkeypatch, no_proxy, is_direct):
    server = serve("ok")
    monkeypatch.setenv("all_proxy", serve("proxy").url_for("anthropic").removeprefix("http://"))
    monkeypatch.setenv("no_proxy", no_proxy.format(port=server.url_for("anthropic").rpartition(":")[2]))
    with suppress(RunStopped):  # the stand-in for a proxy passes nothing on
        call(at(server, "compatible"))
    assert bool(server.requests) == is_direct


@pytest.mark.usefixtures("beyond_this_machine")
def test_a_proxy_that_opens_a_tunnel_gets_no_key(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        address = f"127.0.0.1:{proxy.getsockname()[1]}"
        monkeypatch.setenv("https_proxy", address)
        keys = {"base_url": f"https://{address}/v1", "api_key_env": "TEST_KEY", "retries": 0, "timeout": 0.5}
        call({"model": "compatible/m", "headers": {"X-Gateway": "${TEST_KEY}"}, **keys})
        with proxy.accept()[0] as connection:
            asked = connection.recv(10_000).decode()
    assert asked.startswith("CONNECT") and KEY not in asked
