"""What the runtime says to the evaluator. The words are in templates/."""

from collections.abc import Iterator, Sequence
from typing import Any

import jinja2

from harness.core.calls import Reply
from harness.core.case import Case
from harness.core.result import Answer
from harness.core.strict_json import to_json
from harness.core.text import digest
from harness.evaluator.marks import mark_row
from harness.evaluator.verdict_shape import VerdictShape
from harness.plan.plan import Plan


class Messages:
    def __init__(self, plan: Plan, shape: VerdictShape) -> None:
        self._plan = plan
        self._templates = jinja2.Environment(
            loader=jinja2.PackageLoader("harness.evaluator"),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            keep_trailing_newline=True,
            auto_reload=False,
        )
        self._templates.filters["json"] = to_json
        self._names = {"prompt": plan.prompt, "errors": plan.errors, "shape": shape}
        self._names["tool"] = plan.settings.agent.tool_name
        self._task, self._computed = self.say("task"), self.say("computed")

    def say(self, template: str, **names: Any) -> str:
        return self._templates.get_template(f"{template}.md").render(self._names | names).strip()

    def row(self, case: Case) -> str:
        return f"{self._task}\n\n{quoted_row(case)}"

    def answer(self, case: Case, answer: Answer, seen: int = 0) -> str:
        """`seen` counts the turns that the evaluator was shown before."""
        marks = mark_row(self._plan.prompt, case, answer, None)
        computed: dict[str, Any] = {"format_compliance": not answer.format_fault}
        for name, marked in marks.items():
            value = marked.mark.passed if marked.mark.value is None else marked.mark.value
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
