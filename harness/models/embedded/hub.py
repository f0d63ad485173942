"""Downloads from the Hugging Face hub, into the hub's own cache."""

import errno
import sys
from pathlib import Path

import httpx2
from huggingface_hub import constants, errors, hf_hub_download

from harness.models.embedded.checkpoint import (
    INDEX,
    WEIGHTS,
    read_architecture,
    read_vocabulary,
    weight_files,
)
from harness.models.embedded.unusable import USE_A_GGUF, Unusable


def download(name: str) -> Path:
    """The folder that holds the files the converter reads."""
    try:
        return _download(name)
    except errors.RemoteEntryNotFoundError as error:
        raise Unusable(
            f"{name} lacks config.json, tokenizer.json or safetensors weights. {USE_A_GGUF}"
        ) from error
    except (OSError, httpx2.HTTPError, errors.HFValidationError) as error:
        raise Unusable(_explain(name, error)) from error


def _download(name: str) -> Path:
    folder = Path(hf_hub_download(name, "config.json")).parent

    def fetch(file: str) -> None:
        # A snapshot's folder is named after its commit: all files come from the same one.
        hf_hub_download(name, file, revision=folder.name)

    # A model that cannot be converted is refused before its gigabytes are fetched.
    architecture = read_architecture(folder)
    fetch("tokenizer.json")
    read_vocabulary(folder, architecture.vocab_size)
    # The client draws its bar only on a terminal, and a log should also say why nothing happens.
    print(f"Fetching {name} from the Hugging Face hub (once)", file=sys.stderr)
    if not (folder / INDEX).is_file():
        try:
            fetch(WEIGHTS)
        except errors.RemoteEntryNotFoundError:
            fetch(INDEX)
    for file in weight_files(folder):
        fetch(file)
    return folder


def _explain(name: str, error: Exception) -> str:
    # The client reports some refusals as a missing local file, with the real answer as the cause.
    answer = error.__cause__ if isinstance(error, errors.LocalEntryNotFoundError) else error
    if isinstance(answer, errors.GatedRepoError):
        return f"{name} is gated. Accept its terms at https://huggingface.co/{name} and set HF_TOKEN."
    if isinstance(answer, errors.HFValidationError) or (
        isinstance(answer, errors.HfHubHTTPError) and answer.response.status_code in (401, 403, 404)
    ):
        return (
            f"there is no such file or folder, and the hub has no model {name} that you may read. "
            "Check the spelling; for a private model, set HF_TOKEN."
        )
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS):
        return (
            f"the download cannot be written to {constants.HF_HUB_CACHE}: {error.strerror}. "
            "Put that right, or set HF_HOME to another folder."
        )
    reason = str(answer or error).strip().partition("\n")[0].rstrip(".")
    return (
        f"{name} is not cached and the hub cannot be reached ({reason}). "
        "Connect once, set HF_ENDPOINT to a mirror, or give the path of a .gguf file."
    )
