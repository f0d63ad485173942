import filecmp
import json
import os
import shutil
import sys
import threading
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from huggingface_hub import close_session, constants

from harness.core.errors import BadInput
from harness.models.embedded import Unusable, checkpoint
from harness.models.embedded.server import serve
from harness.models.embedded.source import download, prepare


def refusal(model_id):
    with pytest.raises(BadInput) as caught, serve(str(model_id)):
        pass
    assert caught.value.faults[0].where == f"local/{model_id}"
    return caught.value.faults[0].message


def change(path, **fields):
    path.write_text(json.dumps(json.loads(path.read_bytes()) | fields))


@pytest.fixture
def folder(small_folder, tmp_path):
    copy = tmp_path / "tuned"
    copy.mkdir()
    for name in ("config.json", "tokenizer.json"):
        shutil.copyfile(small_folder / name, copy / name)
    (copy / "model.safetensors").symlink_to(small_folder / "model.safetensors")
    return copy


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A hub on loopback that refuses all but its `files` with its `status` and `code`."""

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            content = self.server.files.get(self.path.rpartition("/")[2], b"")
            self.send_response(200 if content else self.server.status)
            tag = sha1(content).hexdigest()
            found = {"ETag": tag, "X-Repo-Commit": "a" * 40, "Content-Length": len(content)}
            for header in (found if content else {"X-Error-Code": self.server.code}).items():
                self.send_header(*header)
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files = {}
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        address = f"http://127.0.0.1:{server.server_port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        yield server
        server.shutdown()


def test_a_folder_with_an_index_converts_to_the_same_weights_as_the_hub_model(folder, small):
    (folder / "model.safetensors").rename(folder / "part-1.safetensors")
    (folder / "model.safetensors.index.json").write_text('{"weight_map": {"a": "part-1.safetensors"}}')
    both = [path / "weights.bin" if path.is_dir() else path for path in map(prepare, (str(folder), small))]
    assert filecmp.cmp(*both, shallow=False)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"model_type": "gpt2"}, "model_type is 'gpt2'"),
        ({"rope_scaling": {"factor": 8}}, "rope_scaling is"),
        ({"model_type": "smollm3", "no_rope_layers": [1, 0]}, "no_rope_layers is"),
        ({"num_hidden_layers": 31}, "do not fit config.json"),
    ],
)
def test_a_model_that_would_be_converted_wrongly_is_refused(folder, fields, cause):
    change(folder / "config.json", **fields)
    assert cause in refusal(folder)


def test_another_kind_of_tokenizer_is_refused(folder):
    change(folder / "tokenizer.json", pre_tokenizer={"type": "Metaspace"})
    assert "kind of tokenizer" in refusal(folder)


def test_weights_that_were_cut_short_are_refused(folder, small_folder):
    (folder / "model.safetensors").unlink()
    with (small_folder / "model.safetensors").open("rb") as whole:
        (folder / "model.safetensors").write_bytes(whole.read(100_000))
    assert "damaged or incomplete" in refusal(folder)


def test_a_folder_without_a_model_says_what_it_should_hold(tmp_path):
    assert "holds config.json" in refusal(tmp_path)


def test_a_file_that_is_not_a_gguf_is_refused(tmp_path):
    (tmp_path / "page.gguf").write_text("<html>")
    assert "is not a GGUF file" in refusal(tmp_path / "page.gguf")


@pytest.mark.parametrize("length", [10, 100_000, 5_000_000])
def test_a_gguf_that_was_cut_short_is_refused_in_silence(small_gguf, tmp_path, capfd, length):
    with Path(small_gguf).open("rb") as whole:
        (tmp_path / "cut.gguf").write_bytes(whole.read(length))
    assert "incomplete" in refusal(tmp_path / "cut.gguf")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("path", ["absent.gguf", "./absent", "a/b/c"])
def test_a_missing_path_is_not_looked_for_on_the_hub(path):
    assert "there is no file or folder" in refusal(path)


@pytest.mark.parametrize(
    ("status", "code", "cause"),
    [
        (404, "RepoNotFound", "has no model HuggingFaceTB/absent"),
        (403, "", "has no model HuggingFaceTB/absent"),
        (403, "GatedRepo", "is gated"),
        (404, "EntryNotFound", "lacks config.json"),
    ],
)
def test_a_refusal_by_the_hub_is_explained(hub, status, code, cause):
    hub.status, hub.code = status, code
    assert cause in refusal("absent")


@pytest.mark.parametrize("code", ["EntryNotFound", ""])
def test_weights_in_parts_are_fetched_from_the_hub_or_a_mirror_that_gives_no_cause(hub, code, monkeypatch):
    monkeypatch.setattr(checkpoint, "read_architecture", lambda _: SimpleNamespace(vocab_size=1))
    monkeypatch.setattr(checkpoint, "read_vocabulary", lambda *_: None)
    hub.status, hub.code = 404, code
    hub.files = dict.fromkeys(("config.json", "tokenizer.json", "part-1.safetensors"), b"{}")
    hub.files[checkpoint.INDEX] = b'{"weight_map": {"a": "part-1.safetensors"}}'
    assert {path.name for path in download("some/model").iterdir()} == set(hub.files)


def test_without_the_hub_a_model_that_is_not_cached_is_explained(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert "the hub cannot be reached" in refusal("absent")


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    assert 'pip install ".[local]"' in refusal("any")


def test_a_converted_folder_that_lost_its_weights_is_refused_in_silence(
    use_small, models_folder, monkeypatch, capfd
):
    with monkeypatch.context() as patch:
        whole = use_small(patch, "onnxruntime")
    shutil.copytree(whole, models_folder / whole.name, ignore=shutil.ignore_patterns("*.bin"))
    monkeypatch.setenv("HARNESS_ENGINE", "onnxruntime")
    capfd.readouterr()
    assert "incomplete" in refusal("SmolLM2-135M-Instruct")
    assert capfd.readouterr() == ("", "")


def test_a_download_knows_a_proxy_that_is_written_socks(hub, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("all_proxy", f"socks://127.0.0.1:{hub.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    hub.status, hub.code = 404, "RepoNotFound"
    close_session()  # the hub's client reads the environment once
    try:
        with pytest.raises(Unusable, match="the hub has no model"):
            download("someone/absent")
    finally:
        close_session()
