"""From a model's id to a converted model on this disk: the cache, and downloads from the Hugging Face hub."""

import errno
import hashlib
import os
import re
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock, Timeout

from harness.core.language import msg, translated
from harness.models.embedded import USE_A_GGUF, Unusable, projector_of


def cache_folder() -> Path:
    if chosen := os.environ.get("HARNESS_CACHE"):
        return Path(chosen).expanduser()
    if sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or "~/AppData/Local"
    elif sys.platform == "darwin":
        base = "~/Library/Caches"
    else:
        base = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(base).expanduser() / "prompt-harness"


def cached(path: Path, write: Callable[[Path], None]) -> Path:
    """If the file or folder is not there, one process calls `write` and the others wait."""
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            _write_once(path, write)
    except OSError as error:
        fix = (
            msg("Free some space") if error.errno in (errno.ENOSPC, errno.EDQUOT) else msg("Check the folder")
        )
        raise Unusable(
            msg(
                "the converted model cannot be written to {folder}: {cause}. {advice}, "
                "or set HARNESS_CACHE to another folder.",
                path.parent,
                error.strerror or error,
                fix,
            )
        ) from error
    return path


def _write_once(path: Path, write: Callable[[Path], None]) -> None:
    lock = FileLock(path.with_suffix(".lock"))
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        print(translated(msg("Waiting for another process to prepare {name}", path.name)), file=sys.stderr)
        held = lock.acquire()
    with held:
        if path.exists():
            return
        # One fixed name, so that what a killed process left is overwritten and does not pile up.
        partial = path.with_suffix(".partial")
        try:
            _remove(partial)
            write(partial)
            for written in partial.iterdir() if partial.is_dir() else [partial]:
                with written.open("rb+") as file:
                    os.fsync(file.fileno())
            partial.replace(path)
        finally:
            _remove(partial)


def _remove(path: Path) -> None:
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


ONNX, LLAMA = "onnxruntime", "llama.cpp"
ONNX_LIBRARIES = ("llguidance", "onnx", "onnxruntime")
DEFAULT_OWNER = "HuggingFaceTB"
HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)


def prepare(model_id: str) -> Path:
    """A GGUF file for llama.cpp, or a folder for ONNX Runtime. A path wins over a hub model of its name."""
    try:
        path = Path(model_id).expanduser()
        if path.is_file():
            return path
        if path.is_dir():
            return _converted(_folder_key(path), lambda: path)
    except (OSError, RuntimeError) as error:
        raise Unusable(
            msg("the path cannot be read ({problem}). Check it and its permissions.", error)
        ) from error
    if path.suffix.lower() == ".gguf" or not HUB_NAME.fullmatch(model_id):
        raise Unusable(
            msg(
                "there is no file or folder {path}. Give a .gguf file, a folder of safetensors, "
                "or a hub name such as SmolLM3-3B.",
                path.absolute(),
            )
        )
    name = model_id if "/" in model_id else f"{DEFAULT_OWNER}/{model_id}"
    return _converted(name.replace("/", "--"), lambda: download(name))


def _folder_key(folder: Path) -> str:
    """Changes with the folder's files, so that a model trained again is converted again."""
    folder = folder.resolve()
    files = sorted([*folder.glob("*.safetensors"), *folder.glob("*.json")])
    stamps = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return f"{folder.name[:60]}-{hashlib.sha256(ascii(stamps).encode()).hexdigest()[:16]}"


def _converted(key: str, fetch: Callable[[], Path]) -> Path:
    models, engine = cache_folder() / "models", _chosen_engine()
    for_llama, for_onnx = models / f"{key}.Q8_0.gguf", models / f"{key}.int8.onnx"
    if engine != LLAMA and os.path.isdir(for_onnx):  # noqa: PTH112 (Path's raises for want of permission)
        return for_onnx
    if engine != ONNX and os.path.isfile(for_llama):  # noqa: PTH113
        return for_llama

    # The imports are late because a cached model needs none of them.
    from harness.models.embedded import gguf_model, onnx_model
    from harness.models.embedded.checkpoint import read_architecture

    folder = fetch()
    if read_architecture(folder).vision_config:
        cached(projector_of(for_llama), lambda target: gguf_model.convert_projector(folder, target))
    elif engine != LLAMA:
        return cached(for_onnx, lambda target: onnx_model.convert(folder, target))
    return cached(for_llama, lambda target: gguf_model.convert(folder, target))


