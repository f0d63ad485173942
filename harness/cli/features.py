"""The commands that draft an evaluation, improve a prompt and measure the evaluator."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness import api
from harness.cli.command import AsJson, PlanPath, RunPath, Sets, command, overrides
from harness.core.language import msg, spoken, translated

if TYPE_CHECKING:
    from harness.features.draft.draft import Draft


def draft(
    agent_prompt: Annotated[Path, typer.Argument(metavar="AGENT_PROMPT", help="The agent's system prompt.")],
    model: Annotated[
        str | None,
        typer.Option("--model", metavar="MODEL", help="Who drafts. Default: judge, else the embedded model."),
    ] = None,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="For the files. Default: the prompt's.")
    ] = None,
    context: Annotated[
        Path | None, typer.Option("--context", metavar="FILE", help="The business background, as text.")
    ] = None,
    dataset: Annotated[
        Path | None,
        typer.Option(
            "--dataset", metavar="FILE", help="Your own sheet. It gets a mapping, and no cases are written."
        ),
    ] = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Have a model draft a plan, an evaluator prompt and cases."""
    with command(as_json) as views:
        from harness.core.errors import Fault
        from harness.features.draft.draft import draft
        from harness.report.progress import print_errors, print_warnings

        made = draft(
            agent_prompt,
            model=model,
            name=name,
            context=context,
            dataset=dataset,
            overrides=overrides(sets),
            progress=True,
        )
        views.exit_code = made.exit_code
        print_warnings(made.warnings)
        print_errors([*made.errors, *([Fault(where="", message=made.stopped)] if made.stopped else [])])
        print(made.model_dump_json(indent=2) if as_json else "\n".join(map(translated, _next_steps(made))))


def reference(as_json: AsJson = False) -> None:
    """Print every key, measure, Check function and error code."""
    with command(as_json):
        from harness.features.workspace.reference import reference

        print(json.dumps({"reference": reference()}, ensure_ascii=False) if as_json else reference().rstrip())


def _next_steps(made: "Draft") -> list[str]:
    lines = [msg("Wrote {files}.", ", ".join(filter(None, (made.plan, made.evaluator_prompt, made.dataset))))]
    if not made.ok:
        return [
            *lines,
            msg("The draft is kept, with the faults above. Mend them, then:\n"),
            f"  harness check {made.plan}",
        ]
    lines.append(msg("It passes `harness check`. Read the targets and rubrics: they are a model's guesses."))
    if not made.dataset:
        lines.append(msg("To see where each of your columns goes: harness check {plan}", made.plan))
    else:
        lines.append(
            msg(
                "So are the labels. Correct them in {dataset}, and clear each row's model_labelled.",
                made.dataset,
            )
        )
    return [*lines, msg("\nTo try two cases:\n"), f"  harness run {made.plan} --debug"]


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
    reviewer: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose labels they are, or whom the sample is for.")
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
            reviewer=reviewer,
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
        views.blocks(found, calibration_blocks(plan, found, reviewer), plan)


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
        with spinner(audit_words(spoken())("audit.working")):
            found = api.audit(run, sample=sample, overrides=overrides(sets))
        views.exit_code = found.exit_code
        views.blocks(found, audit_blocks(plan, found), plan)


def register(app: typer.Typer) -> None:
    for each in (draft, reference, improve, calibrate, audit):
        app.command()(each)
