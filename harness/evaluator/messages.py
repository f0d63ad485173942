"""What the runtime says to the evaluator. The words are in templates/."""

import json
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Any

from harness.core.calls import Reply
from harness.core.case import Case
from harness.core.loose_json import THINKING
from harness.core.result import Answer
from harness.core.strict_json import to_json
from harness.core.templates import Templates
from harness.core.text import digest
from harness.core.values import distinct
from harness.plan.plan import Plan
from harness.plan.settings import DatasetSettings, L1Fields
from harness.scoring.grades import grade_row, platform_rules
from harness.scoring.recorded import PlatformShape
from harness.verdicts.questions import Question, RowQuestions
from harness.verdicts.shape import VerdictShape

_TEMPLATES = Templates("harness.evaluator", json=to_json)
_REWORDED = ("task", "again")
"""Since the first edition, whose words a stored run keeps."""


class Messages:
    """What requests share comes first, so that a server reads it once."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._prompt, self._sees = plan, plan.prompt, plan.prompt.settings.sees
        self._names = {"prompt": plan.prompt, "errors": plan.errors, "tool": plan.settings.agent.tool_name}
        self._is_first_edition = plan.prompt.edition == 1
        self._is_text = plan.settings.output.format == "text"
        self.say = cache(self._say)
        self.system = self._prompt.for_judge
        if "agent_prompt" in self._sees and plan.agent_prompt:
            given = quoted("agent_prompt", plan.agent_prompt.text.strip())
            self.system += f"\n\n{self.say('agent_prompt')}\n{given}"

    def _say(self, template: str, **names: Any) -> str:
        folder = "1/" if self._is_first_edition and template in _REWORDED else ""
        return _TEMPLATES(f"{folder}{template}.md", **self._names | names)

    def again(self, shape: VerdictShape, problem: str) -> str:
        return self._say("again", shape=shape, problem=problem)

    def opening(self, case: Case, questions: RowQuestions) -> str:
        """For a judge that is to call the agent."""
        task, row = self.say("task", shape=questions.whole.shape), quoted_row(case, self._sees)
        return f"{task}\n\n{row}\n\n{self.say('play_user' if self._plan.leads_dialogue else 'call_first')}"

    def tool_result(self, case: Case, answer: Answer, seen: int, questions: RowQuestions) -> str:
        """`seen` counts the turns that the evaluator was shown before."""
        together = [each.name for each in self._prompt.checklists if not each.asks_each]
        skipped = questions.whole.shape.skipped
        gone = [
            self.say("no_items", name=name) for name in together if name not in (*questions.items, *skipped)
        ]
        # The task was set before the answer, so it names these.
        gone += [self.say("skipped", name=n) for n in sorted(skipped) if self._prompt.whens[n].needs_answer]
        return _joined("\n", self._answer(case, answer, seen), *self._lists(questions), *gone) or "{}"

    def question(self, case: Case, answer: Answer, questions: RowQuestions, question: Question) -> str:
        """For a judge that is handed the answer."""
        is_tool_named = self._prompt.settings.mode == "agent" and not self._is_first_edition
        called = self.say("called") if is_tool_named else ""
        row = quoted_row(case, self._sees)
        if checklist := question.checklist:
            # A small model says true to nearly anything, unless the question and its two replies come last.
            names = {
                "item": quoted("item", question.item),
                "question": checklist.question,
                "name": checklist.field,
                "shows_answer": "answer" in (checklist.given or self._sees),
            }
            asked = self._say("item", shape=question.shape, **names)
            if checklist.given:
                given = (quoted(tag, text or self.say("nothing")) for tag, text in question.given.items())
                return _joined("\n\n", self.say("quoted"), *given, asked)
            shown = self._answer(case, answer, 0, is_for_item=True)
            return _joined("\n\n", called, self.say("quoted"), row, shown, asked)
        shown = self._answer(case, answer, 0)
        task, lists = self.say("task", shape=question.shape), self._lists(questions)
        parts = (
            (self.say("quoted"), row, shown, *lists, task) if questions.alone else (task, row, shown, *lists)
        )
        return _joined("\n\n", called, *parts)

    def _lists(self, questions: RowQuestions) -> Iterator[str]:
        for name, items in questions.items.items():
            if name in questions.whole.shape.judged:
                lines = "\n".join(
                    f"{number}. {' '.join(item.split())}" for number, item in enumerate(items, 1)
                )
                yield f"{self._say('items', name=name, items=items)}\n{quoted('items', lines)}"

    def _answer(self, case: Case, answer: Answer, seen: int, *, is_for_item: bool = False) -> str:
        steps = (
            "\n".join(map(to_json, _steps(answer.turns[seen:], self._is_text)))
            if "steps" in self._sees
            else ""
        )
        if "answer" not in self._sees:
            return steps and quoted("steps", steps)
        computed = {"format_compliance": not answer.format_fault, **self._computed(case, answer)}
        is_news = (
            self._is_first_edition or self._prompt.output_schema or computed != {"format_compliance": True}
        )
        told = (
            f"{self.say('computed')} {to_json(computed)}"
            if is_news
            else ""
            if is_for_item
            else self.say("only_data")
        )
        # Shown nothing, a small model takes the row or the item for the answer.
        empty = "" if answer.scored_text.strip() or self._is_first_edition else self.say("empty")
        return _joined(
            "\n", steps and quoted("steps", steps), quoted("answer", answer.scored_text), told, empty
        )

    def _computed(self, case: Case, answer: Answer) -> dict[str, Any]:
        """Without the Checks that would give away what the judge is not to see."""
        grades, _ = grade_row(self._prompt, case, answer, None)
        unseen = [name for name in ("input", "ground_truth") if name not in self._sees]
        computed = {}
        for rule in self._prompt.rules:
            if rule.name in grades and not (rule.check and any(map(rule.check.reads, unseen))):
                grade = grades[rule.name].grade
                computed[rule.name] = grade.passed if grade.value is None else grade.value
        return {name: value for name, value in computed.items() if value is not None}


def _joined(separator: str, *parts: str) -> str:
    return separator.join(filter(None, parts))


def quoted_row(case: Case, sees: Collection[str]) -> str:
    row: dict[str, Any] = {"id": case.id}
    if "input" in sees:
        row |= {"input": case.input} | ({"turns": case.turns} if case.turns else {})
    if "ground_truth" in sees and case.ground_truth is not None:
        row["ground_truth"] = case.ground_truth
    return quoted("row", to_json(row))


def _steps(turns: Sequence[Reply], is_text: bool) -> Iterator[dict[str, Any]]:
    """All that came before the last answer."""
    for number, turn in enumerate(turns, 1):
        if turn.asked and len(turns) > 1:
            yield {"user": turn.asked}
        yield from ({"tool_call": call.as_json()} for call in turn.tool_calls)
        if number < len(turns):
            yield {"agent": THINKING.removed_from(turn.text) if is_text else turn.text}


def quoted(tag: str, text: str) -> str:
    """In tags that the text cannot close."""
    if f"</{tag}" in text.lower():
        tag = f"{tag}-{digest(text)[:8]}"
    return f"<{tag}>\n{text}\n</{tag}>"


_RESERVED = ("ground_truth", "tags", "metadata")


def standalone_prompt(plan: Plan) -> str:
    shape = PlatformShape(plan, tuple((checklist.name, None) for checklist in plan.prompt.checklists))
    dataset = plan.settings.dataset or DatasetSettings(path="")
    measured = [field for field, _ in plan.comparisons if field.root == "output"]
    own = shape.schema["properties"]
    copied = distinct(field.keys[0] for field in measured if field.keys and field.keys[0] not in own)
    l1 = {name: {"type": "boolean"} for name in L1Fields.model_fields}
    properties = l1 | {name: {} for name in copied} | own
    schema = shape.schema | {"properties": properties, "required": list(properties)}
    return _TEMPLATES(
        "export.md",
        prompt=plan.prompt,
        errors=plan.errors,
        tool=plan.settings.agent.tool_name,
        shape=shape,
        checked=platform_rules(plan.prompt),
        copied=copied,
        whens={name: when.text for name, when in plan.prompt.whens.items() if name in own},
        format=plan.settings.output.format,
        required=distinct(field.name() for field in [*plan.required, *measured]),
        hidden=[name for name in [*_RESERVED, *dataset.ground_truth] if name not in dataset.input],
        labels=dataset.ground_truth,
        schema=json.dumps(schema, ensure_ascii=False, indent=2),
    )
