"""The `harness` command. Each verb is imported when it runs, so that `--help` is quick."""

from pathlib import Path
from typing import Annotated, Any

import typer

from harness import api
from harness.cli import datasets, features
from harness.cli.command import AsJson, PlanPath, RunPath, Sets, command, overrides, own_process
from harness.core.language import msg, translated

app = typer.Typer(
    help="Evaluate an agent from a Markdown plan, an Excel sheet and an evaluator prompt.",
    epilog="Exit codes: 0 all targets met, 1 a target missed or a regression, 2 bad input, 3 incomplete.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(version("prompt-harness"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    pass


@app.command()
def init(folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path(), as_json: AsJson = False) -> None:
    """Make a workspace with examples and blank templates."""
    with command(as_json) as views:
        views.workspace(api.init(folder))


@app.command()
def check(plan: PlanPath, sets: Sets = None, as_json: AsJson = False) -> None:
    """Find every fault in a plan, and estimate its cost. Calls nothing."""
    with command(as_json) as views:
        views.checked(api.check(plan, overrides=overrides(sets)))


@app.command()
def run(
    plan: PlanPath,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The run's folder.")] = None,
    sets: Sets = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Run only the first N cases.")] = None,
    tag: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Run only the cases with this tag. Repeatable.")
    ] = None,
    failed: Annotated[
        Path | None, typer.Option(metavar="RUN", help="Run only the cases that failed there.")
    ] = None,
    concurrency: Annotated[int | None, typer.Option(metavar="N", help="Rows in flight.")] = None,
    repeats: Annotated[int | None, typer.Option(metavar="N", help="Run each case N times.")] = None,
    debug: Annotated[
        bool, typer.Option("--debug", help="Run two cases that differ, and print the whole exchange.")
    ] = False,
    answers_from: Annotated[
        Path | None, typer.Option(metavar="RUN", help="Judge that run's answers. The agent is not called.")
    ] = None,
    baseline: Annotated[Path | None, typer.Option(metavar="RUN", help="Then compare with that run.")] = None,
    stop_early: Annotated[
        bool, typer.Option("--stop-early", help="Drop a variant once it is behind another, or its baseline.")
    ] = False,
    batch: Annotated[
        bool, typer.Option("--batch", help="Use the providers' batch APIs: half price, slower.")
    ] = False,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Call the agent on Dask workers.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run a plan and write its reports."""
    with command(as_json) as views:
        finished = api.run(
            plan,
            out=out,
            overrides=overrides(sets),
            limit=limit,
            tag=tag,
            failed=failed,
            concurrency=concurrency,
            repeats=repeats,
            debug=debug,
            answers_from=answers_from,
            baseline=baseline,
            stop_early=stop_early,
            batch=batch,
            cluster=cluster,
            progress=True,
        )
        if debug:
            views.exchanges(finished)
        views.run(finished)


@app.command()
def resume(run: RunPath, sets: Sets = None, as_json: AsJson = False) -> None:
    """Finish an interrupted run, and try its unmeasured rows again."""
    with command(as_json) as views:
        views.run(api.resume(run, overrides=overrides(sets), progress=True))


@app.command()
def report(
    run: RunPath,
    plan: Annotated[
        Path | None,
        typer.Option("--plan", metavar="PLAN", help="Score under its metrics, targets and Checks."),
    ] = None,
    sets: Sets = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Have the assistant model suggest causes and edits.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write a run's reports again. Calls nothing, unless asked to explain."""
    with command(as_json) as views:
        views.rewritten(api.report(run, plan=plan, overrides=overrides(sets), explain=explain))


@app.command()
def compare(
    a: Annotated[Path, typer.Argument(metavar="A", help="The earlier run.")],
    b: Annotated[Path, typer.Argument(metavar="B", help="The new run, or a plan for its latest run.")],
    more: Annotated[list[Path] | None, typer.Argument(metavar="C", help="For a leaderboard.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write it. Default: the last run.")
    ] = None,
    rank_by: Annotated[str | None, typer.Option(metavar="NAME", help="The leaderboard's metric.")] = None,
    judge: Annotated[
        bool, typer.Option("--judge", help="Have the evaluator pick the better answers.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Say whether run B is better than run A, or rank several."""
    with command(as_json) as views:
        from harness.features.compare.comparison import Comparison

        found = api.compare(a, b, *more or (), out=out, judge=judge, rank_by=rank_by)
        if isinstance(found, Comparison):
            views.comparison(found, out)
        else:
            views.leaderboard(found, (more or [b])[-1])


@app.command()
def show(
    run: RunPath,
    case_id: Annotated[str | None, typer.Argument(metavar="[ID]")] = None,
    as_json: AsJson = False,
) -> None:
    """List a run's failed rows, or print one row's whole exchange."""
    with command(as_json) as views:
        views.rows(run, case_id)


@app.command()
def history(
    plan: Annotated[Path | None, typer.Argument(metavar="[PLAN]")] = None, as_json: AsJson = False
) -> None:
    """List a plan's runs over time, or every plan's latest run."""
    with command(as_json) as views:
        views.history(plan)


@app.command()
def view(
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help="0 takes a free one. Default: 7878.")
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen. 0.0.0.0 opens it to colleagues.")
    ] = "127.0.0.1",
    no_open: Annotated[bool, typer.Option("--no-open", help="Do not open the browser.")] = False,
    as_json: AsJson = False,
) -> None:
    """Read, compare and label the workspace's runs in a browser."""
    with command(as_json):
        from harness.features.view.server import serve

        serve(host, port, opens_browser=not no_open, as_json=as_json)


@app.command()
def export(plan: PlanPath, sets: Sets = None, as_json: AsJson = False) -> None:
    """Print the evaluator prompt as one text, for another platform."""
    with command(as_json) as views:
        views.prompt(api.export(plan, overrides=overrides(sets)))


for module in (datasets, features):
    module.register(app)


def _with_help_translated(verb: Any) -> Any:
    for each, name in ((verb, "help"), (verb, "epilog"), *((option, "help") for option in verb.params)):
        if text := getattr(each, name):
            setattr(each, name, translated(msg(text)))
    for each in getattr(verb, "commands", {}).values():
        _with_help_translated(each)
    return verb


def main() -> None:
    with own_process():
        _with_help_translated(typer.main.get_command(app))(prog_name="harness")
