import os
import signal

import pytest
from hypothesis import settings

from harness.core.language import speak
from tests.support.workspace import KEY, Workspace

# A shell's background job ignores Ctrl-C and hands that on, which would hang the tests that send it.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_ambient_credentials(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "OPENAI_")):
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def no_ambient_language(monkeypatch):
    monkeypatch.delenv("HARNESS_LANG", raising=False)
    speak("en")


@pytest.fixture
def space(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TEST_KEY", KEY)
    return Workspace(tmp_path)
