"""What the evaluator's replies to one row come to."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.core.calls import Failure, Reply
from harness.core.result import Answer, Finding, Verdict
from harness.evaluator.verdict_shape import VerdictShape
from harness.evaluator.verdicts import read_verdict, salvage_verdict

MOST_TRIES = 3
_LASTING_FAILURES = ("CONTEXT_OVERFLOW", "REFUSED_REQUEST")


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict | None = None
    unreadable: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    """Why there is no verdict."""


def has_no_try_left(outcomes: Sequence[Reply | Failure]) -> bool:
    last = outcomes[-1]
    if isinstance(last, Failure):
        return last.code in _LASTING_FAILURES
    return len(outcomes) >= MOST_TRIES or last.stop == "filtered"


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
