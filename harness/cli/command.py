"""What every command shares: its options, its process, and the words and exit code for whatever ends it."""

import errno
import gc
import io
import json
import os
import signal
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn, TextIO

import typer

from harness.core.language import msg, speak

PlanPath = Annotated[Path, typer.Argument(metavar="PLAN", help="A plan's Markdown file.")]
RunPath = Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder, or a plan for its latest run.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Sets = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Change a plan's key, as in agent.prompt=v2.md. Repeatable."
    ),
]


def overrides(sets: list[str] | None) -> dict[str, Any]:
    from harness.core.errors import BadInput
    from harness.plan.front_matter import parse_value

    given = {}
    for each in sets or ():
        key, sign, text = each.partition("=")
        if not (sign and key.strip()):
            raise BadInput.at(f"--set {each}", "write KEY=VALUE, as in --set concurrency=4.")
        value = parse_value(text)
        # YAML would take `Question: {{ q }}` for a mapping, and drop what follows a `#`.
        is_text = isinstance(value, str) or "{{" in text or (isinstance(value, dict) and text[0] != "{")
        given[key.strip()] = text if is_text and text[0] not in "\"'" else value
    return given


if TYPE_CHECKING:
    from harness.cli.views import Views
    from harness.core.errors import Fault

BAD_INPUT = 2
INCOMPLETE = 3
_LONGEST_PATH = 200


@contextmanager
def command(as_json: bool) -> Iterator["Views"]:
    from harness.core.errors import BadInput, Fault, HarnessError
    from harness.core.text import shorten

    speak("en")  # until a plan is read
    try:
        from harness.cli.views import Views

        views = Views(as_json)
        yield views
    except BadInput as bad:
        _fail(bad.faults, BAD_INPUT, as_json)
    except HarnessError as error:
        _fail([Fault(where="", message=str(error))], INCOMPLETE, as_json)
    except KeyboardInterrupt:
        _fail(
            [Fault(where="", message=msg("interrupted. `harness resume` finishes a run."))],
            INCOMPLETE,
            as_json,
        )
    except OSError as error:
        where = shorten(str(error.filename or ""), _LONGEST_PATH)
        is_mistyped = error.errno in (errno.ENAMETOOLONG, errno.ELOOP, errno.ENOTDIR, errno.EISDIR)
        fault = Fault(
            where=where, message=msg("{cause}. Put that right, and try again.", error.strerror or error)
        )
        _fail([fault], BAD_INPUT if is_mistyped else INCOMPLETE, as_json)
    except Exception as error:  # Python's own exit code, 1, would read as a missed target
        traceback.print_exc()
        message = msg(
            "harness itself failed ({kind}). What was answered is kept for `harness resume`.",
            type(error).__name__,
        )
        _fail([Fault(where="", message=message)], INCOMPLETE, as_json)
    raise typer.Exit(views.exit_code)


def _fail(faults: Sequence["Fault"], exit_code: int, as_json: bool) -> NoReturn:
    from harness.report.progress import print_errors

    print_errors(faults)
    if as_json:
        print(
            json.dumps({"ok": False, "errors": [fault.model_dump() for fault in faults]}, ensure_ascii=False)
        )
    raise typer.Exit(exit_code)


class _Pipe(io.FileIO):
    """A reader that has left, as `head` does, changes neither the work nor its exit code."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is Windows's
                raise
            return len(data)


def _lenient(stream: TextIO | Any) -> TextIO:
    if stream and stream.isatty():
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
        return stream
    pipe = _Pipe(stream.fileno(), "w", closefd=False) if stream else _Pipe(os.devnull, "w")
    return io.TextIOWrapper(io.BufferedWriter(pipe), "utf-8", "replace", line_buffering=True)


@contextmanager
def own_process() -> Iterator[None]:
    sys.stdout, sys.stderr = _lenient(sys.stdout), _lenient(sys.stderr)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # CI cancels a job with it
    # Once numpy is imported, each core would spin for a tenth of a second, waiting for work.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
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
