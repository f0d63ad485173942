"""From a model's id to a GGUF file on this disk."""

import hashlib
import re
from pathlib import Path

from harness.models.local.cache import cached
from harness.models.local.unusable import Unusable

DEFAULT_OWNER = "HuggingFaceTB"
HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)


def gguf_for(model_id: str) -> Path:
    """A path that exists wins over a hub model of the same name."""
    try:
        path = Path(model_id).expanduser()
        if path.is_file():
            return path
        if path.is_dir():
            return cached(_folder_key(path), lambda target: _convert_folder(path, target))
    except (OSError, RuntimeError) as error:
        raise Unusable(f"the path cannot be read ({error}). Check it and its permissions.") from error
    if path.suffix.lower() == ".gguf" or not HUB_NAME.fullmatch(model_id):
        raise Unusable(
            f"there is no file or folder {path.absolute()}. "
            "Give a .gguf file, a folder of safetensors, or a hub name such as SmolLM2-1.7B-Instruct."
        )
    name = model_id if "/" in model_id else f"{DEFAULT_OWNER}/{model_id}"
    return cached(name.replace("/", "--"), lambda target: _convert_hub_model(name, target))


def _folder_key(folder: Path) -> str:
    """Changes with the folder's files, so that a model trained again is converted again."""
    folder = folder.resolve()
    files = sorted([*folder.glob("*.safetensors"), *folder.glob("*.json")])
    stamps = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return f"{folder.name[:60]}-{hashlib.sha256(ascii(stamps).encode()).hexdigest()[:16]}"


# The imports below are late because a cached model needs neither numpy nor the hub's client.
def _convert_folder(folder: Path, target: Path) -> None:
    from harness.models.local.convert import convert

    convert(folder, target)


def _convert_hub_model(name: str, target: Path) -> None:
    from harness.models.local.hub import download

    _convert_folder(download(name), target)
