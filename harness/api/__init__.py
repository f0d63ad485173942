"""The public Python API: the commands' own verbs. Every other module is internal.

from harness import api

run = api.run("plans/moderation.md")
run.summary.outcome
run.results()  # a pandas DataFrame
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from harness.api.datasets import add, columns, generate, lint, pack, suggest, unpack
    from harness.api.reports import Run, report, show
    from harness.api.runs import resume, run
    from harness.core.errors import BadInput, HarnessError
    from harness.features.audit.audit import audit
    from harness.features.calibrate.calibrate import calibrate
    from harness.features.compare.compare import compare
    from harness.features.draft.draft import draft
    from harness.features.history import history
    from harness.features.improve.improve import improve
    from harness.features.traces.importing import import_traces
    from harness.features.workspace.reference import reference
    from harness.features.workspace.workspace import check, export, init

__all__ = [
    "BadInput",
    "HarnessError",
    "Run",
    "add",
    "audit",
    "calibrate",
    "check",
    "columns",
    "compare",
    "draft",
    "export",
    "generate",
    "history",
    "import_traces",
    "improve",
    "init",
    "lint",
    "pack",
    "reference",
    "report",
    "resume",
    "run",
    "show",
    "suggest",
    "unpack",
]  # fmt: skip

_NAMES = {
    "api.datasets": ("add", "columns", "generate", "lint", "pack", "suggest", "unpack"),
    "features.workspace.workspace": ("check", "export", "init"),
    "api.reports": ("Run", "report", "show"),
    "features.history": ("history",),
    "api.runs": ("resume", "run"),
    "core.errors": ("BadInput", "HarnessError"),
    "features.audit.audit": ("audit",),
    "features.calibrate.calibrate": ("calibrate",),
    "features.compare.compare": ("compare",),
    "features.draft.draft": ("draft",),
    "features.improve.improve": ("improve",),
    "features.traces.importing": ("import_traces",),
    "features.workspace.reference": ("reference",),
}


def __getattr__(name: str) -> Any:
    for module, names in _NAMES.items():
        if name in names:
            return getattr(import_module(f"harness.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
