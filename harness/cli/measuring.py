"""`harness calibrate` and `harness audit`."""

from pathlib import Path
from typing import Annotated

import typer

from harness import api
from harness.cli.command import AsJson, RunPath, Sets, command, overrides


def register(app: typer.Typer) -> None:
    app.command()(calibrate)
    app.command()(audit)


def calibrate(
    run: RunPath,
    sample: Annotated[
        int | None, typer.Option(metavar="N", help="Write N random rows for a person to label.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Their workbook (default: labels.xlsx in the run), or the tuned prompt."
        ),
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Read a sheet with id and human.NAME columns.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The labels' sheet.")] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Of a CSV. Default: utf-8.")] = None,
    tune: Annotated[
        bool, typer.Option("--tune", help="Rewrite the evaluator's prompt, and keep only a proven gain.")
    ] = False,
    max_calls: Annotated[
        int | None, typer.Option(metavar="N", help="For --tune: of all models together, retries included.")
    ] = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Measure the evaluator against people's labels. Only --tune calls a model."""
    with command(as_json) as views:
        from harness.cli.views import plan_of
        from harness.features.calibrate.calibration import Calibration
        from harness.features.calibrate.section import calibration_blocks
        from harness.report.progress import print_warnings

        found = api.calibrate(
            run,
            sample=sample,
            out=out,
            labels=labels,
            sheet=sheet,
            encoding=encoding,
            tune=tune,
            max_calls=max_calls,
            overrides=overrides(sets),
            progress=True,
        )
        if not isinstance(found, Calibration):
            from harness.features.improve.writer import worded

            views.exit_code = found.exit_code
            views.worded(found, worded, "tuned.txt")
            return
        print_warnings(found.warnings)
        plan = plan_of(run)
        views.blocks(found, calibration_blocks(plan, found), plan)


def audit(
    run: RunPath,
    sample: Annotated[int, typer.Option(metavar="N", help="Damage N answers, at up to 7 calls each.")] = 20,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Test whether the evaluator notices damaged answers. Needs no labels."""
    with command(as_json) as views:
        from harness.cli.views import plan_of
        from harness.features.audit.section import audit_blocks, audit_words
        from harness.report.progress import spinner

        plan = plan_of(run)
        with spinner(audit_words(plan)("audit.working")):
            found = api.audit(run, sample=sample, overrides=overrides(sets))
        views.exit_code = found.exit_code
        views.blocks(found, audit_blocks(plan, found), plan)
