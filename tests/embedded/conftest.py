import shutil

import pytest

from harness.models.embedded.source import download, prepare

SMALL = "SmolLM2-135M-Instruct"


@pytest.fixture(scope="session")
def small_cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def use_small(small_cache):
    """Makes SMALL mean the small model on an engine, converted once by the code under test."""

    def use(patch, engine):
        patch.setenv("HARNESS_CACHE", str(small_cache))
        patch.setenv("HARNESS_ENGINE", engine)
        return prepare(SMALL)

    return use


@pytest.fixture(scope="session", params=["onnxruntime", "llama.cpp"])
def engine(request):
    return request.param


@pytest.fixture
def small(use_small, engine, models_folder, monkeypatch):
    use_small(monkeypatch, engine)
    return SMALL


@pytest.fixture(scope="session")
def small_gguf(use_small):
    with pytest.MonkeyPatch.context() as patch:
        return str(use_small(patch, "llama.cpp"))


@pytest.fixture(scope="session")
def small_folder():
    return download(f"HuggingFaceTB/{SMALL}")


@pytest.fixture(autouse=True)
def models_folder(tmp_path, monkeypatch):
    """An empty cache for each test, so that none touches the user's."""
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("HARNESS_ENGINE", raising=False)
    return tmp_path / "cache" / "models"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"small_cache", "small_folder"} & set(item.fixturenames):
            item.add_marker("embedded")
