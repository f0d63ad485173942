"""`harness improve`."""

from pathlib import Path
from typing import Annotated

import typer

from harness import api
from harness.cli.command import AsJson, PlanPath, Sets, command, overrides


def register(app: typer.Typer) -> None:
    app.command()(improve)


def improve(
    plan: PlanPath,
    out: Annotated[Path, typer.Option(metavar="FILE", help="For the new prompt. It is never overwritten.")],
    max_calls: Annotated[int, typer.Option(metavar="N", help="Of all models together, retries included.")],
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Rewrite the agent's prompt, and keep only a proven gain."""
    with command(as_json) as views:
        from harness.features.improve.writer import worded

        found = api.improve(plan, out=out, max_calls=max_calls, overrides=overrides(sets), progress=True)
        views.exit_code = found.exit_code
        views.worded(found, worded, "improved.txt")
