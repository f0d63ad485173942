"""What a row's judges are asked: a question about the whole row, and one for each item asked alone."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from harness.checks.engine import Broke, Computed, Stopped, compute
from harness.checks.syntax import AGENT_PROMPT
from harness.core.case import Case, in_words, roots_of
from harness.core.labels import relabelled
from harness.core.loose_json import THINKING
from harness.core.result import Answer, Verdict
from harness.core.strict_json import as_text
from harness.core.text import digest, well_formed
from harness.core.values import as_boolean
from harness.dataset.columns import ID_KEYS
from harness.plan.checklists import Checklist
from harness.plan.plan import Plan
from harness.plan.prompts import EvaluatorPrompt
from harness.verdicts.shape import ItemShape, VerdictShape

MOST_ITEMS = 200
"""An answer of a thousand sentences must not cost a thousand calls."""

Items = tuple[str, ...]


def row_names(
    prompt: EvaluatorPrompt, case: Case, answer: Answer | None, verdict: Verdict | None = None
) -> dict[str, Any]:
    """What a Check may read."""
    names = relabelled(roots_of(case), prompt.meanings)
    names |= {"verdict": verdict and verdict.fields}
    if prompt.agent_prompt and prompt.may_read(AGENT_PROMPT):
        names[AGENT_PROMPT] = prompt.agent_prompt.text
        with suppress(ValueError):  # it may read what only a turn of a dialogue says
            names[AGENT_PROMPT] = prompt.agent_prompt.filled(case.input)
    if answer:
        calls = answer.calls
        names |= {"output": answer.output, "text": answer.scored_text, "latency": answer.latency}
        names |= {"cost": answer.cost, "calls": calls, "tools": [call["name"] for call in calls]}
        names["steps"] = answer.steps
        names["turns"] = _turns(case, answer) if prompt.may_read("turns") else []
    return names | prompt.lists


def _turns(case: Case, answer: Answer) -> list[dict[str, Any]]:
    """Outside a dialogue, the user said the case's input."""
    asked = in_words({key: value for key, value in case.input.items() if key not in ID_KEYS})
    texts = [*(THINKING.removed_from(turn.text) for turn in answer.turns[:-1]), answer.scored_text]
    return [
        {
            "user": turn.asked or asked,
            "text": text,
            "calls": [c.as_json() for c in turn.tool_calls],
        }
        for turn, text in zip(answer.turns, texts, strict=True)
    ]


def skipped_parts(prompt: EvaluatorPrompt, names: dict[str, Any]) -> dict[str, Stopped | None]:
    """Those whose When is false or cannot be read. One that needs an answer holds until that is at hand."""
    skipped: dict[str, Stopped | None] = {}
    for name, when in prompt.whens.items():
        if "text" in names or not when.needs_answer:
            outcome = compute(when, names)
            if not (
                isinstance(outcome, Computed) and outcome.value and as_boolean(outcome.value) is not False
            ):
                skipped[name] = outcome if isinstance(outcome, Stopped) else None
    return skipped


def items_of(checklist: Checklist, names: dict[str, Any]) -> Items | Broke | None:
    """Empty where the checklist does not apply, and None where they are in an answer that is not at hand."""
    if not isinstance(given := given_of(checklist, names), dict):
        return given or ()
    if isinstance(check := checklist.items, tuple):
        return check
    if "text" not in names and check.needs_answer:
        return None
    if not isinstance(outcome := compute(check, names), Computed):
        return outcome or ()
    try:
        return _as_items(outcome.value)
    except (TypeError, ValueError):
        return Broke("its items cannot be written as JSON")


def given_of(checklist: Checklist, names: dict[str, Any]) -> dict[str, str] | Broke | None:
    """By tag, as far as it is at hand. None where the case lacks some of it."""
    given = {}
    for tag, check in checklist.given.items():
        if "text" in names or not check.needs_answer:
            if not isinstance(outcome := compute(check, names), Computed):
                return outcome
            try:
                is_list = isinstance(value := outcome.value, list | tuple | set)
                given[tag] = "\n".join(_as_items(value if is_list else [value]))
            except (TypeError, ValueError):
                return Broke("what it is given cannot be written as JSON")
    return given


def _as_items(value: Any) -> Items:
    """A cell has an item on each line. It is not cut at commas, which a sentence may hold."""
    if isinstance(value, dict):
        value = [f"{key}: {as_text(member)}" for key, member in value.items()]
    elif isinstance(value, set):
        value = sorted(value, key=as_text)
    elif not isinstance(value, list | tuple):
        value = value.splitlines() if isinstance(value, str) else [value]
    texts = (well_formed(as_text(item)).strip() for item in value if item is not None)
    return tuple(filter(None, texts))


@dataclass(frozen=True)
class Question:
    shape: VerdictShape
    checklist: Checklist | None = None
    item: str = ""
    given: dict[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """In the journal. An item goes by its words, so no stored reply is ever taken for another item's."""
        return f"{self.checklist.name}#{digest(self.item)}" if self.checklist else ""


@dataclass(frozen=True)
class RowQuestions:
    whole: Question
    alone: tuple[Question, ...]
    items: dict[str, Items]
    """By checklist."""

    @property
    def asked(self) -> list[Question]:
        if self.has_too_many_items:
            return []
        return [*([] if self.whole.shape.is_empty else [self.whole]), *self.alone]

    @property
    def has_too_many_items(self) -> bool:
        return any(len(items) > MOST_ITEMS for items in self.items.values())


class Questions:
    def __init__(
        self, plan: Plan, shape: type[VerdictShape] = VerdictShape, *, explains: bool = False
    ) -> None:
        self._prompt = plan.prompt
        self._shape = cache(lambda lengths, skipped: shape(plan, lengths, skipped, explains=explains))
        # A recorded verdict holds every checklist as a list.
        alone = [each for each in plan.prompt.checklists if each.asks_each and plan.calls_evaluator]
        self._alone = {checklist.name: ItemShape(plan, checklist.field) for checklist in alone}

    def of(self, case: Case, answer: Answer | None) -> RowQuestions:
        checklists = self._prompt.checklists
        names = row_names(self._prompt, case, answer) if checklists or self._prompt.whens else {}
        skipped = frozenset(skipped_parts(self._prompt, names).keys() & self._prompt.scales.keys())
        items: dict[str, Items] = {}
        lengths: list[tuple[str, int | None]] = []
        alone: list[Question] = []
        for checklist in checklists:
            name, found = checklist.name, () if checklist.name in skipped else items_of(checklist, names)
            if found == () or isinstance(found, Broke):
                continue
            items[name] = found or ()
            if name in self._alone:
                given = shown if isinstance(shown := given_of(checklist, names), dict) else {}
                alone += [
                    Question(self._alone[name], checklist, i, given) for i in dict.fromkeys(items[name])
                ]
            else:
                lengths.append((name, len(found) if found else None))
        return RowQuestions(Question(self._shape(tuple(lengths), skipped)), tuple(alone), items)
