"""A process for the Checks that run what a dataset wrote: a case's own Checks, or its schema.

The engine looks at the clock only between steps, and whoever writes the expression can make one step endless.
"""

import atexit
import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from harness.checks.engine import SECONDS, Broke, Computed, Stopped, compute_here
from harness.checks.scores import Scores
from harness.checks.syntax import Check
from harness.core.language import msg

MOST_SECONDS = SECONDS + 1
"""Of CPU time. The engine has had its chance to stop the Check by then."""
_MOST_BYTES = 2 * 1024**3
_one_at_a_time = threading.Lock()


def compute_apart(check: Check, names: Mapping[str, Any], scores: Scores) -> Computed | Broke | None:
    with _one_at_a_time:
        process = _process()
        assert process.stdin and process.stdout
        try:
            pickle.dump((MOST_SECONDS, check, names, scores), process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)  # type: ignore[no-any-return]
        except BaseException as error:  # after Ctrl-C too, or the next row would read this one's outcome
            _process.cache_clear()
            _end(process)
            if not isinstance(error, EOFError | OSError | pickle.UnpicklingError):
                raise
            return Stopped(msg("it ran out of time or memory"))


@cache
def _process() -> "subprocess.Popen[bytes]":
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,
    )
    atexit.register(_end, process)
    return process


def _end(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), process:
        process.kill()


def _serve() -> None:
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # the limit is lower already
            resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        seconds, *row = pickle.load(sys.stdin.buffer)
        if sys.platform == "win32":  # which has no timer of CPU time
            faulthandler.dump_traceback_later(3 * seconds, exit=True)
        else:
            signal.setitimer(signal.ITIMER_PROF, seconds)  # unhandled, the signal ends the process
        outcome = compute_here(*row)
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(outcome, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
