"""What the first release sent and wrote for each example is what this version does."""

import json
import lzma

import pytest

from tests.released.script import EXAMPLES, RECORDING, on_server, play
from tests.support.model_server import PROVIDERS, ModelServer

RELEASED = json.loads(lzma.decompress(RECORDING.read_bytes()))


def correct_intervals(summary):
    """A mean error's interval is now marked on so few cases, and Pearson's allows for an outlier."""
    for metric in (each for each in summary["metrics"] if isinstance(each, dict)):
        if metric["measure"].startswith(("mae(", "rmse(")):
            metric["unreliable"] = True
        elif metric["measure"].startswith("pearson("):
            assert (metric["low"], metric["high"]) == (0.453824157, 0.905441816)
            metric |= {"low": 0.288229312, "high": 0.965982555}


for _provider in PROVIDERS:
    for _name in ("moderation", "numeric_extraction"):
        correct_intervals(RELEASED[_provider][_name]["summary"])


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_sends_and_writes_what_it_did(space, monkeypatch, provider, name):
    monkeypatch.setattr("harness.plan.source.EDITION", 1)  # as a stored run keeps it
    with ModelServer(None) as server:
        on_server(space, server, provider)
        played = play(space, server, name)
    for metric in (each for each in played["summary"]["metrics"] if isinstance(each, dict)):
        assert metric.pop("worst") or metric["met"] is not False  # a new field
    for part, released in RELEASED[provider][name].items():
        assert played[part] == released, part


@pytest.mark.parametrize("name", EXAMPLES)
def test_todays_words_to_the_judge_are_fewer_and_change_no_check(space, name):
    with ModelServer(None) as server:
        on_server(space, server, "compatible")
        now, then = play(space, server, name), RELEASED["compatible"][name]
    to_agent = [[body for body in run["requests"] if "<row>" not in body] for run in (now, then)]
    assert to_agent[0] == to_agent[1]
    for new, old in zip(now["results"], then["results"], strict=True):
        if bool(new["verdict"]) == bool(old["verdict"]):  # a cut reply now loses another field
            assert (new["status"], new["checks"]) == (old["status"], old["checks"])
    assert max(map(len, now["requests"])) <= max(map(len, then["requests"]))
