from contextlib import ExitStack

import pytest

from tests.models.calling import KEY, in_turn
from tests.support.model_server import PROVIDERS, ModelServer


@pytest.fixture(autouse=True)
def dummy_key(monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)


@pytest.fixture(params=PROVIDERS)
def provider(request):
    return request.param


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def stream(request):
    return request.param


@pytest.fixture
def serve():
    """Starts a server that answers with a function, or with each action in turn."""
    with ExitStack() as stack:

        def start(*actions, tls=None):
            respond = actions[0] if callable(actions[0]) else in_turn(*actions)
            return stack.enter_context(ModelServer(respond, tls=tls))

        yield start
