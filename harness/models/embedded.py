"""A `local/` model as a plan names it, served for the length of a run."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from harness.core.errors import BadInput
from harness.models.local.server import LocalServer, serve
from harness.plan.files import shown
from harness.plan.plan import Plan, Role


def model_id(plan: Plan, role: Role) -> str:
    """A whole path or a whole hub name, so that two spellings of one model are equal."""
    from harness.models.local.source import DEFAULT_OWNER, HUB_NAME

    name, where = plan.connection(role).model_name, plan.front.where(role, "model")
    try:
        path = plan.path(name)
        if path.exists():
            return str(path.resolve())
    except (OSError, RuntimeError) as error:
        raise BadInput.at(where, f"the model's path cannot be read ({error}). Check it.") from None
    if path.suffix.lower() == ".gguf" or not HUB_NAME.fullmatch(name):
        raise BadInput.at(
            where,
            f"there is no file or folder {shown(path)}. "
            "Give a .gguf file, a folder of safetensors, or a hub name such as SmolLM2-1.7B-Instruct.",
        )
    return name if "/" in name else f"{DEFAULT_OWNER}/{name}"


@contextmanager
def served(model: str) -> Iterator[LocalServer]:
    with ExitStack() as stack:
        with _interruptible():
            server = stack.enter_context(serve(model))
        yield server


@contextmanager
def _interruptible() -> Iterator[None]:
    """An event loop acts on Ctrl-C only between awaits, and a download can block it for minutes."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(
                signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler)
            )
        yield
