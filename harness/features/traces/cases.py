"""One trace becomes one case: what was asked, and the answer in the shape that `agent.trace` reads."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, Literal

from harness.core.strict_json import as_value
from harness.features.traces.conventions import Call, Message, Step, step_of
from harness.features.traces.otlp import Span

Skip = Literal["no_model_call", "failed", "no_content", "too_long", "malformed"]


def case_of(trace_id: str, spans: Sequence[Span]) -> dict[str, Any] | Skip:
    """Raises one of MISSHAPEN."""
    trace = _Trace(spans)
    final = max(reversed(trace.models), key=lambda step: step.span.end, default=None)
    if not (last := trace.agent if trace.agent and (trace.agent.said or not final) else final):
        return "no_model_call"
    if last.span.has_failed or (trace.agent and trace.agent.span.has_failed):
        return "failed"
    answered = [step for step in trace.models if not step.span.has_failed]
    conversation = next((step.asked for step in trace.models[:1]), [])
    history, question, since = _turn(conversation)
    if trace.agent and (given := _turn(trace.agent.asked))[1]:  # before the application adds its passages
        history, question = given[0] or history, given[1]
    # Unless the agent's own span has the answer, a reply that is not there may have called a tool.
    if not (question and last.said) or (last.kind == "model" and not all(step.said for step in answered)):
        return "no_content"
    start, end = min(span.start for span in spans), max(span.end for span in spans)
    answer = {
        "answer": next((each.text for each in reversed(last.said) if each.text), ""),
        "calls": [
            {"name": call.name, "arguments": call.arguments, "result": call.result}
            for call in _calls(since, trace.steps)
        ],
        "steps": len(answered) or None,
        "usage": _usage(answered or [last]),
        "latency": round((end - start) / 1e9, 4) if 0 < start <= end else None,
    }
    case: dict[str, Any] = {
        "sample_id": trace_id,
        "input": as_value(question),
        "history": [{"role": each.role, "content": each.text} for each in history],
        "context": [each for step in trace.steps if step.kind == "retrieval" for each in step.passages],
        "answer": {key: value for key, value in answer.items() if value is not None},
        "metadata": {"time": datetime.fromtimestamp(start // 10**9, UTC).isoformat()},
    }
    if model := (final or last).model:
        case["metadata"]["model"] = model
    return {key: value for key, value in case.items() if value != []}


class _Trace:
    def __init__(self, spans: Sequence[Span]) -> None:
        self._parents = {span.id: span.parent for span in spans}
        in_order = sorted(spans, key=lambda span: (span.start, -span.end))
        steps = {step.span.id: step for step in map(step_of, in_order) if step}
        # Two instrumentations may both see one call. Of those that have its reply, the inner one counts.
        twins = {
            outer.span.id if step.said else step.span.id
            for step in steps.values()
            for outer in self._around(step, steps)
            if step.kind == outer.kind == "model"
        }
        self.steps = [step for step in steps.values() if step.span.id not in twins]
        self.models = [step for step in self.steps if step.kind == "model"]
        agents = [step for step in self.steps if step.kind == "agent"]
        around_all = (a for a in agents if all(a in self._around(step, steps) for step in self.models))
        self.agent = next(around_all, None)
        """The outermost of those that made every call to a model."""

    def _around(self, step: Step, steps: dict[str, Step]) -> Iterator[Step]:
        at, seen = step.span.id, {step.span.id}
        while (at := self._parents.get(at, "")) and at not in seen:
            seen.add(at)
            if at in steps:
                yield steps[at]


def _turn(messages: list[Message]) -> tuple[list[Message], str, list[Message]]:
    """What was said earlier, the user's last words, and what has followed them."""
    spoken = [n for n, each in enumerate(messages) if each.role == "user" and each.text]
    if not spoken:
        return [], "", []
    earlier = [each for each in messages[: spoken[-1]] if each.role in ("user", "assistant") and each.text]
    return earlier, messages[spoken[-1]].text, messages[spoken[-1] + 1 :]


def _calls(before: list[Message], steps: Sequence[Step]) -> list[Call]:
    """Each once, though a model's reply, the tool's own span and the next request may all tell of it."""
    calls = [call for message in before for call in message.calls]
    not_run = list(calls)
    for step in steps:
        if step.kind == "model":
            _add_results(calls, step.asked)
            made = [call for message in step.said for call in message.calls]
            calls, not_run = calls + made, not_run + made
        elif step.kind == "tool" and (twin := _requested(run := step.call, not_run)):
            not_run.remove(twin)
            twin.result = run.result
        elif step.kind == "tool":
            calls.append(step.call)
    return calls


def _requested(run: Call, calls: list[Call]) -> Call | None:
    alike = [call for call in calls if call.name == run.name]
    return min(alike, key=lambda call: (call.id != run.id, call.arguments != run.arguments), default=None)


def _add_results(calls: list[Call], messages: list[Message]) -> None:
    """From the last backwards, as some providers give every turn's calls the same ids, or none."""
    waiting = list(calls)
    for told in reversed([result for message in messages for result in message.results]):
        if call := next((each for each in reversed(waiting) if each.id == told.id), None):
            waiting.remove(call)
            call.result = told.result if call.result is None else call.result


def _usage(steps: Sequence[Step]) -> dict[str, float] | None:
    """A sum that lacks a call would look cheaper than it was."""
    total = {}
    for key in steps[0].usage:
        counts = [step.usage[key] for step in steps]
        if None not in counts or (key == "cached_tokens" and any(counts)):
            total[key] = sum(count or 0 for count in counts)
    return total or None