def _chosen_engine() -> str | None:
    """None leaves the choice open: a form that is already converted, or else the faster on a processor."""
    from harness.models.embedded.gguf_server import has_gpu

    chosen = os.environ.get("HARNESS_ENGINE") or None
    if chosen not in (None, LLAMA, ONNX):
        raise Unusable(
            msg(
                'HARNESS_ENGINE is "{chosen}". Set it to {onnx} or {llama}, or unset it.', chosen, ONNX, LLAMA
            )
        )
    if not all(find_spec(library) for library in ONNX_LIBRARIES):
        if chosen == ONNX:
            raise Unusable(
                msg("HARNESS_ENGINE={onnx} needs {names}. Install them.", ONNX, ", ".join(ONNX_LIBRARIES))
            )
        return LLAMA
    return chosen or (LLAMA if has_gpu() else None)


def sees_images(path: Path) -> bool:
    """Told without a download, so a hub model goes by its name."""
    with suppress(OSError):
        if path.is_file():
            return projector_of(path).is_file()
        return b'"vision_config"' in (path / "config.json").read_bytes()
    return "vlm" in path.name.lower()


def download(name: str, fetch: Callable[[str], Path] | None = None) -> Path:
    """The folder that holds the files the converter reads, or those that `fetch` does."""
    import httpx2
    from huggingface_hub import errors

    for variable, proxy in os.environ.items():
        if variable.lower().endswith("_proxy") and proxy.startswith(
            "socks://"
        ):  # the hub's client refuses it
            os.environ[variable] = proxy.replace("socks", "socks5", 1)
    try:
        return (fetch or _download)(name)
    except errors.RemoteEntryNotFoundError as error:
        raise Unusable(
            msg("{name} lacks config.json, tokenizer.json or safetensors weights. {advice}", name, USE_A_GGUF)
        ) from error
    except (OSError, httpx2.HTTPError, errors.HFValidationError) as error:
        raise Unusable(_explain(name, error)) from error


def _download(name: str) -> Path:
    from huggingface_hub import errors, hf_hub_download

    from harness.models.embedded.checkpoint import (
        INDEX,
        WEIGHTS,
        read_architecture,
        read_vocabulary,
        weight_files,
    )

    folder = Path(hf_hub_download(name, "config.json")).parent

    def fetch(file: str) -> None:
        # A snapshot's folder is named after its commit: all files come from the same one.
        hf_hub_download(name, file, revision=folder.name)

    # A model that cannot be converted is refused before its gigabytes are fetched.
    architecture = read_architecture(folder)
    fetch("tokenizer.json")
    read_vocabulary(folder, architecture.vocab_size)
    # The client draws its bar only on a terminal, and a log should also say why nothing happens.
    print(translated(msg("Fetching {name} from the Hugging Face hub (once)", name)), file=sys.stderr)
    if not (folder / INDEX).is_file():
        try:
            fetch(WEIGHTS)
        except errors.EntryNotFoundError as error:
            if _status(error) != 404:
                raise
            fetch(INDEX)
    for file in weight_files(folder):
        fetch(file)
    return folder


def _answer(error: Exception) -> BaseException | None:
    """The client reports some refusals, such as a mirror's plain 404, as a missing local file."""
    from huggingface_hub import errors

    return error.__cause__ if isinstance(error, errors.LocalEntryNotFoundError) else error


def _status(error: Exception) -> int | None:
    return getattr(getattr(_answer(error), "response", None), "status_code", None)


def _explain(name: str, error: Exception) -> str:
    from huggingface_hub import constants, errors

    answer = _answer(error)
    if isinstance(answer, errors.GatedRepoError):
        return msg(
            "{name} is gated. Accept its terms at https://huggingface.co/{name} and set HF_TOKEN.", name
        )
    if isinstance(answer, errors.HFValidationError) or _status(error) in (401, 403, 404):
        return msg(
            "there is no such file or folder, and the hub has no model {name} that you may read. "
            "Check the spelling; for a private model, set HF_TOKEN.",
            name,
        )
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS):
        return msg(
            "the download cannot be written to {folder}: {cause}. Put that right, "
            "or set HF_HOME to another folder.",
            constants.HF_HUB_CACHE,
            error.strerror,
        )
    reason = str(answer or error).strip().partition("\n")[0].rstrip(".")
    return msg(
        "{name} is not cached and the hub cannot be reached ({cause}). Connect once, "
        "set HF_ENDPOINT to a mirror, or give the path of a .gguf file.",
        name,
        reason,
    )
