"""`harness dataset`: the commands for labelling and growing a dataset."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness import api
from harness.cli.command import AsJson, PlanPath, Sets, command, overrides

if TYPE_CHECKING:
    from pydantic import BaseModel

    from harness.cli.views import Views

In = Annotated[
    Path, typer.Argument(metavar="IN", help="A dataset in any format, flat or packed, or its plan.")
]
Out = Annotated[Path, typer.Argument(metavar="OUT", help="A new file. It is never overwritten.")]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of IN that holds the cases.")]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="Of IN, if it is text and not UTF-8.")]
NextVersion = Annotated[
    Path | None,
    typer.Option("--out", metavar="FILE", help="A new file. Default: the dataset's next version."),
]

commands = typer.Typer(
    help="Label a dataset, check it, and add cases.", no_args_is_help=True, rich_markup_mode=None
)


def register(app: typer.Typer) -> None:
    app.add_typer(commands, name="dataset")


@commands.command()
def columns(
    dataset: Annotated[Path, typer.Argument(metavar="IN", help="A sheet with headers of its own.")],
    sheet: Sheet = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Print a first dataset.columns for a sheet. Calls nothing."""
    with command(as_json) as views:
        _show(views, api.columns(dataset, sheet=sheet, encoding=encoding), "mapped.txt")


@commands.command()
def unpack(
    dataset: In, out: Out, sheet: Sheet = None, encoding: Encoding = None, as_json: AsJson = False
) -> None:
    """Write a flat sheet to label: .xlsx, .csv or .tsv."""
    with command(as_json) as views:
        _show(views, api.unpack(dataset, out, sheet=sheet, encoding=encoding), "converted.txt")


@commands.command()
def pack(
    dataset: In, out: Out, sheet: Sheet = None, encoding: Encoding = None, as_json: AsJson = False
) -> None:
    """Write each case as JSON in system.question, or a .jsonl file."""
    with command(as_json) as views:
        _show(views, api.pack(dataset, out, sheet=sheet, encoding=encoding), "converted.txt")


@commands.command()
def suggest(
    plan: PlanPath,
    out: NextVersion = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Have the assistant model propose missing labels."""
    with command(as_json) as views:
        _show(views, api.suggest(plan, out=out, overrides=overrides(sets)), "suggested.txt")


@commands.command()
def lint(plan: PlanPath, sets: Sets = None, as_json: AsJson = False) -> None:
    """Hold a dataset to its plan's requirements. Calls nothing."""
    with command(as_json) as views:
        _show(views, api.lint(plan, overrides=overrides(sets)), "linted.txt")


@commands.command()
def add(
    dataset: Annotated[Path, typer.Argument(metavar="DATASET", help="A plan, or a dataset's file.")],
    source: Annotated[
        Path, typer.Argument(metavar="SOURCE", help="A log (JSONL or a sheet), or a run for its failed rows.")
    ],
    out: NextVersion = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The log's sheet.")] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The log's, if it is not UTF-8.")
    ] = None,
    update: Annotated[
        bool, typer.Option("--update", help="Where a duplicate has another label, take that one.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Take a log or a run's failed rows into the next version."""
    with command(as_json) as views:
        added = api.add(dataset, source, out=out, sheet=sheet, encoding=encoding, update=update)
        _show(views, added, "added.txt")


@commands.command()
def generate(
    plan: PlanPath,
    count: Annotated[int, typer.Option(metavar="N", help="The cases to write.")] = 12,
    run: Annotated[
        Path | None,
        typer.Option("--run", metavar="RUN", help="Whose failures to probe. Default: the latest."),
    ] = None,
    out: NextVersion = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Have a model write normal, boundary and adversarial cases."""
    with command(as_json) as views:
        _show(
            views,
            api.generate(plan, count=count, run=run, out=out, overrides=overrides(sets)),
            "generated.txt",
        )


@commands.command("import")
def import_traces(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="OTLP JSON: one document, or one on each line.")
    ],
    out: Annotated[
        Path, typer.Option("--out", metavar="CASES", help="A new .xlsx, .csv, .tsv or .jsonl file.")
    ],
    sample: Annotated[int | None, typer.Option(metavar="N", help="Take only so many, at random.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a case with its answer of each OpenTelemetry trace."""
    with command(as_json) as views:
        from harness.features.traces.importing import worded

        views.worded(api.import_traces(*files, out=out, sample=sample), worded, "imported.txt")


def _show(views: "Views", found: "BaseModel", template: str) -> None:
    from harness.features.curate import worded

    views.exit_code = getattr(found, "exit_code", 0)
    views.worded(found, worded, template)
