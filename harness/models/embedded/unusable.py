"""The one error of this package. `serve` adds the model's name and hands it on as bad input."""

from harness.core.errors import HarnessError

USE_A_GGUF = "Download a GGUF build of the model and give its path, as in local/models/name.gguf."


class Unusable(HarnessError):
    """Why a model cannot be served, and what to do about it."""
