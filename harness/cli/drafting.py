"""`harness draft` and `harness reference`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli.command import AsJson, Sets, command, overrides

if TYPE_CHECKING:
    from harness.features.draft.draft import Draft


def register(app: typer.Typer) -> None:
    app.command()(draft)
    app.command()(reference)


def draft(
    agent_prompt: Annotated[Path, typer.Argument(metavar="AGENT_PROMPT", help="The agent's system prompt.")],
    model: Annotated[
        str | None,
        typer.Option("--model", metavar="MODEL", help="Who drafts. Default: judge, else the embedded model."),
    ] = None,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="For the files. Default: the prompt's.")
    ] = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Have a model draft a plan, an evaluator prompt and cases."""
    with command(as_json) as views:
        from harness.core.errors import Fault
        from harness.features.draft.draft import draft
        from harness.report.progress import print_errors, print_warnings

        made = draft(agent_prompt, model=model, name=name, overrides=overrides(sets), progress=True)
        views.exit_code = made.exit_code
        print_warnings(made.warnings)
        print_errors([*made.errors, *([Fault(where="", message=made.stopped)] if made.stopped else [])])
        print(made.model_dump_json(indent=2) if as_json else "\n".join(_next_steps(made)))


def reference(as_json: AsJson = False) -> None:
    """Print every key, measure, Check function and error code."""
    with command(as_json):
        from harness.features.workspace.reference import reference

        print(json.dumps({"reference": reference()}, ensure_ascii=False) if as_json else reference().rstrip())


def _next_steps(made: "Draft") -> list[str]:
    lines = [f"Wrote {', '.join(filter(None, (made.plan, made.evaluator_prompt, made.dataset)))}."]
    if not made.ok:
        return [
            *lines,
            "The draft is kept, with the faults above. Mend them, then:\n",
            f"  harness check {made.plan}",
        ]
    lines.append("It passes `harness check`. Read the targets and rubrics: they are a model's guesses.")
    if made.dataset:
        lines.append(
            f"So are the labels. Correct them in {made.dataset}, and clear each row's model_labelled."
        )
    return [*lines, "\nTo try two cases:\n", f"  harness run {made.plan} --debug"]
