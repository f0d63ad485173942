"""What the runtime says to the evaluator. The words are in templates/."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from harness.core.calls import Reply
from harness.core.case import Case
from harness.core.result import Answer
from harness.core.strict_json import to_json
from harness.core.templates import Templates
from harness.core.text import digest
from harness.core.values import distinct
from harness.plan.plan import Plan
from harness.plan.settings import DatasetSettings, L1Fields
from harness.scoring.grades import grade_row, platform_rules
from harness.scoring.recorded import PlatformShape
from harness.verdicts.shape import VerdictShape

_TEMPLATES = Templates("harness.evaluator", json=to_json)


class Messages:
    def __init__(self, plan: Plan, shape: VerdictShape) -> None:
        self._plan = plan
        self._names = {"prompt": plan.prompt, "errors": plan.errors, "shape": shape}
        self._names["tool"] = plan.settings.agent.tool_name
        self._task, self._computed = self.say("task"), self.say("computed")

    def say(self, template: str, **names: Any) -> str:
        return _TEMPLATES(f"{template}.md", **self._names | names)

    def row(self, case: Case) -> str:
        return f"{self._task}\n\n{quoted_row(case)}"

    def answer(self, case: Case, answer: Answer, seen: int = 0) -> str:
        """`seen` counts the turns that the evaluator was shown before."""
        grades = grade_row(self._plan.prompt, case, answer, None)
        computed: dict[str, Any] = {"format_compliance": not answer.format_fault}
        for name, graded in grades.items():
            value = graded.grade.passed if graded.grade.value is None else graded.grade.value
            if value is not None:
                computed[name] = value
        said = f"{quoted('answer', answer.text)}\n{self._computed} {to_json(computed)}"
        steps = "\n".join(map(to_json, _steps(answer.turns[seen:])))
        return f"{quoted('steps', steps)}\n{said}" if steps else said


def quoted_row(case: Case) -> str:
    row: dict[str, Any] = {"id": case.id, "input": case.input}
    if case.turns:
        row["turns"] = case.turns
    if case.ground_truth is not None:
        row["ground_truth"] = case.ground_truth
    return quoted("row", to_json(row))


def _steps(turns: Sequence[Reply]) -> Iterator[dict[str, Any]]:
    """All that came before the last answer."""
    for number, turn in enumerate(turns, 1):
        if turn.asked and len(turns) > 1:
            yield {"user": turn.asked}
        yield from ({"tool_call": call.as_json()} for call in turn.tool_calls)
        if number < len(turns):
            yield {"agent": turn.text}


def quoted(tag: str, text: str) -> str:
    """In tags that the text cannot close."""
    if f"</{tag}" in text.lower():
        tag = f"{tag}-{digest(text)[:8]}"
    return f"<{tag}>\n{text}\n</{tag}>"


_RESERVED = ("ground_truth", "tags", "metadata")


def standalone_prompt(plan: Plan) -> str:
    shape = PlatformShape(plan)
    dataset = plan.settings.dataset or DatasetSettings(path="")
    measured = [field for field, _ in plan.comparisons if field.root == "output"]
    own = shape.schema["properties"]
    copied = distinct(field.keys[0] for field in measured if field.keys and field.keys[0] not in own)
    l1 = {name: {"type": "boolean"} for name in L1Fields.model_fields}
    properties = l1 | {name: {} for name in copied} | own
    schema = shape.schema | {"properties": properties, "required": list(properties)}
    return Messages(plan, shape).say(
        "export",
        checked=platform_rules(plan.prompt),
        copied=copied,
        format=plan.settings.output.format,
        required=distinct(field.name() for field in [*plan.required, *measured]),
        hidden=[name for name in [*_RESERVED, *dataset.ground_truth] if name not in dataset.input],
        labels=dataset.ground_truth,
        schema=json.dumps(schema, ensure_ascii=False, indent=2),
    )
