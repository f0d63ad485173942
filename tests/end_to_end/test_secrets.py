import html
import json
import zipfile
from urllib.parse import quote

import pytest

from harness.core.secrets import Secrets
from tests.agents import conftest as agents
from tests.support.batch_server import BatchServer
from tests.support.model_server import ModelServer, Raw, error
from tests.support.workspace import CLARITY, model

service = agents.service
SECRET, NUMBER = "dummy-7f3a9c01", 918273645546
PLAIN = {"max_tokens": 512, "monkey": "capuchin-12", "keywords": ["camping-2026"], "sortKey": "relevance"}
PLAIN |= {"prompt_cache_key": "evaluation-1", "filters": [{"key": "category", "value": "outdoors"}]}


def shapes(secret, number):
    return {
        "mcp_servers": [{"url": f"https://a.test/?token={secret}a", "authorization_token": f"{secret}b"}],
        "api_keys": [f"{secret}c"],
        "appKey": f"{secret}d",
        "password": number,
        "auth": {"type": "basic", "data": f"{secret}e"},
        "variables": [{"name": "accessToken", "value": f"{secret}f"}],
    }


def everything(space, *runs):
    """All that was printed, and every file of the run."""
    texts = [ran.out + ran.err for ran in runs]
    for file in filter(lambda path: path.is_file(), (space.root / "run").rglob("*")):
        texts.append(file.read_bytes().decode(errors="replace"))
        if file.suffix == ".xlsx":
            with zipfile.ZipFile(file) as book:
                texts += [book.read(name).decode(errors="replace") for name in book.namelist()]
    return "".join(texts)


def advice(ran):
    return " ".join((ran.out + ran.err).split()).count("looks like a secret")


def run_and_resume(space, mend):
    space.cases([{"user": "ann"}])
    checked, stopped = space.harness("check", "plan.md"), space.run("--out", "run")
    mend()
    resumed = space.harness("resume", "run", "--json")
    assert (stopped.code, resumed.code) == (3, 0), resumed.out
    kept = everything(space, checked, stopped, resumed)
    assert SECRET not in kept and str(NUMBER) not in kept
    return checked, resumed


@pytest.mark.parametrize("is_typed", [True, False], ids=["typed", "as advised"])
def test_secrets_in_params_and_headers_are_sent_and_never_kept(space, monkeypatch, is_typed):
    monkeypatch.setenv("S", SECRET)
    monkeypatch.setenv("N", str(NUMBER))
    secret, number = (SECRET, NUMBER) if is_typed else ("${S}", "${N:int}")
    with ModelServer(lambda seen: error(401, json.dumps([seen.body, seen.headers["x-gw"]])[-300:])) as server:
        params = shapes(secret, number) | PLAIN
        space.plan(agent=model(server, "m", params=params, headers={"X-Gw": f"{secret}g"}))
        checked, resumed = run_and_resume(
            space, lambda: setattr(server, "respond", lambda s: json.dumps(s.body))
        )
    sent = server.requests[-1]
    assert sent.body.items() >= shapes(SECRET, NUMBER).items() and sent.headers["x-gw"] == f"{SECRET}g"
    assert resumed.results[0]["output"].items() >= PLAIN.items()
    assert advice(checked) == (8 if is_typed else 0)
    assert "evaluation-1" in (space.root / "run" / "run.db").read_bytes().decode(errors="replace")


@pytest.mark.parametrize("is_typed", [True, False], ids=["typed", "as advised"])
def test_secrets_of_a_web_service_are_sent_and_never_kept(space, service, monkeypatch, is_typed):
    monkeypatch.setenv("S", SECRET)
    monkeypatch.setenv("N", str(NUMBER))
    monkeypatch.setenv("BASE", service.url)
    secret, number = (SECRET, NUMBER) if is_typed else ("${S}", "${N:int}")
    shared = {"token": f"{secret}g:{{{{ user }}}}", "form": f"q={{{{ user }}}}&api_key={secret}h"}
    headers = {"Authorization": f"Bearer {secret}i {{{{ user }}}}", "Cookie": "session_id={{ call_id }}"}
    body = shapes(secret, number) | shared | PLAIN
    space.plan(agent={"http": {"url": f"${{BASE}}?key={secret}j", "headers": headers, "body": body}})
    service.answers(f"bad {SECRET}i", status=401)
    checked, resumed = run_and_resume(space, lambda: service.answers(json.dumps(service.received[0]["body"])))
    first, last = service.received
    assert (first["body"], first["path"]) == (last["body"], f"/chat?key={SECRET}j")
    assert last["body"].items() >= (shapes(SECRET, NUMBER) | {"token": f"{SECRET}g:ann"}).items()
    assert resumed.results[0]["output"].items() >= PLAIN.items()
    assert advice(checked) == (11 if is_typed else 0)


@pytest.mark.parametrize("secret", [SECRET, "${S}"])
def test_secrets_among_a_commands_arguments_are_passed_and_never_kept(space, monkeypatch, secret):
    monkeypatch.setenv("S", SECRET)
    script = 'x=got; echo "$@" | tee ${x}; test -f mended'
    command = ["sh", "-c", script, "sh", "--api-key", secret, f"--token={secret}b"]
    space.plan(agent={"command": command}, output={"format": "text"})
    checked, _ = run_and_resume(space, lambda: space.write("mended", ""))
    assert (space.root / "got").read_text() == f"--api-key {SECRET} --token={SECRET}b\n"
    assert advice(checked) == (2 if secret == SECRET else 0)


