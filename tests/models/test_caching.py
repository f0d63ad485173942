from pathlib import Path

import pytest

from harness.core.calls import Usage
from harness.models.prices import cost_of, saving_in
from harness.models.providers import provider_of
from harness.models.settings import Connection
from harness.store.store import Store
from harness.store.usage import usage_of
from tests.models.calling import asking, at, call
from tests.support.model_server import Say
from tests.support.workspace import CLARITY, Workspace, model


def test_only_openai_gets_a_cache_key_and_params_can_remove_it(serve):
    server = serve("ok")
    for provider in ("openai", "compatible", "anthropic"):
        call(at(server, provider))
    call(at(server, "openai", params={"prompt_cache_key": None}))
    assert ["prompt_cache_key" in seen.body for seen in server.requests] == [True, False, False, False]


@pytest.mark.parametrize(
    ("keys", "is_marked"),
    [
        *(({"model": f"openai/{name}"}, True) for name in ("gpt-5.6", "gpt-5.10-mini", "gpt-6-luna")),
        *(({"model": f"openai/{name}"}, False) for name in ("gpt-5.5", "gpt-4o", "gpt-35-turbo", "o3")),
        ({"model": "compatible/gpt-6-luna"}, False),
        ({"model": "openai/gpt-6-luna", "params": {"prompt_cache_options": None}}, False),
    ],
)
def test_the_system_prompt_is_marked_for_the_models_that_take_a_mark(keys, is_marked):
    connection = Connection(**keys)
    wire = provider_of(connection).wire_for(connection)
    body = wire.defaults(stream=False) | wire.body(asking(), "no_schema")
    block = {"type": "input_text", "text": "Be fair.", "prompt_cache_breakpoint": {"mode": "explicit"}}
    assert ({"role": "system", "content": [block]} in body.get("input", ())) == is_marked
    assert ("prompt_cache_options" in body) == is_marked
    assert str(body).count("Be fair.") == 1


def test_a_write_that_is_never_read_is_a_loss_and_a_discount_carries_over():
    claude = Connection(model="anthropic/claude-haiku-4-5")  # $1 a million; 1.25 to write, 0.10 to read
    written = Usage(input_tokens=3000, cache_write_tokens=2000, output_tokens=50)
    read = Usage(input_tokens=3000, cached_tokens=2000, output_tokens=50)
    assert saving_in(cost_of(claude, written), claude, written) == pytest.approx(-0.0005)
    assert saving_in(cost_of(claude, read), claude, read) == pytest.approx(0.0018)
    assert saving_in(cost_of(claude, read) / 2, claude, read) == pytest.approx(0.0009)


@pytest.mark.parametrize(
    ("price", "cached", "saving"),
    [
        ({"input": 10, "output": 20, "cached_input": 1}, 2000, pytest.approx(2 * 2000 * 9e-6)),
        ({"input": 10, "output": 20}, 0, 0),
        ({"input": 10, "output": 20}, 2000, None),
        (None, 2000, None),
    ],
)
def test_a_runs_saving_comes_from_its_journal(serve, provider, tmp_path, monkeypatch, price, cached, saving):
    monkeypatch.chdir(tmp_path)
    verdict = '{"clarity": 4, "reason": "", "errors": []}'
    server = serve(*(Say(verdict, input_tokens=3000, cached_tokens=n) for n in (0, cached, cached)))
    judge, prompt = model(server, "judge", provider, price=price), f"---\nmode: direct\n---\n{CLARITY}"
    ran = Workspace(tmp_path).recorded(["{}"] * 3, [{}] * 3, "judge(clarity)", evaluator=judge, prompt=prompt)
    with Store.open(Path(ran.json["folder"])) as store:
        assert usage_of(store, "evaluator").cache_saving == saving
