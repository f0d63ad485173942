"""The embedded model: fetched, converted once to GGUF, and served in process by llama.cpp."""

from harness.core.errors import HarnessError

USE_A_GGUF = "Download a GGUF build of the model and give its path, as in local/models/name.gguf."


class Unusable(HarnessError):
    """Why a model cannot be served, and what to do about it. `serve` hands it on as bad input."""
