import pytest

from tests.support.model_server import ModelServer


@pytest.fixture
def server():
    with ModelServer(None) as started:
        yield started
