"""The public Python API: the commands' own verbs. Every other module is internal.

from harness import api

run = api.run("plans/moderation.md")
run.summary.outcome
run.results()  # a pandas DataFrame
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from harness.core.errors import BadInput, HarnessError

if TYPE_CHECKING:
    from harness.api.browsing import history, show
    from harness.api.checking import check, export
    from harness.api.comparing import compare
    from harness.api.reporting import Run, report
    from harness.api.running import resume, run
    from harness.api.workspace import init

__all__ = [
    "BadInput", "HarnessError", "Run",
    "check", "compare", "export", "history", "init", "report", "resume", "run", "show",
]  # fmt: skip

_NAMES = {
    "browsing": ("history", "show"),
    "checking": ("check", "export"),
    "comparing": ("compare",),
    "reporting": ("Run", "report"),
    "running": ("resume", "run"),
    "workspace": ("init",),
}


def __getattr__(name: str) -> Any:
    for module, names in _NAMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
