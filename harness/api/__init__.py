"""The public Python API: the commands' own verbs. Every other module is internal.

from harness import api

run = api.run("plans/moderation.md")
run.summary.outcome
run.results()  # a pandas DataFrame
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from harness.api.browsing import history, show
    from harness.api.checking import check, export
    from harness.api.comparing import compare
    from harness.api.datasets import lint, pack, suggest, unpack
    from harness.api.drafting import draft
    from harness.api.growing import add, generate
    from harness.api.improving import improve
    from harness.api.measuring import audit, calibrate
    from harness.api.reporting import Run, report
    from harness.api.running import resume, run
    from harness.api.workspace import init
    from harness.core.errors import BadInput, HarnessError

__all__ = [
    "BadInput", "HarnessError", "Run",
    "add", "audit", "calibrate", "check", "compare", "draft", "export", "generate", "history", "improve",
    "init", "lint", "pack", "report", "resume", "run", "show", "suggest", "unpack",
]  # fmt: skip

_NAMES = {
    "api.browsing": ("history", "show"),
    "api.checking": ("check", "export"),
    "api.comparing": ("compare",),
    "api.datasets": ("lint", "pack", "suggest", "unpack"),
    "api.drafting": ("draft",),
    "api.growing": ("add", "generate"),
    "api.improving": ("improve",),
    "api.measuring": ("audit", "calibrate"),
    "api.reporting": ("Run", "report"),
    "api.running": ("resume", "run"),
    "api.workspace": ("init",),
    "core.errors": ("BadInput", "HarnessError"),
}


def __getattr__(name: str) -> Any:
    for module, names in _NAMES.items():
        if name in names:
            return getattr(import_module(f"harness.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
