"""The embedded model: fetched, converted once, and served in process by ONNX Runtime or llama.cpp."""

import os
from pathlib import Path

from harness.core.errors import HarnessError
from harness.core.language import msg

HOST = "127.0.0.1"
CONTEXT = 8192
PROMPT_CACHE_MIB = 2048
CONTAINER_QUOTA = Path("/sys/fs/cgroup/cpu.max")
USE_A_GGUF = msg("Download a GGUF build of the model and give its path, as in local/models/name.gguf.")


class Unusable(HarnessError):
    """Why a model cannot be served, and what to do about it. `serve` hands it on as bad input."""


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        quota, period = map(int, CONTAINER_QUOTA.read_text().split())
    except (OSError, ValueError):
        return cores
    return max(1, min(cores, quota // period))


def template_for(architecture: str) -> str:
    return "smollm3" if architecture == "smollm3" else "chatml"


def chat_template(name: str) -> str:
    return (Path(__file__).parent / "templates" / f"{name}.jinja").read_text(encoding="utf-8")


def projector_of(model: Path) -> Path:
    """Where the part that sees pictures lies, if the GGUF model has one."""
    return model.with_suffix(".mmproj.gguf")
