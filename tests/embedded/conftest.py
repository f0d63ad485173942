from collections.abc import Iterator
from pathlib import Path

import pytest

SMALL = "SmolLM2-135M-Instruct"


@pytest.fixture(scope="session")
def small_cache(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    """A cache that holds the small model, converted by the code under test."""
    from harness.models.embedded.source import gguf_for

    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HARNESS_CACHE", str(folder))
        model = gguf_for(SMALL)
    yield folder
    model.unlink()


@pytest.fixture(scope="session")
def small_gguf(small_cache: Path) -> str:
    return str(next(small_cache.glob("models/*.gguf")))


@pytest.fixture(scope="session")
def small_folder() -> Path:
    from harness.models.embedded.source import download

    return download(f"HuggingFaceTB/{SMALL}")


@pytest.fixture(autouse=True)
def models_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """An empty cache for each test, so that none touches the user's."""
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "models"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"small_cache", "small_folder"} & set(item.fixturenames):
            item.add_marker("embedded")
