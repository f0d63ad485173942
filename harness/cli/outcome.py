"""Turns whatever ends a command into words and an exit code."""

import json
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

import typer

if TYPE_CHECKING:
    from harness.cli.views import Views
    from harness.core.errors import Fault

BAD_INPUT = 2
INCOMPLETE = 3


@contextmanager
def command(as_json: bool) -> Iterator["Views"]:
    from harness.core.errors import BadInput, Fault, HarnessError

    try:
        from harness.cli.views import Views

        views = Views(as_json)
        yield views
    except BadInput as bad:
        _fail(bad.faults, BAD_INPUT, as_json)
    except HarnessError as error:
        _fail([Fault(where="", message=str(error))], INCOMPLETE, as_json)
    except KeyboardInterrupt:
        _fail([Fault(where="", message="interrupted. `harness resume` finishes a run.")], INCOMPLETE, as_json)
    except BrokenPipeError:
        raise
    except Exception as error:  # Python's own exit code, 1, would read as a missed target
        traceback.print_exc()
        message = (
            f"harness itself failed ({type(error).__name__}). What was answered is kept for `harness resume`."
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
