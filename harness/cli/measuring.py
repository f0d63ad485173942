"""`harness calibrate` and `harness audit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness import api
from harness.cli.command import AsJson, RunPath, Sets, command, overrides

if TYPE_CHECKING:
    from harness.plan.plan import Plan


def register(app: typer.Typer) -> None:
    app.command()(calibrate)
    app.command()(audit)


def calibrate(
    run: RunPath,
    sample: Annotated[
        int | None, typer.Option(metavar="N", help="Write N random rows for a person to label.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Their workbook. Default: labels.xlsx in the run.")
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Read a sheet with id and human.NAME columns.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The labels' sheet.")] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Of a CSV. Default: utf-8.")] = None,
    as_json: AsJson = False,
) -> None:
    """Measure the evaluator against people's labels. Calls nothing."""
    with command(as_json) as views:
        from harness.features.calibrate.view import print_calibration
        from harness.report.progress import print_warnings

        found = api.calibrate(run, sample=sample, out=out, labels=labels, sheet=sheet, encoding=encoding)
        print_warnings(found.warnings)
        if as_json:
            print(found.model_dump_json(indent=2))
        else:
            print_calibration(_plan_of(run), found, views._console)


def audit(
    run: RunPath,
    sample: Annotated[int, typer.Option(metavar="N", help="Damage N answers, at up to 7 calls each.")] = 20,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Test whether the evaluator notices damaged answers. Needs no labels."""
    with command(as_json) as views:
        from harness.features.calibrate.view import print_audit, working

        plan = _plan_of(run)
        with working(plan):
            found = api.audit(run, sample=sample, overrides=overrides(sets))
        views.exit_code = found.exit_code
        if as_json:
            print(found.model_dump_json(indent=2))
        else:
            print_audit(plan, found, views._console)


def _plan_of(run: Path) -> "Plan":
    from harness.store.results import stored_plan
    from harness.store.runs import locate
    from harness.store.store import Store

    with Store.open(locate(run, with_debug=False)) as store:
        return stored_plan(store)
