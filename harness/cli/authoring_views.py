"""What `harness dataset` and `harness improve` print. The words are in authoring's templates."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel

from harness.core.errors import Fault
from harness.core.templates import Templates
from harness.features.curate.wording import worded
from harness.report.progress import print_warnings
from harness.report.text import printable

if TYPE_CHECKING:
    from harness.features.curate.generate import Generated
    from harness.features.curate.lint import Linted
    from harness.features.curate.suggest import Suggested
    from harness.features.curate.versions import Added
    from harness.features.curate.write import Converted
    from harness.features.improve.improve import Improvement


def print_converted(converted: "Converted", as_json: bool) -> None:
    _print("converted.txt", converted, converted.warnings, as_json)


def print_suggested(suggested: "Suggested", as_json: bool) -> None:
    _print("suggested.txt", suggested, (*suggested.warnings, *suggested.problems), as_json)


def print_linted(linted: "Linted", as_json: bool) -> None:
    _print("linted.txt", linted, linted.warnings, as_json)


def print_added(added: "Added", as_json: bool) -> None:
    _print("added.txt", added, added.warnings, as_json)


def print_generated(generated: "Generated", as_json: bool) -> None:
    _print("generated.txt", generated, (*generated.warnings, *generated.problems), as_json)


def print_improvement(improvement: "Improvement", as_json: bool) -> None:
    shares = _shares_in(Path(improvement.comparison.b)) if improvement.comparison else set()
    from harness.features.improve.writer import worded

    _print("improved.txt", improvement, improvement.warnings, as_json, say=worded, shares=shares)


def _shares_in(run: Path) -> set[str]:
    from harness.report.metric_lines import share_names
    from harness.store.results import stored_plan
    from harness.store.store import Store

    with Store.open(run) as store:
        return share_names(stored_plan(store))


def _print(
    template: str,
    outcome: BaseModel,
    warnings: Sequence[Fault],
    as_json: bool,
    say: Templates = worded,
    **more: object,
) -> None:
    print_warnings(warnings)
    print(outcome.model_dump_json(indent=2) if as_json else printable(say(template, **dict(outcome), **more)))
