"""What the first release sent and wrote for each example is what this version does."""

import json
import lzma

import pytest

from tests.released.script import EXAMPLES, RECORDING, on_server, play
from tests.support.model_server import PROVIDERS, ModelServer

RELEASED = json.loads(lzma.decompress(RECORDING.read_bytes()))


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_sends_and_writes_what_it_did(space, provider, name):
    with ModelServer(None) as server:
        on_server(space, server, provider)
        played = play(space, server, name)
    for part, released in RELEASED[provider][name].items():
        assert played[part] == released, part
