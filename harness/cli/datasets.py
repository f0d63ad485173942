"""`harness dataset`: the commands for labelling a dataset."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli.options import AsJson, PlanPath, Sets, overrides
from harness.cli.outcome import command

In = Annotated[Path, typer.Argument(metavar="IN", help="A dataset in any format, flat or packed.")]
Out = Annotated[Path, typer.Argument(metavar="OUT", help="A new file. It is never overwritten.")]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of IN that holds the cases.")]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="Of IN, if it is text and not UTF-8.")]

commands = typer.Typer(help="Label a dataset, and check it.", no_args_is_help=True, rich_markup_mode=None)


def register(app: typer.Typer) -> None:
    app.add_typer(commands, name="dataset")


@commands.command()
def unpack(
    dataset: In, out: Out, sheet: Sheet = None, encoding: Encoding = None, as_json: AsJson = False
) -> None:
    """Write a flat sheet to label: .xlsx, .csv or .tsv."""
    with command(as_json):
        from harness.api import datasets
        from harness.cli.dataset_views import print_converted

        print_converted(datasets.unpack(dataset, out, sheet=sheet, encoding=encoding), as_json)


@commands.command()
def pack(
    dataset: In, out: Out, sheet: Sheet = None, encoding: Encoding = None, as_json: AsJson = False
) -> None:
    """Write each case as JSON in system.question: .xlsx, .csv, .tsv or .jsonl."""
    with command(as_json):
        from harness.api import datasets
        from harness.cli.dataset_views import print_converted

        print_converted(datasets.pack(dataset, out, sheet=sheet, encoding=encoding), as_json)


@commands.command()
def suggest(
    plan: PlanPath,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A new file. Default: the dataset's next version.")
    ] = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Have the assistant model propose missing labels."""
    with command(as_json) as views:
        from harness.api import datasets
        from harness.cli.dataset_views import print_suggested

        suggested = datasets.suggest(plan, out=out, overrides=overrides(sets))
        views.exit_code = suggested.exit_code
        print_suggested(suggested, as_json)


@commands.command()
def lint(plan: PlanPath, sets: Sets = None, as_json: AsJson = False) -> None:
    """Hold a dataset to its plan's requirements. Calls nothing."""
    with command(as_json) as views:
        from harness.api import datasets
        from harness.cli.dataset_views import print_linted

        linted = datasets.lint(plan, overrides=overrides(sets))
        views.exit_code = linted.exit_code
        print_linted(linted, as_json)
