"""What a row's stored replies come to."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.core.calls import Failure, Reply
from harness.core.result import Answer, Finding, Verdict
from harness.plan.prompts import EvaluatorPrompt
from harness.verdicts.reading import read_verdict, salvage_verdict
from harness.verdicts.shape import VerdictShape


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict | None = None
    unreadable: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    """Why there is no verdict."""


def judgement(
    outcomes: Sequence[Reply | Failure], shape: VerdictShape, answer: Answer | None, *, is_final: bool
) -> Judgement:
    """Salvage is the last resort: it is tried only once the replies are final."""
    replies = [outcome for outcome in outcomes if isinstance(outcome, Reply)]
    readings = [read_verdict(reply, shape, answer) for reply in replies]
    spoilt = [
        reply for reply, reading in zip(replies, readings, strict=True) if not isinstance(reading, Verdict)
    ]
    unreadable = tuple(reply.text for reply in spoilt)
    problem = ""
    for reading in reversed(readings):
        if isinstance(reading, Verdict):
            return Judgement(reading, unreadable)
        problem = problem or reading.problem
    for reply in reversed(replies) if is_final else ():
        if verdict := salvage_verdict(reply, shape, answer):
            return Judgement(verdict, unreadable)
    last = outcomes[-1]
    if isinstance(last, Failure):
        finding = Finding(last.code, "evaluator_failed", {"message": last.message})
    elif last.stop == "length":
        finding = Finding("UNREADABLE_VERDICT", "token_cap")
    else:
        finding = Finding("UNREADABLE_VERDICT", "unreadable", {"problem": problem})
    return Judgement(None, unreadable, (finding,))


Scales = dict[str, tuple[int, int]]


Levels = dict[str, int]


def scales_of(prompt: EvaluatorPrompt) -> Scales:
    rules = {rule.name: (0, 1) for rule in prompt.judged_rules}
    return rules | {rubric.name: rubric.scale for rubric in prompt.rubrics}


def levels_of(verdict: Verdict | None, scales: Scales) -> Levels:
    fields = verdict.fields if verdict else {}
    return {
        name: int(level)
        for name, (low, high) in scales.items()
        if isinstance(level := fields.get(name), int) and low <= level <= high
    }
