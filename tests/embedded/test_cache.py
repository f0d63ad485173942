import errno
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.models.embedded import Unusable
from harness.models.embedded.source import cached, prepare


def test_two_callers_at_once_convert_once_and_both_get_the_whole_file(models_folder):
    writes = []

    def write(target):
        writes.append(target.write_text("half"))
        time.sleep(0.2)
        target.write_text("whole")

    with ThreadPoolExecutor() as pool:
        contents = list(
            pool.map(lambda _: cached(models_folder / "model.Q8_0.gguf", write).read_text(), range(2))
        )
    assert (contents, len(writes)) == (["whole", "whole"], 1)


def test_what_a_killed_conversion_left_is_never_taken_for_the_model(models_folder):
    models_folder.mkdir(parents=True)
    (models_folder / "model.Q8_0.partial").write_text("half")
    assert (
        cached(models_folder / "model.Q8_0.gguf", lambda target: target.write_text("whole")).read_text()
        == "whole"
    )
    assert not list(models_folder.glob("*.partial"))


def test_a_full_disk_names_the_way_out_and_leaves_nothing_behind(models_folder):
    def write(target):
        target.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(Unusable, match=r"No space left.*HARNESS_CACHE"):
        cached(models_folder / "model.Q8_0.gguf", write)
    assert {file.suffix for file in models_folder.iterdir()} <= {".lock"}


def test_a_folder_that_a_killed_conversion_left_is_begun_afresh(models_folder):
    (models_folder / "model.partial").mkdir(parents=True)
    (models_folder / "model.partial/half").touch()
    assert list(cached(models_folder / "model.onnx", lambda target: target.mkdir()).iterdir()) == []


def test_a_model_that_the_first_release_converted_is_used_with_no_download(models_folder):
    models_folder.mkdir(parents=True)
    (kept := models_folder / "HuggingFaceTB--absent.Q8_0.gguf").touch()
    assert prepare("absent") == kept


@pytest.mark.parametrize(
    ("chosen", "has_gpu", "suffix"),
    [
        ("", False, ".onnx"),
        ("", True, ".gguf"),
        ("llama.cpp", False, ".gguf"),
        ("onnxruntime", True, ".onnx"),
    ],
)
def test_the_engine_follows_the_gpu_unless_one_is_chosen(models_folder, monkeypatch, chosen, has_gpu, suffix):
    (models_folder / "HuggingFaceTB--both.int8.onnx").mkdir(parents=True)
    (models_folder / "HuggingFaceTB--both.Q8_0.gguf").touch()
    monkeypatch.setenv("HARNESS_ENGINE", chosen)
    monkeypatch.setattr("harness.models.embedded.gguf_server.has_gpu", lambda: has_gpu)
    assert prepare("both").suffix == suffix


def test_an_unknown_engine_is_refused_with_the_names_of_the_two(monkeypatch):
    monkeypatch.setenv("HARNESS_ENGINE", "torch")
    with pytest.raises(Unusable, match=r"onnxruntime or llama\.cpp"):
        prepare("any")
