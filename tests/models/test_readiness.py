import pytest

from harness.core.calls import Usage
from harness.core.errors import Faults
from harness.models.embedded import server
from harness.models.prices import cost_of
from harness.models.settings import Connection
from harness.run.connect import check_model
from tests.models.calling import KEY, plan_of

SERVED = {"model": "compatible/m", "base_url": "http://127.0.0.1/v1"}
USAGE = Usage(input_tokens=10_000, output_tokens=1_000)


def findings(agent, folder, *, for_run=False, **keys):
    faults = Faults()
    check_model(plan_of(agent, folder, **keys), "agent", faults, for_run=for_run)
    return [fault.message for fault in faults.errors], [fault.message for fault in faults.warnings]


@pytest.mark.parametrize(
    "agent", [SERVED, {"model": "openai/m", "api_key_env": "TEST_KEY"}, {"python": "a.py:f"}]
)
def test_a_sound_connection_has_no_findings(agent, tmp_path):
    assert findings(agent, tmp_path, for_run=True) == ([], [])


@pytest.mark.parametrize(
    ("agent", "lacking"),
    [
        ({"model": "openai/m"}, "OPENAI_API_KEY"),
        ({"model": "anthropic/m"}, "ANTHROPIC_API_KEY"),
        (SERVED | {"api_key_env": "NO_SUCH_KEY"}, "NO_SUCH_KEY"),
        (SERVED | {"base_url": "${NO_SUCH_URL}/v1"}, "NO_SUCH_URL"),
        ({"model": "local/SmolLM2-135M-Instruct"}, "`local` extra"),
    ],
)
def test_what_the_machine_lacks_warns_in_a_check_and_refuses_a_run(agent, lacking, tmp_path, monkeypatch):
    monkeypatch.setattr(server, "LIBRARIES", ("no_such_library",))
    errors, [warning] = findings(agent, tmp_path)
    assert not errors
    assert lacking in warning
    assert findings(agent, tmp_path, for_run=True) == ([warning], [])


@pytest.mark.parametrize(
    ("agent", "named"),
    [
        (SERVED | {"ca_file": "gone.pem"}, "gone.pem cannot be read"),
        (SERVED | {"ca_file": "notes.txt"}, "holds no certificate"),
        (SERVED | {"params": {"stream": True}}, "Use agent.stream"),
        (SERVED | {"params": {"messages": []}}, "cannot set messages"),
        (SERVED | {"base_url": "http://127.0.0.1:port/v1"}, "not an address"),
        (SERVED | {"base_url": "http://127.0.0.1:99999/v1"}, "not an address"),
        (SERVED | {"base_url": f"http://me:{KEY[:8]}@127.0.0.1/v1"}, "holds a login"),
        (SERVED | {"api_key_env": "PASTED_KEY"}, "Copy it again"),
        ({"model": "local/models/gone.gguf"}, "no file or folder"),
    ],
)
def test_a_faulty_key_is_an_error_that_shows_no_secret(agent, named, tmp_path, monkeypatch):
    monkeypatch.setenv("PASTED_KEY", f"“{KEY}”")
    (tmp_path / "notes.txt").write_text("Not PEM.")
    [error], _ = findings(agent, tmp_path)
    assert named in error
    assert KEY[:8] not in error


def test_a_budget_needs_a_known_price(tmp_path):
    [error], _ = findings(SERVED, tmp_path, budget=0)
    assert "agent.price" in error
    assert findings(SERVED | {"price": {"input": 1, "output": 2}}, tmp_path, budget=5) == ([], [])
    assert findings(SERVED | {"model": "openai/gpt-6-luna"}, tmp_path, budget=5) == ([], [])


@pytest.mark.parametrize(
    ("keys", "cost"),
    [
        ({"model": "openai/gpt-6-luna"}, 0.0015),
        ({"model": "anthropic/claude-haiku-5-5"}, 0.0015),
        ({"model": "openai/gpt-6-luna", "price": {"input": 2, "output": 10}}, 0.03),
        ({"model": "local/m"}, 0),
        ({"model": "openai/no-such-model"}, None),
        (SERVED | {"model": "compatible/deepseek-chat"}, None),
        ({}, None),
    ],
)
def test_cost_is_the_plans_price_or_the_list_price_or_unknown(keys, cost):
    assert cost_of(Connection(**keys), USAGE) == pytest.approx(cost)


def test_a_compatible_model_is_priced_by_who_serves_it():
    assert (
        cost_of(Connection(model="compatible/deepseek-chat", base_url="https://api.deepseek.com/v1"), USAGE)
        > 0
    )


def test_reading_the_cache_costs_less_and_writing_it_more():
    claude = Connection(model="anthropic/claude-haiku-5-5")
    read, written = (USAGE.model_copy(update={key: 8000}) for key in ("cached_tokens", "cache_write_tokens"))
    assert cost_of(claude, read) < cost_of(claude, USAGE) < cost_of(claude, written)
