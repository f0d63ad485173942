"""How a run uses the embedded server. tests/local has the server itself, and a real model."""

import asyncio
import threading
from contextlib import contextmanager

import pytest

from harness.core.secrets import Secrets
from harness.models.embedded.server import LocalServer
from harness.run.connect import open_models
from tests.models.calling import KEY, asking, call, plan_of


@pytest.fixture
def engine(serve, monkeypatch):
    """The loopback server, in llama.cpp's place."""
    server = serve("ok")
    server.loaded = []

    @contextmanager
    def load(model_id):
        server.loaded.append(model_id)
        yield LocalServer(server.url_for("compatible"), KEY)

    monkeypatch.setattr("harness.models.providers.local.serve", load)
    return server


def test_two_roles_on_one_model_share_a_server_and_take_turns(engine):
    pair = threading.Barrier(2)

    def respond(seen):
        try:
            pair.wait(0.2)
        except threading.BrokenBarrierError:
            return "alone"
        return "together"

    async def run():
        evaluator = {"model": "local/HuggingFaceTB/Small", "params": {"max_tokens": 64}}
        plan = plan_of({"model": "local/Small"}, evaluator=evaluator)
        async with open_models(plan, ["agent", "evaluator"], Secrets()) as services:
            return await asyncio.gather(*(service.send(asking()) for service in services.values()))

    engine.respond = respond
    assert [(reply.text, reply.cost) for reply in asyncio.run(run())] == [("alone", 0)] * 2
    assert engine.loaded == ["HuggingFaceTB/Small"]
    assert [(seen.body["max_tokens"], seen.body["temperature"]) for seen in engine.requests] == [
        (512, 0),
        (64, 0),
    ]


def test_a_models_file_is_found_beside_the_plan(engine, tmp_path):
    (tmp_path / "tuned.gguf").touch()
    call({"model": "local/tuned.gguf"}, folder=tmp_path)
    assert engine.loaded == [str((tmp_path / "tuned.gguf").resolve())]
