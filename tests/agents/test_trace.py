import json

import pytest

from tests.support.model_server import ModelServer, Raw
from tests.support.workspace import model

ECHO = {"command": ["sh", "-c", "cat"], "trace": True}
PRICE = {"input": 1, "output": 1}


def traces(space, *extras):
    """The agent gives its input back."""
    space.cases([{"answer": "{}", "calls": [], **extra} for extra in extras])
    return space.run(plan=space.plan("mean(cost)", "mean(latency)", agent=ECHO | {"price": PRICE}))


def test_a_figure_that_cannot_be_costs_only_its_row(space):
    usages = [{"cost": bad} for bad in ("inf", "nan", -1, 1e308, 1e308)]
    usages += [{"input_tokens": 10**400}, {"input_tokens": 1, "output_tokens": 2**63}]
    ran = traces(space, {"usage": {"cost": 0.5}}, {"steps": 10**400}, *({"usage": each} for each in usages))
    assert [row["status"] for row in ran.results] == ["passed"] + ["agent_error"] * 8
    assert (ran.code, ran.value("mean(cost)")) == (3, 0.5)


def test_a_models_count_that_cannot_be_costs_not_even_its_row(space):
    counts = ["inf", "NaN", -1, 10**400, 1e308, [], 1_000_000]

    def respond(seen):
        count = counts[json.loads(seen.user)["n"]]
        usage = {"prompt_tokens": count, "completion_tokens": 0, "total_tokens": count}
        return Raw(200, {"choices": [{"message": {"content": "{}"}}], "usage": usage})

    space.cases([{"n": n} for n in range(len(counts))])
    with ModelServer(respond) as server:
        ran = space.run(plan=space.plan("mean(cost)", agent=model(server, "m", price=PRICE)))
    assert ({row["status"] for row in ran.results}, ran.value("mean(cost)")) == ({"passed"}, 1)


def test_a_trace_may_give_its_own_latency(space):
    ran = traces(space, {"latency": 1234.5}, *({"latency": bad} for bad in ("inf", -1, 1e308, "soon")))
    own, *measured = (row["latency"] for row in ran.results)
    assert own == 1234.5 and all(0 < seconds < 120 for seconds in measured)


@pytest.mark.parametrize(("language", "note"), [("en", "start of the command"), ("zh", "进程的启动时间")])
def test_a_commands_latency_is_said_to_include_its_start(space, language, note):
    space.cases([{"n": 1}])
    assert note in space.run(plan=space.plan(agent={"command": ["cat"]}, language=language)).file("report.md")