def test_a_secret_is_not_taken_from_a_list_that_has_changed_but_can_be_set(space):
    servers = [{"url": name, "token": f"{SECRET}{name}"} for name in "ab"]
    space.cases([{"n": 1}, {"n": 2}])
    with ModelServer(lambda seen: "{}" if "1" in seen.user else error(400, "No.")) as server:
        space.run("--out", "run", plan=space.plan(agent=model(server, "m", params={"servers": servers})))
        space.plan(agent=model(server, "m", params={"servers": servers[::-1]}))
        assert "--set agent.params.servers.0.token=VALUE" in space.harness("resume", "run", "--json").out
        given = [f"--set=agent.params.servers.{n}.token={each['token']}" for n, each in enumerate(servers)]
        resumed = space.harness("resume", "run", *given)
    assert [seen.body["servers"] for seen in server.requests] == [servers] * 3
    assert SECRET not in everything(space, resumed)


def test_a_secret_is_hidden_however_it_is_escaped():
    token, secrets = "dummy/a+b=&<é>'0123", Secrets()
    secrets.add(token)
    in_json = json.dumps(token)[1:-1].replace("/", "\\/")
    forms = [
        in_json,
        json.dumps(in_json)[1:-1],
        quote(token, safe=""),
        quote(quote(token)),
        quote(token).lower(),
    ]
    forms += [html.escape(token), html.escape(html.escape(token)), token.replace("/", "&#x2F;")]
    forms += [token.replace("+", "\\u002B"), token.replace("/", "&sol;")]
    assert {secrets.hide(f"<{form}>") for form in forms} == {"<[hidden]>"}


@pytest.mark.parametrize("status", [200, 400])
def test_a_token_that_a_service_echoes_escaped_is_in_no_file(space, service, monkeypatch, status):
    monkeypatch.setenv("TOKEN", f"ab/{SECRET}")
    service.answers(f'{{"echo": "ab\\/{SECRET}"}}', status=status)
    space.cases([{"n": 1}])
    space.plan(agent={"http": {"url": service.url, "headers": {"Authorization": "Bearer ${TOKEN}"}}})
    kept = everything(space, space.run("--out", "run"))
    assert "[hidden]" in kept and SECRET not in kept


def test_each_model_gets_its_own_headers_and_resume_takes_new_ones(space, monkeypatch):
    monkeypatch.setenv("S", SECRET)

    def respond(seen):
        return '{"clarity": 5}' if seen.headers["x-gw"] != "old" else error(401, "No.")

    def plan(last):
        panel = [
            model(server, name, headers={"X-Gw": value}) for name, value in (("b", "${S}b"), ("c", last))
        ]
        space.plan(agent={"model": "named"}, evaluator={"panel": panel}, prompt=CLARITY)

    with ModelServer(respond) as server:
        space.write("models.yaml", json.dumps({"named": model(server, "a", headers={"X-Gw": "${S}a"})}))
        plan("old")
        run_and_resume(space, lambda: plan("${S}c"))
    sent = {(seen.model, seen.headers["x-gw"]) for seen in server.requests}
    assert sent == {("c", "old"), *((name, SECRET + name) for name in "abc")}


def test_a_batch_carries_the_headers(space, monkeypatch):
    monkeypatch.setenv("S", SECRET)
    monkeypatch.setattr("harness.models.batch.FIRST_PAUSE", 0)
    space.cases([{"n": 1}])
    with BatchServer(lambda seen: json.dumps({"echo": SECRET})) as server:
        space.plan(agent=model(server, "m", "openai", headers={"X-Gateway": "${S}"}), batch=True)
        ran = space.run("--out", "run")
    assert (ran.code, server.gateways) == (0, {SECRET}) and SECRET not in everything(space, ran)


def test_headers_do_not_follow_a_redirect(space):
    space.cases([{"n": 1}])
    with ModelServer(lambda seen: "{}") as other:
        moved = Raw(307, "", {"location": f"{other.url_for('compatible')}/chat/completions"})
        with ModelServer(lambda seen: moved) as server:
            ran = space.run(plan=space.plan(agent=model(server, "m", headers={"X-Gw": SECRET})))
    assert (ran.code, other.requests) == (3, [])


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"headers": {"X-Gw": "${UNSET}"}}, "UNSET is not set"),
        ({"params": {"appKey": "${UNSET}"}}, "UNSET is not set"),
        ({"params": {"appKey": "${TEST_KEY:int}"}}, "holds no whole number"),
        ({"headers": {"X Gw": "a"}}, "cannot set"),
        ({"headers": {"X-Gw": "a\nb"}}, "on one line"),
    ],
)
def test_what_cannot_be_sent_is_told_before_any_call(space, keys, said):
    space.cases([{"n": 1}])
    with ModelServer(lambda seen: "{}") as server:
        ran = space.run(plan=space.plan(agent=model(server, "m", **keys)))
    assert (ran.code, server.requests) == (2, []) and said in ran.out
