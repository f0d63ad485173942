"""Settings for a process that is the command's own. The Python API leaves its host's alone."""

import gc
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from harness.cli.deferring import DeferringFinder


@contextmanager
def own_process() -> Iterator[None]:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # CI cancels a job with it
    # Once numpy is imported, each core would spin for a tenth of a second, waiting for work.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
    sys.meta_path.insert(0, DeferringFinder("openai.types"))
    gc.set_threshold(200_000, 20, 100)
    gc.callbacks.append(_spare_imports)
    try:
        yield
    finally:
        gc.freeze()  # spares the last collection, at exit


def _spare_imports(phase: str, _: dict[str, int]) -> None:
    """Imports make the first objects, and none of the garbage. Searching them would stall the first calls."""
    gc.freeze()
    gc.callbacks.remove(_spare_imports)
