import pytest

from tests.support.workspace import KEY, Workspace


@pytest.fixture
def space(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TEST_KEY", KEY)
    return Workspace(tmp_path)
