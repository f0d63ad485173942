"""The arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

PlanPath = Annotated[Path, typer.Argument(metavar="PLAN", help="A plan's Markdown file.")]
RunPath = Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder, or a plan for its latest run.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Sets = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Change a plan's key, as in agent.prompt=v2.md. Repeatable."
    ),
]


def overrides(sets: list[str] | None) -> dict[str, Any]:
    from harness.core.errors import BadInput
    from harness.plan.front_matter import parse_value

    given = {}
    for each in sets or ():
        key, sign, text = each.partition("=")
        if not (sign and key.strip()):
            raise BadInput.at(f"--set {each}", "write KEY=VALUE, as in --set concurrency=4.")
        value = parse_value(text)
        # YAML would take `Question: {{ q }}` for a mapping, and drop what follows a `#`.
        is_text = isinstance(value, str) or "{{" in text or (isinstance(value, dict) and text[0] != "{")
        given[key.strip()] = text if is_text and text[0] not in "\"'" else value
    return given
