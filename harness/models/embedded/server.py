"""The way in. Importing this costs little and needs no library of the `local` extra."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.util import find_spec

from harness.core.errors import BadInput
from harness.core.language import msg
from harness.models.embedded import Unusable, projector_of

DEFAULT_MODEL = "HuggingFaceTB/SmolLM3-3B"
LIBRARIES = ("gguf", "huggingface_hub", "xllamacpp")


@dataclass(frozen=True)
class LocalServer:
    """A Chat Completions endpoint. `base_url` ends in /v1."""

    base_url: str
    api_key: str = field(repr=False)
    weights: str = ""
    """The name, size and time of each file that it serves."""


def missing_extra(*also: str) -> str | None:
    """How to install the `local` extra, or None if it is there."""
    if all(find_spec(library) for library in (*LIBRARIES, *also)):
        return None
    return msg(
        'A local model needs the `local` extra: run `pip install ".[local]"` in a clone of prompt-harness.'
    )


@contextmanager
def serve(model_id: str) -> Iterator[LocalServer]:
    """Serves a hub name, a .gguf file or a folder of safetensors. Blocks until the model is loaded."""
    model_id = model_id or DEFAULT_MODEL
    if advice := missing_extra():
        raise BadInput.at(f"local/{model_id}", advice)

    from harness.models.embedded.source import prepare

    api_key = secrets.token_urlsafe(32)
    try:
        model = prepare(model_id)
        if model.is_dir():
            from harness.models.embedded.onnx_server import running
        else:
            from harness.models.embedded.gguf_server import running
        with running(model, api_key) as address:
            files = sorted(model.iterdir()) if model.is_dir() else [model, projector_of(model)]
            stamps = [(str(f), f.stat().st_size, f.stat().st_mtime_ns) for f in files if f.is_file()]
            yield LocalServer(f"{address}/v1", api_key, str(stamps))
    except Unusable as cause:
        raise BadInput.at(f"local/{model_id}", str(cause)) from cause
