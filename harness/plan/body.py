"""The body of an evaluator prompt, or of a part that it uses: what grades a row, and who reads which line."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from harness.checks.syntax import Check
from harness.core.errors import Faults
from harness.plan.checklists import Checklist, holds_checklist, read_checklists
from harness.plan.markdown import Place, Section
from harness.plan.rules import (
    Rubric,
    Rule,
    holds_rules_or_rubric,
    lines_for_code,
    lines_not_for_judge,
    read_rubrics,
    read_rules,
)
from harness.plan.weights import Weights
from harness.plan.when import Whens

if TYPE_CHECKING:
    from harness.plan.prompts import AgentPrompt

SCHEMA_HEADINGS = ("outputschema", "输出schema", "輸出schema")

Part = Rule | Rubric | Checklist


@dataclass(frozen=True)
class PlanFacts:
    """What an evaluator prompt is told of its plan."""

    names: Mapping[str, Any]
    """For its template."""
    edition: int
    language: str
    agent_prompt: "AgentPrompt | None"
    functions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Body:
    text: str
    for_judge: str
    judged: tuple[str, ...]
    """All that only a judge can apply."""
    parts: tuple[Part, ...]
    places: dict[tuple[str, str], str] = field(default_factory=dict)
    """By part and Check: the line of the setting that gave it."""


def checks_of(part: Part) -> list[Check]:
    own = None if isinstance(part, Rubric) else part.check
    given = part.given.values() if isinstance(part, Checklist) else ()
    return [check for check in (own, *given, part.when) if check]


def is_judged(part: Part) -> bool:
    return not (isinstance(part, Rule) and part.check)


def read_body(
    text: str,
    sections: Sequence[Section],
    place: Place,
    names: Collection[str],
    taken: Collection[str],
    edition: int,
    faults: Faults,
) -> Body:
    """A Check may read `names`, and no checklist may have a name that is `taken`."""
    whens, weights = Whens(names, place, edition, faults), Weights(place, edition, faults)
    rules = read_rules(sections, place, names, whens, weights, faults)
    rubrics = read_rubrics(sections, place, whens, weights, faults)
    taken = [*taken, *(rule.name for rule in rules), *(rubric.name for rubric in rubrics)]
    checklists = read_checklists(sections, place, names, taken, whens, weights, faults) if edition > 1 else []
    if any(each.given for each in checklists):
        briefing = _compact(_without(text, _lines_of_parts(sections)))
        checklists = [each.model_copy(update={"briefing": briefing}) for each in checklists]
    of_score = {line for each in checklists for line in (each.pass_line, each.weight_line)}
    of_score |= {rubric.weight_line for rubric in rubrics}
    judged = [_without(text, lines_for_code(sections) | of_score)]
    judged += [f"{rule.name} {rule.requirement}" for rule in rules if not rule.check]
    judged += [f"{rule.name} when {rule.when.text}" for rule in rules if rule.when and not rule.check]
    hidden = of_score | lines_not_for_judge(sections, rules) | {rubric.when_line for rubric in rubrics}
    hidden = hidden.union(*(each.lines_for_code for each in checklists))
    for_judge = _compact(_without(text, hidden)) if edition > 1 else text.strip()
    return Body(text.strip(), for_judge, tuple(judged), (*rules, *rubrics, *checklists))


def _lines_of_parts(sections: Sequence[Section]) -> set[int]:
    return {
        number
        for section in sections
        if holds_rules_or_rubric(section) or holds_checklist(section) or section.is_called(*SCHEMA_HEADINGS)
        for number in (section.number, *(line.number for line in section.lines))
    }


def _without(body: str, numbers: Collection[int | None]) -> str:
    return "\n".join(line for number, line in enumerate(body.split("\n"), 1) if number not in numbers)


def _compact(text: str) -> str:
    """A table's padding costs tokens, and tells a model nothing."""
    unpadded = re.sub(
        r"(?m)^\|.*", lambda row: re.sub(r"( )\1+(?=\|)|(-)\2+(?=:?\s*\|)", r"\1\2", row[0]), text
    )
    return re.sub(r"\n{3,}", "\n\n", unpadded).strip()
